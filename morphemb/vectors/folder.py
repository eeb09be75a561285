"""The stored form of Vectors. docs/vectors.md describes each file."""

import zlib
from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.runtime.storage import (
    artefact_kind,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    stored_text,
    write_array,
    write_manifest,
    write_strings,
)
from morphemb.text.earlier_words import EarlierWords
from morphemb.text.pipeline import Pipeline
from morphemb.vectors.coding import QUANTIZERS, CodedRows, code_lengths
from morphemb.vectors.data import VectorData
from morphemb.vectors.ngrams import MAX_BUCKETS, MAX_NGRAM_LENGTH
from morphemb.vectors.rows import Rows
from morphemb.vectors.tables import LemmaTable, NgramTable, TrainingRows
from morphemb.vectors.word_index import StoredLines, WordIndex

KIND = "vectors"
# Only a shrunk model is written in version 2, so that earlier releases can open any other.
FORMAT_VERSION, SHRUNK_FORMAT_VERSION = 1, 2
_INTEGERS = {FORMAT_VERSION: "<i8", SHRUNK_FORMAT_VERSION: "<u4"}

_CODED_ARRAYS = {"columns": "<f4", "packings": "|u1", "scales": "<f2", "codes": "|u1"}

_Loaded = TypeVar("_Loaded", bound=VectorData)


def stored_size(vectors: VectorData) -> int:
    """About how many bytes the folder takes."""
    matrices = [table.stored_rows for table in (vectors, vectors.lemmas, vectors.ngrams) if table is not None]
    if vectors.training is not None:
        matrices += [rows for rows in vars(vectors.training).values() if rows is not None]
    return sum(len(rows.codes) if isinstance(rows, CodedRows) else 4 * prod(rows.shape) for rows in matrices)


def write_folder(vectors: VectorData, folder: Path) -> None:
    version = SHRUNK_FORMAT_VERSION if vectors.is_shrunk else FORMAT_VERSION

    def write_integers(name: str, values: np.ndarray) -> None:
        write_array(folder / name, np.minimum(values, np.iinfo(_INTEGERS[version]).max), _INTEGERS[version])

    def write_rows(prefix: str, rows: Rows) -> None:
        if vectors.is_shrunk and isinstance(rows, CodedRows):
            for name, dtype in _CODED_ARRAYS.items():
                write_array(folder / f"{prefix}{name}.npy", getattr(rows, name), dtype)
        else:
            write_array(folder / f"{prefix}vectors.npy", np.asarray(rows), "<f4")

    write_strings(folder / "words.txt", vectors.words)
    write_integers("counts.npy", vectors.counts)
    write_rows("", vectors.stored_rows)
    tables: dict[str, Any] = {}
    if (lemmas := vectors.lemmas) is not None:
        write_strings(folder / "lemmas.txt", lemmas.lemmas)
        write_integers("lemma_counts.npy", lemmas.counts)
        write_rows("lemma_", lemmas.stored_rows)
        write_integers("word_lemmas.npy", np.stack([lemmas.pair_words, lemmas.pair_lemmas, lemmas.pair_counts]))
        tables["lemmas"] = {
            "count": len(lemmas.lemmas),
            "crc32": _checksum(folder / "lemmas.txt"),
            "dim": lemmas.stored_rows.shape[1],
        }
    if (ngrams := vectors.ngrams) is not None:
        write_array(folder / "ngram_buckets.npy", ngrams.bucket_ids, "<i4")
        write_rows("ngram_", ngrams.stored_rows)
        tables["ngrams"] = {"min_n": ngrams.min_n, "max_n": ngrams.max_n, "buckets": ngrams.buckets}
    if (training := vectors.training) is not None:
        if _is_same_memory(training.word_rows, vectors.matrix):
            # Not every file system has hard links.
            with suppress(OSError):
                (folder / "word_rows.npy").hardlink_to(folder / "vectors.npy")
        if not (folder / "word_rows.npy").exists():
            write_array(folder / "word_rows.npy", training.word_rows, "<f4")
        write_array(folder / "output_rows.npy", training.output_rows, "<f4")
        tables["training"] = {"word_dim": training.word_rows.shape[1], "outputs": len(training.output_rows)}
        if training.undo is not None:
            write_array(folder / "undo.npy", training.undo, "<f4")
            tables["training"]["undo"] = True
        if training.lemma_rows is not None:
            write_array(folder / "lemma_rows.npy", training.lemma_rows, "<f4")
            tables["training"]["lemma_rows"] = True
    if aliases := vectors.vocabulary.aliases:
        write_strings(folder / "aliases.txt", aliases)
        write_integers("alias_rows.npy", np.array(list(aliases.values())))
        tables["aliases"] = {"count": len(aliases), "crc32": _checksum(folder / "aliases.txt")}
    fields = {
        "model": vectors.model,
        "words": len(vectors),
        "words_crc32": _checksum(folder / "words.txt"),
        "dim": vectors.dim,
        "tables": tables,
        "settings": vectors.settings,
        "losses": vectors.losses,
    }
    pipeline = vectors.pipeline
    if vectors.is_shrunk and pipeline.earlier_words:
        # A second copy of the lists could take more room than the rows, so the model's own lists serve.
        fields["is_of_earlier_rules"], pipeline = True, replace(pipeline, earlier_words=None)
    fields["pipeline"] = pipeline.save(folder)
    if (spellings := vectors.vocabulary.differing_spellings) is not None:
        write_strings(folder / "spellings.txt", spellings)
        fields["spellings_crc32"] = _checksum(folder / "spellings.txt")
    write_manifest(folder, KIND, version, fields)


