"""Stopping a run cleanly, and at a moment of its own choosing."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

# SIGHUP comes when the terminal is closed. Windows has none.
_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_deferred: ContextVar[Sequence[int]] = ContextVar("deferred", default=())


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, or that is handled outside Python, is left so."""
    is_main = threading.current_thread() is threading.main_thread()
    ours = [number for number in numbers if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, handler) for number in ours}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def exit_on_termination() -> AbstractContextManager[None]:
    """Let SIGTERM unwind the program, so that temporary files are removed."""
    return _handling(_TERMINATIONS, lambda number, frame: sys.exit(128 + number))


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether Ctrl-C or SIGTERM came. A second Ctrl-C stops the program at once."""
    received: list[int] = []

    def receive(number: int, frame: object) -> None:
        # Schedulers and shells often send a termination twice, to the process and to its group.
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    token = _deferred.set(received)
    try:
        with _handling([signal.SIGINT, *_TERMINATIONS], receive):
            yield lambda: bool(received)
    finally:
        _deferred.reset(token)


def is_interrupted() -> bool:
    """Whether a signal is being deferred."""
    return bool(_deferred.get())
