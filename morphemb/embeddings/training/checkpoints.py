"""A training run's state on disk. All else is rebuilt from the text and the seed.

A checkpoint holds the tables, or else the finished model if that could not be saved where it belongs.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.embeddings.settings import CheckpointSettings
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import staged_folder
from morphemb.runtime.storage import (
    StrPath,
    artefact_kind,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    write_array,
    write_manifest,
)

KIND = "checkpoint"
FORMAT_VERSION = 2


@dataclass
class Position:
    """How far training has come. `sums` is [objective, epoch, (loss, examples)]."""

    rounds_per_epoch: int
    rounds_done: int
    sums: np.ndarray


@dataclass(frozen=True)
class Checkpoints:
    """Training saves itself in `folder` every so many `minutes`, and when it is stopped."""

    folder: StrPath
    minutes: float = CheckpointSettings.checkpoint_minutes

    def __post_init__(self) -> None:
        CheckpointSettings(self.minutes)

    @property
    def exists(self) -> bool:
        return artefact_kind(self.folder) == KIND

    @property
    def model_folder(self) -> Path:
        return Path(self.folder, "model")

    @contextmanager
    def writing(self, signature: Mapping[str, Any], position: Position, size: int) -> Iterator[Path]:
        with staged_folder(self.folder, force=True, kind=KIND, size=size) as staging:
            yield staging
            write_array(staging / "sums.npy", position.sums, "<f8")
            fields = {"rounds_per_epoch": position.rounds_per_epoch, "rounds_done": position.rounds_done}
            write_manifest(staging, KIND, FORMAT_VERSION, {"signature": signature, **fields})

    def save_tables(
        self, signature: Mapping[str, Any], position: Position, tables: Sequence[np.ndarray], keep_free: int
    ) -> None:
        """Nothing is written if that would leave under `keep_free` bytes, once the earlier checkpoint is gone."""
        size = sum(table.nbytes for table in tables)
        with self.writing(signature, position, max(size, keep_free) if self.exists else size + keep_free) as staging:
            for index, table in enumerate(tables):
                write_array(staging / f"table_{index}.npy", table, table.dtype.str)

    def load_tables(self, tables: Sequence[np.ndarray]) -> None:
        for index, table in enumerate(tables):
            table[:] = load_array(Path(self.folder, f"table_{index}.npy"), table.dtype, table.shape)

    def load_position(self, signature: Mapping[str, Any], start: Position) -> Position:
        """Where the stopped run was, if it had this signature."""
        folder = Path(self.folder)
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        if manifest["format_version"] != FORMAT_VERSION:
            raise MorphembError(f"Another version of morphemb wrote {folder}. Resume with that, or start again.")
        with reading_artefact(folder):
            before = dict(manifest["signature"])
            rounds, done = int(manifest["rounds_per_epoch"]), int(manifest["rounds_done"])
        for name, value in json.loads(json.dumps(signature)).items():
            if before.get(name) != value:
                fault = f"had other {name}" if "text" in name else f"has {name}={before.get(name)}, not {value}"
                raise MorphembError(
                    f"The run in {folder} {fault}. Repeat its command with --resume, or start again with --force."
                )
        if not 0 <= done <= rounds * start.sums.shape[1] or not 0 < rounds <= 10**9:
            raise damaged(folder, f"it is at round {done:,}, of {rounds:,} an epoch")
        return Position(rounds, done, np.array(load_array(folder / "sums.npy", "<f8", start.sums.shape)))
