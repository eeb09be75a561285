"""Text that is already in memory: sentences, and tables such as DataFrames."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from morphemb.io.columns import SAMPLE_ROWS, TextTable
from morphemb.io.formats.jsonl import record_cells
from morphemb.runtime.arguments import check_string, each_item
from morphemb.runtime.errors import MorphembError


@dataclass(frozen=True)
class Sentences:
    """Text in memory: each item is one sentence, as a string or a list of tokens. It is read once."""

    items: Iterable[str | Sequence[str]]

    def lines(self, name: str = "the sentences") -> Iterator[str]:
        items = [self.items] if isinstance(self.items, str) else each_item(self.items, name.capitalize())
        for position, item in enumerate(items):
            if isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping):
                tokens = list(item)
                item = " ".join(tokens) if all(isinstance(token, str) for token in tokens) else tokens
            line = check_string(item, name, position)
            try:
                line.encode()
            except UnicodeError:
                line = "\0"
            if "\0" in line:
                raise MorphembError(f"Item {position:,} of {name} has a NUL or half a surrogate pair: {item[:60]!r}.")
            yield line.removesuffix("\n").replace("\n", " ")


def is_table(value: object) -> bool:
    """Whether it is a DataFrame, a dict of columns or a list of records."""
    if isinstance(value, Mapping):
        return bool(value) and all(
            isinstance(column, Iterable) and not isinstance(column, str | bytes) for column in value.values()
        )
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Mapping)
    return hasattr(value, "columns") and not isinstance(value, io.IOBase)


def _cell(value: object) -> str:
    """A missing value is an empty cell, as it would be in a CSV file."""
    if isinstance(value, str):
        return value.encode(errors="ignore").decode()
    if isinstance(value, Iterable) and not isinstance(value, bytes | Mapping):
        return " ".join(map(str, value))
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)


def memory_table(value: Any, name: str) -> TextTable:
    rows: Iterator[Iterable[object]]
    names: list[Any]
    if isinstance(value, list | tuple):
        records = [dict(record_cells(record)) if isinstance(record, Mapping) else {} for record in value]
        names = list(dict.fromkeys(chain.from_iterable(records)))
        rows = ([record.get(key) for key in names] for record in records)
    else:
        names = list(value if isinstance(value, Mapping) else value.columns)
        by_position = hasattr(value, "iloc")  # a DataFrame's names need not be distinct
        columns = [list(value.iloc[:, index] if by_position else value[key]) for index, key in enumerate(names)]
        if len(set(map(len, columns))) > 1:
            raise MorphembError(f"The columns of {name} have different lengths.")
        rows = zip(*columns, strict=True)
    cells = (list(map(_cell, row)) for row in rows)
    sample = list(islice(cells, SAMPLE_ROWS))
    labels = {key: index for index, key in enumerate(names) if isinstance(key, int)}
    return TextTable(name, list(map(str, names)), len(names), sample, chain(sample, cells), labels)
