"""Tables as people save them. The one place that finds separators, headers and titles."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from morphemb.io.lines import display_name, read_lines
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

MAX_ROW_CHARACTERS = 100_000

# In order of preference: cells often hold spaces or commas, and hardly ever tabs.
_SEPARATORS = "\t;,|: "
_ARABIC_SEPARATORS = {",": "،", ";": "؛"}
_SAMPLE_ROWS = 40
_MAX_TITLE_ROWS = 30
_MAX_CELL_LINES = 20
# Editors of right-to-left text leave direction marks around cells.
_PADDING = " \t\r\xa0\u200e\u200f\u061c\u202a\u202b\u202c\ufeff"
_NUMBER_SIGNS = str.maketrans(",٫\uff0e\u2212", "...-")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_BROKEN_CELL = re.compile(r'"(?:[^"\t]|"")*+(?<!\n)"(?![^\t\n])')
_NOT_A_SEPARATOR = re.compile(r'"[^"\t]*"|(?<=\d),(?=\d)')
_SPACED_CELL = re.compile(r'"[^" ][^"]*"(?![^ \t])|[^ \t]+')
_COMMENT = re.compile(r"#+ +(?=\w)|```\w*$")
_FAULTY_NUMBER = re.compile(r"n/?a|nan|null|none|[-+]?inf(inity)?|#[A-Z/0]+[!?]?|[-?]+|\D*\d+[.,]\d+\D*", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Every row has at least `width` cells: missing ones are "". `skipped` holds the titles above the table."""

    name: str
    width: int
    header: list[str] | None
    rows: list[Row]
    skipped: list[Row]
    numeric_columns: list[int]

    def error(self, row: Row, problem: str) -> MorphembError:
        return MorphembError(f"{self.name}, line {row.line}: {problem}")

    def column(self, name: str) -> int | None:
        """The index of the column with this header, in any letter case, or with this number, counted from 1."""
        names = [cell.casefold() for cell in self.header or []]
        if name.strip().casefold() in names:
            return names.index(name.strip().casefold())
        return next((index for index in range(self.width) if name.strip() == str(index + 1)), None)


def read_table(path: StrPath, encoding: str | None = None, *, header_names: Collection[str] = ()) -> Table:
    """Read a table separated by tabs, semicolons, commas, bars, colons or spaces.

    A row is the header if it has text above a column of numbers, or two different cells among the lower-case
    `header_names`. Blank rows, `# comments` and titles are left out.
    """
    name = display_name(path)
    lines = list(_bounded_lines(path, encoding))
    filled = [line for line in lines if line.strip(_PADDING + _SEPARATORS + '"') and not _COMMENT.match(line)]
    separator = _find_separator(name, [filled[index] for index in _middle(len(filled))]) if filled else "\t"
    rows = list(_split(name, ["" if _COMMENT.match(line) else line for line in lines], separator))
    if not (filled and rows):
        raise MorphembError(f"{name} has no rows.")
    sample = [rows[index].cells for index in _middle(len(rows))]
    width = Counter(map(len, sample)).most_common(1)[0][0]
    numeric = [
        column for column in range(width) if 2 * sum(_has_number(cells, column) for cells in sample) > len(sample)
    ]

    header, start = _find_header(rows, width, numeric, header_names, separator)
    skipped = rows[: start - (header is not None)]
    if header is None and numeric:
        header = _commented_header(name, lines[: rows[0].line - 1], separator, width)
    if start == len(rows):
        raise MorphembError(f"{name} has a header and no rows.")
    width = max(width, len(header or []))
    for row in rows[start:]:
        row.cells.extend([""] * (width - len(row.cells)))
    return Table(name, width, header, rows[start:], skipped, numeric)


def parse_number(cell: str) -> float | None:
    """A finite number in any script's digits, with a decimal point or a decimal comma; otherwise None."""
    try:
        value = float(cell.replace(",", ".") if cell.isascii() else cell.translate(_NUMBER_SIGNS))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in cell else None


def _bounded_lines(path: StrPath, encoding: str | None) -> Iterator[str]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if len(line) > MAX_ROW_CHARACTERS:
            raise MorphembError(
                f"{display_name(path)}, line {number}: a row may have {MAX_ROW_CHARACTERS:,} characters, "
                f"and this has {len(line):,}. Is the file a table?"
            )
        yield line


