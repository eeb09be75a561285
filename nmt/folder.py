"""The stored form of a translator, apart from its tensors. docs/translation.md describes each file."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from morphemb.languages.language import Romanizer
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.outputs import read_consistently, replacing_file
from morphemb.runtime.storage import (
    MANIFEST,
    StrPath,
    damaged,
    read_manifest,
    reading_artefact,
    stored_text,
    write_manifest,
)
from morphemb.vectors.vectors import Vectors
from nmt.data.copying import Copier
from nmt.data.lexicon import Lexicon
from nmt.data.splitting import LineShape
from nmt.data.vocabulary import Side
from nmt.settings import MAX_SENTENCE_TOKENS, Settings

KIND = "translator"
FORMAT_VERSION = 2

WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
# This file exists until training ends.
UNFINISHED = "unfinished"


# Sentence for sentence, a BPE target has about this many units for each token of its source.
_TARGET_UNITS_A_TOKEN = 1.4
_ANY_LENGTH = LineShape(MAX_SENTENCE_TOKENS, MAX_SENTENCE_TOKENS, MAX_SENTENCE_TOKENS, sentences=1)


@dataclass(frozen=True)
class ModelSpec:
    """All that is fixed before training. `vectors` serve source words that the vocabulary lacks."""

    settings: Settings
    source: Side
    target: Side
    vectors: Vectors | None
    # What it was made from: counts, coverage, and the digests by which a resumed run knows its inputs.
    inputs: dict[str, Any]
    copier: Copier | None = None
    line_shape: LineShape = _ANY_LENGTH
    lexicon: Lexicon | None = None

    @property
    def romanizer(self) -> Romanizer | None:
        """What spells source words in the target's letters, if those are Latin and the source's are not."""
        if self.copier:
            return self.copier.romanizer
        return self.source.pipeline.language.romanizer if self.target.pipeline.language.scripts == ("LATIN",) else None


def _checksum(path: Path) -> int:
    return zlib.crc32(stored_text(path) if path.suffix == ".txt" else path.read_bytes())


def write_spec(folder: Path, spec: ModelSpec) -> None:
    if spec.vectors is not None:
        (folder / "vectors").mkdir()
        spec.vectors.write(folder / "vectors")
    fields = {
        "settings": asdict(spec.settings),
        "source": spec.source.write(folder / "source"),
        "target": spec.target.write(folder / "target"),
        "vectors": spec.vectors is not None,
        "inputs": spec.inputs,
        "copier": spec.copier and spec.copier.write(folder / "source"),
        "line_shape": asdict(spec.line_shape),
        "lexicon": spec.lexicon and spec.lexicon.write(folder / "source"),
    }
    checked = sorted([*folder.glob("*/*.txt"), *folder.glob("*/bpe.model")])
    fields["checksums"] = {path.relative_to(folder).as_posix(): _checksum(path) for path in checked}
    write_manifest(folder, KIND, FORMAT_VERSION, fields)


def update_manifest(folder: Path, spec: ModelSpec) -> None:
    """Record what a resumed run may have changed."""
    changes = {
        "format_version": FORMAT_VERSION,
        "settings": asdict(spec.settings),
        "line_shape": asdict(spec.line_shape),
    }
    manifest = read_manifest(folder, KIND, FORMAT_VERSION) | changes
    with replacing_file(folder / MANIFEST) as staging:
        staging.write_bytes(
            json.dumps(manifest, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"
        )


def read_spec(folder: StrPath) -> ModelSpec:
    folder = Path(folder)
    manifest = read_manifest(folder, KIND, FORMAT_VERSION)
    with reading_artefact(folder):
        for name, checksum in dict(manifest.get("checksums", {})).items():
            if not (folder / name).is_file() or _checksum(folder / name) != checksum:
                raise damaged(folder, f"{name} is missing, or was changed after training")
        try:
            settings = Settings(**manifest["settings"])
        except MorphembError as error:
            raise damaged(folder / MANIFEST, str(error).rstrip(".")) from error
        source, target = (Side.read(folder / side, manifest[side]) for side in ("source", "target"))
        vectors = Vectors.load(folder / "vectors") if manifest["vectors"] else None
        if vectors is not None and vectors.dim != settings.source_dim:
            raise damaged(folder, f"its vectors have {vectors.dim} dimensions, not {settings.source_dim}")
        copier = Copier.read(folder / "source", manifest["copier"], source.pipeline.language) if settings.copy else None
        inputs = dict(manifest["inputs"])
        if "line_shape" in manifest:
            shape = LineShape.from_record(manifest["line_shape"])
        else:
            shape = LineShape.estimate(_mean_source_length(folder, inputs, source) or settings.max_length)
        lexicon = None
        if settings.lexical_prior:
            lexicon = Lexicon.read(folder / "source", manifest["lexicon"], len(target.vocabulary))
        return ModelSpec(settings, source, target, vectors, inputs, copier, shape, lexicon)


def _mean_source_length(folder: Path, inputs: dict[str, Any], source: Side) -> float | None:
    """Format 1 counts the source's tokens only if it has vectors. Otherwise its speed tells the target's."""
    if coverage := inputs.get("coverage", {}).get("source"):
        return float(sum(kind["tokens"] for kind in coverage.values()) / inputs["pairs"])
    if not (epochs := _read_metrics(folder)):
        return None
    target = float(epochs[0]["tokens_per_second"] * epochs[0]["train_seconds"] / inputs["pairs"]) - 1
    return target if source.bpe or source.pipeline.splits_clitics else target / _TARGET_UNITS_A_TOKEN


def write_metrics(folder: Path, epochs: list[dict[str, Any]]) -> None:
    with replacing_file(folder / METRICS) as staging:
        staging.write_bytes("".join(json.dumps(epoch) + "\n" for epoch in epochs).encode())


def _read_metrics(folder: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, (folder / METRICS).read_bytes().splitlines())) if (folder / METRICS).exists() else []


def training_seconds(inputs: dict[str, Any], epochs: list[dict[str, Any]]) -> float:
    """What counts towards --minutes: the epochs, and any back-translation before them."""
    before = inputs.get("back_translation", {}).get("seconds", 0)
    return float(before + sum(epoch["train_seconds"] + epoch["dev_seconds"] for epoch in epochs))


def describe_translator(folder: StrPath) -> dict[str, Any]:
    """Its settings, inputs and training so far, as JSON. `best` is the epoch whose weights it holds."""
    return read_consistently(folder, lambda: _describe(Path(folder)))


def _describe(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder, KIND, FORMAT_VERSION)
    with reading_artefact(folder):
        epochs = _read_metrics(folder)
        return {
            "kind": KIND,
            "finished": not (folder / UNFINISHED).exists(),
            "epochs": len(epochs),
            "seconds": training_seconds(manifest["inputs"], epochs),
            "best": next((epoch for epoch in reversed(epochs) if epoch["improved"]), None),
            **{key: manifest[key] for key in ("source", "target", "inputs", "settings")},
        }
