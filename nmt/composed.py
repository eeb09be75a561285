"""A source embedding that stays composed of shared rows, so that what is learnt for one form reaches its relatives.

    embedding = layer_norm(pretrained vector + word row + lemma row + n-gram rows)

The pretrained vector never changes, so a word that the parallel text lacks lies in the same space as those it has.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from morphemb.text.pipeline import Pipeline
from morphemb.vectors.vectors import Vectors
from nmt.embeddings import RowTable
from nmt.passes import Mode
from nmt.vocabulary import UNKNOWN, Vocabulary

# A rarer word has no row of its own. It shares UNKNOWN's, which thereby learns what an unseen word is like.
OWN_ROW_COUNT = 3
_NGRAM_LENGTHS = (2, 3, 4)
_SPELLED_LETTERS = 30
# Rows start near zero beside a pretrained vector of unit variance; this sets how fast they catch up with it.
_ROW_SCALE = 4.0
_PART_DROPOUT = 0.2


def _parts(words: Sequence[str], pipeline: Pipeline) -> list[tuple[list[str], list[str]]]:
    """The names of each word's lemma row, if there are lemmas, and of its n-gram rows. No word has a space."""
    lemmas: list[list[str]] = [[] for _ in words]
    if pipeline.has_lemmas:
        lemmas = [[f"lemma {token.lemma}"] for token in pipeline.analyze_words(words)]
    wrapped = (f"<{word[:_SPELLED_LETTERS]}>" for word in words)
    ngrams = (
        [f"ngram {word[i : i + n]}" for n in _NGRAM_LENGTHS for i in range(len(word) - n + 1)] for word in wrapped
    )
    return list(zip(lemmas, ngrams, strict=True))


def learn_parts(sentences: Iterable[Sequence[str]], pipeline: Pipeline, size: int) -> Vocabulary:
    """Frequent words, every lemma, and the n-grams that several words share; at most `size` of each kind."""
    counts = Counter(chain.from_iterable(sentences))
    lemmas, ngrams = zip(*_parts(list(counts), pipeline), strict=True)
    kinds = (counts, OWN_ROW_COUNT), (Counter(chain(*lemmas)), 1), (Counter(chain(*ngrams)), 3)
    return Vocabulary([name for kind, least in kinds for name, n in kind.most_common(size or None) if n >= least])


class _Word(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray
    pretrained: np.ndarray


class ComposedEmbedding(nn.Module):
    def __init__(self, parts: Vocabulary, pipeline: Pipeline, dim: int, frozen: bool, vectors: Vectors | None) -> None:
        super().__init__()
        self.dim, self.parts, self.pipeline, self.vectors = dim, parts, pipeline, vectors
        self.table = RowTable(len(parts), dim, frozen)
        self._training_words: dict[str, _Word] = {}

    def _look_up(self, words: Sequence[str]) -> list[_Word]:
        matrix = np.zeros((len(words), self.dim), np.float32)
        if self.vectors is not None:
            matrix = self.vectors.token_vectors(words)[0]
            matrix /= np.maximum(matrix.std(axis=1, keepdims=True), 1e-12)
        found = []
        for word, (lemma, ngrams), vector in zip(words, _parts(words, self.pipeline), matrix, strict=True):
            rows = self.parts.numbers([word, *lemma, *ngrams])
            weights = np.full(len(rows), _ROW_SCALE, np.float32)
            weights[1 + len(lemma) :] /= np.sqrt(len(ngrams))
            known = rows != UNKNOWN
            known[0] = True
            found.append(_Word(rows[known], weights[known], vector))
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
        shares = mode.dropout(torch.from_numpy(np.concatenate(weights)).to(table), _PART_DROPOUT)
        learnt = nn.functional.embedding_bag(
            indices[1], self.table(indices[0]), indices[2], mode="sum", per_sample_weights=shares
        )
        return nn.functional.layer_norm(learnt + torch.from_numpy(np.stack(pretrained)).to(table), (self.dim,))