def _middle(count: int) -> range:
    """The rows to judge a table by: titles come first, and totals and sources last."""
    return range(count // 2, min(count // 2 + _SAMPLE_ROWS, count - (count > 4)))


def _find_separator(name: str, sample: list[str]) -> str:
    # The sniffer sees only which candidates each line has, so that apostrophes, bare quotes, phrases and
    # decimal commas cannot mislead it.
    sample = [_NOT_A_SEPARATOR.sub("x", line.strip(_PADDING)) for line in sample]
    outline = [
        "x" + "".join(mark for mark in _SEPARATORS if mark in line or _ARABIC_SEPARATORS.get(mark, mark) in line)
        for line in sample
    ]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = sniffer.sniff("\n".join(outline), _SEPARATORS).delimiter
    except csv.Error:
        raise MorphembError(
            f"{name} does not have the same separator between the columns of every row. "
            "Use one of tabs, commas, semicolons, colons or spaces throughout."
        ) from None
    return separator if any(separator in line for line in sample) else _ARABIC_SEPARATORS[separator]


def _split(name: str, lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything, without their empty last cells."""
    for number, raw in _raw_rows(name, lines, separator):
        cells = [cell.strip(_PADDING) for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)


def _raw_rows(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator in "\t ":
        for number, line in _tab_rows(lines) if separator == "\t" else enumerate(lines, 1):
            cells = line.split("\t") if separator == "\t" else _SPACED_CELL.findall(line)
            if '"' in line:
                cells = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
            yield number, cells
        return
    reader = csv.reader(
        (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise MorphembError(
            f'{name}, line {number}: a cell opens a quote and does not end with one. Write a quote in a cell as "".'
        ) from None


def _tab_rows(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Join the lines of a quoted cell that holds line breaks.

    The csv module cannot do this here: tab-separated corpora have bare quotes as cells, and those join nothing.
    """
    index = 0
    while index < len(lines):
        number, row = index + 1, lines[index]
        while '"' in row and len(opened := row.rpartition("\t")[2]) > 1 and not _QUOTED.fullmatch(opened):
            cell = _BROKEN_CELL.match("\n".join([opened, *lines[index + 1 : index + _MAX_CELL_LINES]]))
            if not cell:
                break
            joined = cell[0].count("\n")
            row = "\n".join([row, *lines[index + 1 : index + 1 + joined]])
            index += joined
            if not joined or len(row) > MAX_ROW_CHARACTERS:
                break
        yield number, row
        index += 1


def _has_number(cells: list[str], column: int) -> bool:
    return column < len(cells) and parse_number(cells[column]) is not None


def _find_header(
    rows: list[Row], width: int, numeric: list[int], names: Collection[str], separator: str
) -> tuple[list[str] | None, int]:
    """Return the header's cells, if there is one, and the index of the first row of data."""
    top = rows[:_MAX_TITLE_ROWS]

    def is_value(cells: list[str], column: int) -> bool:
        return _has_number(cells, column) or any(map(_FAULTY_NUMBER.fullmatch, cells[column : column + 1]))

    def is_data(cells: list[str]) -> bool:
        if numeric and len(cells) > width and _has_number(cells, len(cells) - 1):
            return separator != " " or not cells[-1].isdigit()  # a title may end in a year
        if numeric and separator != " ":
            return sum(map(bool, cells)) > 1 and is_value(cells, numeric[-1])
        return len(cells) == width and all(is_value(cells, column) for column in numeric)

    def is_set_apart(index: int) -> bool:
        return rows[index].line > rows[index - 1].line + 1

    first = next((index for index, row in enumerate(top) if is_data(row.cells)), 0)
    # A row of names below rows of data is data itself, unless a blank row shows those to be export details.
    for index, row in enumerate(top):
        if len({cell.casefold() for cell in row.cells}.intersection(names)) > 1 and (
            index <= first or is_set_apart(index)
        ):
            return row.cells, index + 1
    fitting = [index for index in range(first) if len(rows[index].cells) >= width]
    if separator == " ":
        fitting = [index for index in fitting if len(rows[index].cells) == width][-1:]
    if fitting and numeric:
        best = max(fitting, key=lambda index: sum(map(bool, rows[index].cells)))
        return rows[best].cells, best + 1
    # A row just above the data that has several cells is a faulty row, for the caller to report, not a title.
    while first and separator != " " and not is_set_apart(first) and len(rows[first - 1].cells) > 1:
        first -= 1
    return None, first


def _commented_header(name: str, lines_above: list[str], separator: str, width: int) -> list[str] | None:
    if not lines_above or '"' in lines_above[-1]:
        return None
    row = next(_split(name, [_COMMENT.sub("", lines_above[-1], count=1)], separator), None)
    return row.cells if row is not None and len(row.cells) == width else None
