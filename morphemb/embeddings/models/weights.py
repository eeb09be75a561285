"""The weights that training changes, laid out for the kernels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from morphemb.kernels.halves import HALF_BYTES, fill_uniform, narrow, widen
from morphemb.kernels.inputs import ALWAYS, NOT_CACHED, Inputs, compose_inputs, refresh_inputs, scratch_vectors
from morphemb.kernels.sampling import CERTAIN
from morphemb.kernels.simd import FLOAT_BYTES, aligned_zeros, padded
from morphemb.runtime.memory import require_memory
from morphemb.runtime.ragged import Ragged, offsets_of
from morphemb.vectors.rows import row_blocks

# Rarer words would need a refresh at most of their uses, or lose what their relatives could teach them.
_MOST_CACHED = 40_000
# An input that is trained n times in an epoch is refreshed about sqrt(n * this) times in it.
_REFRESH_SCALE = 0.4
# A cached row costs more than it saves unless most of its uses need no refresh.
_HIGHEST_REFRESH_CHANCE = 0.4
# Of all tokens, the most that may write one input row, unless that would leave it fewer updates than are enough.
_BUSIEST_SHARE = 5e-3
_ENOUGH_UPDATES = 10_000


@dataclass(frozen=True)
class InputTable:
    """A table of input rows, and how each input vector uses it: as its weight times the sum of its rows."""

    row_count: int
    width: int
    rows: Ragged
    weights: np.ndarray | float = 1
    column: int = 0  # tables with the same first column add up, and others lie side by side
    spread: float = 1  # rows start uniform in +-spread / width


def one_row_each(rows: np.ndarray) -> Ragged:
    """A negative number gives no row."""
    return Ragged.from_lengths(rows >= 0, rows[rows >= 0])


def update_chances(updates: np.ndarray, steps: float, busiest_share: float) -> np.ndarray:
    """For rows that would be updated so many times in a run of `steps`, the share of those updates to carry out.

    Threads that keep writing the same few rows wait for each other. Those rows have more examples than they need, so
    none is written more often than in `busiest_share` of the steps, provided that leaves it enough updates.
    """
    most = max(_ENOUGH_UPDATES, busiest_share * steps)
    return np.asarray(most / np.maximum(updates, most))


class Weights:
    """The input tables in float16, the cache of composed vectors, and the output table in float32.

    `uses` is how often the run will train each input. `epoch_uses` is how often an epoch will, or 0 for an input that
    must not be cached. There must also be memory for `spare_rows` vectors.
    """

    def __init__(
        self,
        tables: Sequence[InputTable],
        uses: np.ndarray,
        epoch_uses: np.ndarray,
        outputs: int,
        rng: np.random.Generator,
        spare_rows: int = 0,
        threads: int = 1,
    ) -> None:
        self._threads = threads
        self.dim = max(table.column + table.width for table in tables)
        width = padded(self.dim)
        self._cached, refresh_chances = _choose_cached(tables, epoch_uses)
        halves = sum(table.row_count * padded(table.width) for table in tables) + len(self._cached) * width
        floats = (outputs + len(self._cached) + spare_rows) * width
        require_memory(halves * HALF_BYTES + floats * FLOAT_BYTES, "This model", "Lower --dim or raise --min-count.")

        slots = np.full(len(uses), NOT_CACHED, np.int32)
        slots[self._cached] = np.arange(len(self._cached))
        moves = uses.astype(float)
        moves[self._cached] *= refresh_chances
        chances = np.concatenate([_item_chances(table, moves, uses.sum()) for table in tables])
        self.padded_tables = [aligned_zeros(table.row_count, padded(table.width), dtype=np.float16) for table in tables]
        self.tables = [rows[:, : table.width] for table, rows in zip(tables, self.padded_tables, strict=True)]
        self.outputs = aligned_zeros(outputs, width)
        firsts = offsets_of([len(table.rows.values) for table in tables])
        places = zip(tables, self.padded_tables, strict=True)
        self.inputs = Inputs(
            tables=np.array([(rows.ctypes.data, rows.shape[1], table.column) for table, rows in places], np.int64),
            starts=np.array([first + table.rows.offsets for first, table in zip(firsts, tables, strict=False)]),
            weights=np.array([np.broadcast_to(table.weights, uses.shape) for table in tables], np.float32),
            rows=np.concatenate([table.rows.values for table in tables], dtype=np.int32),
            update_chances=chances,
            slots=slots,
            cache=aligned_zeros(len(self._cached), width),
            refreshed=aligned_zeros(len(self._cached), width, dtype=np.float16).view(np.uint16),
            refresh_chances=(refresh_chances * CERTAIN).astype(np.uint32),
        )
        for table, rows in zip(tables, self.padded_tables, strict=True):
            fill_uniform(rows, table.width, table.spread / table.width, rng)
        self.fill_cache()

    def fill_cache(self) -> None:
        """Compose the cached vectors afresh, dropping any changes to them."""
        refreshed = self.inputs.refreshed.view(np.float16)
        for block in row_blocks(refreshed):
            narrow(self.compose(self._cached[block]), refreshed[block])
            self.inputs.cache[block] = widen(refreshed[block])

    def refresh(self) -> None:
        """Pass the cached vectors' changes to the tables, and take in the tables' own."""
        if len(self._cached):
            refresh_inputs(self.inputs, self._cached, scratch_vectors(self.inputs, 2), np.uint64(0))

    def end_cache(self) -> None:
        """Free the cache, after moving its inputs' first rows so that they compose to what they were trained to.

        Passing all the last changes to the shared rows at once would disturb every word, with no training left.
        """
        inputs, first_table = self.inputs, self.padded_tables[0]
        # Inputs are in order of frequency, so of two with the same first row, the commoner one has it.
        slots = np.flatnonzero(np.diff(inputs.starts[0])[self._cached])
        rows, firsts = np.unique(inputs.rows[inputs.starts[0, self._cached[slots]]], return_index=True)
        for block in row_blocks(inputs.cache[: len(rows)]):
            chosen = slots[firsts[block]]
            inputs.cache[chosen] -= self.compose(self._cached[chosen])
        for block in row_blocks(inputs.cache[: len(rows)]):
            chosen, halves = slots[firsts[block]], first_table[rows[block]]
            narrow(widen(halves) + inputs.cache[chosen] / inputs.weights[0, self._cached[chosen], None], halves)
            first_table[rows[block]] = halves
        self._cached, inputs.slots[:] = self._cached[:0], NOT_CACHED
        self.inputs = inputs._replace(cache=inputs.cache[:0].copy(), refreshed=inputs.refreshed[:0].copy())

    def compose(self, input_ids: np.ndarray, without: int | None = None) -> np.ndarray:
        """These input vectors, from the tables, or from all but the one numbered `without`."""
        inputs = self.inputs
        if without is not None:
            inputs = inputs._replace(starts=inputs.starts * (np.arange(len(self.tables)) != without)[:, None])
        vectors = aligned_zeros(len(input_ids), padded(self.dim))

        def compose_block(block: slice) -> None:
            compose_inputs(inputs, input_ids[block], vectors[block], scratch_vectors(inputs))

        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(compose_block, row_blocks(vectors)))
        return vectors

    def output_rows(self) -> np.ndarray:
        return self.outputs[:, : self.dim]


def _choose_cached(tables: Sequence[InputTable], uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inputs that gain most from a cached row, and the chance that a use of each refreshes it."""
    chances = np.sqrt(_REFRESH_SCALE / np.maximum(uses, _REFRESH_SCALE))
    rows = sum(table.rows.lengths for table in tables)
    # The cached row is as large as two others.
    savings = uses * (rows * (1 - chances) - 2) * (chances <= _HIGHEST_REFRESH_CHANCE)
    gaining = np.flatnonzero(savings > 0)
    input_ids = np.sort(gaining[np.argsort(-savings[gaining], kind="stable")[:_MOST_CACHED]])
    return input_ids, chances[input_ids]


def _item_chances(table: InputTable, moves: np.ndarray, steps: float) -> np.ndarray:
    updates = np.bincount(table.rows.values, np.repeat(moves, table.rows.lengths), table.row_count)
    chances = np.ceil(ALWAYS * update_chances(updates, steps, _BUSIEST_SHARE)).astype(np.uint8)
    return np.asarray(chances[table.rows.values])


def copy_rows(table: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    """Put each row in its place, unless that is negative."""
    for block in row_blocks(rows):
        wanted = places[block] >= 0
        table[places[block][wanted]] = rows[block][wanted]
