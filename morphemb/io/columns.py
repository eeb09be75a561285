"""The columns of a table of text: which of them hold text in a language, and which one the user means."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from morphemb.io.options import Column
from morphemb.io.table_headers import column_roles
from morphemb.languages.registry import get_language
from morphemb.languages.scripts import count_scripts
from morphemb.runtime.errors import MorphembError

# A table is judged by its first rows, so that it can be streamed.
SAMPLE_ROWS = 500

_JUDGED_CHARACTERS = 200
# Addresses and handles are in Latin letters whatever the language, and identifiers are in no language.
_NOT_WORDS = re.compile(r"(?<!\S)(?:\S*(?:://|@|www\.)\S*|(?=\S*[0-9])[!-~]+(?!\S))")
_LEAST_SCRIPT_SHARE = 0.4
_MOST_LABEL_WORDS = 8
_LISTED = 12


def _words(text: str) -> list[str]:
    return [word for word in _NOT_WORDS.sub("", text[:_JUDGED_CHARACTERS]).split() if any(map(str.isalpha, word))]


def main_script(text: str) -> str | None:
    return ColumnSample([text]).script


@dataclass(frozen=True)
class ColumnSample:
    """The cells of one column, from the table's first rows, without the empty ones."""

    cells: list[str]

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], index: int) -> "ColumnSample":
        return cls([cell for row in rows if index < len(row) and (cell := row[index].strip())])

    @cached_property
    def _cell_words(self) -> list[list[str]]:
        return list(map(_words, self.cells))

    @cached_property
    def text(self) -> str:
        return " ".join(word for words in self._cell_words for word in words)

    @cached_property
    def script(self) -> str | None:
        return next((script for script, _ in count_scripts(self.text).most_common(1)), None)

    @property
    def mean_words(self) -> float:
        return sum(map(len, self._cell_words)) / max(1, len(self.cells))

    @property
    def is_data(self) -> bool:
        """Whether it holds numbers, dates, identifiers or addresses."""
        return 2 * sum(map(bool, self._cell_words)) < len(self.cells)

    @property
    def is_label(self) -> bool:
        """Whether a few short values are repeated, as classes are."""
        repeats = len(self.cells) / max(1, len(set(self.cells)))
        return 3 <= repeats >= self.mean_words and self.mean_words <= _MOST_LABEL_WORDS

    def holds(self, lang: str | None) -> bool:
        """Whether it is text that may be in the language. Languages that share a script are not told apart."""
        if not self.cells or self.is_data or (self.is_label and self.mean_words <= 1):
            return False
        share = get_language(lang).script_share(self.text) if lang else None
        return share is None or share >= _LEAST_SCRIPT_SHARE


def names_language(name: str, lang: str | None) -> bool:
    """Whether a column is called, say, ar, ar-EG, Arabic, text_ar or translation.ar."""
    if lang is None:
        return False
    language = get_language(lang)
    words = re.findall(r"[^\W_]+", name.lower())
    return language.code in {*column_roles(name), *(language.aliases.get(word, word) for word in words)}


@dataclass
class Position:
    """Where the row that a reader last gave begins: its line, or its unit of a TMX file, counted from 1."""

    number: int = 0


@dataclass(frozen=True)
class TextTable:
    """A table that is being read. `rows` yields all of them once, `sample` included, each with `width` cells."""

    name: str
    header: list[str] | None
    width: int
    sample: list[list[str]]
    rows: Iterator[list[str]]
    # A DataFrame's columns may be labelled by numbers, which then mean those columns.
    numbered: Mapping[int, int] = field(default_factory=dict)
    position: Position = field(default_factory=Position)

    @cached_property
    def _columns(self) -> list[ColumnSample]:
        return [ColumnSample.of(self.sample, index) for index in range(self.width)]

    def label(self, index: int) -> str:
        title = self.header[index] if self.header else ""
        return f"{index + 1} ({title[:40]})" if title else str(index + 1)

    def listing(self, indices: Sequence[int] | None = None) -> str:
        """The columns by number and name, or by their first cell if they have no names."""

        def described(index: int) -> str:
            cells = self._columns[index].cells
            return self.label(index) if self.header or not cells else f"{index + 1} ({cells[0][:20]!r})"

        indices = range(self.width) if indices is None else indices
        more = f" and {len(indices) - _LISTED:,} more" if len(indices) > _LISTED else ""
        return ", ".join(map(described, indices[:_LISTED])) + more

    def find(self, column: str | int) -> int | None:
        """A name comes before a number, since a header may be 0, 1, 2."""
        if isinstance(column, int) and column in self.numbered:
            return self.numbered[column]
        wanted, header = str(column).strip(), self.header or []
        if isinstance(column, str):
            last_parts = [name.rpartition(".")[2].casefold() for name in header]
            spellings = (header, wanted), (list(map(str.casefold, header)), wanted.casefold())
            for names, name in (*spellings, (last_parts, wanted.casefold())):
                if names.count(name) == 1:
                    return names.index(name)
        return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= self.width else None

    def index(self, column: str | int) -> int:
        if (found := self.find(column)) is None:
            problem = "several columns" if Counter(self.header)[str(column)] > 1 else "no column"
            raise MorphembError(f"{self.name} has {problem} {column!r}. Its columns are {self.listing()}.")
        return found

    def holds(self, index: int, lang: str | None) -> bool:
        return self._columns[index].holds(lang)

    def candidates(self, lang: str | None, taken: int | None = None) -> list[int]:
        """The columns with text in the language. Labels and single words give way to sentences."""
        columns = self._columns
        found = [index for index in range(self.width) if index != taken and columns[index].holds(lang)]
        named = [index for index in found if self.header and names_language(self.header[index], lang)]
        prose = [index for index in found if columns[index].mean_words >= 1.5 and not columns[index].is_label]
        return named or prose or found

    def named_side(self, side: str) -> int | None:
        """The text column that the header calls the source, or the target."""
        names = enumerate(self.header or [])
        found = [index for index, name in names if side in column_roles(name) and self.holds(index, None)]
        return found[0] if len(found) == 1 else None

    def choose(self, column: Column, lang: str | None, option: str = "--column", taken: int | None = None) -> int:
        if column is not None:
            return self.index(column)
        is_only_column = self.width == 1 and self._columns[0].text
        found = [0] if is_only_column else self.candidates(lang, taken)
        if len(found) == 1:
            return found[0]
        text = f"text in the language {lang}" if lang else "text"
        if found:
            raise MorphembError(
                f"{self.name} has {text} in the columns {self.listing(found)}. "
                f"Choose one, as in {option} {found[0] + 1}."
            )
        raise MorphembError(
            f"No column of {self.name} holds {text}. Its columns are {self.listing()}. "
            f"Choose one with {option}, or name the right language."
        )


def one_line(cell: str) -> str:
    """A row gives one line, whatever its cell holds, so that lines stay aligned with rows."""
    return " ".join(cell.replace("\0", " ").splitlines()).strip()
