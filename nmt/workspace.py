"""The folder that a run trains in.

A new translator grows in its own folder. One that replaces another grows beside it, in NAME.replacement, and takes
its place only when training ends, so that a failed run never costs a working model.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath, artefact_kind, check_output, replace_folder, staged_folder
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
            replace_folder(self.folder, self.output, force=True)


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
