"""Input formats: telling which one a file has, and reading any of them as lines of whitespace-separated strings."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from morphemb.io.analyzed import pack, tag_conllu, tag_mada
from morphemb.io.lines import PathLike, display_name, read_utf8_blocks, split_lines
from morphemb.io.markup import wikiextractor_lines, wit3_lines
from morphemb.runtime.errors import MorphembError

ANALYZED_FORMATS = ("conllu", "mada", "word-lemma")
INPUT_FORMATS = ("auto", "text", "wikiextractor", "wit3", *ANALYZED_FORMATS)

_HEAD_LENGTH = 1 << 15
_BLOCK_CHARACTERS = 1 << 19
_SIGNATURES = {
    "wikiextractor": r'<doc id="[^"\n]*" (?:url|revid)=|\{(?:"[^\n]*?)?"text": ?"',
    "wit3": r"(?:<\?xml[^>]*>\s*)?<(?:mteval|srcset|refset|xml language=)|(?:<doc[^>]*>\s*)?<url>(?s:.*)<talkid>",
    "conllu": r"# (?:newdoc|newpar|sent_id =|global\.columns =)"
    r"|(?:#[^\n]*\n\s*)*+[01](?:[-.][0-9]+)?(?:\t[^\t\n]+){9}\s",
    "mada": r";;; SENTENCE|;;WORD ",
}
_WORD_AND_LEMMA = re.compile(r"\S[^:]*:(?!//)\S+")
# Times and verse numbers have colons too.
_NUMBERS = re.compile(r"[\d:.,-]+")


@dataclass(frozen=True)
class InputOptions:
    """How to read text. `tag` names what stands in for the lemma in analysed text."""

    encoding: str | None = None
    input_format: str = "auto"
    tag: str | None = None
    from_buckwalter: bool = False

    def __post_init__(self) -> None:
        if self.input_format not in INPUT_FORMATS:
            raise MorphembError(f"There is no input format {self.input_format!r}. Use {', '.join(INPUT_FORMATS)}.")


def detect_format(head: str, name: str) -> str:
    head = head[:_HEAD_LENGTH].lstrip()
    if re.match(r"(<\?xml[^>]*>\s*)?<mediawiki ", head):
        raise MorphembError(f"{name} is a MediaWiki dump. Run wikiextractor on it, and give the folder that it writes.")
    for input_format, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return input_format
    tokens = [token for token in head.split(None, 200)[:200] if not _NUMBERS.fullmatch(token)]
    pairs = sum(_WORD_AND_LEMMA.fullmatch(token) is not None for token in tokens)
    return "word-lemma" if pairs >= max(5, 0.8 * len(tokens)) else "text"


def join_lines(lines: Iterable[str]) -> Iterator[bytes]:
    """Lines without ends, as UTF-8 blocks of lines with them."""
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line) + 1
        if size >= _BLOCK_CHARACTERS:
            yield "\n".join([*batch, ""]).encode()
            batch, size = [], 0
    if batch:
        yield "\n".join([*batch, ""]).encode()


def utf8_lines(blocks: Iterable[bytes], name: str) -> Iterator[list[str]]:
    return split_lines(codecs.iterdecode(blocks, "utf-8"), name)


def convert_blocks(blocks: Iterator[bytes], name: str, options: InputOptions) -> tuple[str, Iterator[bytes]]:
    """The format, and the text without its markup. A token of CoNLL-U or .mada comes as a packed TaggedWord."""
    head = next(blocks, b"")
    blocks = chain([head], blocks)
    found = options.input_format
    if found == "auto":
        found = detect_format(head[:_HEAD_LENGTH].decode(errors="ignore"), name)
    tag = options.tag or "lemma"
    if found not in ("conllu", "mada") and tag.lower() != "lemma":
        raise MorphembError(f"--tag chooses a column of CoNLL-U or .mada input, but {name} is read as {found}.")
    lines = chain.from_iterable(utf8_lines(blocks, name))
    if found in ("conllu", "mada"):
        sentences = (tag_conllu if found == "conllu" else tag_mada)(lines, name, tag)
        return found, join_lines(" ".join(map(pack, sentence)) for sentence in sentences)
    if found in ("wikiextractor", "wit3"):
        return found, join_lines((wit3_lines if found == "wit3" else wikiextractor_lines)(lines, name))
    return found, blocks


def open_text(
    path: PathLike, options: InputOptions, advance: Callable[[int], None] | None = None, read_ahead: bool = False
) -> tuple[str, Iterator[bytes]]:
    blocks = read_utf8_blocks(path, options.encoding, advance, read_ahead=read_ahead)
    return convert_blocks(blocks, display_name(path), options)


def read_sentences(path: PathLike, encoding: str | None = None, input_format: str = "auto") -> Iterator[str]:
    """The lines of plain text, or the text inside wikiextractor's or WIT3's markup."""
    name = display_name(path)
    found, blocks = open_text(path, InputOptions(encoding, input_format))
    if found in ANALYZED_FORMATS:
        raise MorphembError(f"{name} is analysed text ({found}). Turn it into plain text with `morphemb preprocess`.")
    for lines in utf8_lines(blocks, name):
        yield from lines
