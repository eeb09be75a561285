"""Listing the rows that the next block of tokens needs, which `update_tile` fetches while it works on this one.

The list's items are the addresses of pieces as long as a float16 row, so a float32 row takes two.
"""

import numpy as np

from morphemb.kernels.compiling import inlined
from morphemb.kernels.halves import HALF_BYTES
from morphemb.kernels.inputs import NOT_CACHED, Inputs, is_refreshed, row_address, slot_addresses
from morphemb.kernels.simd import address, prefetch


@inlined
def _list_piece(piece: int, upcoming: np.ndarray, count: int) -> int:
    upcoming[np.uint64(count)] = piece
    return count + (count + 1 < len(upcoming))


@inlined
def list_float_row(row: int, width: int, upcoming: np.ndarray, count: int) -> int:
    """Add a row to a list of `count` pieces, as far as there is room, and return its new length."""
    return int(_list_piece(row + width * HALF_BYTES, upcoming, _list_piece(row, upcoming, count)))


@inlined
def list_input_rows(inputs: Inputs, input_id: int, random: np.uint64, upcoming: np.ndarray, count: int) -> int:
    """Add what `compose` will read when it is given `random`."""
    slot = inputs.slots[input_id]
    if slot != NOT_CACHED:
        cached, refreshed = slot_addresses(inputs, slot)
        count = list_float_row(cached, inputs.cache.shape[1], upcoming, count)
        if not is_refreshed(inputs, slot, random):
            return count
        count = _list_piece(refreshed, upcoming, count)
    for table in range(len(inputs.tables)):
        for item in range(inputs.starts[table, input_id], inputs.starts[table, input_id + 1]):
            count = _list_piece(row_address(inputs, table, item), upcoming, count)
    return count


@inlined
def prefetch_row_numbers(inputs: Inputs, soon: int, later: int) -> None:
    """Fetch what says which rows two coming inputs have. It takes two steps, as one array points into the others."""
    prefetch(address(inputs.slots) + later * inputs.slots.itemsize)
    for table in range(len(inputs.tables)):
        first = inputs.starts[table, soon]
        prefetch(address(inputs.starts[table]) + later * inputs.starts.itemsize)
        prefetch(address(inputs.weights[table]) + soon * inputs.weights.itemsize)
        prefetch(address(inputs.rows) + first * inputs.rows.itemsize)
        prefetch(address(inputs.update_chances) + first)
