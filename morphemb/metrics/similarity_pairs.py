"""Word pairs with people's similarity ratings, read from the files that their authors publish."""

import hashlib
import math
import re
import unicodedata
from dataclasses import dataclass

from morphemb.io.encodings import Encoding
from morphemb.io.formats.delimited import NumberedRow
from morphemb.io.table_headers import column_roles
from morphemb.io.tables import Columns, WordTable, parse_number
from morphemb.languages.registry import get_language
from morphemb.metrics.table_arguments import TableArgument, load_table
from morphemb.metrics.word_checks import in_script
from morphemb.runtime.errors import MorphembError

_WORD_COLUMN = re.compile(
    r"(?:word|w|term|concept|sentence|sent|s|text|(?:ال)?(?:كلمة|جملة))[ ._-]?(?:[12ab١٢]|الأولى|الثانية)"
)
_LANGUAGE_COLUMN = re.compile(r"([a-z]{2})[ ._-]?([12])")
_SCORE_NAMES = ("score", "similarity", "sim", "simlex999", "human (mean)", "mean", "average", "rating", "gold", "label")
_UNNAMED = "the list of pairs"
_FIX = "Name the two word columns and the score column, as in --columns 1,2,3."


@dataclass(frozen=True)
class RatedPairs:
    """`columns` names the three columns that were read."""

    first: list[str]
    second: list[str]
    ratings: list[float]
    name: str
    columns: list[str]

    @property
    def digest(self) -> str:
        """Identifies the pairs, whatever file, layout or order they came in."""
        rows = zip(map(_canonical, self.first), map(_canonical, self.second), self.ratings, strict=True)
        lines = sorted(f"{min(first, second)}\t{max(first, second)}\t{rating!r}" for first, second, rating in rows)
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]


def read_pairs(
    path: TableArgument, lang: str | None = None, columns: Columns | None = None, encoding: Encoding = None
) -> RatedPairs:
    """Read a table of two words and a rating. Repeated pairs are kept.

    `columns` gives those three by name or by number, from 1. Without it, the header and the cells tell, and in a
    file of several languages (AR.1, AR.2, EN.1...) `lang` does.
    """
    if columns is None and isinstance(path, list) and path and all(map(_is_triple, path)):
        words, others, numbers = map(list, zip(*path, strict=True))
        return RatedPairs(words, others, list(map(float, numbers)), _UNNAMED, ["1", "2", "3"])
    table = load_table(path, _UNNAMED, encoding)
    if columns is None:
        score = _score_column(table)
        first, second = _word_columns(table, score, lang)
    else:
        first, second, score = table.chosen_columns(columns, [3], _FIX)
    ratings = [_rating(table, row, score) for row in table.rows]
    for row in table.rows:
        if not (row.cells[first] and row.cells[second]):
            raise table.error(row, "one of the two words is missing. Fill it in or delete the row.")
        if columns is None and len(row.cells) > table.width and row.cells[score + 1].isdigit():
            raise table.error(row, "there is one cell too many. If its score has a decimal comma, put it in quotes.")
    names = [table.names[column] for column in (first, second, score)]
    return RatedPairs(table.cells(first), table.cells(second), ratings, table.name, names)


def _is_triple(row: object) -> bool:
    match row:
        case (str(first), str(second), float() | int() as rating):
            return bool(first and second) and math.isfinite(rating)
    return False


def _canonical(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _rating(table: WordTable, row: NumberedRow, column: int) -> float:
    rating = parse_number(row.cells[column])
    if rating is not None:
        return rating
    if len(row.cells) > table.width:
        raise table.error(
            row,
            f"there are {len(row.cells)} cells, not {table.width}. If a phrase holds the separator, put it in quotes.",
        )
    problem = f"{row.cells[column][:40]!r} is not a number" if row.cells[column] else "is missing"
    raise table.error(row, f"the score {problem}. Correct it or delete the row.")


def _score_column(table: WordTable) -> int:
    if (named := table.column(*_SCORE_NAMES)) is not None:
        return named
    numeric = [column for column in table.numeric_columns if not _numbers_rows(table, column)]
    numeric = [column for column in numeric if "score" in column_roles(table.names[column])] or numeric
    if not numeric:
        raise MorphembError(f"{table.name} has no column of scores. Each row needs two words and a number.")
    if len(numeric) > 1:
        raise MorphembError(
            f"{table.name} has several columns of numbers ({table.listed(numeric)}), or decimal commas between "
            f"commas, which need quotes. {_FIX}"
        )
    return numeric[0]


def _numbers_rows(table: WordTable, column: int) -> bool:
    """Whether the column only counts the rows. A few distinct whole numbers may be ratings, if there are no others."""
    cells = table.cells(column)
    could_be_ratings = len(table.numeric_columns) == 1 and len(cells) <= 11
    return column == 0 and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells) and not could_be_ratings


def _word_columns(table: WordTable, score: int, lang: str | None) -> list[int]:
    names = [name.casefold() for name in table.names]
    named = [column for column, name in enumerate(names) if _WORD_COLUMN.fullmatch(name)]
    if len(named) == 2:
        return named
    languages: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if match := _LANGUAGE_COLUMN.fullmatch(name):
            languages.setdefault(match[1], []).append(column)
    languages = {code: columns for code, columns in languages.items() if len(columns) == 2}
    if lang in languages:
        return languages[lang]
    text = [column for column in table.word_columns() if column != score]
    if len(text) > 2 and lang is not None:
        own = [column for column in text if in_script(table.cells(column), get_language(lang))]
        text = own if len(own) == 2 else text
    if len(text) > 2 and len(languages) > 1:
        example = ",".join(table.names[column] for column in [*next(iter(languages.values())), score])
        raise MorphembError(
            f"{table.name} has pairs in {', '.join(languages)}, and the model's language is {lang!r}. "
            f"Name the columns, as in --columns {example}."
        )
    if len(text) < 2:
        raise MorphembError(
            f"{table.name} does not have two columns of words among {table.listed(range(table.width))}. "
            "Each row needs two words, in cells of their own, and a number."
        )
    if len(text) > 2:
        raise MorphembError(f"{table.name} has several columns of words ({table.listed(text)}). {_FIX}")
    return text
