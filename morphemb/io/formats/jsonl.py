"""JSON Lines: an object on each line, read as a table whose columns are the keys."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson

from morphemb.io.columns import SAMPLE_ROWS, Position, TextTable
from morphemb.io.lines import LineQueue
from morphemb.runtime.errors import MorphembError


def parse_record(line: str, name: str, number: int) -> dict[str, Any]:
    """A line that holds a string or a list of tokens is a record with that as its text."""
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        value = _parse_leniently(line)
        if value is None:
            raise MorphembError(f"{name}, line {number}: not a whole JSON object ({error.msg}).") from None
    return value if isinstance(value, dict) else {"text": value}


def _parse_leniently(line: str) -> Any:
    """Python writes NaN, and tweets are cut in the middle of a surrogate pair. Neither is valid JSON."""
    import json

    try:
        value = json.loads(line, parse_constant=lambda _: None)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="ignore"))
    except (ValueError, RecursionError):
        return None


def record_cells(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each value as text. A nested object's keys follow a dot, as in translation.ar; a list of strings is joined."""
    for key, value in record.items():
        if isinstance(value, str):
            yield f"{prefix}{key}", value
        elif isinstance(value, dict):
            yield from record_cells(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            yield f"{prefix}{key}", "" if value is None else str(value)
        elif all(isinstance(item, str) for item in value):
            yield f"{prefix}{key}", " ".join(value)


def _records(lines: Iterable[str], name: str, position: Position) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            position.number = number
            yield parse_record(line.removeprefix("\ufeff"), name, number)


def jsonl_table(lines: LineQueue, name: str) -> TextTable:
    position = Position()
    first = list(_records(lines.peek(SAMPLE_ROWS), name, position))
    try:
        header = list(dict.fromkeys(key for record in first for key, _ in record_cells(record)))
    except RecursionError:
        raise MorphembError(f"{name} is nested too deeply to be a table.") from None
    nested = [key for record in first for key, value in record.items() if isinstance(value, list) and key not in header]
    if nested and len(first) == 1:
        raise not_lines(name)
    if first and not header:
        raise MorphembError(f"The objects in {name} have no key that holds a string. Take their text out first.")

    def row(record: dict[str, Any]) -> list[str]:
        cells = dict(record_cells(record))
        return [cells.get(key, "") for key in header]

    rows = map(row, _records(lines, name, position))
    return TextTable(name, header, len(header), list(map(row, first)), rows, position=position)


def not_lines(name: str) -> MorphembError:
    return MorphembError(
        f"{name} is one JSON document, and only JSON Lines (an object on each line) can be read. "
        "Take its text out first, with jq or Python."
    )
