"""Word pairs with people's similarity ratings, read from the files that their authors publish."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from morphemb.io.tables import Row, Table, parse_number, read_table
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

_WORD_COLUMN = re.compile(r"(?:word|w|term|concept|كلمة|الكلمة)[ ._-]?[12ab]")
_LANGUAGE_COLUMN = re.compile(r"([a-z]{2})[ ._-]?([12])")
_SCORE_NAMES = (
    "score",
    "similarity",
    "sim",
    "simlex999",
    "human (mean)",
    "mean",
    "average",
    "rating",
    "gold",
    "الدرجة",
)
_HEADER_NAMES = {"word1", "word2", "word 1", "word 2", *_SCORE_NAMES[:1]}
_MAX_TAGS = 12
_FIX = "Name the two word columns and the score column, as in --columns 1,2,3."


@dataclass(frozen=True)
class RatedPairs:
    first: list[str]
    second: list[str]
    ratings: list[float]
    name: str = "the pairs"
    columns: list[str] = field(default_factory=list)
    skipped_lines: list[int] = field(default_factory=list)

    @classmethod
    def from_triples(cls, triples: Iterable[tuple[str, str, float]]) -> "RatedPairs":
        rows = list(triples)
        return cls([row[0] for row in rows], [row[1] for row in rows], [float(row[2]) for row in rows])

    @property
    def digest(self) -> str:
        """Identifies the pairs, whatever file, layout or order they came in."""
        rows = zip(map(_canonical, self.first), map(_canonical, self.second), self.ratings, strict=True)
        lines = sorted(f"{min(first, second)}\t{max(first, second)}\t{rating!r}" for first, second, rating in rows)
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]


def read_pairs(
    path: StrPath, lang: str | None = None, columns: Sequence[str | int] | None = None, encoding: str | None = None
) -> RatedPairs:
    """Read a table of two words and a rating. Repeated pairs are kept.

    `columns` gives those three by name or by number, from 1. Without it, the header and the cells tell, and in a
    file of several languages (AR.1, AR.2, EN.1...) `lang` does.
    """
    table = read_table(path, encoding, header_names=_HEADER_NAMES)
    if columns is None:
        score = _score_column(table)
        first, second = _word_columns(table, score, lang)
    else:
        first, second, score = _named_columns(table, columns)
    ratings = [_rating(table, row, score) for row in table.rows]
    for row in table.rows:
        if not (row.cells[first] and row.cells[second]):
            raise table.error(row, "one of the two words is missing. Fill it in or delete the row.")
        if columns is None and len(row.cells) > table.width and row.cells[score + 1].isdigit():
            raise table.error(row, "there is one cell too many. If its score has a decimal comma, put it in quotes.")
    return RatedPairs(
        [row.cells[first] for row in table.rows],
        [row.cells[second] for row in table.rows],
        ratings,
        table.name,
        [_names(table)[column] for column in (first, second, score)],
        [row.line for row in table.skipped],
    )


def _canonical(entry: str) -> str:
    return unicodedata.normalize("NFC", " ".join(entry.split()))


def _rating(table: Table, row: Row, column: int) -> float:
    rating = parse_number(row.cells[column])
    if rating is not None:
        return rating
    if len(row.cells) > table.width:
        raise table.error(
            row,
            f"there are {len(row.cells)} cells, not {table.width}. If an entry holds the separator, put it in quotes.",
        )
    problem = f"{row.cells[column][:40]!r} is not a number" if row.cells[column] else "is missing"
    raise table.error(row, f"the score {problem}. Correct it or delete the row.")


def _names(table: Table) -> list[str]:
    header = table.header or []
    return [header[column] if any(header[column : column + 1]) else str(column + 1) for column in range(table.width)]


def _listed(table: Table, columns: Iterable[int]) -> str:
    return ", ".join([_names(table)[column][:20] for column in list(columns)[:15]])


def _named_columns(table: Table, names: Sequence[str | int]) -> list[int]:
    columns = []
    for name in names:
        if (column := table.column(str(name))) is None:
            raise MorphembError(f"{table.name} has no column {name!r}. It has {_listed(table, range(table.width))}.")
        columns.append(column)
    if len(columns) != 3 or len(set(columns)) != 3:
        raise MorphembError(f"Three different columns are needed. {_FIX}")
    return columns


def _score_column(table: Table) -> int:
    names = [name.casefold() for name in _names(table)]
    for name in _SCORE_NAMES:
        if name in names:
            return names.index(name)
    numeric = table.numeric_columns
    if len(numeric) > 1:
        numeric = [column for column in numeric if not _numbers_rows(table, column)]
    if not numeric:
        raise MorphembError(f"{table.name} has no column of scores. Each row needs two words and a number.")
    if len(numeric) > 1:
        raise MorphembError(
            f"{table.name} has several columns of numbers ({_listed(table, numeric)}), or decimal commas between "
            f"commas, which need quotes. {_FIX}"
        )
    return numeric[0]


def _numbers_rows(table: Table, column: int) -> bool:
    cells = [row.cells[column] for row in table.rows]
    return column == 0 and all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)


def _word_columns(table: Table, score: int, lang: str | None) -> list[int]:
    names = [name.casefold() for name in _names(table)]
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
    if len(languages) > 1:
        example = ",".join(_names(table)[column] for column in [*next(iter(languages.values())), score])
        raise MorphembError(
            f"{table.name} has pairs in {', '.join(languages)}, and the model's language is {lang!r}. "
            f"Name the columns, as in --columns {example}."
        )

    distinct = {
        column: len({row.cells[column] for row in table.rows} - {""})
        for column in range(table.width)
        if column != score and column not in table.numeric_columns
    }
    text = [column for column, count in distinct.items() if count]
    if len(text) > 2:
        # Parts of speech and other tags take few values.
        words = [column for column in text if distinct[column] > min(_MAX_TAGS, max(1, len(table.rows) // 3))]
        text = words if len(words) == 2 else text
    if len(text) < 2:
        raise MorphembError(f"{table.name} does not have two columns of words. Each row needs two words and a number.")
    if len(text) > 2:
        raise MorphembError(f"{table.name} has several columns of words ({_listed(table, text)}). {_FIX}")
    return text
