"""Sentence vectors: the mean of the tokens' vectors, or SIF (Arora, Liang and Ma 2017)."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np

from morphemb.runtime.errors import MorphembError
from morphemb.vectors.tables import row_blocks, segment_counts, sum_rows

if TYPE_CHECKING:
    from morphemb.vectors.vectors import Vectors

SentenceMethod = Literal["mean", "sif"]

_SIF_SMOOTHING = 1e-3
_SENTENCES_PER_BATCH = 4096


def embed_sentences(vectors: Vectors, sentences: Iterable[str], method: SentenceMethod, compose: bool) -> np.ndarray:
    if isinstance(sentences, str):
        raise MorphembError("sentence_vectors takes a list of sentences. Put a single sentence in a list.")
    if method not in ("mean", "sif"):
        raise MorphembError(f"The method must be mean or sif, not {method!r}.")
    remaining = iter(sentences)
    results = [np.empty((0, vectors.dim), np.float32)]
    while batch := list(islice(remaining, _SENTENCES_PER_BATCH)):
        results.append(_weighted_means(vectors, batch, method, compose))
    result = np.concatenate(results)
    if method == "sif":
        direction = vectors.sif.common_direction
        for rows in row_blocks(result):
            result[rows] -= np.outer(result[rows] @ direction, direction)
    return result


class SifWeights:
    """Each word's weight a / (a + p(word)), and the direction that all weighted means share.

    The paper takes that direction from the sentences at hand, so that a sentence's vector depends on its batch
    and a lone sentence becomes zero. Here it is the expected weighted mean under the corpus's word frequencies,
    which is where the first singular vector of many sentences points.
    """

    def __init__(self, counts: np.ndarray, matrix: np.ndarray) -> None:
        # Most imported files give no counts but list words by frequency, so Zipf's law stands in.
        frequencies = counts.astype(np.float64) if counts.any() else 1 / np.arange(1, len(counts) + 1)
        probabilities = frequencies / frequencies.sum()
        self.weights = (_SIF_SMOOTHING / (_SIF_SMOOTHING + probabilities)).astype(np.float32)
        expected = (probabilities * self.weights).astype(np.float32) @ matrix
        self.common_direction = expected / (np.linalg.norm(expected) or 1)


def _weighted_means(vectors: Vectors, sentences: list[str], method: SentenceMethod, compose: bool) -> np.ndarray:
    """Tokens with no vector are left out; a sentence with none gets zeros."""
    distinct: dict[str, int] = {}
    ids: list[int] = []
    ends = [0]
    for sentence in vectors.pipeline.tokenize_lines(sentences):
        ids += [distinct.setdefault(token, len(distinct)) for token in sentence]
        ends.append(len(ids))
    matrix, found = vectors.token_vectors(list(distinct), compose)
    if method == "sif":
        rows = vectors.vocabulary.rows(list(distinct))
        matrix *= np.where(rows >= 0, vectors.sif.weights[rows], 1)[:, None]
    offsets, tokens = np.array(ends), np.array(ids, np.int64)
    means = sum_rows(matrix, offsets, tokens)
    means /= np.maximum(segment_counts(found[tokens], offsets), 1)[:, None]
    return means
