"""What the three experiments have in common: planning, running, and reporting on what is finished."""

import platform
from abc import ABC, abstractmethod
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from morphemb import __version__
from morphemb.compare.inputs import DataFile
from morphemb.compare.provenance import FinishedStep, Provenance, as_json
from morphemb.compare.report.document import Document
from morphemb.compare.report.writing import Report, check_report_files, write_report
from morphemb.compare.steps import Json, Step, StepStore, with_needs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ownership import is_part
from morphemb.runtime.progress import showing_notes
from morphemb.runtime.storage import StrPath

_LIBRARIES = ("numpy", "numba", "torch", "sacrebleu", "sacremoses")

Results = TypeVar("Results")


class Experiment(ABC, Generic[Results]):
    """Making one checks and hashes the inputs. Experiments that work in one folder share their common steps."""

    name: ClassVar[str]
    data: list[DataFile]
    # The choices that were made.
    options: Json

    @abstractmethod
    def steps(self) -> list[Step]:
        """The steps whose results are reported, in the order to compute them."""

    @abstractmethod
    def gather(self, store: StepStore) -> Results:
        """The results of the steps that are finished."""

    @staticmethod
    @abstractmethod
    def document(results: Results) -> Document: ...

    def plan(self, folder: StrPath) -> list[Json]:
        """The steps in order, each with whether it is still to do. Nothing is written."""
        store, steps = self._store(folder), self.steps()
        pending = {step.name for step in store.pending(steps)}
        return [
            {"step": step.label, "to_do": step.name in pending, "folder": str(store.folder(step))}
            for step in with_needs(steps)
        ]

    def compute(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> None:
        """Do the steps that are not yet finished in `folder`."""
        with showing_notes(progress):
            self._store(folder, threads, device, progress).run(self.steps())

    def report(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, command: str | None = None
    ) -> Report:
        """Write the results so far into `folder` as JSON, Markdown, LaTeX and HTML. `command` is shown in them."""
        store = self._store(folder, threads, device)
        provenance, results = self._provenance(store), self.gather(store)
        record = {"experiment": self.name, **as_json(results), **as_json(provenance), "command": command}
        return write_report(store.root, self.name, record, self.document(results), provenance, command)

    def run(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> Report:
        """`compute`, and then `report`."""
        self.compute(folder, threads=threads, device=device, progress=progress)
        return self.report(folder, threads=threads, device=device)

    def _store(
        self, folder: StrPath, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> StepStore:
        store = StepStore(folder, threads, device, progress)
        root = store.root.resolve()
        for path in (Path(file.path).resolve() for file in self.data):
            if path.parent == root and is_part(root, path):
                raise MorphembError(f"The input {path} is a file that compare writes. Move it, or use another folder.")
        check_report_files(store.root, self.name)
        return store

    def _provenance(self, store: StepStore) -> Provenance:
        steps, finished = self.steps(), []
        for step in filter(store.finished, with_needs(steps)):
            record = store.record(step)
            finished.append(FinishedStep(step.label, step.name, step.settings, record["threads"], record["seconds"]))
        if not finished:
            raise MorphembError(
                f"{store.root} has no finished step with these inputs and settings. Run the experiment first."
            )
        versions = {"morphemb": __version__, "python": platform.python_version()}
        versions |= {name: version(name) for name in _LIBRARIES}
        unfinished = [step.label for step in steps if not store.finished(step)]
        return Provenance(unfinished, self.options, self.data, finished, versions)
