"""What every source embedding offers, and the table of rows that most of them keep."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nmt.ops.mode import Mode

# What an embedding needs to know of some distinct units, on its device. Only the embedding itself reads it.
UnitFeatures = tuple[Tensor, ...]


class Sources(NamedTuple):
    """A batch of sentences. `numbers` is [sentences, positions], and counts the units that the other two describe.

    `translations` are for the lexical prior: [units, folds, 2, count], with target units and their probabilities.
    """

    features: UnitFeatures
    numbers: Tensor
    translations: Tensor | None = None


class SourceEmbedding(nn.Module, ABC):
    """It reads strings only in `describe`, which training calls once, so it may depend on a word's spelling."""

    dim: int

    @abstractmethod
    def _describe(self, units: Sequence[str], training: bool) -> Sequence[np.ndarray]: ...

    def describe(self, units: Sequence[str], training: bool = False) -> UnitFeatures:
        device = next(self.parameters()).device
        return tuple(torch.from_numpy(array).to(device) for array in self._describe(units, training))

    @abstractmethod
    def forward(self, features: UnitFeatures, numbers: Tensor, mode: Mode) -> Tensor:
        """A vector for each number."""

    @abstractmethod
    def start_new_rows(self, known: int) -> None:
        """The vocabulary had `known` units, whose weights come first. Set the others so that no vector changes."""


class RowTable(nn.Module):
    """On a CPU its gradient is sparse, and the optimiser visits only the rows that a batch reads."""

    def __init__(self, rows: int, dim: int, frozen: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, dim), requires_grad=not frozen)

    def forward(self, rows: Tensor, mode: Mode) -> Tensor:
        return nn.functional.embedding(rows, self.weight, sparse=not mode.padded)
