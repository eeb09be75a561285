"""Gold lemmas and segmentations, from a table with a word a row or from CoNLL-U."""

from collections.abc import Sequence
from itertools import groupby, islice
from typing import NamedTuple

from morphemb.io.analyzed import read_conllu
from morphemb.io.formats import detect_format
from morphemb.io.lines import STANDARD_INPUT, display_name, read_lines
from morphemb.io.tables import Table, read_table
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

# Headers for each column, in order of preference: a gold file may have the word both as typed and as corrected.
_WORD = ("corrected", "word", "form", "token", "surface", "words", "tokens", "الكلمة")
_LEMMA = ("lemma", "gold_lemma", "gold lemma", "lex", "lemmas", "gold")
_SEGMENTS = ("seg", "segmentation", "segments", "d3", "d3seg", "d3tok")
_SENTENCE = ("sent", "sentence", "sent_id", "sentence_id")


class GoldWord(NamedTuple):
    word: str
    lemma: str
    segments: str  # joined by +; empty if the file gives none


def _named(table: Table, names: Sequence[str]) -> int | None:
    return next((column for name in names if (column := table.column(name)) is not None), None)


def _columns(table: Table, names: Sequence[str] | None) -> tuple[int, int, int | None]:
    found = [_named(table, _WORD), _named(table, _LEMMA), _named(table, _SEGMENTS)]
    if names is not None:
        if len(names) not in (2, 3):
            raise MorphembError("--columns takes two or three columns: WORD,LEMMA or WORD,LEMMA,SEGMENTS.")
        for index, name in enumerate(names):
            found[index] = table.column(name)
            if found[index] is None:
                raise MorphembError(f"{table.name} has no column {name!r}: it has {table.header or table.width}.")
    elif table.header is None and table.width == 2:
        return 0, 1, None
    word, lemma, segments = found
    if word is None or lemma is None:
        raise MorphembError(
            f"Cannot tell which columns of {table.name} hold the words and the lemmas.\n"
            "Head them `word` and `lemma`, or give --columns WORD,LEMMA, by name or by number."
        )
    return word, lemma, segments


def _table_sentences(table: Table, names: Sequence[str] | None) -> list[list[GoldWord]]:
    word, lemma, segments = _columns(table, names)
    for row in table.rows:
        if len(row.cells) > table.width:
            raise table.error(row, f"this row has {len(row.cells)} cells, and the others have {table.width}.")
    sentence = _named(table, _SENTENCE)
    # With no column to number the sentences, blank lines end them.
    keys = [row.line - index if sentence is None else row.cells[sentence] for index, row in enumerate(table.rows)]
    words = [
        GoldWord(cells[word], cells[lemma], "" if segments is None else cells[segments]) for _, cells in table.rows
    ]
    return [[word for _, word in group] for _, group in groupby(zip(keys, words, strict=True), lambda pair: pair[0])]


def read_gold(path: StrPath, columns: Sequence[str] | None = None, encoding: str | None = None) -> list[list[GoldWord]]:
    """The sentences of a gold file."""
    if path == STANDARD_INPUT:
        raise MorphembError("Gold data is read from a file, not from standard input.")
    head = "\n".join([*islice(read_lines(path, encoding), 100), ""])
    if detect_format(head, display_name(path)) != "conllu":
        return _table_sentences(read_table(path, encoding, header_names={*_WORD, *_LEMMA, *_SEGMENTS}), columns)
    if columns is not None:
        raise MorphembError(f"{display_name(path)} is CoNLL-U, whose columns are fixed. Leave out --columns.")
    return [
        [GoldWord(row.form, "" if row.lemma == "_" else row.lemma, "") for row in sentence]
        for sentence in read_conllu(path, encoding)
    ]
