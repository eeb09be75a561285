"""Gold lemmas and segmentations, from a table with a word in each row or from CoNLL-U."""

from itertools import chain, groupby, islice
from typing import NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.formats.conllu import parse_conllu
from morphemb.io.formats.detection import detect_format
from morphemb.io.table_headers import column_roles
from morphemb.io.tables import Columns, WordTable, parse_table
from morphemb.metrics.table_arguments import TableArgument, file_lines, load_table
from morphemb.runtime.errors import MorphembError

# Headers for each column, in order of preference: a gold file may have the word both as typed and as corrected.
_WORD = ("corrected", "word", "form", "token", "surface")
_LEMMA = ("lemma", "gold_lemma", "gold lemma", "lex", "lemmas", "gold")
_SEGMENTS = ("seg", "segmentation", "segments", "d3", "d3seg", "d3tok")
_SENTENCE = ("sent", "sentence", "sent_id", "sentence_id")
_FIX = "Head them `word` and `lemma`, or give --columns WORD,LEMMA or WORD,LEMMA,SEGMENTS, by name or by number."


class GoldWord(NamedTuple):
    word: str
    lemma: str
    segments: str  # joined by +; empty if the file gives none


def read_gold(gold: TableArgument, columns: Columns | None = None, encoding: Encoding = None) -> list[list[GoldWord]]:
    """The sentences of a gold file."""
    if (text := file_lines(gold, "the gold data", encoding)) is None:
        return _table_sentences(load_table(gold, "the gold data"), columns)
    head, name = list(islice(text[0], 100)), text[1]
    lines = chain(head, text[0])
    if detect_format("\n".join([*head, ""]), name) != "conllu":
        return _table_sentences(parse_table(lines, name), columns)
    if columns is not None:
        raise MorphembError(f"{name} is CoNLL-U, whose columns are fixed. Leave out --columns.")
    return [
        [GoldWord(row.form, "" if row.lemma == "_" else row.lemma, "") for row in sentence]
        for sentence in parse_conllu(lines, name)
    ]


def _columns(table: WordTable, columns: Columns | None) -> tuple[int, int, int | None]:
    def with_role(role: str) -> int | None:
        found = [column for column, name in enumerate(table.names) if column_roles(name) - {"ar", "en"} == {role}]
        return found[0] if len(found) == 1 else None

    word, lemma, segments = table.column(*_WORD), table.column(*_LEMMA), table.column(*_SEGMENTS)
    if columns is not None:
        word, lemma, segments = [*table.chosen_columns(columns, [2, 3], _FIX), segments][:3]
    word, lemma = with_role("word") if word is None else word, with_role("lemma") if lemma is None else lemma
    if word is not None and lemma is not None:
        return word, lemma, segments
    text = [column for column in range(table.width) if column not in table.numeric_columns]
    if len(text) != 2 or segments is not None:
        raise MorphembError(f"Cannot tell which columns of {table.name} hold the words and the lemmas.\n{_FIX}")
    first, second = text[::-1] if word == text[1] or lemma == text[0] else text
    return first, second, None


def _table_sentences(table: WordTable, columns: Columns | None) -> list[list[GoldWord]]:
    word, lemma, segments = _columns(table, columns)
    for row in table.rows:
        if len(row.cells) > table.width:
            raise table.error(row, f"this row has {len(row.cells)} cells, and the others have {table.width}.")
    sentence = table.column(*_SENTENCE)
    # With no column to number the sentences, blank lines end them.
    keys = [row.line - index if sentence is None else row.cells[sentence] for index, row in enumerate(table.rows)]
    words = [
        GoldWord(cells[word], cells[lemma], "" if segments is None else cells[segments]) for _, cells in table.rows
    ]
    return [[word for _, word in group] for _, group in groupby(zip(keys, words, strict=True), lambda pair: pair[0])]
