"""Tables of embeddings, and the source embedding that looks whole units up.

A source embedding is any module that maps distinct strings to vectors, so it may read a word's spelling too.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from morphemb.vectors.vectors import Vectors
from nmt.lemmas import split_units
from nmt.passes import Mode
from nmt.vocabulary import UNKNOWN, UnitVocabulary


class RowTable(nn.Module):
    """A table with a sparse gradient: the optimiser visits only the rows that a batch reads."""

    def __init__(self, rows: int, dim: int, frozen: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, dim), requires_grad=not frozen)

    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.embedding(rows, self.weight, sparse=True)


class UnitEmbedding(nn.Module):
    """Outside training, a word that the vocabulary lacks takes its pretrained vector."""

    def __init__(
        self, vocabulary: UnitVocabulary, dim: int, frozen: bool, vectors: Vectors | None, compose: bool
    ) -> None:
        super().__init__()
        self.dim, self.vocabulary, self.vectors, self.compose = dim, vocabulary, vectors, compose
        self.table = RowTable(len(vocabulary), dim, frozen)

    def forward(self, units: Sequence[str], mode: Mode) -> Tensor:
        words, lemmas = split_units(units)
        numbers = self.vocabulary.numbers(words)
        embedded: Tensor = self.table(torch.from_numpy(numbers).to(self.table.weight.device))
        unseen = np.flatnonzero(numbers == UNKNOWN)
        if self.vectors is not None and len(unseen) and not mode.training:
            words, lemmas = ([side[index] for index in unseen.tolist()] for side in (words, lemmas))
            matrix, found = self.vectors.token_vectors(words, self.compose, lemmas)
            embedded[unseen[found].tolist()] = torch.from_numpy(matrix[found]).to(embedded)
        return embedded
