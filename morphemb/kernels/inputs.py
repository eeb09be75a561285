"""A token's input vector, composed from rows of float16 tables.

A word with n-grams has some sixteen rows, and moving them all for every token would take most of the training time. So
a frequent word's vector is cached as one float32 row, and trained there. Now and then it is refreshed: its change
since the last refresh goes to its rows, and it is composed again, which brings in what its relatives have learnt.
"""

from typing import NamedTuple

import numpy as np

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.halves import HALF_BYTES, add_halves, add_to_halves, set_halves
from morphemb.kernels.sampling import happens, random_bits
from morphemb.kernels.simd import FLOAT_BYTES, LINE, add_scaled, address, aligned_zeros, clear, dot, set_scaled

# An update whose chance is ALWAYS is never left out.
ALWAYS = 255
NOT_CACHED = -1


class Inputs(NamedTuple):
    """Table t adds weights[t, e] times the sum of rows[starts[t, e]:starts[t, e + 1]] to input vector e.

    Tables with the same first column add up, and others lie side by side, without their padding.
    """

    tables: np.ndarray  # int64 [tables, 3]: the address, the padded width, and the first column of the vector
    starts: np.ndarray  # int64 [tables, inputs + 1]
    weights: np.ndarray  # float32 [tables, inputs]
    rows: np.ndarray  # int32
    update_chances: np.ndarray  # uint8 for each of `rows`, out of ALWAYS
    slots: np.ndarray  # int32 for each input: its row in the cache, or NOT_CACHED
    cache: np.ndarray  # float32 [slots, padded width of a vector]
    refreshed: np.ndarray  # the cache's rows as they were at their last refresh: float16, viewed as uint16
    refresh_chances: np.ndarray  # uint32 for each slot, out of CERTAIN


def scratch_vectors(inputs: Inputs, *shape: int) -> np.ndarray:
    """Vectors for `compose`, which may write the padding of the last table past their end."""
    lines = inputs.cache.shape[1] // LINE + 1
    # An odd number of lines keeps the vectors out of each other's cache sets.
    return aligned_zeros(*shape, (lines | 1) * LINE)


@inlined
def row_address(inputs: Inputs, table: int, item: int) -> np.int64:
    return np.int64(inputs.tables[table, 0] + inputs.rows[item] * inputs.tables[table, 1] * HALF_BYTES)


@inlined
def slot_addresses(inputs: Inputs, slot: int) -> tuple[np.int64, np.int64]:
    offset = slot * inputs.cache.shape[1]
    return address(inputs.cache) + offset * FLOAT_BYTES, address(inputs.refreshed) + offset * HALF_BYTES


@inlined
def _sum_rows(inputs: Inputs, input_id: int, vector: int) -> None:
    previous = -1
    for table in range(len(inputs.tables)):
        width, column = inputs.tables[table, 1], inputs.tables[table, 2]
        piece = vector + column * FLOAT_BYTES
        if column != previous:
            clear(piece, width)
        previous = column
        for item in range(inputs.starts[table, input_id], inputs.starts[table, input_id + 1]):
            add_halves(piece, row_address(inputs, table, item), inputs.weights[table, input_id], width)


@inlined
def _move_rows(inputs: Inputs, input_id: int, change: int, scale: float, random: np.uint64) -> float:
    """Return the share of the change that the composed vector gets. As in fastText, every row takes the whole step."""
    share, draw = 0.0, np.int64((random >> np.uint64(32)) * np.uint64(ALWAYS) >> np.uint64(32))
    for table in range(len(inputs.tables)):
        width, piece = inputs.tables[table, 1], change + inputs.tables[table, 2] * FLOAT_BYTES
        for item in range(inputs.starts[table, input_id], inputs.starts[table, input_id + 1]):
            if draw < inputs.update_chances[item]:
                add_to_halves(row_address(inputs, table, item), piece, scale, width, random)
                share += inputs.weights[table, input_id]
    return share


@kernel()
def _refresh(inputs: Inputs, input_id: int, vector: int, spare: int, random: np.uint64) -> None:
    """Pass a cached input's change to its rows, and take in theirs. Other threads may be reading it meanwhile.

    Relatives that cannot see each other learn partly the same thing, and the sum of all that would overshoot. So the
    input's own change loses its component along the others' change, up to the length of that.
    """
    cached, refreshed = slot_addresses(inputs, inputs.slots[input_id])
    others, own, width = vector, spare, inputs.cache.shape[1]
    _sum_rows(inputs, input_id, others)
    add_halves(others, refreshed, -1.0, width)
    set_scaled(own, cached, 1.0, width)
    add_halves(own, refreshed, -1.0, width)
    overlap = dot(own, others, width) / (dot(others, others, width) + 1e-30)
    add_scaled(own, others, -min(max(overlap, 0.0), 1.0), width)
    add_scaled(vector, own, _move_rows(inputs, input_id, own, 1.0, random), width)
    add_halves(vector, refreshed, 1.0, width)
    set_halves(refreshed, vector, width)
    clear(vector, width)
    add_halves(vector, refreshed, 1.0, width)
    set_scaled(cached, vector, 1.0, width)


@inlined
def is_refreshed(inputs: Inputs, slot: int, random: np.uint64) -> bool:
    return bool(happens(random, inputs.refresh_chances[slot]))


@inlined
def compose(inputs: Inputs, input_id: int, vector: int, spare: int, random: np.uint64) -> None:
    """Write the input vector at the address `vector`. It may overwrite the vector at `spare`."""
    slot = inputs.slots[input_id]
    if slot == NOT_CACHED:
        _sum_rows(inputs, input_id, vector)
    elif is_refreshed(inputs, slot, random):
        _refresh(inputs, input_id, vector, spare, random)
    else:
        set_scaled(vector, slot_addresses(inputs, slot)[0], 1.0, inputs.cache.shape[1])


@inlined
def move(inputs: Inputs, input_id: int, change: int, scale: float, random: np.uint64) -> None:
    """Add scale * change to the input vector."""
    slot = inputs.slots[input_id]
    if slot == NOT_CACHED:
        _move_rows(inputs, input_id, change, scale, random)
    else:
        add_scaled(slot_addresses(inputs, slot)[0], change, scale, inputs.cache.shape[1])


@kernel()
def refresh_inputs(inputs: Inputs, input_ids: np.ndarray, scratch: np.ndarray, key: np.uint64) -> None:
    for input_id in input_ids:
        _refresh(inputs, np.int64(input_id), address(scratch[0]), address(scratch[1]), random_bits(key, input_id))


@kernel()
def compose_inputs(inputs: Inputs, input_ids: np.ndarray, vectors: np.ndarray, scratch: np.ndarray) -> None:
    """Fill padded `vectors` from the inputs' rows, whatever the cache holds."""
    for i in range(len(input_ids)):
        _sum_rows(inputs, input_ids[i], address(scratch))
        set_scaled(address(vectors[i]), address(scratch), 1.0, vectors.shape[1])
