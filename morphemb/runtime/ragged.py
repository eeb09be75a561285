"""Rows of different lengths in one flat array, as in a CSR matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    """Where each row starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The concatenation of arange(start, start + length) for each row: the positions that a ragged gather reads."""
    offsets = offsets_of(lengths)
    positions: np.ndarray = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions


@dataclass(frozen=True)
class Ragged:
    """Row i is values[offsets[i]:offsets[i + 1]]."""

    offsets: np.ndarray
    values: np.ndarray

    @classmethod
    def from_lengths(cls, lengths: ArrayLike, values: np.ndarray) -> "Ragged":
        return cls(offsets_of(lengths), values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: np.ndarray) -> "Ragged":
        """These rows, in this order. A negative number gives an empty row."""
        starts = self.offsets[rows]
        lengths = np.where(rows >= 0, self.offsets[rows + 1] - starts, 0)
        return Ragged.from_lengths(lengths, self.values[ranges(starts, lengths)])

    def through(self, other: "Ragged") -> "Ragged":
        """Replace each value by that row of `other`."""
        taken = other.take(self.values)
        return Ragged(taken.offsets[self.offsets], taken.values)

    def where(self, kept: np.ndarray) -> "Ragged":
        """The same rows, with only the values at which `kept` is true."""
        return Ragged(offsets_of(kept)[self.offsets], self.values[kept])
