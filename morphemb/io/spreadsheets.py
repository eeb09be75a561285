"""Writing rows that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

# A spreadsheet would run a cell that begins with one of these as a formula.
FORMULA_SIGNS = ("=", "+", "-", "@")


def tsv_line(cells: Iterable[str]) -> str:
    """The cells as they are, except that one with a tab is quoted as spreadsheets do."""
    return "\t".join('"' + cell.replace('"', '""') + '"' if "\t" in cell else cell for cell in cells) + "\n"


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if it would be taken for a formula."""
    return "'" * cell.lstrip(' \t\r"').startswith(FORMULA_SIGNS) + cell


def csv_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Excel takes a CSV file for UTF-8 only if it begins with a byte-order mark."""
    yield "\ufeff"
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(row)
        yield line.getvalue()
