"""A source embedding that stays composed of shared rows, so that what is learnt for one form reaches its relatives.

    embedding = layer_norm(pretrained vector + word row + lemma row + n-gram rows)

The pretrained vector never changes, so a word that the parallel text lacks lies in the same space as those it has.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from torch import Tensor, nn

from morphemb.runtime.ragged import Ragged
from morphemb.vectors.ngrams import character_ngrams
from morphemb.vectors.vectors import Vectors
from nmt.data.lemmas import WordLemmas, lemma_row, split_units
from nmt.data.vocabulary import RESERVED, UNKNOWN, UnitVocabulary
from nmt.models.embeddings.source import RowTable, SourceEmbedding, UnitFeatures
from nmt.ops.mode import Mode

# A rarer word has no row of its own. It shares UNKNOWN's, which thereby learns what an unseen word is like.
OWN_ROW_COUNT = 3
_NGRAM_LENGTHS = (2, 3, 4)
_SPELLED_LETTERS = 30
# Rows start near zero, beside a pretrained vector of unit variance. A larger scale lets them outweigh it sooner.
_ROW_SCALE = 4.0
_ROW_DROPOUT = 0.2


def _ngram_rows(word: str) -> list[str]:
    return [f"ngram {ngram}" for ngram in character_ngrams(word[:_SPELLED_LETTERS], _NGRAM_LENGTHS)]


def learn_rows(sentences: Iterable[Sequence[str]], lemmas: WordLemmas, size: int) -> UnitVocabulary:
    """Frequent words, all their lemmas, and the n-grams that several words share; at most `size` of each kind."""
    counts = Counter(chain.from_iterable(sentences))
    lemma_counts = Counter(lemma_row(lemma) for word in counts for lemma in lemmas.get(word, ()))
    ngram_counts = Counter(chain.from_iterable(map(_ngram_rows, counts)))
    kinds = (counts, OWN_ROW_COUNT), (lemma_counts, 1), (ngram_counts, 3)
    return UnitVocabulary([name for kind, least in kinds for name, n in kind.most_common(size or None) if n >= least])


class ComposedEmbedding(SourceEmbedding):
    """Its units are words, each with its lemma if there are lemmas."""

    def __init__(self, names: UnitVocabulary, dim: int, vectors: Vectors | None) -> None:
        super().__init__()
        self.dim, self.names, self.vectors = dim, names, vectors
        self.table = RowTable(len(names), dim, frozen=False)

    def _describe(self, units: Sequence[str], training: bool) -> list[np.ndarray]:
        """The words' rows and weights as ragged arrays, the places within the longest, and any pretrained vectors."""
        words, lemmas = split_units(units)
        counts: list[int] = []

        def names(word: str, lemma: str) -> list[str]:
            own = [word, lemma_row(lemma), *_ngram_rows(word)]
            counts.append(len(own))
            return own

        numbers = self.names.numbers(chain.from_iterable(map(names, words, lemmas)))
        rows = Ragged.from_lengths(counts, numbers)
        firsts = rows.offsets[:-1]
        weights = np.repeat(_ROW_SCALE / np.sqrt(np.maximum(rows.lengths - 2, 1)), counts).astype(np.float32)
        weights[firsts] = weights[firsts + 1] = _ROW_SCALE
        known = rows.values != UNKNOWN
        known[firsts] = True
        rows = rows.where(known)
        features = [rows.offsets[:-1], rows.lengths, rows.values, weights[known], np.arange(rows.lengths.max())]
        if self.vectors is None:
            return features
        matrix = self.vectors.token_vectors(words, lemmas=lemmas)[0]
        return [*features, matrix / np.maximum(matrix.std(axis=1, keepdims=True), 1e-12)]

    def forward(self, features: UnitFeatures, numbers: Tensor, mode: Mode) -> Tensor:
        starts, counts, rows, weights, span, *pretrained = features
        counts = counts[numbers]
        places, own = starts[numbers, None] + span, span < counts[:, None]
        table: Tensor
        if mode.padded:
            # A word is padded with the rows of those after it, at no weight.
            places = places.clamp_(max=len(rows) - 1)
            table, bags, offsets, shares = self.table.weight, rows[places], None, weights[places] * own
        else:
            places = places[own]
            distinct, bags = rows[places].unique(return_inverse=True)
            table, offsets, shares = self.table(distinct, mode), counts.cumsum(0) - counts, weights[places]
        shares = mode.dropout(shares.to(table.dtype), _ROW_DROPOUT)
        summed = nn.functional.embedding_bag(bags, table, offsets, mode="sum", per_sample_weights=shares)
        return nn.functional.layer_norm(summed + pretrained[0][numbers] if pretrained else summed, (self.dim,))

    def start_new_rows(self, known: int) -> None:
        weight = self.table.weight
        weight[known:] = 0
        words = [row for row, name in enumerate(self.names.units[known - RESERVED :], known) if " " not in name]
        weight[words] = weight[UNKNOWN].clone()
