"""CSV and TSV: cells and rows under a spreadsheet's quoting."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from morphemb.io.columns import SAMPLE_ROWS
from morphemb.io.lines import LineQueue
from morphemb.runtime.errors import MorphembError

MAX_CELL_CHARACTERS = 10_000_000

_MAX_CELL_LINES = 2000
QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
PLAIN_NUMBER = re.compile(r"[-+.,\d]*")


class NumberedRow(NamedTuple):
    """`line` is where the row begins, counted from 1."""

    line: int
    cells: list[str]


def read_rows(lines: Iterable[str], separator: str, name: str, *, prose: bool = False) -> Iterator[NumberedRow]:
    """The cells of every row, blank rows included.

    Between tabs, a quote that is not a spreadsheet's stays in its cell. With `prose`, so do the quotes around a cell
    that needs none, such as "Yes", unless the file shows that a spreadsheet wrote it.
    """
    # The limit belongs to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    if separator == "\t":
        yield from _tab_rows(lines, prose)
        return
    row_lines: list[str] = []

    def ended() -> Iterator[str]:
        for line in lines:
            row_lines.append(line.replace("\r", " ").rstrip(" ") + "\n")
            yield row_lines[-1]

    reader = csv.reader(ended(), delimiter=separator, skipinitialspace=True, strict=True)
    number, width = 1, 0
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = _with_bare_quotes(row_lines[0], separator) if prose and len(row_lines) == 1 else []
            if not cells or len(cells) != (width or len(cells)):
                too_long = f" within {MAX_CELL_CHARACTERS:,} characters" if "limit" in str(error) else ""
                raise MorphembError(
                    f"{name}, line {number}: a cell opens a quote and does not end with one{too_long}. "
                    'Write a quote in a cell as "".'
                ) from None
        yield NumberedRow(number, cells)
        number, width = reader.line_num + 1, len(cells) or width
        row_lines.clear()


def _with_bare_quotes(line: str, separator: str) -> list[str]:
    """The cells of a line whose writer did not double the quotes inside them, as published data sets often have it."""
    mark, cells = re.escape(separator), []
    pattern, position = re.compile(rf' *(?:"(.*?)"|(?!")([^{mark}\n]*))[{mark}\n]'), 0
    while position < len(line):
        if not (cell := pattern.match(line, position)):
            return []
        cells.append(cell[2] if cell[1] is None else re.sub(r'["\\]"', '"', cell[1]))
        position = cell.end()
    return cells


def _tab_rows(lines: Iterable[str], prose: bool) -> Iterator[NumberedRow]:
    # The csv module alone cannot read these: corpora have bare quotes in their cells, which must join no rows.
    remaining = iter(lines)
    head = lines.peek(SAMPLE_ROWS) if isinstance(lines, LineQueue) else list(islice(remaining, SAMPLE_ROWS))
    ahead = deque([] if isinstance(lines, LineQueue) else head)
    whole = [line.split("\t") for line in head if "\t" in line and line.count('"') % 2 == 0]
    width = max(Counter(map(len, whole)).most_common(1), default=(0,))[0]
    is_spreadsheet = _has_spanning_cells(head)
    keeps_quotes = prose and not is_spreadsheet and not _quotes_are_a_spreadsheets(chain.from_iterable(whole or [head]))

    def following() -> Iterator[str]:
        for index in range(_MAX_CELL_LINES):
            if index == len(ahead):
                ahead.extend(islice(remaining, 1))
            if index == len(ahead):
                return
            yield ahead[index]

    def unquoted(cell: str) -> str:
        is_quoted = QUOTED_CELL.fullmatch(cell) and not (keeps_quotes and '"' not in cell[1:-1])
        return cell[1:-1].replace('""', '"') if is_quoted else cell

    number = 0
    while (line := ahead.popleft() if ahead else next(remaining, None)) is not None:
        number += 1
        cells, used = line.split("\t"), 0
        if '"' in line:
            is_open = any(cell[:1] == '"' and '"' not in cell[1:].replace('""', "") for cell in cells)
            spanning = _spanning_row(line, following(), None if is_spreadsheet else width) if is_open else None
            cells, used = spanning or (list(map(unquoted, cells)), 0)
        yield NumberedRow(number, cells)
        for _ in range(used):
            ahead.popleft()
        number += used


def _quotes_are_a_spreadsheets(cells: Iterable[str]) -> bool:
    """Whether no quote is bare, and one is doubled, or all text is quoted, or (as in Excel) all text with a comma."""
    texts = [cell for cell in cells if not PLAIN_NUMBER.fullmatch(cell)]
    quoted = [cell for cell in texts if '"' in cell]
    with_comma = [cell for cell in texts if "," in cell]
    return all(map(QUOTED_CELL.fullmatch, quoted)) and (
        len(quoted) > 0.9 * len(texts)
        or any('""' in cell for cell in quoted)
        or (quoted == with_comma and len(quoted) > 1)
    )


def _strict_tab_reader(lines: Iterable[str]) -> Any:
    return csv.reader((line.replace("\r", " ") + "\n" for line in lines), "excel-tab", strict=True)


def _has_spanning_cells(head: Sequence[str]) -> bool:
    """Whether the rows are of one width only if quoted cells are taken to hold tabs and line breaks."""
    reader, widths = _strict_tab_reader(head), set[int]()
    with suppress(csv.Error):
        widths.update(map(len, reader))
    is_even = len({line.count("\t") for line in head if line}) == 1
    return not is_even and reader.line_num == len(head) and len(widths - {0, 1}) == 1


def _spanning_row(line: str, following: Iterator[str], width: int | None) -> tuple[list[str], int] | None:
    """The row and how many more lines it takes, if a quoted cell holds tabs or line breaks.

    `width` is given for a file that may have bare quotes, where two whole rows must not be joined.
    """
    if line.count("\t") + 1 == width:
        second = next(following, None)
        if second is None or second.count("\t") >= line.count("\t"):
            return None
        following = chain([second], following)
    elif width == 0 and '"' in line.split("\t"):
        return None
    reader = _strict_tab_reader(chain([line], following))
    with suppress(csv.Error):
        cells = next(reader)
        if width in (None, len(cells)) or "\t" not in "".join(cells):
            return cells, reader.line_num - 1
    return None
