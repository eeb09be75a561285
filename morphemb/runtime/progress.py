"""Progress bars and notes, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: float | None, unit: str, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar showing `unit` a second and the time left. Only a terminal gets the bar."""
    if not (enabled and sys.stderr.isatty()):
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
