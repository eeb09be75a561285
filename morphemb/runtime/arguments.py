"""Collections of text as Python users hold them: lists, generators, arrays, Series and open files."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

from morphemb.runtime.errors import MorphembError


def each_item(items: Any, name: str) -> Iterator[Any]:
    """The items by position, whatever their index. What iterates over something else than its content is refused."""
    # A Series answers to the labels of its index as attributes, so its class is asked.
    kind = type(items)
    if hasattr(kind, "columns") or hasattr(kind, "column_names"):
        columns = list(items.column_names if hasattr(kind, "column_names") else items.columns)
        if len(columns) == 1:
            return each_item(items[columns[0]], name)
        shown = ", ".join(map(repr, columns[:10]))
        raise MorphembError(f"{name} is a table with the columns {shown}. Pass one of them, as in table[column].")
    if isinstance(items, Mapping):
        raise MorphembError(f"{name} is a dict. Pass its .keys() or its .values().")
    if hasattr(kind, "to_pylist"):
        items = items.to_pylist()
    if callable(getattr(items, "readline", None)):
        return _lines(items, name)
    if not isinstance(items, str | bytes | bytearray):
        with suppress(TypeError):
            return iter(items)  # type: ignore[no-any-return]
    raise MorphembError(f"{name} must be a list or the like, not {kind.__name__}: {_shown(items)}.")


def _lines(file: Any, name: str) -> Iterator[str]:
    for number, line in enumerate(file):
        if not isinstance(line, str):
            raise MorphembError(f'{name} is a file of bytes. Open it as text, with encoding="utf-8".')
        yield (line if number else line.removeprefix("\ufeff")).removesuffix("\n").removesuffix("\r")


def _shown(value: object) -> str:
    return " ".join(repr(value)[:60].split())


def check_string(item: Any, name: str, position: int | None = None) -> str:
    """The item as a plain string, which NumPy's are not."""
    if isinstance(item, str):
        return str.__str__(item)
    is_missing = item is None or (isinstance(item, Real) and item != item) or repr(item) in ("<NA>", "NaT", "masked")
    problem = f'missing ({item}). Drop it, or fill it with ""' if is_missing else f"not text: {_shown(item)}"
    raise MorphembError(f"{name if position is None else f'Item {position:,} of {name}'} is {problem}.")


def each_string(items: Any, name: str) -> Iterator[str]:
    """The texts one at a time. A lone string is one text, never its letters."""
    if isinstance(items, str):
        return iter([check_string(items, name)])
    return (check_string(item, name, position) for position, item in enumerate(each_item(items, name)))


def string_list(items: Any, name: str) -> list[str]:
    """`each_string` as a list. A list of strings is returned as it is."""
    if type(items) is list and set(map(type, items)) <= {str}:
        return items
    return list(each_string(items, name))
