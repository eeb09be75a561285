"""The stored form of a translator, apart from its tensors. docs/translation.md describes each file."""

import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import (
    MANIFEST,
    StrPath,
    damaged,
    read_manifest,
    reading_artefact,
    staged_file,
    write_manifest,
)
from morphemb.vectors.vectors import Vectors
from nmt.copying import Copier
from nmt.settings import Settings
from nmt.vocabulary import Side

KIND = "translator"
FORMAT_VERSION = 1

WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
# This file exists until training ends.
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Design:
    """All that is fixed before training. `vectors` serve source words that the vocabulary lacks."""

    settings: Settings
    source: Side
    target: Side
    vectors: Vectors | None
    # What it was made from: counts, coverage, and the digests by which a resumed run knows its inputs.
    inputs: dict[str, Any]
    copier: Copier | None = None


def write_design(folder: Path, design: Design) -> None:
    if design.vectors is not None:
        (folder / "vectors").mkdir()
        design.vectors.write(folder / "vectors")
    fields = {
        "settings": asdict(design.settings),
        "source": design.source.write(folder / "source"),
        "target": design.target.write(folder / "target"),
        "vectors": design.vectors is not None,
        "inputs": design.inputs,
        "copier": design.copier and design.copier.write(folder / "source"),
    }
    write_manifest(folder, KIND, FORMAT_VERSION, fields)


def rewrite_settings(folder: Path, settings: Settings) -> None:
    manifest = read_manifest(folder, KIND, FORMAT_VERSION)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        write_manifest(Path(staging), KIND, FORMAT_VERSION, {**manifest, "settings": asdict(settings)})
        Path(staging, MANIFEST).replace(folder / MANIFEST)


def read_design(folder: StrPath) -> Design:
    folder = Path(folder)
    manifest = read_manifest(folder, KIND, FORMAT_VERSION)
    with reading_artefact(folder):
        try:
            settings = Settings(**manifest["settings"])
        except MorphembError as error:
            raise damaged(folder / MANIFEST, str(error).rstrip(".")) from error
        source, target = (Side.read(folder / side, manifest[side]) for side in ("source", "target"))
        vectors = Vectors.load(folder / "vectors") if manifest["vectors"] else None
        if vectors is not None and vectors.dim != settings.source_dim:
            raise damaged(folder, f"its vectors have {vectors.dim} dimensions, not {settings.source_dim}")
        copier = Copier.read(folder / "source", manifest["copier"]) if settings.copy else None
        return Design(settings, source, target, vectors, dict(manifest["inputs"]), copier)


def write_metrics(folder: Path, epochs: list[dict[str, Any]]) -> None:
    with staged_file(folder / METRICS, force=True) as staging:
        staging.write_text("".join(json.dumps(epoch) + "\n" for epoch in epochs), encoding="utf-8")


def describe_translator(folder: StrPath) -> dict[str, Any]:
    """Its settings, inputs and training so far, as JSON. `best` is the epoch whose weights it holds."""
    folder = Path(folder)
    manifest = read_manifest(folder, KIND, FORMAT_VERSION)
    with reading_artefact(folder):
        lines = (folder / METRICS).read_bytes().splitlines() if (folder / METRICS).exists() else []
        epochs = [json.loads(line) for line in lines]
        return {
            "kind": KIND,
            "finished": not (folder / UNFINISHED).exists(),
            "epochs": len(epochs),
            "best": next((epoch for epoch in reversed(epochs) if epoch["improved"]), None),
            **{key: manifest[key] for key in ("source", "target", "inputs", "settings")},
        }