def _is_same_memory(first: np.ndarray, second: np.ndarray) -> bool:
    return (first.ctypes.data, first.shape, first.strides) == (second.ctypes.data, second.shape, second.strides)


def read_folder(cls: type[_Loaded], folder: Path) -> _Loaded:
    """Every shape and index is checked here, so that no later code can read out of bounds."""
    try:
        manifest = read_manifest(folder, KIND, SHRUNK_FORMAT_VERSION)
    except MorphembError:
        if artefact_kind(folder) != "bilingual":
            raise
        sides = f"{folder / 'source'} or {folder / 'target'}"
        raise MorphembError(f"{folder} holds two languages. Name one: {sides}.") from None
    with reading_artefact(folder):
        size, dim = _whole(manifest, "words", lowest=1), _whole(manifest, "dim", lowest=1)
        tables, arrays = dict(manifest["tables"]), _Arrays(folder, manifest["format_version"])
        if unknown := tables.keys() - {"lemmas", "ngrams", "training", "aliases"}:
            raise damaged(folder, f"it names an unknown table, {min(unknown)!r}")
        aliases = _read_aliases(arrays, tables["aliases"], size) if "aliases" in tables else None
        spellings = None
        if "spellings_crc32" in manifest:
            spellings = _read_lines(folder / "spellings.txt", size, manifest["spellings_crc32"])
        vectors = cls(
            WordIndex(_read_lines(folder / "words.txt", size, manifest["words_crc32"]), spellings, aliases),
            arrays.integers("counts.npy", (size,)),
            arrays.rows("", size, dim),
            pipeline=Pipeline.load(folder, dict(manifest["pipeline"])),
            model=str(manifest["model"]),
            settings=manifest["settings"],
            losses=manifest["losses"],
            lemmas=_read_lemmas(arrays, tables["lemmas"], size, dim) if "lemmas" in tables else None,
            ngrams=_read_ngrams(arrays, tables["ngrams"], dim) if "ngrams" in tables else None,
            training=_read_training(folder, tables["training"], size, dim) if "training" in tables else None,
        )
        if manifest.get("is_of_earlier_rules"):
            vectors.pipeline = with_own_earlier_words(vectors, folder)
        return vectors


def with_own_earlier_words(vectors: VectorData, folder: Path) -> Pipeline:
    """The Pipeline of a shrunk model of earlier text rules, under which the words that it kept stay as they were."""
    table = vectors.lemmas
    words, lemmas = ("\n".join([*lines, ""]).encode() for lines in (vectors.words, table.lemmas if table else ()))
    entries = np.stack([table.pair_words, table.pair_lemmas, table.pair_counts]) if table else np.zeros((3, 0), int)
    return replace(vectors.pipeline, earlier_words=EarlierWords(folder, words, lemmas, entries))


