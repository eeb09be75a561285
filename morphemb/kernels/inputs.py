"""A token's input vector, composed from rows of one table."""

from typing import NamedTuple

import numpy as np
from numba import njit

from morphemb.kernels.simd import FLOAT_BYTES, LINE, LINE_BYTES, add_scaled, prefetch, set_scaled


class Inputs(NamedTuple):
    """The vector of entry e is its parts side by side, and each part is a weighted sum of rows.

    Part p fills columns[p]:columns[p + 1]. With i = e * parts + p, its rows are lines[starts[i]:starts[i + 1]], at
    least one, each given as the cache line of `table` at which it begins.
    """

    table: np.ndarray  # float32, flat
    columns: np.ndarray  # int64 [parts + 1], multiples of LINE
    widths: np.ndarray  # int64 [parts], without the padding
    starts: np.ndarray  # int64 [entries * parts + 1]
    lines: np.ndarray  # uint32
    weights: np.ndarray  # float32, one for each of `lines`


def padded(width: int) -> int:
    return -(-width // LINE) * LINE


def aligned_zeros(*shape: int) -> np.ndarray:
    size = int(np.prod(shape))
    spare = np.zeros(size + LINE, np.float32)
    first = -spare.ctypes.data % LINE_BYTES // FLOAT_BYTES
    return spare[first : first + size].reshape(shape)


# Reference counting would make threads contend for the arrays' counters, so hot functions are compiled without it.
hot = njit(cache=True, _nrt=False, error_model="numpy", forceinline=True)


@hot
def address(array: np.ndarray) -> np.int64:
    return np.int64(array.ctypes.data)


@hot
def row_address(inputs: Inputs, k: int) -> np.int64:
    return np.int64(address(inputs.table) + np.int64(inputs.lines[k]) * LINE_BYTES)


@hot
def prefetch_recipes(inputs: Inputs, soon: int, later: int) -> None:
    """Fetch what says which rows two coming entries have. It takes two steps, as one array points into the others."""
    parts = len(inputs.columns) - 1
    prefetch(address(inputs.starts) + later * parts * inputs.starts.itemsize)
    for k in (inputs.starts[soon * parts], inputs.starts[(soon + 1) * parts] - 1):
        prefetch(address(inputs.lines) + k * inputs.lines.itemsize)
        prefetch(address(inputs.weights) + k * inputs.weights.itemsize)


@hot
def compose(inputs: Inputs, entry: int, vector: int) -> None:
    """Write the entry's input vector at the address `vector`."""
    parts = len(inputs.columns) - 1
    for part in range(parts):
        piece = vector + inputs.columns[part] * FLOAT_BYTES
        width = inputs.columns[part + 1] - inputs.columns[part]
        first, stop = inputs.starts[entry * parts + part], inputs.starts[entry * parts + part + 1]
        set_scaled(piece, row_address(inputs, first), inputs.weights[first], width)
        for k in range(first + 1, stop):
            add_scaled(piece, row_address(inputs, k), inputs.weights[k], width)


@hot
def move(inputs: Inputs, entry: int, change: int, scale: float) -> None:
    """Add scale * change to every row of the entry. As in fastText, a row's weight does not shrink its step."""
    parts = len(inputs.columns) - 1
    for part in range(parts):
        piece = change + inputs.columns[part] * FLOAT_BYTES
        width = inputs.columns[part + 1] - inputs.columns[part]
        for k in range(inputs.starts[entry * parts + part], inputs.starts[entry * parts + part + 1]):
            add_scaled(row_address(inputs, k), piece, scale, width)


@hot
def pack(inputs: Inputs, vector: np.ndarray, packed: np.ndarray) -> None:
    """Close the gaps between parts, so that differently composed vectors line up. `packed` has a spare line."""
    place = address(packed)
    for part in range(len(inputs.widths)):
        start, stop = inputs.columns[part], inputs.columns[part + 1]
        set_scaled(place, address(vector) + start * FLOAT_BYTES, 1.0, stop - start)
        place += inputs.widths[part] * FLOAT_BYTES


@hot
def unpack(inputs: Inputs, packed: np.ndarray, vector: np.ndarray) -> None:
    place = address(packed)
    for part in range(len(inputs.widths)):
        start, stop = inputs.columns[part], inputs.columns[part + 1]
        set_scaled(address(vector) + start * FLOAT_BYTES, place, 1.0, stop - start)
        for column in range(start + inputs.widths[part], stop):
            vector[column] = 0
        place += inputs.widths[part] * FLOAT_BYTES


@njit(cache=True)
def _compose_each(inputs: Inputs, entries: np.ndarray, vectors: np.ndarray) -> None:
    for i in range(len(entries)):
        compose(inputs, entries[i], address(vectors) + i * vectors.strides[0])


def compose_entries(inputs: Inputs, entries: np.ndarray) -> np.ndarray:
    """The padded input vectors of entries that have rows."""
    vectors = aligned_zeros(len(entries), inputs.columns[-1])
    _compose_each(inputs, entries, vectors)
    return vectors
