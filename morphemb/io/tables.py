"""Tables of words, such as rated pairs, dictionaries and gold lemmas, from files as people save them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from morphemb.io.formats.delimited import NumberedRow, read_rows
from morphemb.io.table_headers import COMMENT, MAX_TITLE_ROWS, is_header, is_numbering, script, usual_script
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note

MAX_ROW_CHARACTERS = 100_000

# In order of preference: cells often hold spaces or commas, and hardly ever tabs.
_SEPARATORS = "\t;؛,،|: "
_SAMPLE_ROWS = 40
_MAX_TAGS = 12
# Editors of right-to-left text leave direction marks around cells.
_PADDING = " \t\r\xa0\u200e\u200f\u061c\u202a\u202b\u202c\ufeff"
_NUMBER_SIGNS = str.maketrans(",٫\uff0e\u2212", "...-")
_NOT_A_SEPARATOR = re.compile(r'"[^"\t]*"|(?<=\d),(?=\d)')
_SPACED_CELL = re.compile(r'"((?!["\s])(?:[^"]|"")*+)"(?![^ \t])|([^ \t]+)')
_FAULTY_NUMBER = re.compile(r"n/?a|nan|null|none|[-+]?inf(inity)?|#[A-Z/0]+[!?]?|[-?]+|\D*\d+[.,]\d+\D*", re.IGNORECASE)
_IDENTIFIER_NAME = re.compile(r"(.*[ ._-])?(id|key|uuid)", re.IGNORECASE)

# Columns by name, or by number from 1. One string holds them between commas.
Columns = str | Iterable[str | int]


@dataclass(frozen=True)
class WordTable:
    """Every row has at least `width` cells: missing ones are ""."""

    name: str
    width: int
    header: list[str] | None
    rows: list[NumberedRow]
    numeric_columns: list[int]
    # What a row's number counts.
    unit: str = "line"

    @property
    def names(self) -> list[str]:
        """Each column's header, or else its number."""
        header = dict(enumerate(self.header or []))
        return [header.get(column) or str(column + 1) for column in range(self.width)]

    def listed(self, columns: Iterable[int]) -> str:
        return ", ".join([self.names[column][:20] for column in list(columns)[:15]])

    def error(self, row: NumberedRow, problem: str) -> MorphembError:
        return MorphembError(f"{self.name}, {self.unit} {row.line}: {problem}")

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def column(self, *names: str) -> int | None:
        """The column with the first of these headers that there is, in any letter case."""
        header = [cell.casefold() for cell in self.header or []]
        return next((header.index(name.casefold()) for name in names if name.casefold() in header), None)

    def chosen_columns(self, columns: Columns, counts: Sequence[int], fix: str) -> list[int]:
        """The columns that the user named, of which there must be one of `counts`."""
        found = []
        for given in re.split("[,،]", columns) if isinstance(columns, str) else columns:
            name, numbers = str(given).strip(), {str(index + 1): index for index in range(self.width)}
            if (column := numbers.get(name) if self.column(name) is None else self.column(name)) is None:
                raise MorphembError(f"{self.name} has no column {name!r}. It has {self.listed(range(self.width))}.")
            found.append(column)
        if len(found) not in counts or len(set(found)) < len(found):
            raise MorphembError(f"{' or '.join(map(str, counts))} different columns are needed. {fix}")
        return found

    def word_columns(self) -> list[int]:
        """The columns of text. Identifiers are left out, and so are tags, which take few values, if two remain."""
        candidates = (c for c in range(self.width) if c not in self.numeric_columns)
        values = {
            c: len(set(self.cells(c)) - {""}) for c in candidates if not _IDENTIFIER_NAME.fullmatch(self.names[c])
        }
        words = [column for column, count in values.items() if count > min(_MAX_TAGS, max(1, len(self.rows) // 3))]
        return words if len(words) > 1 else [column for column, count in values.items() if count]


def parse_number(cell: str) -> float | None:
    """A finite number in any script's digits, with a decimal point or a decimal comma; otherwise None."""
    try:
        value = float(cell.replace(",", ".") if cell.isascii() else cell.translate(_NUMBER_SIGNS))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in cell else None


def parse_table(text: Iterable[str], name: str) -> WordTable:
    """Lines separated by tabs, semicolons, commas, bars, colons or spaces. Blank rows and titles are left out."""
    lines = list(_bounded(text, name))
    uncommented = ["" if COMMENT.match(line) else line for line in lines]
    filled = [line for line in uncommented if line.strip(_PADDING + _SEPARATORS + '"')]
    separator = _find_separator(name, [filled[index] for index in _middle(len(filled))])
    rows = _split(uncommented if filled else [], separator, name)
    width, numeric = shape(rows, name, spaced=separator == " ")
    if separator == " ":
        for row in rows:
            if len(row.cells) > width and len(phrases := _phrases(row.cells)) == width:
                row.cells[:] = phrases
        numeric = shape(rows, name)[1]
    header, start = _find_header(rows, width, numeric, separator)
    if titles := [str(row.line) for row in rows[:start] if row.cells != header and not is_numbering(row.cells)]:
        note(f"Skipped as titles: line {', '.join(titles)} of {name}.")
    if header is None and numeric and rows[0].line > 1 and '"' not in (above := lines[rows[0].line - 2]):
        # As in "# Word 1<TAB>Word 2<TAB>Human (mean)".
        commented = _split([COMMENT.sub("", above, count=1)], separator, name)
        header = next((row.cells for row in commented if len(row.cells) == width), None)
    return make_table(name, header, rows[start:], width, numeric)


def shape(rows: Sequence[NumberedRow], name: str, spaced: bool = False) -> tuple[int, list[int]]:
    """The usual number of cells, and which columns hold numbers."""
    if not rows:
        raise MorphembError(f"{name} has no rows.")
    sample = [rows[index].cells for index in _middle(len(rows))]
    widths = Counter(map(len, sample))
    width = widths.most_common(1)[0][0]
    # Rows with phrases have more cells, and may be the majority.
    joined = Counter(len(_phrases(cells)) for cells in sample).most_common(1)[0][0] if spaced else width
    width = joined if 1 < joined < width and joined in widths else width
    return width, [c for c in range(width) if 2 * sum(_has_number(cells, c) for cells in sample) > len(sample)]


def make_table(
    name: str,
    header: list[str] | None,
    rows: list[NumberedRow],
    width: int,
    numeric: list[int],
    unit: str = "line",
) -> WordTable:
    # Files that were joined repeat their header.
    rows = [row for row in rows if row.cells != header]
    if not rows:
        raise MorphembError(f"{name} has a header and no rows.")
    width = max(width, len(header or []))
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    # pandas counts columns from 0, and --columns from 1.
    if header and is_numbering(header) and header[-1].isdigit():
        header = None
    return WordTable(name, width, header, rows, numeric, unit)


def trimmed(rows: Iterable[tuple[int, Iterable[str]]]) -> list[NumberedRow]:
    """The rows that hold anything, without padding and without their empty last cells."""
    kept = []
    for number, raw in rows:
        cells = [cell.strip(_PADDING) for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append(NumberedRow(number, cells))
    return kept


def _bounded(lines: Iterable[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_ROW_CHARACTERS:
            raise MorphembError(
                f"{name}, line {number}: a row may have {MAX_ROW_CHARACTERS:,} characters, "
                f"and this has {len(line):,}. Is the file a table?"
            )
        yield line


def _middle(count: int) -> range:
    """The rows to judge a table by: titles come first, and totals and sources last."""
    return range(count // 2, min(count // 2 + _SAMPLE_ROWS, count - (count > 4)))


def _find_separator(name: str, sample: list[str]) -> str:
    """csv.Sniffer is misled by apostrophes, bare quotes, phrases and decimal commas."""
    sample = [_NOT_A_SEPARATOR.sub("x", line.strip(_PADDING)) for line in sample]
    for separator in _SEPARATORS:
        if sum(separator in line for line in sample) >= 0.75 * len(sample):
            return separator
    raise MorphembError(
        f"{name} has one column, or not the same separator between the columns of every row. "
        "Use one of tabs, commas, semicolons, colons or spaces throughout."
    )


def _split(lines: list[str], separator: str, name: str) -> list[NumberedRow]:
    if separator != " ":
        return trimmed(read_rows(lines, separator, name))
    cells = ([bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(line)] for line in lines)
    return trimmed(enumerate(cells, 1))


def _phrases(cells: list[str]) -> list[str]:
    """Between spaces, a phrase ends where the script changes: "في البيت at home" is two cells."""
    return [" ".join(run) for _, run in groupby(cells, lambda cell: script(cell) or object())]


def _has_number(cells: list[str], column: int) -> bool:
    return column < len(cells) and parse_number(cells[column]) is not None


def _find_header(
    rows: list[NumberedRow], width: int, numeric: list[int], separator: str
) -> tuple[list[str] | None, int]:
    """Return the header's cells, if there is one, and the index of the first row of data.

    A row that might be faulty data counts as data, so that the caller reports it.
    """
    top = [row.cells for row in rows[:MAX_TITLE_ROWS]]
    sample = [cells for index in _middle(len(rows)) if len(cells := rows[index].cells) == width]
    scripts = [usual_script(column) for column in zip(*sample, strict=True)] or [None]

    def has_gap_below(index: int) -> bool:
        return 0 <= index < len(rows) - 1 and rows[index + 1].line > rows[index].line + 1

    def has_names(cells: list[str]) -> bool:
        return is_numbering(cells) or (is_header(cells) and not any(_has_number(cells, c) for c in numeric if c))

    def has_other_script(cells: list[str]) -> bool:
        # A dictionary may hold a name that is the same in both languages.
        compared = range(width) if len(cells) == width == len(scripts) else (0, -1)
        differs = any(scripts[column] and script(cells[column]) not in (None, scripts[column]) for column in compared)
        return differs and len(set(map(str.casefold, cells))) > 1

    def is_data(index: int, cells: list[str]) -> bool:
        if sum(map(bool, cells)) < 2 or has_names(cells):
            return False
        if len(cells) == width and numeric:
            return _has_number(cells, numeric[-1]) or bool(_FAULTY_NUMBER.fullmatch(cells[numeric[-1]]))
        if numeric and _has_number(cells, len(cells) - 1) and not re.fullmatch(r"(19|20)\d\d", cells[-1]):
            return len(cells) > width or not has_gap_below(index)
        if numeric and (separator == " " or len(cells) > width):
            return separator != " " and _has_number(cells, numeric[-1])
        return not has_other_script(cells) and (len(cells) == width or not has_gap_below(index))

    first = next((index for index, cells in enumerate(top) if is_data(index, cells)), int(has_names(top[0])))
    # Names below rows that look like data are data too, unless a blank row shows those rows to be a preamble.
    named = [i for i, cells in enumerate(top) if has_names(cells) and (i < first or has_gap_below(i - 1))]
    fitting = [i for i, cells in enumerate(top) if len(cells) == width or (len(cells) > width and separator != " ")]
    headers = [i for i in fitting if i in named and not is_numbering(top[i])]
    headers = headers or [i for i in fitting if i < first and i not in named]
    if headers:
        best = max(headers[::-1] if separator == " " or not numeric else headers, key=lambda i: sum(map(bool, top[i])))
        return top[best], best + 1
    return (top[named[-1]], max(first, named[-1] + 1)) if named else (None, first)
