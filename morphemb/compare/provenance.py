"""What it takes to repeat a run, and results as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from morphemb.compare.inputs import DataFile
from morphemb.compare.steps import Json


@dataclass(frozen=True)
class FinishedStep:
    """`step` is its label, and `cell` the name of its folder."""

    step: str
    cell: str
    settings: Mapping[str, Any]
    threads: int
    seconds: float


@dataclass(frozen=True)
class Provenance:
    unfinished: list[str]
    options: Json
    data: list[DataFile]
    steps: list[FinishedStep]
    versions: dict[str, str]


def as_json(value: Any) -> Any:
    """Dataclasses become objects, without their `repr=False` fields and the optional ones that are None."""
    if is_dataclass(value):
        shown = (f.name for f in fields(value) if f.repr and not (f.default is None and getattr(value, f.name) is None))
        return {name: as_json(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value
