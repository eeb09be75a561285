"""Telling a file's format from its first lines and its name."""

import json
import re
from pathlib import PurePath

from morphemb.io.formats.jsonl import not_lines
from morphemb.io.formats.tagged import is_word_lemma
from morphemb.io.options import TABLE_FORMATS
from morphemb.runtime.errors import MorphembError

HEAD_LENGTH = 1 << 16

_PROLOG = r"(?:<\?[^>]*>\s*|<!--(?s:.*?)-->\s*|<!(?i:doctype)[^>\[]*(?:\[[^\]]*\]\s*)?>\s*)*+"
_SIGNATURES = {
    "wikiextractor": r'<doc id="[^"\n]*" (?:url|revid)='
    r'|\{"id": ?"\d+", ?(?:"(?:revid|url)": ?"[^"\n]*", ?)+"title": ?"',
    "wit3": _PROLOG + r"<(?:mteval|srcset|refset|xml language=)|(?:<doc[^>]*>\s*)?<url>(?s:.*)<talkid>",
    "tmx": _PROLOG + r"<tmx[\s>]",
    "conllu": r"# (?:newdoc|newpar|sent_id =|global\.columns =)"
    r"|(?:#[^\n]*\n\s*)*+[01](?:[-.][0-9]+)?(?:\t[^\t\n]+){9}\s",
    "mada": r";; ?MADA|(?:;;(?!;|WORD)[^\n]*\n\s*)*+(?:;;; SENTENCE|;;WORD )",
    "vtt": r"WEBVTT(?:[ \t][^\n]*)?\n",
    "srt": r"(?:\d+\s*\n)?[ \t]*[\d:]+[,.]\d+[ \t]*-->[ \t]*[\d:]+[,.]\d+",
}
_NUMBER = r"(?: -?\d(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\S)| -?\d+\.\d+)"
# Formats that would pass for text, markup and all: how each begins, and what it is.
_REFUSED = {
    _PROLOG + "<mediawiki ": "a MediaWiki dump. Run wikiextractor on it, and give the folder that it writes",
    rf"\d+ \d+\s*\n\S+{_NUMBER}{{2,}}+ ?\s*(?:\n|$)|(?:\S+{_NUMBER}{{8,}}+ ?\r?\n){{2}}": (
        "a file of word vectors, and not text. Move it out of the input, or read it with `morphemb import`"
    ),
    r"\{\\rtf\d": "an RTF document. Save it as plain text",
    r"\[Script Info\]\s|[\d:]+\.\d+,[\d:]+\.\d+(?<=:\d\d\.\d{3})\n|(?:\{\d+\}){2}": (
        "in a subtitle format that cannot be read. Save it as SRT or WebVTT"
    ),
}
_SUFFIXES = {".tab": "tsv", ".ndjson": "jsonl"} | {f".{name}": name for name in (*TABLE_FORMATS, "srt", "vtt", "tmx")}
# <s> and <unk> are tokens in the training text of language models.
_TAG = re.compile(r"<(/?)(?!(?:s|unk)>)[A-Za-z][\w:.-]*(?:\s[^<>]*)?/?>")


def _is_markup(head: str, lines: list[str]) -> bool:
    if re.match(r"<\?xml\s|(?:<!--(?s:.*?)-->\s*)*+(?i:<!doctype\s|<html[\s>])", head):
        return True
    if not _TAG.match(head) or not any(tag[1] for tag in _TAG.finditer(head)):
        return False
    tagged = sum(line.startswith("<") and line.endswith(">") for line in lines)
    return 4 * tagged >= len(lines) or (len(lines) == 1 and len(head) > HEAD_LENGTH // 4)


def _json_format(head: str, lines: list[str], name: str, is_cut: bool) -> str | None:
    """jsonl, or None for prose that only begins like JSON. A JSON document is refused."""
    if not re.match(r'[\[{][\s\[{]*"', head):
        return None
    try:
        end = json.JSONDecoder().raw_decode(head)[1]
    except RecursionError:
        raise not_lines(name) from None
    except json.JSONDecodeError as error:
        ends_early = error.pos >= len(head.rstrip()) - 6 * is_cut or error.msg.startswith("Unterminated")
        if ends_early and is_cut and len(lines) == 1 and head[0] == "{":
            return "jsonl"  # a long first line; the reader refuses it if it is the only one
        if ends_early and (is_cut or len(lines) > 1):
            raise not_lines(name) from None
        return "jsonl" if len(lines) > 2 and all(map(_is_json, lines[1:3])) else None
    rest = head[end:].lstrip()
    if rest[:1] not in ("", "{", "["):
        return None
    if "\n" in head[:end] or (head[0] == "[" and (not rest or "{" in head[:end])):
        raise not_lines(name)
    return "jsonl"


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def detect_format(head: str, name: str) -> str:
    """The format of a text that begins so. A table that only its content reveals is called text here."""
    is_cut = len(head) >= HEAD_LENGTH // 4 and not head[:HEAD_LENGTH].endswith("\n")
    head = head[:HEAD_LENGTH].lstrip()
    for signature, cause in _REFUSED.items():
        if re.match(signature, head):
            raise MorphembError(f"{name} is {cause}.")
    for input_format, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return input_format
    lines = [line for line in map(str.strip, head.split("\n")) if line]
    suffix = PurePath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix
    if found := _json_format(head, lines, name, is_cut) or (lines and _SUFFIXES.get(suffix)):
        return found
    if _is_markup(head, lines) or (suffix in (".xml", ".html", ".htm") and _TAG.search(head)):
        raise MorphembError(
            f"{name} is XML or HTML, of which only TMX and WIT3's files can be read. Take its text out first, "
            "or give --input-format text to read it as it stands, tags and all."
        )
    return "word-lemma" if is_word_lemma(head) else "text"
