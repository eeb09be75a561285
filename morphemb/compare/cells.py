"""A cell is one step of an experiment. Its folder is named by a hash of all that decides its result."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from morphemb import __version__
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.progress import note
from morphemb.runtime.storage import (
    StrPath,
    artefact_kind,
    check_output,
    read_manifest,
    staged_file,
    staged_folder,
    write_manifest,
)
from morphemb.runtime.threads import thread_count

KIND = "comparison"
FORMAT_VERSION = 1

_RECORD = "cell.json"
_MODEL = "model"

Record = dict[str, Any]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Cell:
    """`settings` hold the hashes of the data, and never a path or a thread count. `compute` returns JSON."""

    kind: str
    label: str
    settings: Mapping[str, Any]
    compute: Callable[["Cache", "Cell"], Record]
    needs: Sequence["Cell"] = ()

    @cached_property
    def name(self) -> str:
        return f"{self.kind}-{digest([self.kind, self.settings, [cell.name for cell in self.needs]])[:16]}"


def with_needs(cells: Iterable[Cell], skip: Callable[[Cell], bool] = lambda cell: False) -> list[Cell]:
    """Each cell once, after those that it needs. What only skipped cells need is left out with them."""
    ordered: dict[str, Cell] = {}

    def visit(cell: Cell) -> None:
        if cell.name not in ordered and not skip(cell):
            for need in cell.needs:
                visit(need)
            ordered[cell.name] = cell

    for cell in cells:
        visit(cell)
    return list(ordered.values())


class Cache:
    """A work folder, and the means by which its cells are computed. Several processes may share one."""

    def __init__(
        self, folder: StrPath, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> None:
        self.root, self.threads, self.device, self.progress = Path(folder), thread_count(threads), device, progress
        if artefact_kind(folder) is None:
            check_output(folder, force=False, folder=True)
        else:
            read_manifest(folder, KIND, FORMAT_VERSION)

    def create(self) -> None:
        if artefact_kind(self.root) is None:
            # Another process may get there first.
            with suppress(MorphembError), staged_folder(self.root) as staging:
                write_manifest(staging, KIND, FORMAT_VERSION, {})
        read_manifest(self.root, KIND, FORMAT_VERSION)

    def folder(self, cell: Cell) -> Path:
        return self.root / "cells" / cell.name

    def model(self, cell: Cell) -> Path:
        """Where the cell keeps its corpus, vectors or translator."""
        return self.folder(cell) / _MODEL

    def finished(self, cell: Cell) -> bool:
        return (self.folder(cell) / _RECORD).exists()

    def record(self, cell: Cell) -> Record:
        path = self.folder(cell) / _RECORD
        with suppress(ValueError):
            record = json.loads(path.read_bytes())
            if isinstance(record, dict) and record.keys() >= {"result", "seconds", "threads"}:
                return record
        raise MorphembError(f"{path} is damaged. Delete the folder that it is in, and run the command again.")

    def result(self, cell: Cell) -> Record:
        result: Record = self.record(cell)["result"]
        return result

    def pending(self, cells: Iterable[Cell]) -> list[Cell]:
        return with_needs(cells, self.finished)

    def run(self, cells: Iterable[Cell]) -> None:
        """Compute what is missing. A cell that another process is at is put off until nothing else is left."""
        self.create()
        pending = self.pending(cells)
        for wait in (False, True):
            for number, cell in enumerate(pending, 1):
                if not self.finished(cell) and all(map(self.finished, cell.needs)):
                    self._compute(cell, f"[{number}/{len(pending)}] {cell.label}", wait)

    def derive(self, cell: Cell) -> Record:
        """The result of a quick cell that reads finished ones."""
        if not self.finished(cell):
            self._compute(cell, None, wait=True)
        return self.result(cell)

    def _compute(self, cell: Cell, title: str | None, wait: bool) -> None:
        folder, speaking = self.folder(cell), self.progress and title is not None
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            if not wait:
                return
            if speaking:
                note(f"{title}: waiting for another process, which is at it.")
            held = lock.acquire()
        with held:
            if self.finished(cell):
                return
            if speaking:
                note(str(title))
            for leftover in folder.glob(".*.partial"):
                shutil.rmtree(leftover, ignore_errors=True)
            started = time.perf_counter()
            result = cell.compute(self, cell)
            record = {
                "label": cell.label,
                "settings": cell.settings,
                "needs": [need.name for need in cell.needs],
                "written_by": __version__,
                "threads": self.threads,
                "seconds": round(time.perf_counter() - started, 2),
                "result": result,
            }
            with staged_file(folder / _RECORD) as staging:
                staging.write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8")
