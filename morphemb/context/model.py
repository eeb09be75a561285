"""A context model: the weight of each feature of adjacent analyses."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphemb.kernels.viterbi import SCORE_UNIT
from morphemb.runtime.storage import damaged, load_array

_KEYS, _WEIGHTS = "analyzer_context_keys.npy", "analyzer_context_weights.npy"


class WeightTable(NamedTuple):
    """An ordered hash table with linear probing, as kernels/viterbi.py reads it."""

    keys: np.ndarray
    weights: np.ndarray
    shift: int


@dataclass(frozen=True, eq=False)
class ContextModel:
    keys: np.ndarray  # uint32, rising
    weights: np.ndarray  # int16, in the kernel's units

    @classmethod
    def of(cls, keys: np.ndarray, weights: np.ndarray) -> "ContextModel":
        """From weights in powers of ten. Those of equal keys add up."""
        distinct, owners = np.unique(keys, return_inverse=True)
        rounded = (SCORE_UNIT * np.bincount(owners, weights, len(distinct))).round().clip(-30_000, 30_000)
        return cls(distinct[rounded != 0].astype(np.uint32), rounded[rounded != 0].astype(np.int16))

    @cached_property
    def slots(self) -> np.ndarray:
        """Where each key lies in the table: at its own slot, or just after the key before it."""
        order = np.arange(len(self.keys))
        return np.asarray(np.maximum.accumulate((self.keys >> self._shift) - order) + order)

    @property
    def _shift(self) -> int:
        return 32 - (3 * len(self.keys) + 1).bit_length()

    @cached_property
    def table(self) -> WeightTable:
        size = max(1 << 32 - self._shift, int(self.slots.max(initial=0)) + 1) + 1
        keys, weights = np.full(size, 0xFFFFFFFF, np.uint32), np.zeros(size, np.int16)
        keys[self.slots], weights[self.slots] = self.keys, self.weights
        return WeightTable(keys, weights, self._shift)

    def __reduce__(self) -> tuple[object, ...]:
        return ContextModel, (self.keys, self.weights)

    def save(self, folder: Path) -> None:
        np.save(folder / _KEYS, self.keys)
        np.save(folder / _WEIGHTS, self.weights)

    @classmethod
    def load(cls, folder: Path) -> "ContextModel":
        keys = load_array(folder / _KEYS, np.uint32, (None,))
        if np.any(keys[1:] <= keys[:-1]):
            raise damaged(folder / _KEYS, "its keys are out of order")
        # Copies, as the folder may be a temporary one.
        return cls(np.array(keys), np.array(load_array(folder / _WEIGHTS, np.int16, keys.shape)))


@cache
def shipped_model(folder: Path) -> ContextModel:
    return ContextModel.load(folder)
