"""Skipgram with negative sampling, for every model, by Hogwild: threads update the shared tables without locks.

The kernel takes a block of six consecutive tokens at a time. It composes their vectors, trains them against one list of
output rows, and adds their changes back. The list holds the tokens around them and then negatives, which the whole
block shares, so the work is dense matrix products. Each (input, output) pair has a weight, such that the expected
gradient is that of word2vec's random windows and negatives.
"""

from typing import NamedTuple

import numpy as np

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.examples import (
    BLOCK,
    CHUNK,
    Block,
    KeptTokens,
    Sampling,
    TokenStream,
    bound_contexts,
    choose_block,
    context_weight,
    discount_copies,
    draw_negatives,
    draws_until,
    subsample,
)
from morphemb.kernels.inputs import Inputs, compose, move, scratch_vectors
from morphemb.kernels.jobs import Jobs, run_jobs
from morphemb.kernels.prefetching import list_float_row, list_input_rows, prefetch_row_numbers
from morphemb.kernels.sampling import happens, random_bits
from morphemb.kernels.simd import FLOAT_BYTES, LINE, add_scaled, address, aligned_zeros, clear, set_scaled, take_ticket
from morphemb.kernels.tiles import SCORED_ROWS, logistic_steps, score_tile, update_tile

# Input rows take a block's whole step at once, which leaves them more of the direction that all words share than
# word2vec's small steps do. Output rows that learn this much faster take it back.
OUTPUT_GAIN = 1.5
_MAX_PREFETCHED = 256
# Of an output's weights, scores or steps.
_ROW_BYTES = BLOCK * FLOAT_BYTES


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
# A chunk's weights; its scores, which become steps; each input's discount, and its contexts' weight; running losses.
_PAIR_WEIGHTS, _STEPS, _DISCOUNTS, _CONTEXT_TOTALS, _LOSSES = range(5)
# The block's vectors, a chunk's outputs, where those are written, and what to prefetch.
_HELD, _ROWS, _WRITTEN, _UPCOMING = range(4)


