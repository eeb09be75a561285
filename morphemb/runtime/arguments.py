"""Collections of text as Python users hold them: lists, generators, arrays, Series and open files."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from morphemb.runtime.errors import MorphembError


def each_item(items: Any, name: str) -> Iterator[Any]:
    """The items by position, whatever their index. What iterates over something else than its content is refused."""
    if isinstance(items, io.TextIOBase):
        return (line.removesuffix("\n") for line in items)
    if hasattr(items, "columns") and hasattr(items, "iloc"):
        if len(items.columns) == 1:
            return each_item(items.iloc[:, 0], name)
        columns = ", ".join(map(repr, list(items.columns)[:10]))
        raise MorphembError(f"{name} is a table with the columns {columns}. Pass one of them, as in table[column].")
    if isinstance(items, Mapping):
        raise MorphembError(f"{name} is a dict. Pass its .keys() or its .values().")
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise MorphembError(f"{name} must be a list or the like, not {type(items).__name__}: {repr(items)[:60]}.")
    return iter(items)


def check_string(item: Any, name: str, position: int | None = None) -> str:
    if isinstance(item, str):
        return item
    is_missing = item is None or repr(item) in ("nan", "<NA>", "NaT", "np.float64(nan)")
    problem = f'missing ({item}). Drop it, or fill it with ""' if is_missing else f"not text: {repr(item)[:60]}"
    raise MorphembError(f"{name if position is None else f'Item {position:,} of {name}'} is {problem}.")


def each_string(items: Any, name: str) -> Iterator[str]:
    """The texts one at a time. A lone string is one text, never its letters."""
    if isinstance(items, str):
        return iter([items])
    return (check_string(item, name, position) for position, item in enumerate(each_item(items, name)))


def string_list(items: Any, name: str) -> list[str]:
    """`each_string` as a list. A list of strings is returned as it is."""
    if type(items) is list and set(map(type, items)) <= {str}:
        return items
    return list(each_string(items, name))
