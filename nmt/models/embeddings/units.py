"""The source embedding that looks whole units up."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from morphemb.vectors.vectors import Vectors
from nmt.data.lemmas import split_units
from nmt.data.vocabulary import RESERVED, UNKNOWN, UnitVocabulary
from nmt.models.embeddings.source import RowTable, SourceEmbedding, UnitFeatures
from nmt.ops.mode import Mode


class UnitEmbedding(SourceEmbedding):
    """Outside training, a word that the vocabulary lacks takes its pretrained vector."""

    def __init__(
        self, vocabulary: UnitVocabulary, dim: int, frozen: bool, vectors: Vectors | None, compose: bool
    ) -> None:
        super().__init__()
        self.dim, self.vocabulary, self.vectors, self.compose = dim, vocabulary, vectors, compose
        self.table = RowTable(len(vocabulary), dim, frozen)

    def _describe(self, units: Sequence[str], training: bool) -> list[np.ndarray]:
        """Each unit's row, and then perhaps which units take a pretrained vector instead, and those vectors."""
        words, lemmas = split_units(units)
        rows = self.vocabulary.numbers(words)
        unseen = np.flatnonzero(rows == UNKNOWN)
        if self.vectors is None or training or not len(unseen):
            return [rows]
        words, lemmas = ([side[index] for index in unseen.tolist()] for side in (words, lemmas))
        found, matrix = np.zeros(len(rows), bool), np.zeros((len(rows), self.dim), np.float32)
        matrix[unseen], found[unseen] = self.vectors.token_vectors(words, self.compose, lemmas)
        return [rows, found, matrix]

    def forward(self, features: UnitFeatures, numbers: Tensor, mode: Mode) -> Tensor:
        rows, *pretrained = (part[numbers] for part in features)
        embedded: Tensor = self.table(rows, mode)
        return pretrained[1].where(pretrained[0][:, None], embedded) if pretrained else embedded

    def start_new_rows(self, known: int) -> None:
        weight = self.table.weight
        weight[known:] = weight[UNKNOWN]
        if self.vectors is not None and (words := self.vocabulary.units[known - RESERVED :]):
            matrix, found = map(torch.from_numpy, self.vectors.token_vectors(words, self.compose))
            weight[known:][found] = matrix[found]