def make_workspace(threads: int, inputs: Inputs, sampling: Sampling, job_tokens: int) -> Workspace:
    # The spare lines keep threads off each other's cache lines.
    return Workspace(
        kept=np.zeros((threads, len(KeptTokens._fields), job_tokens + 2 * sampling.window + LINE), np.int64),
        draws=np.zeros((threads, draws_until(job_tokens // BLOCK + 1, sampling) + LINE), np.int32),
        vectors=scratch_vectors(inputs, threads, _DISCARDED + 1),
        floats=aligned_zeros(threads, _LOSSES + 1, CHUNK * BLOCK + LINE),
        addresses=np.zeros((threads, _UPCOMING + 1, _MAX_PREFETCHED), np.int64),
    )


@inlined
def _output_address(outputs: Outputs, row: int) -> np.int64:
    return np.int64(address(outputs.table) + row * outputs.table.shape[1] * FLOAT_BYTES)


@inlined
def _list_chunk(
    kept: KeptTokens, block: Block, sampling: Sampling, drawn: int, done: int, count: int, own: Workspace
) -> None:
    """Write the row numbers and the pairs' weights for `count` of the block's outputs, after the first `done`."""
    rows, weights, totals = own.addresses[_ROWS], own.floats[_PAIR_WEIGHTS], own.floats[_CONTEXT_TOTALS]
    near = min(count, max(0, block.contexts - done))
    for k in range(near):
        context = block.first + done + k
        rows[k] = kept.targets[np.uint64(context)]
        for j in range(BLOCK):
            weight = own.floats[_DISCOUNTS, j] * context_weight(kept, block, sampling.window, block.start + j, context)
            weights[np.uint64(k * BLOCK + j)] = weight
            totals[j] += weight
    # In all, a token's negatives weigh `negative` times as much as its contexts.
    for k in range(near, count):
        rows[k] = own.draws[np.uint64(drawn - block.negatives - block.contexts + done + k)]
        set_scaled(address(weights) + k * _ROW_BYTES, address(totals), -sampling.negative / block.negatives, LINE)
    clear(address(weights) + count * _ROW_BYTES, LINE)


@inlined
def _train_chunk(
    outputs: Outputs, count: int, rate: float, random: np.uint64, pieces: int, piece_count: int, own: Workspace
) -> None:
    """Train the block's vectors against the listed outputs, while fetching the pieces listed at `pieces`."""
    rows, written, held = own.addresses[_ROWS], own.addresses[_WRITTEN], address(own.addresses[_HELD])
    width, steps, discarded = outputs.table.shape[1], address(own.floats[_STEPS]), address(own.vectors[_DISCARDED])
    for k in range(count):
        chance = outputs.update_chances[np.uint64(min(rows[k], len(outputs.update_chances) - 1))]
        rows[k] = _output_address(outputs, rows[k])
        written[k] = discarded + (rows[k] - discarded) * happens(random, chance)
    rows[count] = address(own.vectors[_ZEROS])
    for k in range(0, count, SCORED_ROWS):
        score_tile(address(rows) + k * rows.itemsize, held, width, steps + k * _ROW_BYTES)
    logistic_steps(steps, address(own.floats[_PAIR_WEIGHTS]), count * BLOCK, rate, address(own.floats[_LOSSES]))
    update_tile(address(rows), address(written), count, held, width, steps, OUTPUT_GAIN, pieces, piece_count)


@inlined
def _run_job(
    text: TokenStream,
    inputs: Inputs,
    outputs: Outputs,
    sampling: Sampling,
    jobs: Jobs,
    job: int,
    own: Workspace,
) -> float:
    """Return the summed weight of the (token, context) pairs."""
    key, window, width, examples = jobs.keys[job], sampling.window, outputs.table.shape[1], 0.0
    kept = KeptTokens(own.kept[0], own.kept[1], own.kept[2], own.kept[3], own.kept[4])
    begin, own_stop, end = subsample(text, outputs.targets, key, jobs.starts[job], jobs.stops[job], window, kept)
    if own_stop == window:
        return 0.0
    bound_contexts(text, begin, end, window, kept)
    blocks, job_key = -((window - own_stop) // BLOCK), random_bits(key, -1 - jobs.starts[job])
    draw_negatives(outputs.noise, job_key, draws_until(blocks, sampling), own.draws)

    held, upcoming, before = own.addresses[_HELD], own.addresses[_UPCOMING], _BEFORE * own.vectors.strides[0]
    for number in range(blocks):
        start, drawn, listed = window + number * BLOCK, draws_until(number, sampling), 0
        stop, random = min(start + BLOCK, own_stop), random_bits(job_key, -1 - number)
        for i in range(stop, min(stop + BLOCK, own_stop)):
            soon, later = min(i + BLOCK, end - 1), min(i + 2 * BLOCK, end - 1)
            prefetch_row_numbers(inputs, kept.input_ids[soon], kept.input_ids[later])
            listed = list_input_rows(inputs, kept.input_ids[i], random_bits(~job_key, i), upcoming, listed)
            row = _output_address(outputs, kept.targets[min(i + window, end - 1)])
            listed = list_float_row(row, width, upcoming, listed)
        for counter in range(drawn, draws_until(number + 1, sampling)):
            listed = list_float_row(_output_address(outputs, own.draws[counter]), width, upcoming, listed)

        block = choose_block(kept, start, stop, sampling, random)
        if not block.negatives:
            continue
        discount_copies(kept, block, own.floats[_DISCOUNTS])
        clear(address(own.floats[_CONTEXT_TOTALS]), LINE)
        for j in range(stop - start):
            compose(inputs, kept.input_ids[start + j], held[j], held[j] + before, random_bits(~job_key, start + j))
            set_scaled(held[j] + before, held[j], 1.0, width)
        total = block.contexts + block.negatives
        for done in range(0, total, CHUNK):
            count = min(CHUNK, total - done)
            fetched, due = listed * done // total, listed * (done + count) // total
            _list_chunk(kept, block, sampling, drawn, done, count, own)
            _train_chunk(outputs, count, jobs.rates[job], random, address(upcoming[fetched:]), due - fetched, own)
        for j in range(stop - start):
            add_scaled(held[j] + before, held[j], -1.0, width)
            move(inputs, kept.input_ids[start + j], held[j] + before, -1.0, random_bits(random, j))
            examples += own.floats[_CONTEXT_TOTALS, j]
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
    sampling: Sampling,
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
        results[job, 1] = _run_job(text, inputs, outputs, sampling, jobs, job, own)
        for lane in range(LINE):
            results[job, 0] += own.floats[_LOSSES, lane]
            own.floats[_LOSSES, lane] = 0


def train_jobs(
    text: TokenStream, inputs: Inputs, outputs: Outputs, sampling: Sampling, jobs: Jobs, space: Workspace
) -> np.ndarray:
    """Train, and return each job's summed loss and the summed weight of its (token, context) pairs."""
    return run_jobs(_run_thread, len(space.kept), jobs, text, inputs, outputs, sampling, space)
