"""A training run's state on disk. All else is rebuilt from the text and the seed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import (
    StrPath,
    artefact_kind,
    check_output,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    staged_folder,
    write_array,
    write_manifest,
)

KIND = "checkpoint"
FORMAT_VERSION = 1


@dataclass
class Position:
    """`turn` rounds are done, at `rounds` an epoch. `sums` is [objective, epoch, (loss, examples)]."""

    rounds: int
    turn: int
    sums: np.ndarray


@dataclass(frozen=True)
class Checkpoints:
    """Training saves itself in `folder` every so many `minutes`, and when it is stopped."""

    folder: StrPath
    minutes: float = 10
    resume: bool = True

    def check(self) -> None:
        check_range("The minutes between checkpoints", self.minutes, 0, 10**6)
        if artefact_kind(self.folder) not in (None, KIND):
            raise MorphembError(f"{self.folder} is a {artefact_kind(self.folder)} folder, not a place for checkpoints.")
        check_output(self.folder, force=True, folder=True)

    @property
    def exists(self) -> bool:
        return artefact_kind(self.folder) == KIND

    def save(self, facts: Mapping[str, Any], position: Position, tables: Sequence[np.ndarray]) -> None:
        with staged_folder(self.folder, force=True) as staging:
            for index, table in enumerate(tables):
                write_array(staging / f"table_{index}.npy", table, "<f4")
            write_array(staging / "sums.npy", position.sums, "<f8")
            fields = {"facts": facts, "rounds": position.rounds, "turn": position.turn}
            write_manifest(staging, KIND, FORMAT_VERSION, fields)

    def load(self, facts: Mapping[str, Any], start: Position, tables: Sequence[np.ndarray]) -> Position:
        """Fill `tables`, if `facts` are those of the stopped run."""
        folder = Path(self.folder)
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        with reading_artefact(folder):
            before, rounds, turn = dict(manifest["facts"]), int(manifest["rounds"]), int(manifest["turn"])
        for name, value in json.loads(json.dumps(facts)).items():
            if before.get(name) != value:
                fault = f"had other {name}" if "text" in name else f"has {name}={before.get(name)}, not {value}"
                raise MorphembError(
                    f"The run in {folder} {fault}. Repeat its command with --resume, or start again with --force."
                )
        if not 0 <= turn <= rounds * start.sums.shape[1] or not 0 < rounds <= 10**9:
            raise damaged(folder, f"it is at round {turn:,}, of {rounds:,} an epoch")
        for index, table in enumerate(tables):
            table[:] = load_array(folder / f"table_{index}.npy", "<f4", table.shape)
        return Position(rounds, turn, np.array(load_array(folder / "sums.npy", "<f8", start.sums.shape)))
