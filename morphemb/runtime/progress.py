"""Notes, warnings and progress bars.

Notes and warnings always go to the `morphemb` logger. They also appear on standard error under the command line, and
during a call that was given `progress=True`.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar

logger = logging.getLogger("morphemb")
logger.addHandler(logging.NullHandler())

_NOTHING = logging.CRITICAL
_lowest_shown = ContextVar("lowest_shown", default=_NOTHING)


def note(message: str) -> None:
    """Say what is being done, or what was chosen."""
    logger.info(message, stacklevel=2)
    _show(logging.INFO, message)


def warn(message: str) -> None:
    """Say something that the user may need to act on."""
    logger.warning(message, stacklevel=2)
    _show(logging.WARNING, f"Warning: {message}")


def _show(level: int, message: str) -> None:
    if level >= _lowest_shown.get() and sys.stderr is not None:
        # The work goes on though nobody reads its notes any longer.
        with suppress(OSError, ValueError):
            print(message, file=sys.stderr, flush=True)


@contextmanager
def _showing_from(level: int) -> Iterator[None]:
    token = _lowest_shown.set(level)
    try:
        yield
    finally:
        _lowest_shown.reset(token)


def showing_notes(enabled: bool = True) -> AbstractContextManager[None]:
    """Show this thread's notes and warnings during the block. If not `enabled`, the caller's choice stands."""
    return _showing_from(logging.INFO if enabled else _lowest_shown.get())


def hiding_notes(enabled: bool = True) -> AbstractContextManager[None]:
    """For a step of a larger job, or a worker other than the first. Warnings and bars stay as they were."""
    return _showing_from(max(logging.WARNING if enabled else logging.INFO, _lowest_shown.get()))


@contextmanager
def progress_bar(label: str, total: float | None, unit: str, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar showing `unit` a second and the time left. Only a terminal gets the bar."""
    if not (enabled and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda amount: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[rate]:,.0f} " + unit + "/s"),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, rate=0.0)
        started = time.perf_counter()

        def advance(amount: float) -> None:
            done = bar.tasks[0].completed + amount
            bar.update(task, completed=done, rate=done / (time.perf_counter() - started))

        yield advance
