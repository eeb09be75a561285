"""A setting is declared once, as a typed field of a frozen dataclass with its default, range and help.

Validation, command-line options, TOML files and the reference manual all come from that declaration.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, cast, get_args

from morphemb.runtime.errors import MorphembError, check_range

_NUMBERS: dict[object, tuple[type, str]] = {int: (Integral, "a whole number"), float: (Real, "a number")}


def setting(default: Any, summary: str, *allowed: Any, **shown: str) -> Any:
    """Declare a field. `allowed` is the lowest and highest number, or the choices of text.

    `shown` may give the option's `flag` and `metavar`, and an `automatic` text that says what a default of None means.
    """
    return field(default=default, metadata={"summary": summary, "allowed": allowed, **shown})


@dataclass(frozen=True)
class Setting:
    """What was declared of one field. `type` leaves out None, which `optional` admits."""

    name: str
    type: Any
    optional: bool
    default: Any
    summary: str
    allowed: tuple[Any, ...]
    flag: str = ""
    metavar: str = ""
    automatic: str = ""

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one, since NumPy's numbers cannot be written as JSON."""
        if value is None and self.optional:
            return None
        # NumPy's truth values are no subclass of Python's, but have the same name.
        is_bool = type(value).__name__ == "bool"
        if self.type is bool:
            if not is_bool:
                raise MorphembError(f"{self.name} must be true or false, not {value!r}.")
            return bool(value)
        if self.type in _NUMBERS:
            accepted, description = _NUMBERS[self.type]
            if is_bool or not isinstance(value, accepted):
                raise MorphembError(f"{self.name} must be {description}, not {value!r}.")
            if self.allowed:
                check_range(self.name, cast(float, value), *self.allowed)
            return self.type(value)
        if self.type is str and not isinstance(value, str):
            raise MorphembError(f"{self.name} must be text, not {value!r}.")
        if self.type is str and self.allowed and value not in self.allowed:
            raise MorphembError(f"{self.name} must be one of {', '.join(self.allowed)}, not {value!r}.")
        return str.__str__(value) if self.type is str else value


def declared(kind: type[Any]) -> tuple[Setting, ...]:
    """The fields of a dataclass that `setting` made. Its module must not postpone annotations."""
    return _declared(cast(Hashable, kind))


@cache
def _declared(kind: Any) -> tuple[Setting, ...]:
    found = []
    for item in fields(kind):
        if "summary" in item.metadata:
            hint = item.type
            members = get_args(hint) if isinstance(hint, UnionType) else (hint,)
            others = [member for member in members if member is not NoneType]
            plain = others[0] if len(others) == 1 else hint
            found.append(
                Setting(item.name, plain, NoneType in members or item.default is None, item.default, **item.metadata)
            )
    return tuple(found)


@dataclass(frozen=True)
class Validated:
    """The base of every class of settings. A subclass that compares its fields calls this `__post_init__` first."""

    def __post_init__(self) -> None:
        for item in declared(type(self)):
            object.__setattr__(self, item.name, item.checked(getattr(self, item.name)))


def check_names(given: Iterable[str], *kinds: type[Any]) -> None:
    names = list(dict.fromkeys(item.name for kind in kinds for item in declared(kind)))
    for name in sorted(set(given).difference(names)):
        from difflib import get_close_matches

        close = get_close_matches(name, names, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(names)}."
        raise MorphembError(f"There is no setting {name!r} here. {hint}")


def sort_settings(given: Mapping[str, Any], *kinds: type[Any]) -> list[dict[str, Any]]:
    """For each class, the keywords that are its settings. A value of None leaves the default."""
    values = {name: value for name, value in given.items() if value is not None}
    check_names(values, *kinds)
    return [{item.name: values[item.name] for item in declared(kind) if item.name in values} for kind in kinds]
