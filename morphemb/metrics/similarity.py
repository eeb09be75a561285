"""How well cosines agree with people's ratings of word pairs."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from morphemb import __version__
from morphemb.metrics.similarity_pairs import RatedPairs, read_pairs
from morphemb.metrics.similarity_statistics import percentile_interval, resampled_spearman, spearman, two_sided_p_value
from morphemb.runtime.errors import MorphembError, check_range
from morphemb.runtime.storage import StrPath
from morphemb.vectors.search import unit_rows
from morphemb.vectors.vectors import Part, Vectors

Oov = Literal["zero", "compose"]

_PAIRS_PER_BATCH = 4096
_MIN_PAIRS = 3


@dataclass(frozen=True, eq=False)
class SimilarityScore:
    """`cosines` and `covered` have one item for each pair; `unknown` lists the entries with no vector."""

    spearman: float
    data: RatedPairs = field(repr=False)
    cosines: np.ndarray = field(repr=False)
    covered: np.ndarray = field(repr=False)
    unknown: list[str] = field(repr=False)
    part: Part
    oov: Oov
    preprocessing: str
    resamples: int
    seed: int

    @property
    def pairs(self) -> int:
        return len(self.cosines)

    @property
    def coverage(self) -> float:
        """The share of the pairs, from 0 to 1, in which both entries have a vector."""
        return float(self.covered.mean())

    @property
    def spearman_covered(self) -> float | None:
        """The correlation over the covered pairs alone, which is what gensim reports by default."""
        if self.covered.sum() < _MIN_PAIRS:
            return None
        value = spearman(np.array(self.data.ratings)[self.covered], self.cosines[self.covered])
        return None if math.isnan(value) else value

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% bootstrap interval of `spearman`."""
        return percentile_interval(self.resample(self.resamples, self.seed))

    @property
    def signature(self) -> str:
        """Scores with the same signature are comparable."""
        return (
            f"data:{self.data.digest}|pairs:{self.pairs}|part:{self.part}|oov:{self.oov}|{self.preprocessing}"
            f"|bootstrap:{self.resamples}|seed:{self.seed}|version:{__version__}"
        )

    def resample(self, resamples: int, seed: int) -> np.ndarray:
        return resampled_spearman(np.array(self.data.ratings), self.cosines, resamples, seed)

    def record(self) -> dict[str, Any]:
        names = ("spearman", "pairs", "coverage", "interval", "spearman_covered", "unknown", "signature")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class SimilarityDifference:
    """The first score less the second, its 95% interval, and the two-sided p-value of there being none."""

    difference: float
    interval: tuple[float, float]
    p_value: float


def evaluate_similarity(
    vectors: Vectors,
    pairs: StrPath | RatedPairs | Iterable[tuple[str, str, float]],
    *,
    part: Part = "both",
    oov: Oov = "compose",
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    resamples: int = 1000,
    seed: int = 1,
) -> SimilarityScore:
    """Score a file of rated pairs, or (word, word, rating) triples.

    No pair is dropped: an entry with no vector has cosine 0 with everything. With `oov="zero"`, words outside the
    vocabulary have none; with "compose", they get one from their n-grams or lemma where the model can.
    """
    if oov not in ("zero", "compose"):
        raise MorphembError(f"oov must be zero or compose, not {oov!r}.")
    check_range("resamples", resamples, 100, 1_000_000)
    check_range("seed", seed, 0, 2**63 - 1)
    if isinstance(pairs, str | os.PathLike):
        pairs = read_pairs(pairs, vectors.pipeline.lang, columns, encoding)
    data = pairs if isinstance(pairs, RatedPairs) else RatedPairs.from_triples(pairs)
    ratings = np.array(data.ratings)
    if len(ratings) < _MIN_PAIRS or not np.isfinite(ratings).all() or ratings.min() == ratings.max():
        raise MorphembError(
            f"A correlation needs {_MIN_PAIRS} pairs or more, with ratings that differ: see {data.name}."
        )

    cosines, found = _cosines(vectors.part(part), data, oov == "compose")
    correlation = spearman(ratings, cosines)
    covered = found[0] & found[1]
    if math.isnan(correlation):
        raise MorphembError(
            f"Every pair gets the same cosine, so there is no correlation: the model has vectors for {covered.sum():,} "
            f"of the {len(covered):,} pairs in {data.name}. Check that they are in the model's language."
        )
    entries = data.first + data.second
    unknown = sorted({entries[index] for index in np.flatnonzero(~found)})
    pipeline = vectors.pipeline
    preprocessing = (
        f"normalize:{pipeline.normalize}|scheme:{pipeline.scheme}|case:{'lc' if pipeline.lowercase else 'mixed'}"
    )
    return SimilarityScore(correlation, data, cosines, covered, unknown, part, oov, preprocessing, resamples, seed)


def compare_similarity(first: SimilarityScore, second: SimilarityScore) -> SimilarityDifference:
    """A paired bootstrap: both scores are recomputed on the same resamples, as many as `first` asked for."""
    ours, theirs = first.data, second.data
    if (ours.first, ours.second, ours.ratings) != (theirs.first, theirs.second, theirs.ratings):
        raise MorphembError("Two scores can be compared only on the same pairs, in the same order.")
    left, right = (np.nan_to_num(score.resample(first.resamples, first.seed)) for score in (first, second))
    differences = left - right
    p_value = two_sided_p_value(differences)
    return SimilarityDifference(first.spearman - second.spearman, percentile_interval(differences), p_value)


def _cosines(vectors: Vectors, data: RatedPairs, compose: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's cosine, and a mask [2, pairs] of the entries that were found."""
    cosines, found = [], []
    for start in range(0, len(data.ratings), _PAIRS_PER_BATCH):
        batch = slice(start, start + _PAIRS_PER_BATCH)
        matrix, batch_found = vectors.entry_vectors(data.first[batch] + data.second[batch], compose)
        left, right = np.split(unit_rows(matrix), 2)
        # Words with one vector, as forms of one lemma have, must tie at 1 rather than be ranked by rounding error.
        cosines.append(np.where((left == right).all(axis=1) & left.any(axis=1), 1, np.vecdot(left, right)))
        found.append(batch_found.reshape(2, -1))
    return np.concatenate(cosines).astype(np.float64), np.concatenate(found, axis=1)
