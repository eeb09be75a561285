"""The space in which tokens are compared: the model's own, centred for each language and partly whitened."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from morphemb.runtime.arguments import string_list
from morphemb.runtime.ragged import offsets_of
from morphemb.vectors.rows import sum_rows, take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.tfidf import word_probabilities
from morphemb.vectors.vectors import Vectors

_MOST_DIMENSIONS = 320
_SAMPLED_TOKENS, _REFERENCE_TOKENS = 4096, 512
_SUBSAMPLE = _SIF_SMOOTHING = 1e-3
_SENTENCES_PER_BATCH = 4096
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


def whitening(centred: np.ndarray) -> np.ndarray:
    """A matrix that partly evens out the rows' variances. Its last columns are the directions of most variance."""
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    # Few rows show the variances poorly, so they change little.
    ridge = (_RIDGE + 4 * centred.shape[1] / len(centred)) * variances.mean() + 1e-12
    return np.asarray(directions * (variances + ridge) ** -_WHITENING, np.float32)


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


def token_weights(frequencies: np.ndarray) -> np.ndarray:
    """Each token's weight in a sentence's vector: the square root of SIF's."""
    return np.asarray(np.sqrt(_SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)), np.float32)


def embed_sentences(vectors: Vectors, projection: Projection, sentences: Iterable[str]) -> np.ndarray:
    """The weighted mean of each sentence's unit token vectors, with unit length."""
    lines, frequencies = string_list(sentences, "sentences"), np.append(word_probabilities(vectors.counts), 0)
    result = np.empty((len(lines), projection.width), np.float32)
    for start in range(0, len(lines), _SENTENCES_PER_BATCH):
        token_lists = vectors.pipeline.without_context.tokenize_lines(lines[start : start + _SENTENCES_PER_BATCH])
        numbers = dict(zip(dict.fromkeys(chain.from_iterable(token_lists)), count()))
        weights = token_weights(frequencies[vectors.vocabulary.rows(list(numbers))])
        rows = projection.units(vectors.token_vectors(list(numbers))[0]) * weights[:, None]
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(token_lists)), np.int64)
        result[start : start + len(token_lists)] = unit_rows(
            sum_rows(rows, offsets_of(list(map(len, token_lists))), tokens)
        )
    return result
