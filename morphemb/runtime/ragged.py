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


def cut_spans(spans: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut both sides of each long pair into the same number of pieces. Return the pieces, and the pair of each.

    `spans` is [pair, side, (start, stop)].
    """
    lengths = spans[:, :, 1] - spans[:, :, 0]
    pieces = np.maximum(-(-lengths.max(axis=1) // longest), 1)
    pair = np.repeat(np.arange(len(spans)), pieces)
    piece = np.arange(len(pair)) - offsets_of(pieces)[pair]
    edges = (piece[:, None] + np.arange(2))[:, None, :]
    return np.ascontiguousarray(spans[pair, :, :1] + lengths[pair, :, None] * edges // pieces[pair, None, None]), pair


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

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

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
