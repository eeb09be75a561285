"""Skipgram with negative sampling, for every model: lock-free SGD in which a window's words predict its centre.

A token's vector is composed once, as it enters the window, into a ring that stays in the L1 cache. It is updated there,
and its whole change goes back to its rows as it leaves. The window shares one draw of negatives.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, prange

from morphemb.kernels.examples import Plan, Text, choose_negatives, choose_targets, choose_windows, subsample
from morphemb.kernels.inputs import Inputs, address, aligned_zeros, compose, hot, move, prefetch_recipes, row_address
from morphemb.kernels.simd import FLOAT_BYTES, LINE, add_scaled, set_scaled, take_ticket
from morphemb.kernels.tiles import TILE_INPUTS, TILE_OUTPUTS, score_tile, update_tile

# Copies of a word in the ring cannot see each other's changes, so a long run of one word would overshoot and diverge.
# Beyond this many, the rate falls in proportion.
FULL_RATE_COPIES = 3
_MAX_PREFETCHED_ROWS = 64
# Windows between asking for a row and using it.
_LOOKAHEAD = 2
_TARGET_LANES = 1 | 1 << TILE_OUTPUTS


class Outputs(NamedTuple):
    table: np.ndarray  # float32 [rows, padded width]
    targets: np.ndarray  # int32 for each entry: the row that its neighbours predict
    noise: np.ndarray  # the alias table of negatives


class Jobs(NamedTuple):
    """Stretches of the corpus, which threads take in order."""

    starts: np.ndarray  # int64
    stops: np.ndarray  # int64
    rates: np.ndarray  # float32
    keys: np.ndarray  # uint64: the random state, which is the same for all the jobs of an epoch


class Workspace(NamedTuple):
    """The threads' scratch memory. The first axis of each array is the thread."""

    vectors: np.ndarray  # float32: the ring, the ring's values on entry, and a row of zeros
    steps: np.ndarray  # float32: a line of running losses, then a window's steps
    addresses: np.ndarray  # int64: a window's inputs, a tile's outputs, and rows to prefetch
    planned: np.ndarray  # int64: the plan's positions, entries, first, last and copies, and each token's ring slot
    outputs: np.ndarray  # int32: the plan's outputs


