"""Sentence vectors: the mean of the tokens' vectors, SIF (Arora, Liang and Ma 2017), or those of `tfidf`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, count, islice

import numpy as np

from morphemb.runtime.arguments import each_string
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.ragged import Ragged
from morphemb.vectors.lookup import VectorLookup
from morphemb.vectors.rows import Rows, mean_rows, row_blocks
from morphemb.vectors.sentence_settings import PoolingSettings
from morphemb.vectors.tfidf import TfidfPooling, TokenColumns, document_frequencies, word_probabilities

_SIF_SMOOTHING = 1e-3
_SENTENCES_PER_BATCH = 4096


class SifWeights:
    """Each word's weight a / (a + p(word)), and the direction that all weighted means share.

    The paper takes that direction from the sentences at hand, so that a sentence's vector depends on its batch
    and a lone sentence becomes zero. Here it is the expected weighted mean under the corpus's word frequencies,
    which is where the first singular vector of many sentences points.
    """

    def __init__(self, counts: np.ndarray, matrix: Rows) -> None:
        probabilities = word_probabilities(counts)
        self.weights = (_SIF_SMOOTHING / (_SIF_SMOOTHING + probabilities)).astype(np.float32)
        shares = (probabilities * self.weights).astype(np.float32)
        expected = np.sum([shares[block] @ matrix[block] for block in row_blocks(matrix)], axis=0)
        self.common_direction = expected / (np.linalg.norm(expected) or 1)


class SentenceEncoder:
    """What each method needs to know of the model is worked out on its first use."""

    def __init__(self, vectors: VectorLookup) -> None:
        self._vectors = vectors

    def encode(
        self,
        sentences: Iterable[str],
        settings: PoolingSettings,
        compose: bool,
        frequencies: Counter[str] | None = None,
    ) -> np.ndarray:
        """With `frequencies`, from `document_frequencies`, "tfidf" weights words as those texts suggest."""
        # The buffer grows in place, where a list of batches would need the result's memory twice.
        values = bytearray()
        for batch in _batches(sentences):
            if settings.method == "tfidf":
                values += self._tfidf.pool(*self._tokens(batch, compose), settings.hashed_dim, frequencies).data
            else:
                values += self._means(batch, settings.method == "sif", compose).data
        width = self._vectors.dim + (settings.hashed_dim if settings.method == "tfidf" else 0)
        return np.frombuffer(values, np.float32).reshape(-1, width)

    def document_frequencies(self, sentences: Iterable[str]) -> Counter[str]:
        """How many of the sentences hold each lemma."""
        frequencies: Counter[str] = Counter()
        for batch in _batches(sentences):
            frequencies.update(document_frequencies(*self._tokens(batch, False)))
        return frequencies

    def static_rows(self, tokens: list[str], hashed_dim: int) -> np.ndarray:
        """For tools that can only add up rows: a sentence's sum of these is close to its `tfidf` vector."""
        return self._tfidf.static_rows(self._columns(tokens, [[token] for token in tokens], True), hashed_dim)

    @cached_property
    def _sif(self) -> SifWeights:
        return SifWeights(self._vectors.counts, self._vectors.stored_rows)

    @cached_property
    def _tfidf(self) -> TfidfPooling:
        return TfidfPooling(self._vectors)

    def _split(self, sentences: list[str], compose: bool) -> tuple[list[str], list[list[str]], Ragged]:
        """The distinct strings, the tokens of each, and each sentence as positions among all those tokens."""
        vectors = self._vectors
        # As in training, each distinct string is processed once, unless the analyser reads whole sentences.
        split = [[line] for line in sentences] if vectors.pipeline.needs_context else list(map(str.split, sentences))
        strings = list(dict.fromkeys(chain.from_iterable(split)))
        numbers = np.fromiter(map(dict(zip(strings, count())).__getitem__, chain.from_iterable(split)), np.int64)
        token_lists = _tokenize(vectors, strings, compose)
        lengths = list(map(len, token_lists))
        of_strings = Ragged.from_lengths(lengths, np.arange(sum(lengths)))
        return strings, token_lists, Ragged.from_lengths(list(map(len, split)), numbers).through(of_strings)

    def _tokens(self, sentences: list[str], compose: bool) -> tuple[TokenColumns, Ragged]:
        strings, token_lists, tokens = self._split(sentences, False)
        return self._columns(strings, token_lists, compose), tokens

    def _means(self, sentences: list[str], is_sif: bool, compose: bool) -> np.ndarray:
        strings, token_lists, tokens = self._split(sentences, compose)
        matrix, found, rows = self._vectors.typed_token_vectors(strings, token_lists, compose)
        if is_sif:
            matrix *= np.where(rows >= 0, self._sif.weights[rows], 1)[:, None]
        tokens = tokens.where(found[tokens.values])
        means = mean_rows(matrix, tokens.offsets, tokens.values, tokens.lengths)
        if is_sif:
            means -= np.outer(means @ self._sif.common_direction, self._sif.common_direction)
        return means

    def _columns(self, texts: list[str], token_lists: list[list[str]], compose: bool) -> TokenColumns:
        vectors, words = self._vectors, list(chain.from_iterable(token_lists))
        rows = vectors.vocabulary.rows(words)
        lemmas, unseen = self._tfidf.known_lemmas(words, rows), np.flatnonzero(rows < 0).tolist()
        for position, lemma in zip(unseen, vectors.unseen_lemmas(texts, token_lists, unseen), strict=True):
            lemmas[position] = lemma
        return TokenColumns(words, lemmas, rows, *vectors.token_vectors(words, compose, lemmas))


def _batches(sentences: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(sentences, str):
        raise MorphembError("sentence_vectors takes a list of sentences. Put a single sentence in a list.")
    remaining = each_string(sentences, "sentences")
    while batch := list(islice(remaining, _SENTENCES_PER_BATCH)):
        yield batch


def _tokenize(vectors: VectorLookup, strings: list[str], compose: bool) -> list[list[str]]:
    """With `compose`, a model's n-grams are trusted with a word that has punctuation attached."""
    pipeline = vectors.pipeline.without_context
    token_lists = pipeline.tokenize_lines(strings)
    if vectors.is_imported and pipeline.pretokenized and not (compose and vectors.ngrams):
        # Such a model takes words as they are typed, and would drop each one that has punctuation attached.
        lost = [i for i, string in enumerate(strings) if not string.isalnum() and string not in vectors.vocabulary]
        splitter = replace(pipeline, pretokenized=False, normalize=pipeline.normalize)
        for i, tokens in zip(lost, splitter.tokenize_lines([strings[i] for i in lost]), strict=True):
            token_lists[i] = tokens if len(tokens) > 1 else token_lists[i]
    return token_lists
