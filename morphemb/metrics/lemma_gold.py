"""Gold lemmas, tags and segmentations, from a table with a word in each row or from CoNLL-U."""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from morphemb.io.encodings import Encoding
from morphemb.io.formats.conllu import ConlluRow, parse_conllu
from morphemb.io.formats.detection import detect_format
from morphemb.io.table_headers import column_roles
from morphemb.io.tables import Columns, WordTable, parse_table
from morphemb.languages.candidates import Clitic, Tag
from morphemb.languages.language import Language
from morphemb.metrics.table_arguments import TableArgument, file_lines, load_table
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError

# Headers for each column, in order of preference: a gold file may have the word both as typed and as corrected.
_WORD = ("corrected", "word", "form", "token", "surface")
_LEMMA = ("lemma", "gold_lemma", "gold lemma", "lex", "lemmas", "gold")
_SEGMENTS = ("seg", "segmentation", "segments", "d3", "d3seg", "d3tok")
_SENTENCE = ("sent", "sentence", "sent_id", "sentence_id", "sentence_index")
_POS = ("upos", "pos", "pos_camel", "pos_tag", "tag", "xpos")
_FEATURES = ("feats", "features")
# The word that a written token is named after is the first of these kinds that it holds.
_HOSTS = ("NOUN", "PROPN", "VERB", "ADJ", "NUM", "ADV", "X", "AUX", "ADP", "PRON", "DET", "SCONJ", "PART")
_FIX = "Head them `word` and `lemma`, or give --columns WORD,LEMMA or WORD,LEMMA,SEGMENTS, by name or by number."


class GoldWord(NamedTuple):
    word: str
    lemma: str
    segments: str  # joined by +; empty if the file gives none
    tag: Tag = Tag("")
    space_after: bool = True


def read_gold(
    gold: TableArgument,
    columns: Columns | None = None,
    encoding: Encoding = None,
    *,
    pos_column: str | int | None = None,
    as_written: bool = False,
) -> list[list[GoldWord]]:
    """The sentences of a gold file. With `as_written`, each of CoNLL-U's multiword tokens is one word with clitics."""
    if (text := file_lines(gold, "the gold data", encoding)) is None:
        return _table_sentences(load_table(gold, "the gold data"), columns, pos_column)
    head, name = list(islice(text[0], 100)), text[1]
    lines = chain(head, text[0])
    if detect_format("\n".join([*head, ""]), name) != "conllu":
        return _table_sentences(parse_table(lines, name), columns, pos_column)
    if columns is not None or pos_column is not None:
        raise MorphembError(f"{name} is CoNLL-U, whose columns are fixed. Leave out --columns and --pos-column.")
    return [list(_conllu_words(rows)) for rows in parse_conllu(lines, name, multiword=as_written)]


def check_scripts(sentences: list[list[GoldWord]], language: Language) -> None:
    words = list(chain.from_iterable(sentences))
    if not in_script([word.word for word in words], language):
        raise MorphembError(
            f"The gold words are in another language than {language.code}. Give their --lang, or other --columns."
        )
    if not in_script([word.lemma for word in words], language):
        raise MorphembError(
            "The gold lemmas are in another script than their words, as tags or transliterations would be. "
            "Choose other --columns, or convert them."
        )


def _given(cell: str) -> str:
    return "" if cell == "_" else cell


def _conllu_words(sentence: list[ConlluRow]) -> Iterator[GoldWord]:
    def rank(row: ConlluRow) -> tuple[int, int]:
        return _HOSTS.index(row.upos) if row.upos in _HOSTS else len(_HOSTS), -len(row.form)

    def clitics(rows: list[ConlluRow]) -> tuple[Clitic, ...]:
        return tuple(Clitic(row.form.strip("_"), *map(_given, (row.lemma, row.upos, row.feats))) for row in rows)

    rows = iter(sentence)
    for token in rows:
        first, _, last = token.id.partition("-")
        parts = list(islice(rows, max(0, min(int(last) - int(first) + 1, len(sentence))))) if last else []
        host = min(parts or [token], key=rank)
        place = parts.index(host) if parts else 0
        tag = Tag(_given(host.upos), _given(host.feats), clitics(parts[:place]), clitics(parts[place + 1 :]))
        yield GoldWord(token.form, _given(host.lemma), "", tag, "SpaceAfter=No" not in token.misc)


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
    others = {*table.numeric_columns, table.column(*_POS), table.column(*_FEATURES), table.column(*_SENTENCE)}
    text = [column for column in range(table.width) if column not in others]
    if len(text) != 2 or segments is not None:
        raise MorphembError(f"Cannot tell which columns of {table.name} hold the words and the lemmas.\n{_FIX}")
    first, second = text[::-1] if word == text[1] or lemma == text[0] else text
    return first, second, None


def _table_sentences(table: WordTable, columns: Columns | None, pos_column: str | int | None) -> list[list[GoldWord]]:
    word, lemma, segments = _columns(table, columns)
    for row in table.rows:
        if len(row.cells) > table.width:
            raise table.error(row, f"this row has {len(row.cells)} cells, and the others have {table.width}.")
    sentence = table.column(*_SENTENCE)
    # With no column to number the sentences, blank lines end them.
    keys = [row.line - index if sentence is None else row.cells[sentence] for index, row in enumerate(table.rows)]
    pos = table.column(*_POS) if pos_column is None else table.chosen_columns([pos_column], [1], "")[0]
    blank = [""] * len(keys)
    pieces, *tags = (blank if c is None else table.cells(c) for c in (segments, pos, table.column(*_FEATURES)))
    words = map(GoldWord, table.cells(word), table.cells(lemma), pieces, map(Tag, *(map(_given, c) for c in tags)))
    return [[word for _, word in group] for _, group in groupby(zip(keys, words, strict=True), lambda pair: pair[0])]
