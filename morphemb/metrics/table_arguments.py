"""The tables that the metrics take: a file, or rows in the forms in which Python users hold them."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Number
from typing import Any

from morphemb.io.encodings import Encoding, display_name
from morphemb.io.lines import read_lines
from morphemb.io.table_headers import is_header, is_numbering
from morphemb.io.tables import WordTable, make_table, parse_number, parse_table, shape, trimmed
from morphemb.runtime.arguments import each_item
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

# A path or an open file; a DataFrame or an array; rows as tuples or dicts; a dict or a Series from words to values.
TableArgument = StrPath | Iterable[Any]

_MISSING = ("None", "nan", "<NA>", "NaT")


def load_table(data: TableArgument, name: str, encoding: Encoding = None) -> WordTable:
    """`name` is what messages call data that is not a file."""
    text = file_lines(data, name, encoding)
    return _python_table(data, name) if text is None else parse_table(*text)


def file_lines(data: TableArgument, name: str, encoding: Encoding) -> tuple[Iterator[str], str] | None:
    """The lines and the name of a path or an open file; None for anything else."""
    if isinstance(data, str | os.PathLike):
        return read_lines(data, encoding), display_name(data)
    return (each_item(data, name), name) if isinstance(data, io.TextIOBase) else None


def _python_table(data: Any, name: str) -> WordTable:
    names, given = _names_and_rows(data, name)
    rows = trimmed((number, _cells(row, f"{name}, row {number}")) for number, row in enumerate(given, 1))
    header = None if names is None else list(map(str, names))
    width, numeric = shape(rows, name)
    first = rows[0].cells
    has_ratings = any(
        column and not is_numbering(first) and parse_number("".join(first[column:][:1])) is not None
        for column in numeric
    )
    if header is None and len(first) >= width and is_header(first) and not has_ratings:
        header = first
    return make_table(name, header, rows, max(width, *(len(row.cells) for row in rows)), numeric, unit="row")


def _names_and_rows(data: Any, name: str) -> tuple[Iterable[Any] | None, Iterable[Any]]:
    has_word_index = hasattr(data, "iloc") and data.index.dtype.kind == "O"
    if hasattr(data, "columns") and hasattr(data, "to_numpy"):
        frame = data.reset_index() if has_word_index and len(data.columns) == 1 else data
        return frame.columns, zip(*(frame[column].to_numpy() for column in dict.fromkeys(frame.columns)), strict=True)
    if isinstance(data, Mapping) and _holds_columns(data):
        return data, zip(*data.values(), strict=True)
    if isinstance(data, Mapping) or has_word_index:
        return None, ((*_each(key), value) for key, values in data.items() for value in _each(values))
    if names := getattr(getattr(data, "dtype", None), "names", None):  # a structured array
        return names, data.tolist()
    rows = list(each_item(data, name))
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(key for row in rows for key in row))
        return names, ([row.get(key) for key in names] for row in rows)
    return None, rows


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _each(value: Any) -> Iterable[Any]:
    return value if _is_collection(value) else [value]


def _holds_columns(data: Mapping[Any, Any]) -> bool:
    """As opposed to words with their translations."""
    if not all(map(_is_collection, data.values())) or len(set(map(len, data.values()))) != 1:
        return False
    return is_header(list(map(str, data))) or any(isinstance(v, Number) for values in data.values() for v in values)


def _cells(row: Any, place: str) -> Iterator[str]:
    if not _is_collection(row):
        raise MorphembError(
            f"{place} is {repr(row)[:60]}, not a row of cells. Give a list of tuples, or a file's path."
        )
    for value in row:
        if isinstance(value, bytes) or _is_collection(value):
            raise MorphembError(f"{place} holds {repr(value)[:60]}, which is neither text nor a number.")
        yield "" if not isinstance(value, str) and str(value) in _MISSING else str(value)
