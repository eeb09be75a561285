"""Sentence vectors: the mean of the tokens' vectors, or SIF (Arora, Liang and Ma 2017)."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count, islice
from typing import Literal

import numpy as np

from morphemb.runtime.arguments import each_string
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import Ragged
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.rows import mean_rows

SentenceMethod = Literal["mean", "sif"]

_SIF_SMOOTHING = 1e-3
_SENTENCES_PER_BATCH = 4096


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


def embed_sentences(
    vectors: VectorLookup, sentences: Iterable[str], sif: SifWeights | None, compose: bool
) -> np.ndarray:
    if isinstance(sentences, str):
        raise MorphembError("sentence_vectors takes a list of sentences. Put a single sentence in a list.")
    remaining = each_string(sentences, "sentences")
    # The buffer grows in place, where a list of batches would need the result's memory twice.
    values = bytearray()
    while batch := list(islice(remaining, _SENTENCES_PER_BATCH)):
        values += _embed_batch(vectors, batch, sif, compose).data
    return np.frombuffer(values, np.float32).reshape(-1, vectors.dim)


def _embed_batch(vectors: VectorLookup, sentences: list[str], sif: SifWeights | None, compose: bool) -> np.ndarray:
    """Tokens with no vector are left out; a sentence with none gets zeros."""
    # As in training, each distinct string is processed once, unless the analyser reads whole sentences.
    split = (
        [[sentence] for sentence in sentences] if vectors.pipeline.needs_context else list(map(str.split, sentences))
    )
    strings = list(dict.fromkeys(chain.from_iterable(split)))
    numbers = np.fromiter(map(dict(zip(strings, count())).__getitem__, chain.from_iterable(split)), np.int64)
    token_lists = _tokenize(vectors, strings, compose)
    matrix, found, rows = vectors.typed_token_vectors(strings, token_lists, compose)
    if sif is not None:
        matrix *= np.where(rows >= 0, sif.weights[rows], 1)[:, None]
    of_strings = Ragged.from_lengths(list(map(len, token_lists)), np.arange(len(matrix))).where(found)
    tokens = Ragged.from_lengths(list(map(len, split)), numbers).through(of_strings)
    means = mean_rows(matrix, tokens.offsets, tokens.values, tokens.lengths)
    if sif is not None:
        means -= np.outer(means @ sif.common_direction, sif.common_direction)
    return means


def _tokenize(vectors: VectorLookup, strings: list[str], compose: bool) -> list[list[str]]:
    pipeline = vectors.pipeline
    token_lists = pipeline.tokenize_lines(strings)
    if vectors.is_imported and pipeline.pretokenized and not (compose and vectors.ngrams):
        # Such a model takes words as they are typed, and would drop each one that has punctuation attached.
        lost = [i for i, string in enumerate(strings) if not string.isalnum() and string not in vectors.vocabulary]
        splitter = replace(pipeline, pretokenized=False, normalize=pipeline.normalize)
        for i, tokens in zip(lost, splitter.tokenize_lines([strings[i] for i in lost]), strict=True):
            token_lists[i] = tokens if len(tokens) > 1 else token_lists[i]
    return token_lists
