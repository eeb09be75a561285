"""The folder that a run trains in.

A new translator trains in its own folder. One that replaces another trains beside it, in NAME.replacement, and takes
its place only when training ends, so that a failed run never costs a working model.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.locks import locked
from morphemb.runtime.output_checks import check_replacing, real_path
from morphemb.runtime.outputs import claim_output, replace_folder, staged_folder
from morphemb.runtime.storage import StrPath, artefact_kind
from nmt.folder import KIND, UNFINISHED, WEIGHTS


class TrainingFolder:
    def __init__(self, output: StrPath, resume: bool, force: bool) -> None:
        real = real_path(output)
        self.output = self.folder = Path(output)
        replacement = real.parent / f"{real.name}.replacement"
        self._started = [folder for folder in (replacement, self.output) if artefact_kind(folder) == KIND]
        self.resuming, self._force = resume and bool(self._started), force
        if self.resuming:
            self.folder = self._started[0]
        elif replacement in self._started or (self._started and (self.output / WEIGHTS).exists()):
            self.folder = replacement

    @contextmanager
    def claimed(self, inputs: object) -> Iterator[None]:
        """Check the output before any work, and keep other runs from it."""
        for folder in self._started:
            with _locked(folder):
                is_unfinished = folder != self.output or (folder / UNFINISHED).exists()
            if is_unfinished and not (self.resuming or self._force):
                raise MorphembError(f"{folder} holds an unfinished run. Use --resume, or --force to start again.")
        # A run that goes on in its own folder deletes nothing, so the user's files there do no harm.
        in_place = self.resuming and self.folder == self.output
        force = self._force or self.resuming
        with nullcontext() if in_place else claim_output(self.output, force, kind=KIND, inputs=inputs):
            if not self.resuming:
                check_replacing(self.folder, force, KIND, inputs)
            yield

    @contextmanager
    def creating(self, size: int) -> Iterator[Path]:
        with staged_folder(self.folder, self._force, kind=KIND, size=size) as staging:
            (staging / UNFINISHED).touch()
            yield staging

    @contextmanager
    def training(self) -> Iterator[None]:
        with _locked(self.folder):
            (self.folder / UNFINISHED).touch()
            yield
            (self.folder / UNFINISHED).unlink()
        if self.folder != self.output:
            replace_folder(self.folder, self.output, force=True, kind=KIND)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with locked(folder / ".lock") as held:
        if not held:
            raise MorphembError(f"Another run is training {folder}. Wait for it, or use another name.")
        yield
