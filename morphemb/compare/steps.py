"""The steps of an experiment. Each is kept in a folder that is named by a hash of all that decides its result."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from morphemb import __version__
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.locks import locked
from morphemb.runtime.output_checks import check_place, check_replacing
from morphemb.runtime.outputs import replacing_file, staged_folder
from morphemb.runtime.progress import note
from morphemb.runtime.storage import StrPath, artefact_kind, read_manifest, write_manifest
from morphemb.runtime.threads import thread_count

KIND = "comparison"
FORMAT_VERSION = 1

Json = dict[str, Any]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Step:
    """`settings` hold every resolved setting and the hashes of the data, and never a path or a thread count."""

    kind: str
    label: str
    settings: Mapping[str, Any]
    compute: Callable[["StepStore", "Step"], Json]
    needs: Sequence["Step"] = ()

    @cached_property
    def name(self) -> str:
        return f"{self.kind}-{digest([__version__, self.kind, self.settings, [step.name for step in self.needs]])[:16]}"


def with_needs(steps: Iterable[Step], skip: Callable[[Step], bool] = lambda step: False) -> list[Step]:
    """Each step once, after those that it needs. What only skipped steps need is left out with them."""
    ordered: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.name not in ordered and not skip(step):
            for need in step.needs:
                visit(need)
            ordered[step.name] = step

    for step in steps:
        visit(step)
    return list(ordered.values())


class StepStore:
    """The folder in which steps are kept, and how to compute them. Several processes may share one."""

    def __init__(
        self, folder: StrPath, threads: int | None = None, device: str | None = None, progress: bool = False
    ) -> None:
        self.threads, self.device, self.progress = thread_count(threads), device, progress
        if artefact_kind(folder) is None:
            check_place(folder, KIND)
            check_replacing(folder, False, KIND, ())
        else:
            read_manifest(folder, KIND, FORMAT_VERSION)
        self.root = Path(folder)

    def folder(self, step: Step) -> Path:
        return self.root / "cells" / step.name

    def model(self, step: Step) -> Path:
        """Where the step keeps its corpus, vectors or translator."""
        return self.folder(step) / "model"

    def _record_file(self, step: Step) -> Path:
        return self.folder(step) / "cell.json"

    def finished(self, step: Step) -> bool:
        return self._record_file(step).exists()

    def record(self, step: Step) -> Json:
        path = self._record_file(step)
        with suppress(ValueError):
            record = json.loads(path.read_bytes())
            if isinstance(record, dict) and record.keys() >= {"result", "seconds", "threads"}:
                return record
        raise MorphembError(f"{path} is damaged. Delete the folder that it is in, and run the command again.")

    def result(self, step: Step) -> Json:
        result: Json = self.record(step)["result"]
        return result

    def results(self, steps: Mapping[Any, Step]) -> dict[Any, Json]:
        """Those of the steps that are finished."""
        return {key: self.result(step) for key, step in steps.items() if self.finished(step)}

    def pending(self, steps: Iterable[Step]) -> list[Step]:
        return with_needs(steps, self.finished)

    def run(self, steps: Iterable[Step]) -> None:
        """Compute what is missing. A step that another process is working on is put off until nothing else is left."""
        if artefact_kind(self.root) is None:
            self._create()
        pending = self.pending(steps)
        for wait in (False, True):
            for number, step in enumerate(pending, 1):
                if not self.finished(step) and all(map(self.finished, step.needs)):
                    title = f"[{number}/{len(pending)}] {step.label}"
                    if wait:
                        note(f"{title}: waiting for any other process that has begun it.")
                    self._compute(step, wait, title)

    def _create(self) -> None:
        # Processes that start together take turns, and the later ones find the folder made.
        final = self.root.resolve()
        with locked(final.with_name(f".{final.name[:80]}.lock"), wait=True):
            if artefact_kind(final) is None:
                with staged_folder(final, kind=KIND) as staging:
                    write_manifest(staging, KIND, FORMAT_VERSION, {})

    def derive(self, step: Step) -> Json:
        """The result of a quick step that reads finished ones."""
        if not self.finished(step):
            self._compute(step, wait=True)
        return self.result(step)

    def _compute(self, step: Step, wait: bool, title: str | None = None) -> None:
        self.folder(step).mkdir(parents=True, exist_ok=True)
        with locked(self.folder(step) / ".lock", wait) as held:
            if not held or self.finished(step):
                return
            if title:
                note(title)
            started = time.perf_counter()
            result = step.compute(self, step)
            record = {
                "label": step.label,
                "settings": step.settings,
                "needs": [need.name for need in step.needs],
                "written_by": __version__,
                "threads": self.threads,
                "seconds": round(time.perf_counter() - started, 2),
                "result": result,
            }
            with replacing_file(self._record_file(step)) as staging:
                staging.write_text(json.dumps(record), encoding="utf-8")
