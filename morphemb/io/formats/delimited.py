"""CSV and TSV: cells and rows under a spreadsheet's quoting, and the separator and header of a table of text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from morphemb.io.columns import SAMPLE_ROWS, ColumnSample, TextTable, main_script
from morphemb.io.lines import LineQueue
from morphemb.io.options import Column
from morphemb.io.table_headers import column_roles, is_header, is_numbering
from morphemb.runtime.errors import MorphembError

MAX_CELL_CHARACTERS = 10_000_000

# In order of preference: cells often hold commas, and hardly ever tabs.
_SEPARATORS = "\t,;|"
_MAX_CELL_LINES = 2000
_MAX_TITLE_ROWS = 30
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PLAIN_NUMBER = re.compile(r"[-+.,\d]*")
_PROSE_MARK = r"(?<=\S){0} |(?<=\d){0}\d{{3}}(?!\d)(?!{0})"
# Beside the names that `table_headers` knows: identifiers, and what data sets call their columns.
_COLUMN_NAME = re.compile(
    r"[a-z]+(_\w+|\d)|id|index|text|sentence|content|body|title|review|tweet|comment|question|answer|label|class|date|url"
)
_COMMENT = re.compile(r"#+ ")
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?')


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
        is_quoted = _QUOTED.fullmatch(cell) and not (keeps_quotes and '"' not in cell[1:-1])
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
    texts = [cell for cell in cells if not _PLAIN_NUMBER.fullmatch(cell)]
    quoted = [cell for cell in texts if '"' in cell]
    with_comma = [cell for cell in texts if "," in cell]
    return all(map(_QUOTED.fullmatch, quoted)) and (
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


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def _sample_rows(head: Sequence[str], separator: str) -> list[NumberedRow]:
    """The rows that hold anything, up to one that cannot be read: the head may end inside a cell."""
    rows: list[NumberedRow] = []
    with suppress(MorphembError):
        rows.extend(row for row in read_rows(head, separator, "", prose=True) if _filled(row.cells))
    return rows


def _looks_like_header(cells: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    names = _filled(cells)
    if is_numbering([cell.strip() for cell in cells]):
        return True
    if len(set(names)) < len(names) or any(len(name.split()) > 4 or name[-1] in ".!؟…" for name in names):
        return False
    pairs = [(cell.strip(), ColumnSample.of(body, index)) for index, cell in enumerate(cells) if cell.strip()]
    if any(not any(map(str.isalpha, name)) or (column.is_label and name in column.cells) for name, column in pairs):
        return False
    known = sum(_COLUMN_NAME.fullmatch(name.lower()) is not None for name in names)
    return (
        known >= min(2, len(cells))
        or (is_header(names) if len(cells) > 1 else bool(column_roles(names[0])))
        or any(column.is_data and not any(map(str.isdigit, name)) for name, column in pairs)
        or any(column.script and main_script(name) not in (None, column.script) for name, column in pairs)
        or any(column.is_label and len(column.cells) >= 20 and column.mean_words <= 1 for _, column in pairs)
        or (len(names) > 1 and all(re.fullmatch(r"[a-z]{2,3}([-_][A-Z]{2})?", name) for name in names))
    )


class Layout(NamedTuple):
    """`start` is the line of the first row of data."""

    separator: str
    width: int
    header: list[str] | None
    start: int
    sample: list[list[str]]


def _width(rows: Sequence[NumberedRow]) -> int:
    """The commonest number of cells, away from any titles. One cell counts only if no row has more."""
    for sample in (rows[len(rows) // 2 :] if len(rows) > 4 else [], rows):
        if widths := Counter(len(row.cells) for row in sample if len(row.cells) > 1):
            return widths.most_common(1)[0][0]
    return 1


def _is_title(cells: Sequence[str]) -> bool:
    texts = _filled(cells)
    is_detail = len(texts) == 2 and texts[0].endswith(":") and not texts[1].endswith(":") and len(texts[0]) < 20
    return is_detail or bool(_COMMENT.match(cells[0])) or (len(texts) == 1 and not _PLAIN_NUMBER.fullmatch(texts[0]))


def _layout(head: Sequence[str], separator: str, columns: Sequence[Column]) -> Layout:
    rows = _sample_rows(head, separator)
    cells, width = [row.cells for row in rows], _width(rows)
    wanted = {column.strip().casefold() for column in columns if isinstance(column, str) and not column.isdecimal()}
    top = range(min(len(rows), _MAX_TITLE_ROWS))
    first = next((index for index in top if width == 1 or not _is_title(cells[index])), 0)
    # An export's details, such as its date, may stand above the header, with a blank row after them.
    set_apart = [
        index for index in top[first + 1 :] if not head[rows[index].line - 2].replace('""', "").strip(separator + " ")
    ]
    for index in [first, *set_apart[:1], *reversed(top[:first])] if rows else []:
        names = [cell.strip() for cell in cells[index]]
        # pandas leaves its index unnamed, so the header of one column has one name, as a title has.
        can_be_header = index == first or (len(names) == width and all(names[1:]) and names[-1])
        fits = can_be_header and _looks_like_header(names, cells[index + 1 :])
        if (fits or wanted.intersection(map(str.casefold, names))) and not (
            index == first and set_apart and len(_filled(names)) < len(_filled(cells[set_apart[0]]))
        ):
            names += [""] * (width - len(names))
            return Layout(separator, len(names), names, rows[index].line + 1, cells[index + 1 :])
    first = first if first <= len(rows) - first + 2 else 0
    return Layout(separator, width, None, rows[first].line if rows else 1, cells[first:])


def _is_regular(layout: Layout) -> bool:
    fitting = sum(len(cells) == layout.width for cells in layout.sample)
    return layout.width > 1 and fitting >= 0.8 * len(layout.sample)


def _is_punctuation(text: str, separator: str) -> bool:
    """Whether the separator is mostly followed by a space, or stands inside numbers, as in prose."""
    in_prose = re.findall(_PROSE_MARK.format(re.escape(separator)), text) if separator != "\t" else ()
    return 2 * len(in_prose) > text.count(separator)


def _is_evidently_table(layout: Layout) -> bool:
    """Whether the columns differ in kind, which the clauses of prose and the halves of verses do not."""
    columns = [ColumnSample.of(layout.sample, index) for index in range(layout.width)]
    columns = [column for column in columns if 2 * len(column.cells) > len(layout.sample)]
    if layout.header and layout.sample:
        return len(columns) > 1
    kinds = {
        "data" if column.is_data else "label" if column.is_label and column.mean_words <= 1 else column.script
        for column in columns
    }
    return layout.separator != "|" and len(layout.sample) > 1 and len(kinds) > 1 and bool(kinds - {"data", "label"})


def find_layout(head: Sequence[str], input_format: str, columns: Sequence[Column] = ()) -> Layout | None:
    """How the lines are a table. With the format auto, None unless they evidently are one."""
    if head and (declared := _EXCEL_SEPARATOR.fullmatch(head[0])):
        return _layout(["", *head[1:]], declared[1], columns)
    text = _QUOTED.sub("x", "\n".join(head))
    separators = [mark for mark in ("\t" if input_format == "tsv" else _SEPARATORS) if mark in text]
    unlike_prose = [mark for mark in separators if not _is_punctuation(text, mark)]
    if input_format == "auto":
        lines = _filled(text.split("\n"))
        separators = [mark for mark in unlike_prose if 2 * sum(mark in line for line in lines) >= len(lines)]
    layouts = [_layout(head, separator, columns) for separator in separators]
    regular = [layout for layout in layouts if _is_regular(layout)]
    evident = [layout for layout in regular if _is_evidently_table(layout)]
    found = [layout for layout in evident if layout.separator in unlike_prose]
    if input_format != "auto":
        found += [layout for layout in layouts if len(_filled(layout.header or [])) > 1]
        found += [layout for layout in regular if layout.separator in unlike_prose] + evident
    if found or input_format == "auto":
        return next(iter(found), None)
    # One column. A spreadsheet quotes the cells that hold commas; lines that were only renamed to .csv are not.
    single = _layout(head, ",", columns)
    is_quoted = input_format == "csv" and single.width == 1 and len(single.sample) + 2 >= len(_filled(text.split("\n")))
    return single if is_quoted and not separators else _layout(head, "\t", columns)


def delimited_table(lines: LineQueue, name: str, layout: Layout) -> TextTable:
    width = layout.width

    def rows() -> Iterator[list[str]]:
        for line, cells in read_rows(lines, layout.separator, name, prose=True):
            if line < layout.start or (width > 1 and not any(map(str.strip, cells))):
                continue
            if len(cells) != width:
                if width == 1:
                    cells = [layout.separator.join(cells)]
                elif _COMMENT.match(cells[0]):
                    continue
                elif len(cells) == 1 or _filled(cells[width:]):
                    raise MorphembError(
                        f"{name}, line {line}: {len(cells)} column{'s' * (len(cells) > 1)}, where the table has "
                        f"{width}. Put quotes around a cell that holds the separator or a line break, or give "
                        "--input-format text if this is no table."
                    )
                cells = (cells + [""] * width)[:width]
            yield cells

    return TextTable(name, layout.header, width, layout.sample, rows())
