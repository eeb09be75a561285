"""Options made from declared settings, and `--help` in sections."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import click

from morphemb.runtime.settings import Setting, declared

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_FIRST_SECTION = "Options"


def stack(*options: Decorator) -> Decorator:
    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def section(title: str, *options: Decorator) -> Decorator:
    """List these options under a title of their own, after the few that most people need."""

    def decorate(function: Command) -> Command:
        before = len(getattr(function, "__click_params__", ()))
        function = stack(*options)(function)
        for parameter in getattr(function, "__click_params__", [])[before:]:
            vars(parameter).setdefault("section", title)
        return function

    return decorate


def sections(command: click.Command, context: click.Context) -> dict[str, list[tuple[str, str]]]:
    """Each section's options, with their help."""
    rows: dict[str, list[tuple[str, str]]] = {_FIRST_SECTION: []}
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Option) and (row := parameter.get_help_record(context)):
            rows.setdefault(vars(parameter).get("section", _FIRST_SECTION), []).append(row)
    return rows


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, rows in sections(self, ctx).items():
            with formatter.section(title):
                formatter.write_dl(rows)


class SectionedGroup(click.Group):
    command_class = SectionedCommand


def _defaults(item: Setting, presets: Mapping[str, Mapping[str, Any]]) -> str:
    def text(value: object) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        return item.automatic if value is None else f"{value:g}" if isinstance(value, float) else str(value)

    values = {name: text(preset.get(item.name, item.default)) for name, preset in (presets or {"": {}}).items()}
    usual = next(iter(values.values()))
    others = [f"{name}: {value}" for name, value in values.items() if value != usual]
    return f"  [{'; '.join([f'default: {usual}', *others])}]" if others or usual not in ("", "off") else ""


def _option(item: Setting, prefix: str, presets: Mapping[str, Mapping[str, Any]]) -> Decorator:
    name = (prefix + (item.flag or item.name)).replace("_", "-")
    shown: dict[str, Any] = {"default": None, "help": item.summary + _defaults(item, presets)}
    if item.type is bool:
        can_be_on = item.default or len(presets) > 1 or any(preset.get(item.name) for preset in presets.values())
        flags = f"--{name}/--no-{name}" if can_be_on or item.automatic else f"--{name}"
        return click.option(flags, prefix + item.name, is_flag=True, **shown)
    accepted = item.type if item.type in (int, float) else click.Choice(item.allowed, False) if item.allowed else str
    flag = f"-{name}" if len(name) == 1 else f"--{name}"
    if item.flag:
        # The library would report a wrong value under the setting's name, which the user has never seen.
        shown["callback"] = lambda context, _, value: (
            value if value is None else replace(item, name=flag).checked(value)
        )
    return click.option(flag, prefix + item.name, type=accepted, metavar=item.metavar or None, **shown)


def setting_options(
    kind: type[Any],
    *names: str,
    skip: Collection[str] = (),
    prefix: str = "",
    presets: Mapping[str, Mapping[str, Any]] | None = None,
) -> Decorator:
    """An option for each of the class's settings, or for those named. One that is not typed is passed as None.

    `presets` gives the values that replace the class's defaults, the usual preset first.
    """
    known = {item.name: item for item in declared(kind)}
    chosen = [known[name] for name in names or known if name not in skip]
    return stack(*(_option(item, prefix, presets or {}) for item in chosen))
