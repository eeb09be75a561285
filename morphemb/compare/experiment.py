"""What the three experiments have in common: planning, running, and gathering what is finished."""

import platform
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from morphemb import __version__
from morphemb.compare.cells import Cache, Cell, Record, with_needs
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import StrPath

if TYPE_CHECKING:
    from morphemb.compare.report.writing import Report

_LARGEST_SEED = 2**32 - 1
_LIBRARIES = ("numpy", "numba", "torch", "sacrebleu", "sacremoses")


def choose(what: str, chosen: Iterable[str] | None, known: Iterable[str]) -> list[str]:
    """The chosen names in their usual order; all of them if none is chosen."""
    names = list(known)
    wanted = set([chosen] if isinstance(chosen, str) else chosen or names)
    if unknown := wanted.difference(names):
        raise MorphembError(f"There is no {what} {min(unknown)!r}. Choose from {', '.join(names)}.")
    return [name for name in names if name in wanted]


def choose_seeds(seeds: Sequence[int]) -> list[int]:
    valid = isinstance(seeds, Sequence) and all(isinstance(s, Integral) and 0 <= s <= _LARGEST_SEED for s in seeds)
    if not valid or not seeds:
        raise MorphembError(f"Give a list of seeds from 0 to {_LARGEST_SEED:,}, such as 1,2,3, not {seeds!r}.")
    return sorted(set(map(int, seeds)))


class Experiment(ABC):
    """Making one checks and hashes the inputs. Experiments that work in one folder share their common steps."""

    name: ClassVar[str]
    # The user's files, each with its role and hash.
    data: list[Record]
    # The choices that were made, as JSON.
    options: Record

    @abstractmethod
    def cells(self) -> list[Cell]:
        """The cells whose results are reported, in the order to compute them."""

    @abstractmethod
    def figures(self, cache: Cache) -> Record:
        """The tables' content, from the cells that are finished."""

    def plan(self, folder: StrPath) -> list[Record]:
        """The steps in order, each with whether it is still to do. Nothing is written."""
        cache, cells = Cache(folder), self.cells()
        pending = {cell.name for cell in cache.pending(cells)}
        return [
            {"step": cell.label, "to_do": cell.name in pending, "folder": str(cache.folder(cell))}
            for cell in with_needs(cells)
        ]

    def compute(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> None:
        """Do the steps that are not yet finished in `folder`."""
        Cache(folder, threads, device, progress).run(self.cells())

    def results(self, folder: StrPath, *, threads: int | None = None, device: str | None = None) -> Record:
        """The results as JSON, from whatever steps are finished. Nothing is trained."""
        cache, cells = Cache(folder, threads, device), self.cells()
        steps = [
            {"step": cell.label, "cell": cell.name, "settings": cell.settings}
            | {key: value for key, value in cache.record(cell).items() if key in ("seconds", "threads")}
            for cell in with_needs(cells)
            if cache.finished(cell)
        ]
        if not steps:
            raise MorphembError(
                f"{folder} has no finished step with these inputs and settings. Run the experiment first."
            )
        versions = {"morphemb": __version__, "python": platform.python_version()}
        return {
            "experiment": self.name,
            **self.figures(cache),
            "unfinished": [cell.label for cell in cells if not cache.finished(cell)],
            "options": self.options,
            "data": self.data,
            "steps": steps,
            "versions": versions | {name: version(name) for name in _LIBRARIES},
        }

    def report(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, command: str | None = None
    ) -> "Report":
        """Write the results so far into `folder` as JSON, Markdown, LaTeX and HTML. `command` is shown in them."""
        from morphemb.compare.report.writing import write_report

        return write_report({**self.results(folder, threads=threads, device=device), "command": command}, Path(folder))

    def run(
        self, folder: StrPath, *, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> "Report":
        self.compute(folder, threads=threads, device=device, progress=progress)
        return self.report(folder, threads=threads, device=device)