class _Arrays(NamedTuple):
    """Reads the arrays whose form depends on the format version."""

    folder: Path
    version: int

    def integers(self, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
        return load_array(self.folder / name, _INTEGERS[self.version], shape).astype(np.int64, copy=False)

    def rows(self, prefix: str, count: int, dim: int) -> Rows:
        if self.version != SHRUNK_FORMAT_VERSION:
            return load_array(self.folder / f"{prefix}vectors.npy", "<f4", (count, dim))

        def load(name: str, *shape: int) -> np.ndarray:
            return load_array(self.folder / f"{prefix}{name}.npy", _CODED_ARRAYS[name], shape)

        columns, packings, scales = load("columns", 2, dim), load("packings", count), load("scales", count)
        tallies = np.bincount(packings, minlength=max(QUANTIZERS) + 1)[list(QUANTIZERS)]
        if tallies.sum() != count:
            raise damaged(self.folder / f"{prefix}packings.npy", "it names an unknown packing")
        size = int(tallies @ code_lengths(dim, np.array(list(QUANTIZERS))))
        return CodedRows(columns, packings, scales, load("codes", size))


def _read_lemmas(arrays: _Arrays, record: dict[str, Any], size: int, dim: int) -> LemmaTable:
    folder, count = arrays.folder, _whole(record, "count")
    pair_words, pair_lemmas, pair_counts = arrays.integers("word_lemmas.npy", (3, None))
    _check_indices(folder / "word_lemmas.npy", pair_words, size)
    _check_indices(folder / "word_lemmas.npy", pair_lemmas, count)
    return LemmaTable(
        WordIndex(_read_lines(folder / "lemmas.txt", count, record["crc32"])),
        arrays.integers("lemma_counts.npy", (count,)),
        arrays.rows("lemma_", count, _whole(record, "dim", dim)),
        pair_words,
        pair_lemmas,
        pair_counts,
    )


def _read_ngrams(arrays: _Arrays, record: dict[str, Any], dim: int) -> NgramTable:
    folder, buckets = arrays.folder, _whole(record, "buckets", MAX_BUCKETS, lowest=1)
    ids = load_array(folder / "ngram_buckets.npy", "<i4", (None,))
    _check_indices(folder / "ngram_buckets.npy", ids, buckets)
    if (ids[1:] <= ids[:-1]).any():
        raise damaged(folder / "ngram_buckets.npy", "its buckets are not in order")
    return NgramTable(
        _whole(record, "min_n", MAX_NGRAM_LENGTH),
        _whole(record, "max_n", MAX_NGRAM_LENGTH),
        buckets,
        ids,
        arrays.rows("ngram_", len(ids), dim),
    )


def _read_training(folder: Path, record: dict[str, Any], size: int, dim: int) -> TrainingRows:
    outputs = _whole(record, "outputs"), dim
    return TrainingRows(
        load_array(folder / "word_rows.npy", "<f4", (size, _whole(record, "word_dim", dim))),
        load_array(folder / "output_rows.npy", "<f4", outputs),
        load_array(folder / "undo.npy", "<f4", (3 + dim, dim)) if record.get("undo") else None,
        load_array(folder / "lemma_rows.npy", "<f4", outputs) if record.get("lemma_rows") else None,
    )


def _read_aliases(arrays: _Arrays, record: dict[str, Any], size: int) -> dict[str, int]:
    folder, count = arrays.folder, _whole(record, "count")
    rows = arrays.integers("alias_rows.npy", (count,))
    _check_indices(folder / "alias_rows.npy", rows, size)
    return dict(zip(_read_lines(folder / "aliases.txt", count, record["crc32"]).decode(), rows.tolist(), strict=True))


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _read_lines(path: Path, count: int, checksum: int) -> StoredLines:
    # An edit would silently change which row a word gets. Only git's conversion of line ends can be undone.
    lines = path.read_bytes()
    is_intact = zlib.crc32(lines) == checksum or zlib.crc32(lines := stored_text(path)) == checksum
    if not is_intact or lines[-1:] not in b"\n":
        raise damaged(path, "it has changed since it was written")
    stored = StoredLines(lines)
    if len(stored) != count:
        raise damaged(path, f"it has {len(stored):,} lines, not {count:,}")
    return stored


def _whole(record: dict[str, Any], key: str, highest: int = 2**63 - 1, lowest: int = 0) -> int:
    value = record[key]
    if type(value) is not int or not lowest <= value <= highest:
        raise ValueError(f"its manifest gives {value!r} for {key}")
    return value


def _check_indices(path: Path, indices: np.ndarray, size: int) -> None:
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        raise damaged(path, f"it points outside a table of {size:,} rows")
