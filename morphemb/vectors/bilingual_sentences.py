"""Sentence vectors that can be compared across the two languages of a model."""

from collections.abc import Iterable
from itertools import chain, compress, count

import numpy as np

from morphemb.runtime.arguments import string_list
from morphemb.runtime.ragged import offsets_of
from morphemb.vectors.link_counts import Lemmas
from morphemb.vectors.rows import sum_rows, take_rows
from morphemb.vectors.search import unit_rows
from morphemb.vectors.shared_space import projections, whitening
from morphemb.vectors.tfidf import word_probabilities
from morphemb.vectors.vectors import Vectors

_SIF_SMOOTHING = 3e-3
_WHITENED_WORDS = 8000
_SENTENCES_PER_BATCH = 4096


class BilingualSentenceEncoder:
    """A sentence is the whitened sum of its words' unit vectors, with SIF's weights.

    The weights go by lemma, since a language with more forms would otherwise weigh each of its words more.
    """

    def __init__(self, source: Vectors, target: Vectors) -> None:
        self._sides, self._projections = (source, target), projections(source, target)
        self._lemmas = Lemmas(source), Lemmas(target)
        frequent = [
            projection.units(take_rows(side.stored_rows, np.arange(min(len(side), _WHITENED_WORDS))))
            for side, projection in zip(self._sides, self._projections, strict=True)
        ]
        self._whitening = whitening(np.vstack(frequent), power=0.5)

    def encode(self, sentences: Iterable[str], side: int) -> np.ndarray:
        """A unit vector for each sentence, or zeros if it has no word."""
        lines, pipeline = string_list(sentences, "sentences"), self._sides[side].pipeline.without_context
        result = np.empty((len(lines), len(self._whitening)), np.float32)
        for start in range(0, len(lines), _SENTENCES_PER_BATCH):
            token_lists = pipeline.tokenize_lines(lines[start : start + _SENTENCES_PER_BATCH])
            numbers = dict(zip(dict.fromkeys(chain.from_iterable(token_lists)), count()))
            tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(token_lists)), np.int64)
            sums = sum_rows(self._weighted(list(numbers), side), offsets_of(list(map(len, token_lists))), tokens)
            result[start : start + len(token_lists)] = unit_rows(sums @ self._whitening)
        return result

    def _weighted(self, words: list[str], side: int) -> np.ndarray:
        vectors, lemmas = self._sides[side], self._lemmas[side]
        rows = vectors.vocabulary.rows(words)
        lemma_rows = lemmas.rows(rows, lemmas.analyze(list(compress(words, rows < 0))))
        frequencies = np.append(word_probabilities(lemmas.counts), 0)[lemma_rows]
        is_word = np.array([any(map(str.isalnum, word)) for word in words], bool)
        weights = is_word * _SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)
        return np.asarray(self._projections[side].units(vectors.token_vectors(words)[0]) * weights[:, None], np.float32)
