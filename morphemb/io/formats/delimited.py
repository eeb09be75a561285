"""CSV and TSV: cells and rows under a spreadsheet's quoting, and the separator and header of a table of text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from morphemb.io.columns import SAMPLE_ROWS, ColumnSample, TextTable, main_script
from morphemb.io.lines import LineQueue
from morphemb.io.options import Column
from morphemb.runtime.errors import MorphembError

MAX_CELL_CHARACTERS = 10_000_000

# In order of preference: cells often hold commas, and hardly ever tabs.
_SEPARATORS = "\t,;|"
_MAX_CELL_LINES = 2000
_MAX_TITLE_ROWS = 30
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PLAIN_NUMBER = re.compile(r"[-+.,\d]*")
_PROSE_MARK = r"(?<=\S){0} |(?<=\d){0}\d{{3}}(?!\d)(?!{0})"
_COLUMN_NAME = re.compile(
    r"""[a-z]+(_\w+|\d) | (src|tgt|trg|source|target|original|translation)([ ]?(text|sentence))? | ar|en|arabic|english
    | id|index|text|sentence|content|body|title|review|tweet|comment|question|answer|label|class|category|date|url""",
    re.VERBOSE,
)
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?')


class NumberedRow(NamedTuple):
    """`line` is where the row begins, counted from 1."""

    line: int
    cells: list[str]


def read_rows(lines: Iterable[str], separator: str, name: str, *, prose: bool = False) -> Iterator[NumberedRow]:
    """The cells of every row, blank rows included.

    Between tabs, a quote that is not a spreadsheet's stays in its cell. With `prose`, so do the quotes around a cell
    that needs none, such as "Yes", unless the file quotes every cell.
    """
    # The limit belongs to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    if separator == "\t":
        yield from _tab_rows(lines, prose)
        return
    ended = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield NumberedRow(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        too_long = f" within {MAX_CELL_CHARACTERS:,} characters" if "limit" in str(error) else ""
        raise MorphembError(
            f"{name}, line {number}: a cell opens a quote and does not end with one{too_long}. "
            'Write a quote in a cell as "".'
        ) from None


def _tab_rows(lines: Iterable[str], prose: bool) -> Iterator[NumberedRow]:
    # The csv module alone cannot read these: corpora have bare quotes in their cells, which must join no rows.
    remaining = iter(lines)
    head = lines.peek(SAMPLE_ROWS) if isinstance(lines, LineQueue) else list(islice(remaining, SAMPLE_ROWS))
    ahead = deque([] if isinstance(lines, LineQueue) else head)
    whole = [line.split("\t") for line in head if "\t" in line and line.count('"') % 2 == 0]
    width = max(Counter(map(len, whole)).most_common(1), default=(0,))[0]
    texts = [cell for cells in whole or [head] for cell in cells if not _PLAIN_NUMBER.fullmatch(cell)]
    keeps_quotes = prose and sum(map(bool, map(_QUOTED.fullmatch, texts))) <= 0.9 * len(texts)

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
            spanning = _spanning_row(line, following(), width) if is_open else None
            cells, used = spanning or (list(map(unquoted, cells)), 0)
        yield NumberedRow(number, cells)
        for _ in range(used):
            ahead.popleft()
        number += used


def _spanning_row(line: str, following: Iterator[str], width: int) -> tuple[list[str], int] | None:
    """The row and how many more lines it takes, if a quoted cell really holds tabs or line breaks."""
    if line.count("\t") + 1 == width:
        second = next(following, None)
        if second is None or second.count("\t") + 1 >= width:
            return None
        following = chain([second], following)
    elif not width and '"' in line.split("\t"):
        return None
    reader = csv.reader((text.replace("\r", " ") + "\n" for text in chain([line], following)), "excel-tab", strict=True)
    with suppress(csv.Error):
        cells = next(reader)
        if "\t" not in "".join(cells) or (len(cells) == width and (reader.line_num == 1 or '""' in line)):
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
    if len(names) > 1 and names == list(map(str, range(len(names)))):  # as pandas names columns
        return True
    if len(set(names)) < len(names) or any(len(name.split()) > 4 or name[-1] in ".!؟…" for name in names):
        return False
    pairs = [(cell.strip(), ColumnSample.of(body, index)) for index, cell in enumerate(cells) if cell.strip()]
    if any(not any(map(str.isalpha, name)) or (column.is_label and name in column.cells) for name, column in pairs):
        return False
    known = sum(_COLUMN_NAME.fullmatch(name.lower()) is not None for name in names)
    return (
        known >= min(2, len(cells))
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


def _layout(head: Sequence[str], separator: str, columns: Sequence[Column]) -> Layout:
    rows = _sample_rows(head, separator)
    cells = [row.cells for row in rows]
    width = max(Counter(map(len, cells[len(cells) // 2 :])).items(), key=lambda item: item[::-1], default=(1,))[0]
    wanted = {column.strip().casefold() for column in columns if isinstance(column, str) and not column.isdecimal()}

    def is_title(index: int) -> bool:
        texts = _filled(cells[index])
        is_comment = bool(re.match(r"#+ ", cells[index][0])) and index + 1 < len(rows)
        return width > 1 and (is_comment or (len(texts) == 1 and not _PLAIN_NUMBER.fullmatch(texts[0])))

    top = range(min(len(rows), _MAX_TITLE_ROWS))
    first = next((index for index in top if not is_title(index)), 0)
    # An export's details, such as its date, may stand above the header, with a blank row after them.
    set_apart = [index for index in top[first + 1 :] if not head[rows[index].line - 2].strip(separator + ' "')]
    for index in [*top[: first + 1], *set_apart[:1]][::-1]:
        names = [cell.strip() for cell in cells[index]]
        is_named = bool(wanted.intersection(map(str.casefold, names)))
        is_index_and_text = index < first and len(names) == width == 2 and not names[0]
        can_be_header = index == first or is_index_and_text or (index > first and len(_filled(names)) >= width - 1 > 0)
        if is_named or (can_be_header and _looks_like_header(names, cells[index + 1 :])):
            width = max(width, len(names))
            return Layout(
                separator, width, names + [""] * (width - len(names)), rows[index].line + 1, cells[index + 1 :]
            )
    return Layout(separator, width, None, rows[first].line if rows else 1, cells[first:])


def _is_regular(layout: Layout) -> bool:
    fitting = sum(len(cells) == layout.width for cells in layout.sample)
    return layout.width > 1 and fitting >= 0.8 * len(layout.sample) - bool(layout.header)


def _is_punctuation(head: Sequence[str], separator: str) -> bool:
    """Whether the separator is mostly followed by a space, or stands inside numbers, as in prose."""
    text = _QUOTED.sub("x", "\n".join(head))
    return separator != "\t" and 2 * len(re.findall(_PROSE_MARK.format(re.escape(separator)), text)) > text.count(
        separator
    )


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
    return len(layout.sample) > 1 and len(kinds) > 1 and bool(kinds - {"data", "label"})


def find_layout(head: Sequence[str], input_format: str, columns: Sequence[Column] = ()) -> Layout | None:
    """How the lines are a table. With the format auto, None unless they evidently are one."""
    if head and (declared := _EXCEL_SEPARATOR.fullmatch(head[0])):
        return _layout(["", *head[1:]], declared[1], columns)
    separators = [
        mark for mark in ("\t" if input_format == "tsv" else _SEPARATORS) if any(mark in line for line in head)
    ]
    layouts = [_layout(head, separator, columns) for separator in separators]
    regular = [layout for layout in layouts if _is_regular(layout)]
    unlike_prose = [layout for layout in regular if not _is_punctuation(head, layout.separator)]
    evident = [layout for layout in unlike_prose if _is_evidently_table(layout)]
    if evident or input_format == "auto":
        return next(iter(evident), None)
    headed = [layout for layout in layouts if layout.header and layout.width > 1 and len(_filled(layout.header)) > 1]
    if found := headed or unlike_prose or [layout for layout in regular if _is_evidently_table(layout)]:
        return found[0]
    # One column. A spreadsheet quotes the cells that hold commas; lines that were only renamed to .csv are not.
    single = _layout(head, ",", columns)
    is_quoted = input_format == "csv" and all(len(cells) == 1 for cells in single.sample)
    return single if is_quoted and 2 * len(single.sample) >= len(_filled(head)) else _layout(head, "\t", columns)


def delimited_table(lines: LineQueue, name: str, layout: Layout) -> TextTable:
    width = layout.width

    def rows() -> Iterator[list[str]]:
        for line, cells in read_rows(lines, layout.separator, name, prose=True):
            if line < layout.start or (width > 1 and not any(map(str.strip, cells))):
                continue
            if len(cells) != width:
                if width == 1:
                    cells = [layout.separator.join(cells)]
                if _filled(cells[width:]):
                    raise MorphembError(
                        f"{name}, line {line}: {len(cells)} columns, where the table has {width}. Put quotes around a "
                        "cell that holds the separator, or give --input-format text if this is no table."
                    )
                cells = (cells + [""] * width)[:width]
            yield cells

    return TextTable(name, layout.header, width, layout.sample, rows())
