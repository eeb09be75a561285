"""The space in which tokens are compared: the model's own, centred for each language and partly whitened."""

from dataclasses import dataclass

import numpy as np

from morphemb.vectors.rows import take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tfidf import word_probabilities
from morphemb.vectors.vectors import Vectors

_MOST_DIMENSIONS = 320
_SAMPLED_TOKENS, _REFERENCE_TOKENS = 4096, 512
_SUBSAMPLE = 1e-3
# Before whitening, variances are raised by this share of their mean.
_RIDGE = 0.02


@dataclass(frozen=True)
class Projection:
    """For one side. `others` are unit vectors of typical tokens of the other side."""

    mean: np.ndarray
    matrix: np.ndarray
    others: np.ndarray

    @property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    def units(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors. A zero vector stays zero."""
        centred = unit_rows(vectors)
        np.subtract(centred, self.mean, out=centred, where=vectors.any(axis=1, keepdims=True))
        return unit_rows(centred @ self.matrix)

    def means(self, units: np.ndarray, sharpness: float) -> np.ndarray:
        """Each token's mean of exp(sharpness * cosine) over the other side's tokens."""
        scores = units @ (sharpness * self.others.T)
        return np.asarray(np.exp(scores, out=scores).mean(axis=1))


def _typical_tokens(vectors: Vectors) -> np.ndarray:
    """Unit vectors at even steps through the subsampled text."""
    shares = word_probabilities(vectors.counts)
    totals = np.minimum(shares, np.sqrt(shares * _SUBSAMPLE) + _SUBSAMPLE).cumsum()
    rows = totals.searchsorted((np.arange(_SAMPLED_TOKENS) + 0.5) / _SAMPLED_TOKENS * totals[-1])
    return unit_rows(take_rows(vectors.stored_rows, rows))


def whitening(centred: np.ndarray, power: float = 0.25) -> np.ndarray:
    """A matrix that evens out the rows' variances, fully at a power of 0.5. Its last columns had the most variance."""
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    # Few rows show the variances poorly, so they change little.
    ridge = (_RIDGE + 4 * centred.shape[1] / len(centred)) * variances.mean() + 1e-12
    return np.asarray(directions * (variances + ridge) ** -power, np.float32)


def projections(source: Vectors, target: Vectors, multiple: int = 1) -> tuple[Projection, Projection]:
    """The width is padded with zeros to a `multiple`."""
    samples = [_typical_tokens(source), _typical_tokens(target)]
    means = [sample.mean(axis=0) for sample in samples]
    centred = [sample - mean for sample, mean in zip(samples, means, strict=True)]
    kept = min(source.dim, _MOST_DIMENSIONS)
    matrix = np.zeros((source.dim, kept + -kept % multiple), np.float32)
    matrix[:, :kept] = whitening(np.vstack(centred))[:, -kept:]
    references = [unit_rows(sample[:: _SAMPLED_TOKENS // _REFERENCE_TOKENS] @ matrix) for sample in centred]
    return Projection(means[0], matrix, references[1]), Projection(means[1], matrix, references[0])
