"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.formats.tagged import TaggedWord
from morphemb.io.lines import display_name, read_lines
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

_CONLLU_ID = re.compile(r"[0-9]+([-.][0-9]+)?")


class ConlluRow(NamedTuple):
    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str


def parse_conllu(lines: Iterable[str], name: str, multiword: bool = False) -> Iterator[list[ConlluRow]]:
    sentence: list[ConlluRow] = []
    for number, line in enumerate(lines, 1):
        line = line.strip().removeprefix("\ufeff")
        if line.startswith("#"):
            continue
        if sentence and (not line or line.startswith("1-") or (line.startswith("1\t") and sentence[-1].id.isdigit())):
            yield sentence
            sentence = []
        if not line:
            continue
        cells = line.split("\t")
        if len(cells) != len(ConlluRow._fields) or not _CONLLU_ID.fullmatch(cells[0]) or not cells[1].strip():
            raise MorphembError(
                f"{name}, line {number}: not a CoNLL-U row, which has a number, a word and eight more columns, "
                f"separated by tabs (this has {len(cells)} in all)."
            )
        if cells[0].isdigit() or (multiword and "-" in cells[0]):
            sentence.append(ConlluRow._make(cells))
    if sentence:
        yield sentence


def read_conllu(path: StrPath, encoding: Encoding = None, multiword: bool = False) -> Iterator[list[ConlluRow]]:
    """Each sentence's syntactic words. `multiword` also keeps the range rows ("3-4") that spell the written token."""
    return parse_conllu(read_lines(path, encoding), display_name(path), multiword)


def _attribute(key: str) -> Callable[[ConlluRow], str]:
    pattern = re.compile(rf"\|{re.escape(key)}=([^|]*)", re.IGNORECASE)

    def value(row: ConlluRow) -> str:
        found = pattern.search(f"|{row.feats}|{row.misc}")
        return found[1] if found else "_"

    return value


def _conllu_column(tag: str) -> Callable[[ConlluRow], str]:
    name = "upos" if tag.lower() == "pos" else tag.lower()
    if name in ConlluRow._fields:
        return itemgetter(ConlluRow._fields.index(name))
    if name.isdecimal():
        if not 1 <= int(name) <= len(ConlluRow._fields):
            raise MorphembError(f"CoNLL-U has columns 1 to {len(ConlluRow._fields)}, so --tag cannot be {tag}.")
        return itemgetter(int(name) - 1)
    return _attribute(tag)


def tag_conllu(lines: Iterable[str], name: str, tag: str) -> Iterator[list[TaggedWord]]:
    """`tag` is a column's name or number, or a key in FEATS or MISC."""
    column, root = _conllu_column(tag), _attribute("Root")

    def given(value: str) -> str:
        return "" if value == "_" else value

    for sentence in parse_conllu(lines, name):
        yield [TaggedWord(row.form, given(column(row)), given(root(row))) for row in sentence]