def make_workspace(threads: int, width: int, window: int, negatives: int, job_tokens: int) -> Workspace:
    ring, planned = 2 * window + 1, job_tokens + 2 * window + _LOOKAHEAD
    # The spare lines keep threads off each other's cache lines, and ring slots out of each other's cache sets.
    return Workspace(
        vectors=aligned_zeros(threads, 2 * ring + 1, width + LINE * (width // LINE % 2 == 0)),
        steps=aligned_zeros(threads, LINE * (window + 4)),
        addresses=np.zeros((threads, 3, max(ring, _MAX_PREFETCHED_ROWS) + LINE), np.int64),
        planned=np.zeros((threads, 6, planned), np.int64),
        outputs=np.zeros((threads, planned, 1 + negatives), np.int32),
    )


@hot
def _learn_window(
    outputs: Outputs,
    plan: Plan,
    centre: int,
    count: int,
    rate: float,
    steps: int,
    lists: np.ndarray,
    zeros: int,
    ahead: int,
) -> None:
    """Train the `count` inputs in lists[0] against the centre's outputs, a tile at a time."""
    table, width = address(outputs.table), outputs.table.shape[1]
    inputs = address(lists)
    tile, upcoming = inputs + lists.strides[0], inputs + 2 * lists.strides[0]
    losses, steps = steps, steps + LINE * FLOAT_BYTES
    total, target = plan.outputs.shape[1], plan.outputs[centre, 0]
    lists[0, count] = zeros
    for first in range(0, total, TILE_OUTPUTS):
        stop = first + TILE_OUTPUTS
        next_centre, next_first = (centre, stop) if stop < total else (centre + _LOOKAHEAD, 0)
        live = 0
        for j in range(TILE_OUTPUTS):
            row = plan.outputs[centre, min(first + j, total - 1)]
            # As in word2vec, a negative that is the target is skipped.
            counts = first + j == 0 or (first + j < total and row != target)
            lists[1, j] = table + row * width * FLOAT_BYTES if counts else zeros
            live |= counts << j
            lists[2, j] = table + plan.outputs[next_centre, min(next_first + j, total - 1)] * width * FLOAT_BYTES
        labels = _TARGET_LANES if first == 0 else 0
        for i in range(0, count, TILE_INPUTS):
            lanes = live | live << TILE_OUTPUTS if i + 1 < count else live
            pair_steps = steps + i * TILE_OUTPUTS * FLOAT_BYTES
            score_tile(inputs + i * lists.itemsize, tile, width, lanes, labels, rate, pair_steps, losses)
        update_tile(inputs, count, tile, width, steps, upcoming, ahead)
        ahead = TILE_OUTPUTS


@hot
def _list_rows(inputs: Inputs, entry: int, lists: np.ndarray) -> int:
    """Put the entry's rows after the next tile's outputs in the prefetch list, and return the list's length."""
    parts = len(inputs.columns) - 1
    first = inputs.starts[entry * parts]
    count = min(inputs.starts[(entry + 1) * parts] - first, _MAX_PREFETCHED_ROWS - TILE_OUTPUTS)
    for k in range(count):
        lists[2, TILE_OUTPUTS + k] = row_address(inputs, first + k)
    return TILE_OUTPUTS + count


@njit(cache=True, _nrt=False, error_model="numpy")
def _run_jobs(
    text: Text,
    inputs: Inputs,
    outputs: Outputs,
    jobs: Jobs,
    space: Workspace,
    thread: int,
    ticket: np.ndarray,
    results: np.ndarray,
) -> None:
    vectors, steps, lists, planned = (
        space.vectors[thread],
        space.steps[thread],
        space.addresses[thread],
        space.planned[thread],
    )
    plan, slots = Plan(planned[0], planned[1], planned[2], planned[3], planned[4], space.outputs[thread]), planned[5]
    ring, width = len(vectors) // 2, outputs.table.shape[1]
    window, on_entry = ring // 2, ring * vectors.strides[0]
    zeros = address(vectors) + 2 * on_entry
    for i in range(len(slots)):
        slots[i] = address(vectors) + i % ring * vectors.strides[0]

    while True:
        job = take_ticket(address(ticket))
        if job >= len(jobs.starts):
            return
        key = jobs.keys[job]
        begin, own_stop, end = subsample(text, key, jobs.starts[job], jobs.stops[job], window, plan)
        if own_stop == window:
            continue
        choose_windows(text, key, begin, end, window, plan)
        choose_targets(outputs.targets, begin, end, window, plan)
        choose_negatives(outputs.noise, ~key, window, own_stop, plan)

        loss, pairs = 0.0, 0
        for centre in range(begin - window, end + window):
            entering, leaving = centre + window, centre - window
            if entering < end:
                soon, later = min(entering + 2 * _LOOKAHEAD, end - 1), min(entering + 3 * _LOOKAHEAD, end - 1)
                prefetch_recipes(inputs, plan.entries[soon], plan.entries[later])
                compose(inputs, plan.entries[entering], slots[entering])
                set_scaled(slots[entering] + on_entry, slots[entering], 1.0, width)
            if window <= centre < own_stop and plan.first[centre] < plan.last[centre]:
                count = plan.last[centre] - plan.first[centre]
                for i in range(count):
                    neighbour = plan.first[centre] + i
                    lists[0, i] = slots[neighbour + (neighbour >= centre)]
                ahead = _list_rows(inputs, plan.entries[min(entering + _LOOKAHEAD, end - 1)], lists)
                rate = jobs.rates[job] * FULL_RATE_COPIES / max(plan.copies[centre], FULL_RATE_COPIES)
                _learn_window(outputs, plan, centre, count, rate, address(steps), lists, zeros, ahead)
                pairs += count
            if leaving >= begin:
                add_scaled(slots[leaving] + on_entry, slots[leaving], -1.0, width)
                move(inputs, plan.entries[leaving], slots[leaving] + on_entry, -1.0)
        for lane in range(LINE):
            loss += steps[lane]
            steps[lane] = 0
        results[job, 0], results[job, 1] = loss, pairs


@njit(parallel=True, cache=True, nogil=True)
def _run_threads(
    text: Text, inputs: Inputs, outputs: Outputs, jobs: Jobs, space: Workspace, ticket: np.ndarray, results: np.ndarray
) -> None:
    for thread in prange(len(space.vectors)):
        _run_jobs(text, inputs, outputs, jobs, space, np.int64(thread), ticket, results)


def train_jobs(text: Text, inputs: Inputs, outputs: Outputs, jobs: Jobs, space: Workspace) -> np.ndarray:
    """Train, and return each job's summed loss and its number of (neighbour, centre) pairs."""
    results = np.zeros((len(jobs.starts), 2))
    _run_threads(text, inputs, outputs, jobs, space, np.zeros(1, np.int64), results)
    return results
