"""The rows of a shrunk model, each quantised to between 1 and 8 bits a value.

    row = mean + spread * scale * (digits - (levels - 1) / 2)

`mean` and `spread` belong to the columns, and `scale` to the row. A byte holds as many of a row's digits as its
`packing` says, in base `levels`, the lowest first.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from morphemb.runtime.ragged import offsets_of
from morphemb.vectors.rows import Rows, row_blocks, take_rows

_CACHED_VALUES = 1 << 16
_SAMPLED_ROWS = 20_000


class Quantizer(NamedTuple):
    levels: int
    step: float  # for values of unit variance; 0 fits the levels to the row's largest value
    error: float  # the mean squared error on Gaussian values


# By digits in a byte. The steps are those that minimise the error.
QUANTIZERS = {
    1: Quantizer(256, 0, 0.00005),
    2: Quantizer(16, 0.335, 0.0116),
    3: Quantizer(6, 0.733, 0.0616),
    4: Quantizer(4, 0.996, 0.123),
    5: Quantizer(3, 1.224, 0.2),
    8: Quantizer(2, 1.596, 0.404),
}


def code_lengths(dim: int, packings: np.ndarray) -> np.ndarray:
    """The bytes that a row's digits take."""
    return np.asarray(-(-dim // packings.astype(np.int64)))


@dataclass(eq=False)
class CodedRows:
    """It is indexed as a float32 matrix is, and decodes only the rows that are asked for."""

    columns: np.ndarray  # the means, and then the spreads
    packings: np.ndarray
    scales: np.ndarray
    codes: np.ndarray  # one row's bytes after another's

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.packings), self.columns.shape[1]

    def __len__(self) -> int:
        return len(self.packings)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns, self.packings, self.scales, self.codes)

    def __getitem__(self, rows: int | slice | np.ndarray) -> np.ndarray:
        if "_whole" in vars(self):
            return self._whole[rows]
        numbers = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        decoded = np.empty((numbers.size, self.shape[1]), np.float32)
        for block in row_blocks(decoded, _CACHED_VALUES):
            self._decode(numbers.reshape(-1)[block], decoded[block])
        return decoded.reshape(*numbers.shape, self.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._whole, dtype, copy=copy)

    @cached_property
    def _whole(self) -> np.ndarray:
        whole = self[:]
        whole.flags.writeable = False
        return whole

    @cached_property
    def _starts(self) -> np.ndarray:
        return offsets_of(code_lengths(self.shape[1], self.packings))[:-1]

    @cached_property
    def _windows(self) -> dict[int, np.ndarray]:
        """For each packing, a view whose row i is the code that starts at byte i."""
        lengths = {packing: -(-self.shape[1] // packing) for packing in QUANTIZERS}
        return {key: sliding_window_view(self.codes, size) for key, size in lengths.items() if size <= len(self.codes)}

    def _decode(self, rows: np.ndarray, out: np.ndarray) -> None:
        packings, starts = self.packings[rows], self._starts[rows]
        for packing in set(packings.tolist()):
            [chosen] = (packings == packing).nonzero()
            values = _byte_values(packing).take(self._windows[packing][starts[chosen]], 0)
            out[chosen] = values.reshape(len(chosen), -1)[:, : out.shape[1]]
        out *= self.scales[rows, None].astype(np.float32)
        out *= self.columns[1]
        out += self.columns[0]


def column_statistics(matrix: Rows) -> np.ndarray:
    """`CodedRows.columns`: each column's mean and standard deviation."""
    if not len(matrix):
        return np.ones((2, matrix.shape[1]), np.float32)
    sample = matrix[:: len(matrix) // _SAMPLED_ROWS + 1]
    spreads = sample.std(axis=0, dtype=float)
    # A column that hardly varies in the sample may do so elsewhere, and must not take over those rows' scales.
    spreads = np.maximum(spreads, spreads.max() / 8 or 1)
    return np.array([sample.mean(axis=0, dtype=float), spreads], np.float32)


def encode(matrix: Rows, columns: np.ndarray, rows: np.ndarray, packings: np.ndarray) -> CodedRows:
    """The matrix's `rows`, each with its own packing."""
    dim = matrix.shape[1]
    offsets = offsets_of(code_lengths(dim, packings))
    codes, scales = np.empty(offsets[-1], np.uint8), np.empty(len(rows), np.float16)
    for packing in np.unique(packings).tolist():
        places = np.flatnonzero(packings == packing)
        for block in row_blocks(np.broadcast_to(0, (len(places), dim)), _CACHED_VALUES):
            chosen = places[block]
            packed, scales[chosen] = _quantize((take_rows(matrix, rows[chosen]) - columns[0]) / columns[1], packing)
            codes[offsets[chosen, None] + np.arange(packed.shape[1])] = packed
    return CodedRows(columns, packings.astype(np.uint8), scales, codes)


def _quantize(values: np.ndarray, packing: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's bytes, and the scale that gives it back its length."""
    (levels, step, _), dim = QUANTIZERS[packing], values.shape[1]
    lengths = np.sqrt(np.vecdot(values, values))
    steps = lengths * (step / dim**0.5) if step else np.abs(values).max(axis=1) * (2 / levels)
    digits = np.floor(values / np.maximum(steps, 1e-30)[:, None] + levels / 2).clip(0, levels - 1)
    padded = np.pad(digits, [(0, 0), (0, -dim % packing)])
    packed = padded.reshape(-1, packing) @ levels ** np.arange(packing, dtype=np.float32)
    digits -= (levels - 1) / 2
    scales = lengths / np.maximum(np.sqrt(np.vecdot(digits, digits)), 0.5)
    return packed.round().reshape(len(values), -1), np.minimum(scales, np.finfo(np.float16).max)


@cache
def _byte_values(packing: int) -> np.ndarray:
    """Row b has the centred digits of the byte b."""
    levels = QUANTIZERS[packing].levels
    digits = np.arange(256)[:, None] // levels ** np.arange(packing) % levels
    return np.asarray(digits - (levels - 1) / 2, np.float32)
