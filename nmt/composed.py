"""A source embedding that stays composed of shared rows, so that what is learnt for one form reaches its relatives.

    embedding = layer_norm(pretrained vector + word row + lemma row + n-gram rows)

The pretrained vector never changes, so a word that the parallel text lacks lies in the same space as those it has.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from morphemb.vectors.ngrams import character_ngrams
from morphemb.vectors.vectors import Vectors
from nmt.embeddings import RowTable
from nmt.lemmas import split_units
from nmt.passes import Mode
from nmt.vocabulary import UNKNOWN, UnitVocabulary

# A rarer word has no row of its own. It shares UNKNOWN's, which thereby learns what an unseen word is like.
OWN_ROW_COUNT = 3
_NGRAM_LENGTHS = (2, 3, 4)
_SPELLED_LETTERS = 30
# Rows start near zero, beside a pretrained vector of unit variance. A larger scale lets them outweigh it sooner.
_ROW_SCALE = 4.0
_ROW_DROPOUT = 0.2


def _ngram_rows(word: str) -> list[str]:
    return [f"ngram {ngram}" for ngram in character_ngrams(word[:_SPELLED_LETTERS], _NGRAM_LENGTHS)]


def lemma_row(lemma: str) -> str:
    """The name of its row, which no word can have."""
    return f"lemma {lemma}"


def learn_rows(sentences: Iterable[Sequence[str]], lemmas: Mapping[str, str], size: int) -> UnitVocabulary:
    """Frequent words, all their lemmas, and the n-grams that several words share; at most `size` of each kind."""
    counts = Counter(chain.from_iterable(sentences))
    lemma_counts = Counter(lemma_row(lemmas[word]) for word in counts if word in lemmas)
    ngram_counts = Counter(chain.from_iterable(map(_ngram_rows, counts)))
    kinds = (counts, OWN_ROW_COUNT), (lemma_counts, 1), (ngram_counts, 3)
    return UnitVocabulary([name for kind, least in kinds for name, n in kind.most_common(size or None) if n >= least])


class _ComposedWord(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray
    pretrained: np.ndarray


class ComposedEmbedding(nn.Module):
    """Its units are words, each with its lemma if there are lemmas."""

    def __init__(self, names: UnitVocabulary, dim: int, vectors: Vectors | None) -> None:
        super().__init__()
        self.dim, self.names, self.vectors = dim, names, vectors
        self.table = RowTable(len(names), dim, frozen=False)
        self._training_words: dict[str, _ComposedWord] = {}

    def _look_up(self, units: Sequence[str]) -> list[_ComposedWord]:
        words, lemmas = split_units(units)
        matrix = np.zeros((len(words), self.dim), np.float32)
        if self.vectors is not None:
            matrix = self.vectors.token_vectors(words, lemmas=lemmas)[0]
            matrix /= np.maximum(matrix.std(axis=1, keepdims=True), 1e-12)
        found = []
        for word, lemma, vector in zip(words, lemmas, matrix, strict=True):
            ngrams = _ngram_rows(word)
            rows = self.names.numbers([word, lemma_row(lemma), *ngrams])
            weights = np.full(len(rows), _ROW_SCALE, np.float32)
            weights[2:] /= np.sqrt(len(ngrams))
            known = rows != UNKNOWN
            known[0] = True
            found.append(_ComposedWord(rows[known], weights[known], vector))
        return found

    def forward(self, words: Sequence[str], mode: Mode) -> Tensor:
        known = self._training_words
        new = [word for word in words if word not in known]
        fresh = dict(zip(new, self._look_up(new), strict=True)) if new else {}
        if mode.training:
            known |= fresh
        rows, weights, pretrained = zip(*(known.get(word) or fresh[word] for word in words), strict=True)
        distinct, places = np.unique(np.concatenate(rows), return_inverse=True)
        starts = np.cumsum([0, *map(len, rows[:-1])])
        table = self.table.weight
        indices = [torch.from_numpy(array).to(table.device) for array in (distinct, places, starts)]
        shares = mode.dropout(torch.from_numpy(np.concatenate(weights)).to(table), _ROW_DROPOUT)
        learnt = nn.functional.embedding_bag(
            indices[1], self.table(indices[0]), indices[2], mode="sum", per_sample_weights=shares
        )
        return nn.functional.layer_norm(learnt + torch.from_numpy(np.stack(pretrained)).to(table), (self.dim,))
