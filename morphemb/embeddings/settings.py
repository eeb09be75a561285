"""The settings that every model shares. The defaults are those of Shapiro and Duh (2018)."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from morphemb.runtime.errors import MorphembError, check_range

MAX_DIM = 10_000


def check_number(owner: Any, name: str, kind: type, lowest: float, highest: float) -> None:
    """Check a frozen dataclass's field, and make a plain Python number of it. None stands for a default."""
    value = getattr(owner, name)
    if value is None and next(field for field in fields(owner) if field.name == name).default is None:
        return
    if not isinstance(value, Integral if kind is int else Real):
        raise MorphembError(f"{name} must be {'a whole number' if kind is int else 'a number'}, not {value!r}.")
    object.__setattr__(owner, name, kind(value))
    check_range(name, kind(value), lowest, highest)


@dataclass(frozen=True)
class Settings:
    dim: int = 300
    window: int = 5
    negative: int = 5
    sample: float = 1e-4
    epochs: int = 5
    lr: float = 0.025
    min_count: int = 5
    noise_exponent: float = 0.75
    seed: int = 1

    def __post_init__(self) -> None:
        check_number(self, "dim", int, 1, MAX_DIM)
        check_number(self, "window", int, 1, 1000)
        check_number(self, "negative", int, 1, 1000)
        check_number(self, "sample", float, 0, 1)
        check_number(self, "epochs", int, 1, 10_000)
        check_number(self, "lr", float, 1e-6, 10)
        check_number(self, "min_count", int, 1, 10**12)
        check_number(self, "noise_exponent", float, -1, 1)
        check_number(self, "seed", int, 0, 2**63 - 1)
