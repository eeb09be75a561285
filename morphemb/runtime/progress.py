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

_showing = ContextVar("showing", default=False)
_hiding_notes = ContextVar("hiding_notes", default=False)


def note(message: str) -> None:
    """Say what is being done, or what was chosen."""
    logger.info(message, stacklevel=2)
    if not _hiding_notes.get():
        _show(message)


def warn(message: str) -> None:
    """Say something that the user may need to act on."""
    logger.warning(message, stacklevel=2)
    _show(f"Warning: {message}")


def _show(message: str) -> None:
    if _showing.get() and sys.stderr is not None:
        # The work goes on though nobody reads its notes any longer.
        with suppress(OSError, ValueError):
            print(message, file=sys.stderr, flush=True)


@contextmanager
def _raising(flag: ContextVar[bool], enabled: bool) -> Iterator[None]:
    token = flag.set(enabled or flag.get())
    try:
        yield
    finally:
        flag.reset(token)


def showing_notes(enabled: bool = True) -> AbstractContextManager[None]:
    """Show this thread's notes and warnings during the block. If not `enabled`, the caller's choice stands."""
    return _raising(_showing, enabled)


def hiding_notes(enabled: bool = True) -> AbstractContextManager[None]:
    """Hide the notes of a step of a larger job, even if it has `progress=True`. Its warnings and bars still show."""
    return _raising(_hiding_notes, enabled)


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
