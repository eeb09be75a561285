"""Stopping a run cleanly, and at a moment of its own choosing."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def exit_on_termination() -> AbstractContextManager[None]:
    """Let SIGTERM unwind the program, so that temporary files are removed."""
    return _handling([signal.SIGTERM], lambda number, frame: sys.exit(128 + number))


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether Ctrl-C or SIGTERM came. A second one stops the program at once."""
    received: list[int] = []

    def receive(number: int, frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    with _handling([signal.SIGINT, signal.SIGTERM], receive):
        yield lambda: bool(received)
