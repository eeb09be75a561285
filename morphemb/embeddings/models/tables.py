"""The weights that training changes, laid out for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphemb.kernels.inputs import Inputs, aligned_zeros, padded
from morphemb.kernels.simd import FLOAT_BYTES, LINE
from morphemb.runtime.memory import free_memory, require_memory
from morphemb.vectors.tables import row_blocks

# The kernels address rows by a 32-bit count of cache lines.
_MAX_FLOATS = 2**32 * LINE


@dataclass(frozen=True)
class RowLists:
    """Item i is the sum of weights[k] * table[rows[k]] over k in offsets[i]:offsets[i + 1]."""

    offsets: np.ndarray
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def single(cls, rows: np.ndarray) -> "RowLists":
        """One row for each item; none where it is negative."""
        present = rows >= 0
        return cls(_offsets(present), rows[present], np.ones(np.count_nonzero(present), np.float32))

    @classmethod
    def join(cls, pieces: Sequence["RowLists"]) -> "RowLists":
        """Lists that hold, for each item, the rows of every piece."""
        starts, rows, weights = _interleave(pieces)
        return cls(starts[:: len(pieces)], rows, weights)

    def placed(self, first: int, weight: float = 1, stride: int = 1) -> "RowLists":
        """The same lists, weighted, for a table whose row r lies at first + r * stride of a larger one."""
        return RowLists(self.offsets, first + self.rows.astype(np.int64) * stride, self.weights * np.float32(weight))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, items: np.ndarray) -> "RowLists":
        """The lists of `items`, in that order; an empty one where an item is negative."""
        lengths = np.where(items >= 0, self.lengths[items], 0)
        positions = ranges(self.offsets[items], lengths)
        return RowLists(_offsets(lengths), self.rows[positions], self.weights[positions])


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The concatenation of arange(start, start + length)."""
    offsets = _offsets(lengths)
    positions: np.ndarray = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions


@dataclass(frozen=True)
class Part:
    """A stretch of the input vector, composed from a table of its own."""

    width: int
    row_count: int
    lists: RowLists  # for each corpus entry
    spread: float  # rows start uniform in +-spread / width


class Tables:
    """The input table of each part, and the output table, whose width is that of all the parts.

    There must also be memory for `spare_rows` of that width, from which the final vectors are made.
    """

    def __init__(self, parts: Sequence[Part], output_count: int, rng: np.random.Generator, spare_rows: int = 0) -> None:
        widths = np.array([part.width for part in parts])
        columns = _offsets(np.array([padded(part.width) for part in parts]))
        bounds = _offsets(np.array([part.row_count * padded(part.width) for part in parts]))
        floats = int(bounds[-1]) + (output_count + spare_rows) * int(columns[-1])
        # Indexing the rows' lists takes five words for each of their items at its peak.
        needed = floats * FLOAT_BYTES + 40 * sum(len(part.lists.rows) for part in parts)
        free = min(free_memory(), _MAX_FLOATS * FLOAT_BYTES)
        require_memory(needed, "This model", "Lower --dim or raise --min-count.", free)

        table = aligned_zeros(bounds[-1])
        pieces = zip(parts, np.split(table, bounds[1:-1]), strict=True)
        self._padded_parts = [piece.reshape(part.row_count, -1) for part, piece in pieces]
        self.parts = [rows[:, : part.width] for part, rows in zip(parts, self._padded_parts, strict=True)]
        for part, rows in zip(parts, self.parts, strict=True):
            for block in row_blocks(rows):
                values = rng.random(rows[block].shape, np.float32)
                values -= 0.5
                np.multiply(values, 2 * part.spread / part.width, out=rows[block])
        in_lines = [
            part.lists.placed(start // LINE, stride=padded(part.width) // LINE)
            for part, start in zip(parts, bounds, strict=False)
        ]
        self.inputs = Inputs(table, columns, widths, *_interleave(in_lines))
        self.outputs = aligned_zeros(output_count, columns[-1])

    @property
    def weights(self) -> list[np.ndarray]:
        """All that training changes, as contiguous matrices."""
        return [*self._padded_parts, self.outputs]

    def _output_pieces(self) -> list[np.ndarray]:
        starts_and_widths = zip(self.inputs.columns, self.inputs.widths, strict=False)
        return [self.outputs[:, start : start + width] for start, width in starts_and_widths]

    def output_rows(self) -> np.ndarray:
        """The output table without its padding."""
        pieces = self._output_pieces()
        return pieces[0] if len(pieces) == 1 else np.hstack(pieces)

    def set_outputs(self, places: np.ndarray, rows: np.ndarray) -> None:
        given = np.split(rows, np.cumsum(self.inputs.widths)[:-1], axis=1)
        for piece, values in zip(self._output_pieces(), given, strict=True):
            copy_rows(piece, places, values)


def copy_rows(table: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    """Put each row in its place, unless that is negative."""
    for block in row_blocks(rows):
        wanted = places[block] >= 0
        table[places[block][wanted]] = rows[block][wanted]


def _interleave(pieces: Sequence[RowLists]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put each item's lists side by side, where one fetch finds them. Returns every list's start, rows and weights."""
    starts = _offsets(np.column_stack([piece.lengths for piece in pieces]).ravel())
    rows, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    for index, piece in enumerate(pieces):
        positions = ranges(starts[index : -1 : len(pieces)], piece.lengths)
        rows[positions], weights[positions] = piece.rows, piece.weights
    return starts, rows, weights
