"""Text that another tool has analysed: CoNLL-U, MADAMIRA's .mada output and word:lemma."""

import re
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from morphemb.io.lines import PathLike, display_name, read_lines
from morphemb.runtime.errors import MorphembError

# Joins a token's fields into one string. No text holds it, as the reader refuses it.
FIELD_SEPARATOR = "\0"
# MADA marks a word that it left alone because it is not Arabic.
MADA_LATIN_MARK = "@@LAT@@"

_CONLLU_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_MADA_ANALYSIS = re.compile(r"[*^_]-?[0-9]")


class TaggedWord(NamedTuple):
    """`tag` and `root` are empty where the text gives none."""

    word: str
    tag: str
    root: str = ""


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


def read_conllu(path: PathLike, encoding: str | None = None, multiword: bool = False) -> Iterator[list[ConlluRow]]:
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


def _mada_feature(analysis: str, feature: str) -> str:
    return analysis.partition(f" {feature}:")[2].partition(" ")[0]


def tag_mada(lines: Iterable[str], name: str, tag: str) -> Iterator[list[TaggedWord]]:
    """`tag` is a feature of the analysis that was chosen, which is the first with a star."""
    feature = "lex" if tag.lower() == "lemma" else tag.lower()
    sentence: list[TaggedWord] = []
    awaits_analysis = False
    for number, line in enumerate(lines, 1):
        line = line.strip().removeprefix("\ufeff")
        if line.startswith(";;WORD "):
            sentence.append(TaggedWord(line.removeprefix(";;WORD ").strip(), ""))
            awaits_analysis = True
        elif _MADA_ANALYSIS.match(line):
            if awaits_analysis and line[0] == "*":
                sentence[-1] = TaggedWord(sentence[-1].word, _mada_feature(line, feature), _mada_feature(line, "root"))
                awaits_analysis = False
        elif line == "SENTENCE BREAK":
            yield sentence
            sentence, awaits_analysis = [], False
        elif line.startswith((";;NO-ANALYSIS", "NO-ANALYSIS", "---")):
            awaits_analysis = False
        elif line and not line.startswith(";;"):
            raise MorphembError(f"{name}, line {number}: not a line of MADAMIRA's .mada output: {line[:40]!r}.")
    if sentence:
        raise MorphembError(f"{name} is truncated: its last sentence has no SENTENCE BREAK line.")


def split_word_lemma(token: str) -> TaggedWord:
    """The first colon after the first character splits, unless the token is some text twice, as in 12:30:12:30."""
    middle = len(token) // 2
    if middle and token[middle] == ":" and token[:middle] == token[middle + 1 :]:
        return TaggedWord(token[:middle], token[:middle])
    rest, _, lemma = token[1:].partition(":")
    return TaggedWord(token[0] + rest, lemma)


def pack(fields: Iterable[str]) -> str:
    """One whitespace-free string for a token's fields. Spaces inside a field become underscores."""
    return "_".join(FIELD_SEPARATOR.join(fields).split())
