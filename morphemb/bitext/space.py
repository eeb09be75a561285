"""The space in which tokens are compared: the model's own, centred for each language and partly whitened."""

from dataclasses import dataclass

import numpy as np

from morphemb.kernels.alignment import SHARPNESS
from morphemb.kernels.simd import padded
from morphemb.vectors.rows import take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.vectors import Vectors

_MOST_DIMENSIONS = 320
_SAMPLED_TOKENS, _REFERENCE_TOKENS = 4096, 512
_SUBSAMPLE = 1e-3
# Variances are raised by this share of their mean, and then evened out by this power, where 0.5 would be full.
_RIDGE, _WHITENING = 0.02, 0.25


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
        """Padded unit vectors. A zero vector stays zero."""
        centred = unit_rows(vectors)
        np.subtract(centred, self.mean, out=centred, where=vectors.any(axis=1, keepdims=True))
        return unit_rows(centred @ self.matrix)

    def means(self, units: np.ndarray) -> np.ndarray:
        """Each token's mean of exp(SHARPNESS * cosine) over the other side's tokens."""
        scores = units @ (SHARPNESS * self.others.T)
        return np.asarray(np.exp(scores, out=scores).mean(axis=1))


def _typical_tokens(vectors: Vectors) -> np.ndarray:
    """Unit vectors at even steps through the subsampled text. Without counts, Zipf's law stands in."""
    counts = vectors.counts if vectors.counts.any() else 1 / np.arange(1, len(vectors) + 1)
    shares = counts / counts.sum()
    totals = np.minimum(shares, np.sqrt(shares * _SUBSAMPLE) + _SUBSAMPLE).cumsum()
    rows = totals.searchsorted((np.arange(_SAMPLED_TOKENS) + 0.5) / _SAMPLED_TOKENS * totals[-1])
    return unit_rows(take_rows(vectors.stored_rows, rows))


def whitening(centred: np.ndarray) -> np.ndarray:
    """A matrix that partly evens out the rows' variances. Its last columns are the directions of most variance."""
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    # Few rows show the variances poorly, so they change little.
    ridge = (_RIDGE + 4 * centred.shape[1] / len(centred)) * variances.mean() + 1e-12
    return np.asarray(directions * (variances + ridge) ** -_WHITENING, np.float32)


def projections(source: Vectors, target: Vectors) -> tuple[Projection, Projection]:
    samples = [_typical_tokens(source), _typical_tokens(target)]
    means = [sample.mean(axis=0) for sample in samples]
    centred = [sample - mean for sample, mean in zip(samples, means, strict=True)]
    kept = min(source.dim, _MOST_DIMENSIONS)
    matrix = np.zeros((source.dim, padded(kept)), np.float32)
    matrix[:, :kept] = whitening(np.vstack(centred))[:, -kept:]
    references = [unit_rows(sample[:: _SAMPLED_TOKENS // _REFERENCE_TOKENS] @ matrix) for sample in centred]
    return Projection(means[0], matrix, references[1]), Projection(means[1], matrix, references[0])
