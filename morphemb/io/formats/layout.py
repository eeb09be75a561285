"""Whether lines are a table of text, and if so its separator, titles and header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from morphemb.io.columns import ColumnSample, Position, TextTable, main_script
from morphemb.io.formats.delimited import PLAIN_NUMBER, QUOTED_CELL, NumberedRow, read_rows
from morphemb.io.lines import LineQueue
from morphemb.io.options import Column
from morphemb.io.table_headers import COMMENT, MAX_TITLE_ROWS, column_roles, is_header, is_numbering
from morphemb.runtime.errors import MorphembError

# In order of preference: cells often hold commas, and hardly ever tabs.
_SEPARATORS = "\t,;|"
_PROSE_MARK = r"(?<=\S){0} |(?<=\d){0}\d{{3}}(?!\d)(?!{0})"
# Beside the names that `table_headers` knows: identifiers, and what data sets call their columns.
_COLUMN_NAME = re.compile(
    r"[a-z]+(_\w+|\d)|id|index|text|sentence|content|body|title|review|tweet|comment|question|answer|label|class|date|url"
)
_EXCEL_SEPARATOR = re.compile(r'"?sep=(.)"?')


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]


def _sample_rows(head: Sequence[str], separator: str) -> list[NumberedRow]:
    """The rows that hold anything, up to one that cannot be read: the head may end inside a cell."""
    rows: list[NumberedRow] = []
    with suppress(MorphembError):
        rows.extend(row for row in read_rows(head, separator, "", prose=True) if _filled(row.cells))
    return rows


def _names_columns(cells: Sequence[str], least: int = 2) -> bool:
    return sum(_COLUMN_NAME.fullmatch(cell.strip().lower()) is not None for cell in cells) >= least


def _looks_like_header(cells: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    names = _filled(cells)
    if is_numbering([cell.strip() for cell in cells]):
        return True
    if len(set(names)) < len(names) or any(len(name.split()) > 4 or name[-1] in ".!؟…" for name in names):
        return False
    pairs = [(cell.strip(), ColumnSample.of(body, index)) for index, cell in enumerate(cells) if cell.strip()]
    if any(not any(map(str.isalpha, name)) or (column.is_label and name in column.cells) for name, column in pairs):
        return False
    return (
        _names_columns(names, min(2, len(cells)))
        or (is_header(names) if len(cells) > 1 else bool(column_roles(names[0])))
        or any(column.is_data and not any(map(str.isdigit, name)) for name, column in pairs)
        or any(column.script and main_script(name) not in (None, column.script) for name, column in pairs)
        or any(column.is_label and len(column.cells) >= 20 and column.mean_words <= 1 for _, column in pairs)
        or (len(names) > 1 and all(re.fullmatch(r"[a-z]{2,3}([-_][A-Z]{2})?", name) for name in names))
    )


class TableLayout(NamedTuple):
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
    return is_detail or bool(COMMENT.match(cells[0])) or (len(texts) == 1 and not PLAIN_NUMBER.fullmatch(texts[0]))


def _layout(head: Sequence[str], separator: str, columns: Sequence[Column]) -> TableLayout:
    rows = _sample_rows(head, separator)
    cells, width = [row.cells for row in rows], _width(rows)
    wanted = {column.strip().casefold() for column in columns if isinstance(column, str) and not column.isdecimal()}
    top = range(min(len(rows), MAX_TITLE_ROWS))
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
            if index + 1 < len(rows) and len(cells[index + 1]) == width > 1 and is_header(cells[index + 1]):
                index, names = index + 1, [cell.strip() for cell in cells[index + 1]]  # the row above groups columns
            names += [""] * (width - len(names))
            return TableLayout(separator, len(names), names, rows[index].line + 1, cells[index + 1 :])
    first = first if first <= len(rows) - first + 2 else 0
    return TableLayout(separator, width, None, rows[first].line if rows else 1, cells[first:])


def _is_regular(layout: TableLayout) -> bool:
    fitting = sum(len(cells) == layout.width for cells in layout.sample)
    return layout.width > 1 and fitting >= 0.8 * len(layout.sample)


def _is_punctuation(text: str, separator: str) -> bool:
    """Whether the separator is mostly followed by a space, or stands inside numbers, as in prose."""
    in_prose = re.findall(_PROSE_MARK.format(re.escape(separator)), text) if separator != "\t" else ()
    return 2 * len(in_prose) > text.count(separator)


def _is_evidently_table(layout: TableLayout) -> bool:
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


def find_layout(head: Sequence[str], input_format: str, columns: Sequence[Column] = ()) -> TableLayout | None:
    """How the lines are a table. With the format auto, None unless they evidently are one."""
    if head and (declared := _EXCEL_SEPARATOR.fullmatch(head[0])):
        return _layout(["", *head[1:]], declared[1], columns)
    text = QUOTED_CELL.sub("x", "\n".join(head))
    if input_format == "tsv":  # unless it is a CSV file under the wrong name
        return (None if "\t" in text else find_layout(head, "auto", columns)) or _layout(head, "\t", columns)
    separators = [mark for mark in _SEPARATORS if mark in text]
    unlike_prose = [
        mark for mark in separators if _names_columns(head[0].split(mark)) or not _is_punctuation(text, mark)
    ]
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
    is_quoted = single.width == 1 and len(single.sample) + 2 >= len(_filled(text.split("\n")))
    return single if is_quoted and not separators else _layout(head, "\t", columns)


def delimited_table(lines: LineQueue, name: str, layout: TableLayout) -> TextTable:
    width, header, position = layout.width, layout.header, Position()

    def rows() -> Iterator[list[str]]:
        for line, cells in read_rows(lines, layout.separator, name, prose=True):
            if line < layout.start or (width > 1 and not any(map(str.strip, cells))):
                continue
            if len(cells) != width:
                if width == 1:
                    cells = [layout.separator.join(cells)]
                elif COMMENT.match(cells[0]):
                    continue
                elif len(cells) == 1 or _filled(cells[width:]):
                    raise MorphembError(
                        f"{name}, line {line}: {len(cells)} column{'s' * (len(cells) > 1)}, where the table has "
                        f"{width}. Put quotes around a cell that holds the separator or a line break, or give "
                        "--input-format text if this is no table."
                    )
                cells = (cells + [""] * width)[:width]
            # Files that were joined with cat repeat their header.
            if not (header and cells[-1] == header[-1] and [cells[0].lstrip("\ufeff"), *cells[1:]] == header):
                position.number = line
                yield cells

    return TextTable(name, header, width, layout.sample, rows(), position=position)
