"""Skipgram with negative sampling, for every model, by Hogwild: threads update the shared tables without locks.

The kernel takes a block of six consecutive tokens at a time. It composes their vectors, trains them against one list of
output rows, and adds their changes back. The list holds the tokens of their contexts and then negatives, which the
whole block shares: as many as its average token would draw alone. A weight for each (input, output) pair says whether
it is a positive or a negative example, and how much it counts. So the work is dense matrix products.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, prange

from morphemb.kernels.compiling import cached, inlined, kernel
from morphemb.kernels.examples import (
    BLOCK,
    CHUNK,
    KeptTokens,
    TokenStream,
    choose_contexts,
    draw_negatives,
    draws_until,
    subsample,
    weigh_block,
)
from morphemb.kernels.inputs import Inputs, compose, move, scratch_vectors
from morphemb.kernels.jobs import Jobs, run_jobs
from morphemb.kernels.prefetching import list_float_row, list_input_rows, prefetch_row_numbers
from morphemb.kernels.sampling import happens, random_bits
from morphemb.kernels.simd import FLOAT_BYTES, LINE, add_scaled, address, aligned_zeros, clear, set_scaled, take_ticket
from morphemb.kernels.tiles import SCORED_ROWS, logistic_steps, score_tile, update_tile

_MAX_PREFETCHED = 256


class Outputs(NamedTuple):
    table: np.ndarray  # float32 [rows, padded width]
    targets: np.ndarray  # int32 for each entry: the row by which its neighbours predict it
    noise: np.ndarray  # the alias table of negatives
    update_chances: np.ndarray  # uint32 for each row, out of CERTAIN; the last also stands for all later rows


class Workspace(NamedTuple):
    """Scratch memory. The first axis of each array is the thread, until `_run_thread` takes its own."""

    kept: np.ndarray  # int64: the arrays of KeptTokens
    draws: np.ndarray  # int32: a job's negatives
    vectors: np.ndarray  # float32: see _INPUTS and the rest
    floats: np.ndarray  # float32: see _PAIR_WEIGHTS and the rest
    addresses: np.ndarray  # int64: see _HELD and the rest


# A block's vectors, their values before the block, zeros, and a sink for the updates that are left out.
_INPUTS, _BEFORE, _ZEROS, _DISCARDED = 0, BLOCK, 2 * BLOCK, 2 * BLOCK + 1
# A chunk's weights; its scores, which become steps; each input's weight for a context and for noise; running losses.
_PAIR_WEIGHTS, _STEPS, _FOR_CONTEXT, _FOR_NOISE, _LOSSES = range(5)
# The block's vectors, a chunk's outputs, where those are written, and what to prefetch.
_HELD, _ROWS, _WRITTEN, _UPCOMING = range(4)


def make_workspace(threads: int, inputs: Inputs, window: int, negative: int, job_tokens: int) -> Workspace:
    # The spare lines keep threads off each other's cache lines.
    return Workspace(
        kept=np.zeros((threads, len(KeptTokens._fields), job_tokens + 2 * window + LINE), np.int64),
        draws=np.zeros((threads, draws_until(job_tokens // BLOCK + 1, window, negative) + LINE), np.int32),
        vectors=scratch_vectors(inputs, threads, _DISCARDED + 1),
        floats=aligned_zeros(threads, _LOSSES + 1, CHUNK * BLOCK + LINE),
        addresses=np.zeros((threads, _UPCOMING + 1, _MAX_PREFETCHED), np.int64),
    )


@inlined
def _output_address(outputs: Outputs, row: int) -> np.int64:
    return np.int64(address(outputs.table) + row * outputs.table.shape[1] * FLOAT_BYTES)


@inlined
def _list_contexts(kept: KeptTokens, start: int, first: int, count: int, own: Workspace) -> None:
    """Begin a chunk with the kept tokens from `first` on, each weighted for the inputs whose context holds it."""
    for k in range(count):
        context = first + k
        own.addresses[_ROWS, k] = kept.targets[np.uint64(context)]
        for j in range(BLOCK):
            i = np.uint64(start + j)  # unsigned indices spare the check for negative ones
            is_near = (kept.first[i] <= context) & (context <= kept.last[i]) & (context != start + j)
            own.floats[_PAIR_WEIGHTS, np.uint64(k * BLOCK + j)] = own.floats[_FOR_CONTEXT, j] * np.float32(is_near)


@inlined
def _train_block(
    outputs: Outputs,
    kept: KeptTokens,
    start: int,
    stop: int,
    negatives: np.ndarray,
    rate: float,
    random: np.uint64,
    upcoming: int,
    own: Workspace,
) -> None:
    """Train the composed vectors of the kept tokens start:stop, while fetching `upcoming` listed pieces."""
    rows, written, held = own.addresses[_ROWS], own.addresses[_WRITTEN], address(own.addresses[_HELD])
    weights, steps = address(own.floats[_PAIR_WEIGHTS]), address(own.floats[_STEPS])
    width, row_bytes, discarded = outputs.table.shape[1], BLOCK * FLOAT_BYTES, address(own.vectors[_DISCARDED])
    contexts = kept.last[stop - 1] - kept.first[start] + 1
    total = contexts + len(negatives)
    for done in range(0, total, CHUNK):
        count = min(CHUNK, total - done)
        near = min(count, max(0, contexts - done))
        _list_contexts(kept, start, kept.first[start] + done, near, own)
        for k in range(near, count):
            rows[k] = negatives[done + k - contexts]
            set_scaled(weights + k * row_bytes, address(own.floats[_FOR_NOISE]), 1.0, LINE)
        clear(weights + count * row_bytes, LINE)
        for k in range(count):
            chance = outputs.update_chances[np.uint64(min(rows[k], len(outputs.update_chances) - 1))]
            rows[k] = _output_address(outputs, rows[k])
            written[k] = discarded + (rows[k] - discarded) * happens(random, chance)
        rows[count] = address(own.vectors[_ZEROS])

        for k in range(0, count, SCORED_ROWS):
            score_tile(address(rows) + k * rows.itemsize, held, width, steps + k * row_bytes)
        logistic_steps(steps, weights, count * BLOCK, rate, address(own.floats[_LOSSES]))
        fetched, due = upcoming * done // total, upcoming * (done + count) // total
        pieces = address(own.addresses[_UPCOMING]) + fetched * rows.itemsize
        update_tile(address(rows), address(written), count, held, width, steps, pieces, due - fetched)


@inlined
def _run_job(
    text: TokenStream,
    inputs: Inputs,
    outputs: Outputs,
    window: int,
    negative: int,
    jobs: Jobs,
    job: int,
    own: Workspace,
) -> int:
    """Return the number of pairs."""
    key, width, examples = jobs.keys[job], outputs.table.shape[1], 0
    kept = KeptTokens(own.kept[0], own.kept[1], own.kept[2], own.kept[3], own.kept[4])
    begin, own_stop, end = subsample(text, outputs.targets, key, jobs.starts[job], jobs.stops[job], window, kept)
    if own_stop == window:
        return 0
    choose_contexts(text, key, begin, end, window, kept)
    blocks, job_key = -((window - own_stop) // BLOCK), random_bits(key, -1 - jobs.starts[job])
    draw_negatives(outputs.noise, job_key, draws_until(blocks, window, negative), own.draws)

    held, upcoming, before = own.addresses[_HELD], own.addresses[_UPCOMING], _BEFORE * own.vectors.strides[0]
    for block in range(blocks):
        start, drawn, listed = window + block * BLOCK, draws_until(block, window, negative), 0
        stop = min(start + BLOCK, own_stop)
        for i in range(stop, min(stop + BLOCK, own_stop)):
            prefetch_row_numbers(
                inputs, kept.input_ids[min(i + BLOCK, end - 1)], kept.input_ids[min(i + 2 * BLOCK, end - 1)]
            )
            listed = list_input_rows(inputs, kept.input_ids[i], random_bits(~job_key, i), upcoming, listed)
            row = _output_address(outputs, kept.targets[min(i + window, end - 1)])
            listed = list_float_row(row, width, upcoming, listed)
        for counter in range(drawn, draws_until(block + 1, window, negative)):
            listed = list_float_row(_output_address(outputs, own.draws[counter]), width, upcoming, listed)

        for_context, for_noise = own.floats[_FOR_CONTEXT], own.floats[_FOR_NOISE]
        pairs, negatives = weigh_block(kept, start, stop - start, negative, for_context, for_noise)
        if not pairs:
            continue
        for j in range(stop - start):
            compose(inputs, kept.input_ids[start + j], held[j], held[j] + before, random_bits(~job_key, start + j))
            set_scaled(held[j] + before, held[j], 1.0, width)
        random = random_bits(job_key, -1 - block)
        _train_block(
            outputs, kept, start, stop, own.draws[drawn - negatives : drawn], jobs.rates[job], random, listed, own
        )
        for j in range(stop - start):
            add_scaled(held[j] + before, held[j], -1.0, width)
            move(inputs, kept.input_ids[start + j], held[j] + before, -1.0, random_bits(random, j))
        examples += pairs
    return examples


@kernel()
def _run_thread(
    thread: int,
    jobs: Jobs,
    ticket: np.ndarray,
    results: np.ndarray,
    text: TokenStream,
    inputs: Inputs,
    outputs: Outputs,
    window: int,
    negative: int,
    space: Workspace,
) -> None:
    kept, draws, vectors, floats, addresses = space
    own = Workspace(kept[thread], draws[thread], vectors[thread], floats[thread], addresses[thread])
    for j in range(BLOCK):
        own.addresses[_HELD, j] = address(own.vectors[_INPUTS + j])
    while True:
        job = take_ticket(address(ticket))
        if job >= len(jobs.starts):
            return
        results[job, 1] = _run_job(text, inputs, outputs, window, negative, jobs, job, own)
        for lane in range(LINE):
            results[job, 0] += own.floats[_LOSSES, lane]
            own.floats[_LOSSES, lane] = 0


@cached
@njit(parallel=True, nogil=True)
def _run_threads(
    threads: int,
    jobs: Jobs,
    ticket: np.ndarray,
    results: np.ndarray,
    text: TokenStream,
    inputs: Inputs,
    outputs: Outputs,
    window: int,
    negative: int,
    space: Workspace,
) -> None:
    for thread in prange(threads):
        _run_thread(np.int64(thread), jobs, ticket, results, text, inputs, outputs, window, negative, space)


def train_jobs(
    text: TokenStream, inputs: Inputs, outputs: Outputs, window: int, negative: int, jobs: Jobs, space: Workspace
) -> np.ndarray:
    """Train, and return each job's summed loss and its number of (token, context) pairs."""
    return run_jobs(_run_thread, _run_threads, len(space.kept), jobs, text, inputs, outputs, window, negative, space)
