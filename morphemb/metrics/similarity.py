"""How well cosines agree with people's ratings of word pairs."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from morphemb import __version__
from morphemb.io.encodings import Encoding
from morphemb.io.tables import Columns
from morphemb.metrics.bootstrap import Interval, percentile_interval, two_sided_p_value
from morphemb.metrics.settings import SimilaritySettings
from morphemb.metrics.similarity_pairs import RatedPairs, read_pairs
from morphemb.metrics.spearman import resampled_spearman, spearman
from morphemb.metrics.table_arguments import TableArgument
from morphemb.metrics.word_checks import check_coverage, mismatch
from morphemb.runtime.errors import MorphembError
from morphemb.vectors.search import unit_rows
from morphemb.vectors.settings import VectorPart
from morphemb.vectors.vectors import Vectors

_PAIRS_PER_BATCH = 4096
_MIN_PAIRS = 3


@dataclass(frozen=True, eq=False)
class SimilarityScore:
    """`cosines` and `covered` have one item for each pair. `unknown` lists the words and phrases with no vector."""

    spearman: float
    data: RatedPairs = field(repr=False)
    cosines: np.ndarray = field(repr=False)
    covered: np.ndarray = field(repr=False)
    unknown: list[str] = field(repr=False)
    settings: SimilaritySettings
    method: str

    @property
    def signature(self) -> str:
        """Scores with the same signature are comparable."""
        return f"data:{self.data.digest}|pairs:{self.pairs}|{self.method}|version:{__version__}"

    @property
    def pairs(self) -> int:
        return len(self.cosines)

    @property
    def coverage(self) -> float:
        """The share of the pairs, from 0 to 1, in which both words have a vector."""
        return float(self.covered.mean())

    @property
    def spearman_covered(self) -> float | None:
        """The correlation over the covered pairs alone, which is what gensim reports by default."""
        if self.covered.sum() < _MIN_PAIRS:
            return None
        value = spearman(np.array(self.data.ratings)[self.covered], self.cosines[self.covered])
        return None if math.isnan(value) else value

    @cached_property
    def interval(self) -> Interval:
        """The 95% bootstrap interval of `spearman`."""
        return percentile_interval(self.resampled(self.settings))

    def resampled(self, settings: SimilaritySettings) -> np.ndarray:
        return resampled_spearman(np.array(self.data.ratings), self.cosines, settings.resamples, settings.seed)

    def record(self) -> dict[str, Any]:
        names = ("spearman", "pairs", "coverage", "interval", "spearman_covered", "unknown", "signature")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class SimilarityDifference:
    """The first score less the second, its 95% interval, and the two-sided p-value of there being none."""

    difference: float
    interval: Interval
    p_value: float


def evaluate_similarity(
    vectors: Vectors,
    pairs: TableArgument | RatedPairs,
    *,
    part: VectorPart = "both",
    oov: str = SimilaritySettings.oov,
    columns: Columns | None = None,
    encoding: Encoding = None,
    resamples: int = SimilaritySettings.resamples,
    seed: int = SimilaritySettings.seed,
) -> SimilarityScore:
    """Score a file of rated pairs, a DataFrame, (word, word, rating) triples, or a dict from pairs to ratings.

    No pair is dropped: a word with no vector has cosine 0 with everything. With `oov="zero"`, words outside the
    vocabulary have none; with "compose", they get one from their n-grams or lemma where the model can.
    """
    settings = SimilaritySettings(oov, resamples, seed)
    if not isinstance(vectors, Vectors):
        hint = "Pass its .source or its .target." if hasattr(vectors, "target") else "Open a model with morphemb.load."
        raise MorphembError(f"Similarity is scored on Vectors, not on a {type(vectors).__name__}. {hint}")
    pipeline = vectors.pipeline
    data = pairs if isinstance(pairs, RatedPairs) else read_pairs(pairs, pipeline.lang, columns, encoding)
    check_ratings(data)
    for name, words in zip(data.columns, (data.first, data.second), strict=False):
        if cause := mismatch(vectors, words):
            raise MorphembError(
                f"Column {name} of {data.name} {cause}.\nUse a list in the model's language, or choose other --columns."
            )

    cosines, found = pair_cosines(vectors.part(part), data, oov == "compose")
    covered = found[0] & found[1]
    check_coverage(covered, "pairs", data.name)
    correlation = spearman(np.array(data.ratings), cosines)
    if math.isnan(correlation):
        raise MorphembError(f"Every pair in {data.name} gets the same cosine, so there is no correlation.")
    words = data.first + data.second
    unknown = sorted({words[index] for index in np.flatnonzero(~found)})
    method = (
        f"part:{part}|oov:{oov}|normalize:{pipeline.normalize}|scheme:{pipeline.scheme}"
        f"|case:{'lc' if pipeline.lowercase else 'mixed'}|bootstrap:{resamples}|seed:{seed}"
    )
    return SimilarityScore(correlation, data, cosines, covered, unknown, settings, method)


def check_ratings(data: RatedPairs) -> None:
    if len(data.ratings) < _MIN_PAIRS or min(data.ratings) == max(data.ratings):
        raise MorphembError(
            f"A correlation needs {_MIN_PAIRS} pairs or more, with ratings that differ: see {data.name}."
        )


def compare_similarity(first: SimilarityScore, second: SimilarityScore) -> SimilarityDifference:
    """A paired bootstrap: both scores are recomputed on the same resamples, as many as `first` asked for."""
    ours, theirs = first.data, second.data
    if (ours.first, ours.second, ours.ratings) != (theirs.first, theirs.second, theirs.ratings):
        raise MorphembError("Two scores can be compared only on the same pairs, in the same order.")
    differences = first.resampled(first.settings) - second.resampled(first.settings)
    p_value = two_sided_p_value(differences)
    return SimilarityDifference(first.spearman - second.spearman, percentile_interval(differences), p_value)


def tied_cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row. Equal vectors, as forms of one lemma may have, tie at 1, whatever the rounding error."""
    left, right = unit_rows(first), unit_rows(second)
    return np.where((left == right).all(axis=1) & left.any(axis=1), 1, np.vecdot(left, right))


def pair_cosines(vectors: Vectors, data: RatedPairs, compose: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's cosine, and a mask [2, pairs] of the words that have a vector."""
    cosines, found = [], []
    for start in range(0, len(data.ratings), _PAIRS_PER_BATCH):
        batch = slice(start, start + _PAIRS_PER_BATCH)
        matrix, batch_found = vectors.entry_vectors(data.first[batch] + data.second[batch], compose)
        cosines.append(tied_cosines(*np.split(matrix, 2)))
        found.append(batch_found.reshape(2, -1))
    return np.concatenate(cosines).astype(np.float64), np.concatenate(found, axis=1)
