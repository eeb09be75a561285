"""What `align`, `mine` and `filter` share: a model, two texts, and the options for reading them."""

from typing import Any, TypeVar

import click

from morphemb.cli.common import force_option, json_option, threads_option
from morphemb.cli.input_options import parallel_options
from morphemb.cli.options import Decorator, setting_options, stack
from morphemb.io.options import ParallelOptions
from morphemb.runtime.settings import sort_settings

T = TypeVar("T")


def bitext_options(kind: type[Any], *own: Decorator, needs_target: bool = False) -> Decorator:
    """The arguments, the settings of `kind`, the command's `own` options, and the common ones."""
    return stack(
        click.argument("model"),
        click.argument("source", metavar="SRC"),
        click.argument("target", metavar="TGT" if needs_target else "[TGT]", required=needs_target),
        setting_options(kind),
        *own,
        threads_option,
        force_option,
        json_option,
        parallel_options,
    )


def bitext_job(kind: type[T], options: dict[str, Any]) -> tuple[str, str, Any, T, ParallelOptions, int | None]:
    """The first arguments of each tool: the model, the source, the target, its settings, how to read, and threads."""
    model, source, target, threads = map(options.pop, ("model", "source", "target", "threads"))
    settings, reading = sort_settings(options, kind, ParallelOptions)
    return model, source, target, kind(**settings), ParallelOptions(**reading), threads
