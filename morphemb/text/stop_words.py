"""A Pipeline's stop words: the language's own, a collection from Python, or a file as people save such lists."""

import ast
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from morphemb.io.lines import read_lines
from morphemb.io.tables import parse_table
from morphemb.languages.language import Language
from morphemb.runtime.arguments import each_string
from morphemb.runtime.errors import MorphembError
from morphemb.text.settings import StopWordSource

BUILTIN = "builtin"

# JSON, or a list as Python, NumPy or R prints it, perhaps after `name =`.
_CODE = re.compile(r"""\s*(?:\w+\s*(?:=|<-)\s*)?[\w.]*(?:[\[({]\s*)+u?(["']).+?\1\s*[^\w\s]""")
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|#.*""")
_COMMENT = re.compile(r"(?:^|\s)[#|]")  # | is the Snowball lists' mark
_SEPARATORS = re.compile(r"[\s,;،؛]+")
_HEADER = re.compile(r"(stop[ _-]?)?words?|tokens?|terms?|text|(ال)?كلم(ة|ات)( التوقف)?", re.IGNORECASE)
_FIRST_LINES = 5


def stop_word_list(source: StopWordSource | None, language: Language) -> tuple[str, ...] | None:
    """The words themselves, so that an artefact keeps them when the file or the built-in list changes."""
    words: Iterable[str]
    if source is None or source is False or (isinstance(source, str) and not source):
        return None
    if source is True or (isinstance(source, str) and source == BUILTIN):
        if not (words := language.stop_words):
            raise MorphembError(f"There are no built-in stop words for --lang {language.code}. Give a file.")
    elif isinstance(source, str | os.PathLike):
        if not (words := _read(Path(source), language)):
            raise MorphembError(f"{source} has no stop words. List them one a line.")
    else:
        words = each_string(source, "stop_words")
    return tuple(sorted({word for item in words for word in item.split()})) or None


def _read(path: Path, language: Language) -> list[str]:
    lines = list(read_lines(path))
    listed = [text for line in lines if (text := _COMMENT.split(line)[0]).strip()]
    if _CODE.match(text := "\n".join(listed)) or text.strip() in ("[]", "{}"):
        return _from_code("\n".join(lines), path, language)
    items = (item for line in _word_column(listed, path) for item in _SEPARATORS.split(line))
    return [word for item in items if (word := re.sub(r"^'(.+)'$", r"\1", item.strip('"')))]


def _word_column(lines: list[str], path: Path) -> list[str]:
    """The words of a table, without its header, row numbers and counts. Lines that are no table stay as they are."""
    first = lines[0].strip('" ') if lines else ""
    # pandas names a column 0 unless it has a name.
    if first == "0" or _HEADER.fullmatch(first):
        return lines[1:]
    if not any(_HEADER.search(line) or re.search(r"\d", line) for line in lines[:_FIRST_LINES]):
        return lines
    try:
        table = parse_table((re.sub(r"(?<=\d)%", "", line) for line in lines), str(path))
    except MorphembError:
        return lines
    names = table.header or table.rows[0].cells[: table.width * (len(table.rows) > 1)]
    named = [column for column, name in enumerate(names) if _HEADER.fullmatch(name)]
    textual = [column for column in range(table.width) if column not in table.numeric_columns]
    if not named and not len(textual) == 1 < table.width:
        return lines
    words = table.cells((named or textual)[0])[bool(named and not table.header) :]
    return words[:-1] if words[-1] == "Total" else words


def _from_code(text: str, path: Path, language: Language) -> list[str]:
    try:
        try:
            return _from_json(json.loads(text), language)
        except json.JSONDecodeError:
            items = [match for match in _QUOTED.findall(text) if match[0] != "#"]
            if ":" not in _QUOTED.sub("", text):
                return [ast.literal_eval(item) for item in items]
            return _from_json(ast.literal_eval(text[re.search(r"[\[{]", text).start() :].strip()), language)  # type: ignore[union-attr]
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError) as error:
        raise MorphembError(
            f"{path} holds no single list of stop words for --lang {language.code}. List them one a line."
        ) from error


def _from_json(value: Any, language: Language) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [word for item in value for word in _from_json(item, language)]
    for key, item in value.items():
        if not isinstance(item, int | float) and (key == language.code or _HEADER.fullmatch(key)):
            return _from_json(item, language)
    if all(isinstance(item, int | float) for item in value.values()):  # words with their counts
        return list(value)
    if len(value) == 1 or all(map(str.isdigit, value)):  # one named list, or a Series by its row numbers
        return _from_json(list(value.values()), language)
    raise ValueError(value)
