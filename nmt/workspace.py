"""The folder that a run trains in, and stopping a run cleanly.

A new translator grows in its own folder. One that replaces another grows beside it, in NAME.replacement, and takes
its place only when training ends, so that a failed run never costs a working model.
"""

import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from morphemb.errors import MorphembError
from morphemb.storage import StrPath, artefact_kind, check_output, staged_folder
from nmt.folder import KIND, UNFINISHED, WEIGHTS


class Workspace:
    def __init__(self, output: StrPath, resume: bool, force: bool) -> None:
        self.output = self.folder = Path(output)
        resolved = self.output.resolve()
        replacement = resolved.parent / f"{resolved.name}.replacement"
        started = [folder for folder in (replacement, self.output) if artefact_kind(folder) == KIND]
        self._force = force
        self.resuming = resume and bool(started)
        if self.resuming:
            self.folder = started[0]
            return
        unfinished = [folder for folder in started if folder == replacement or (folder / UNFINISHED).exists()]
        if unfinished and not force:
            raise MorphembError(f"{unfinished[0]} holds an unfinished run. Use --resume, or --force to start again.")
        check_output(self.output, force, folder=True)
        for folder in started:
            with _locked(folder):
                pass
        holds_nothing = self.output in unfinished and not (self.output / WEIGHTS).exists()
        if replacement in started or (artefact_kind(self.output) and not holds_nothing):
            self.folder = replacement
            check_output(replacement, replacement in started, folder=True)

    @contextmanager
    def creating(self) -> Iterator[Path]:
        with staged_folder(self.folder, self._force) as staging:
            (staging / UNFINISHED).touch()
            yield staging

    @contextmanager
    def training(self) -> Iterator[Path]:
        with _locked(self.folder):
            for leftover in self.folder.glob(".*.partial"):
                leftover.unlink()
            (self.folder / UNFINISHED).touch()
            yield self.folder
            (self.folder / UNFINISHED).unlink()
        if self.folder != self.output:
            self._take_the_name()

    def _take_the_name(self) -> None:
        check_output(self.output, force=True, folder=True)
        final = self.output.resolve()
        replaced = final.parent / f".{final.name}.replaced"
        shutil.rmtree(replaced, ignore_errors=True)
        if final.exists():
            final.rename(replaced)
        self.folder.rename(final)
        shutil.rmtree(replaced, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise MorphembError(f"Another process is training {folder}. Wait for it, or use another name.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether Ctrl-C or SIGTERM came. A second one stops the program at once."""
    received: list[int] = []

    def receive(number: int, frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, receive) for number in numbers}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
