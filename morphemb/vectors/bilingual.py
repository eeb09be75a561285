"""Two languages' vectors in one space, and translating words with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import (
    StrPath,
    artefact_kind,
    damaged,
    load_array,
    read_manifest,
    reading_artefact,
    staged_folder,
    write_manifest,
)
from morphemb.vectors.neighbors import Neighbors
from morphemb.vectors.search import top_k, unit_rows
from morphemb.vectors.tables import row_blocks
from morphemb.vectors.vectors import Vectors

KIND = "bilingual"
FORMAT_VERSION = 1
SIDES = ("source", "target")

_CSLS_NEIGHBORS = 10
# Closeness is measured to the other side's most frequent words, which keeps it linear in the vocabulary.
_CSLS_REFERENCE_WORDS = 10_000
# The weights of closeness and of log count. A rare word often lies nearer than the plain one ("facial" for "face"), so
# a count is worth something, up to that of a common word.
_CORRECTIONS = {"csls": (1.0, 0.0), "csls-frequency": (0.5, 0.05)}
_COMMON_COUNT = 100
_WORDS_PER_BATCH = 4096
RETRIEVALS = ("cosine", *_CORRECTIONS)


def check_retrieval(retrieval: object) -> None:
    if retrieval not in RETRIEVALS:
        raise MorphembError(f"There is no retrieval {retrieval!r}. Choose from {', '.join(RETRIEVALS)}.")


def _closeness(matrix: np.ndarray, other: Vectors) -> np.ndarray:
    """CSLS's r: each row's mean cosine with its nearest words in the other language."""
    reference = unit_rows(other.matrix[:_CSLS_REFERENCE_WORDS])
    means = np.zeros(len(matrix), np.float32)
    for block in row_blocks(matrix):
        means[block] = top_k(unit_rows(matrix[block]), reference, _CSLS_NEIGHBORS)[1].mean(axis=1)
    return means


class BilingualVectors:
    """`source` and `target` are ordinary Vectors. `training` records how they were made."""

    def __init__(
        self, source: Vectors, target: Vectors, retrieval: str = "csls", training: Mapping[str, Any] | None = None
    ) -> None:
        check_retrieval(retrieval)
        if source.dim != target.dim:
            raise MorphembError(f"The sides have {source.dim} and {target.dim} dimensions, so they share no space.")
        self.source, self.target, self.retrieval = source, target, retrieval
        self.training = dict(training or {})
        self._closeness: dict[str, np.ndarray] = {}

    @classmethod
    def load(cls, folder: StrPath) -> BilingualVectors:
        folder = Path(folder)
        manifest = read_manifest(folder, KIND, FORMAT_VERSION)
        source, target = (Vectors.load(folder / side) for side in SIDES)
        with reading_artefact(folder):
            model = cls(source, target, manifest["retrieval"], manifest["training"])
            for side, vectors in zip(SIDES, (source, target), strict=True):
                if manifest["closeness"]:
                    path = folder / f"{side}_closeness.npy"
                    model._closeness[side] = load_array(path, "<f4", (len(vectors),))
                    if not np.isfinite(model._closeness[side]).all():
                        raise damaged(path, "it holds values that are not numbers")
        return model

    def save(self, folder: StrPath, force: bool = False) -> None:
        uses_closeness = self.retrieval != "cosine"
        with staged_folder(folder, force) as staging:
            for side, vectors in zip(SIDES, (self.source, self.target), strict=True):
                (staging / side).mkdir()
                vectors.write(staging / side)
                if uses_closeness:
                    np.save(staging / f"{side}_closeness.npy", self._closeness_of(side).astype("<f4"))
            fields = {"retrieval": self.retrieval, "closeness": uses_closeness, "training": self.training}
            write_manifest(staging, KIND, FORMAT_VERSION, fields)

    def __repr__(self) -> str:
        sides = (f"{len(side):,} {side.pipeline.lang} words" for side in (self.source, self.target))
        return f"<BilingualVectors: {', '.join(sides)}, {self.source.dim} dimensions>"

    def direction(self, reverse: bool) -> tuple[Vectors, Vectors]:
        """The side that is translated, and the side that it is translated into."""
        return (self.target, self.source) if reverse else (self.source, self.target)

    def translate(
        self, word: str, k: int = 5, reverse: bool = False, retrieval: str | None = None, *, written: bool = True
    ) -> Neighbors:
        """The best translations of a raw word, with their scores."""
        return self._rank(self.direction(reverse)[0][word][None], k, reverse, retrieval, written)[0]

    def translate_words(
        self,
        words: Sequence[str],
        k: int = 5,
        reverse: bool = False,
        retrieval: str | None = None,
        *,
        written: bool = True,
    ) -> Iterator[Neighbors]:
        """`translate` for each of many words, a batch at a time. A word with no vector gets an empty list."""
        if isinstance(words, str):
            raise MorphembError("translate_words takes a list of words. For one word, use translate.")
        for start in range(0, len(words), _WORDS_PER_BATCH):
            queries, found = self.direction(reverse)[0].entry_vectors(words[start : start + _WORDS_PER_BATCH])
            ranked = iter(self._rank(queries[found], k, reverse, retrieval, written))
            yield from (next(ranked) if has_vector else [] for has_vector in found)

    def _closeness_of(self, side: str) -> np.ndarray:
        if side not in self._closeness:
            vectors, other = self.direction(reverse=side == "target")
            self._closeness[side] = _closeness(vectors.matrix, other)
        return self._closeness[side]

    def _rank(
        self, queries: np.ndarray, k: int, reverse: bool, retrieval: str | None, written: bool
    ) -> list[Neighbors]:
        check_range("The number of translations", k, 1, 2**31)
        retrieval = retrieval or self.retrieval
        check_retrieval(retrieval)
        into = self.direction(reverse)[1]
        if retrieval == "cosine":
            rows, scores = top_k(unit_rows(queries), into.matrix, k, scale=into.inverse_norms)
        else:
            # CSLS (Conneau et al. 2018) is 2 cos(x, y) - r(x) - r(y): words that are near everything lose their lead.
            closeness_weight, count_weight = _CORRECTIONS[retrieval]
            bias = count_weight * np.log(into.counts.clip(1, _COMMON_COUNT), dtype=np.float32)
            bias -= closeness_weight * self._closeness_of("source" if reverse else "target")
            rows, scores = top_k(2 * unit_rows(queries), into.matrix, k, bias, into.inverse_norms)
            scores -= closeness_weight * _closeness(queries, into)[:, None]
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [list(zip(into.vocabulary.words_at(best, written), values, strict=True)) for best, values in pairs]


def load(folder: StrPath) -> Any:
    """Open a saved model: Vectors, or BilingualVectors if it has two languages."""
    return BilingualVectors.load(folder) if artefact_kind(folder) == KIND else Vectors.load(folder)
