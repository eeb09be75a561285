"""A contrastive (InfoNCE) step: a word should find its translation in its own pair, not in the pairs beside it.

A batch holds the tokens of a few pairs. With c_ij the cosine of source token i and target token j:

    a_ij = exp(SHARPNESS * c_ij) * w_i * w_j,   where w is a weight that discounts frequent words
    own_ij = a_ij / (1 + (DIAGONAL * (place_i - place_j))^2) within a pair, else 0;   places run from 0 to 1
    loss_i = -log(sum_j own_ij / sum_j a_ij),   and likewise for each j
    g_ij = -d loss / d (SHARPNESS * c_ij) = own_ij / sum_j own_ij - a_ij / sum_j a_ij + the same over i

Its first term is a soft word alignment. Token i moves by rate * sum_j g_ij unit(y_j), less the part along itself. That
is the gradient times |x_i| / SHARPNESS, so that new words, whose vectors are short, do not take huge steps.
"""

from typing import NamedTuple

import numpy as np

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.examples import TokenStream, is_kept
from morphemb.kernels.inputs import Inputs, compose, move, scratch_vectors
from morphemb.kernels.jobs import Jobs, run_jobs
from morphemb.kernels.sampling import random_bits
from morphemb.kernels.simd import add_scaled, address, aligned_zeros, dot, set_scaled, take_ticket
from morphemb.kernels.tiles import HELD_ROWS, SCORED_ROWS, exp_negated, score_tile, update_tile

# For each side. A multiple of LINE and of both sides of a tile.
BATCH_TOKENS = 96
SHARPNESS = 10.0
DIAGONAL = 6.0
# update_tile moves both sides in place. A tiny step, scaled up afterwards, lets every tile read the same vectors.
_PROBE = 2.0**-10
# Every copy of a word in a batch moves its rows, so beyond this many each moves them less.
_FULL_RATE_COPIES = 8
_TINY = 1e-30

_step = kernel(fastmath={"reassoc", "contract", "arcp", "nsz"})


class Batches(NamedTuple):
    """Scratch memory. The first axis is the thread, and the second, where it has length 2, the side."""

    input_ids: np.ndarray  # int32 [2, tokens]
    figures: np.ndarray  # float32 [2, 5, tokens]: each token's pair, weight and place, and its sums of a and of own
    vectors: np.ndarray  # float32 [2, 2, tokens, width]: unit vectors, and their moved copies
    rows: np.ndarray  # int64 [2, 2, tokens]: the addresses of those
    links: np.ndarray  # float32 [2, tokens, tokens]: a, and own
    spare: np.ndarray  # float32: one tile's scores or steps


_PAIR, _WEIGHT, _PLACE, _ALL, _OWN = range(5)


@_step
def _gather(
    text: TokenStream,
    inputs: Inputs,
    weights: np.ndarray,
    key: np.uint64,
    span: np.ndarray,
    pair: int,
    batch: Batches,
    side: int,
    count: int,
) -> None:
    """Put a sentence's kept tokens after the `count` that its side of the batch holds."""
    figures, width = batch.figures[side], inputs.cache.shape[1]
    for position in range(span[0], span[1]):
        if is_kept(text, key, position):
            entry, unit = text.tokens[position], batch.rows[side, 0, count]
            compose(inputs, text.input_ids[entry], unit, batch.rows[side, 1, count], random_bits(key, -1 - position))
            set_scaled(unit, unit, 1 / np.sqrt(dot(unit, unit, width) + _TINY), width)
            set_scaled(batch.rows[side, 1, count], unit, 1.0, width)
            batch.input_ids[side, count] = text.input_ids[entry]
            figures[_PAIR, count], figures[_WEIGHT, count] = pair, weights[entry]
            figures[_PLACE, count] = DIAGONAL * (position - span[0] + 0.5) / (span[1] - span[0])
            figures[_ALL, count] = figures[_OWN, count] = _TINY
            count += 1


@_step
def _weigh_links(batch: Batches, n: int, m: int, width: int) -> None:
    source, target, links, own, tile = batch.figures[0], batch.figures[1], batch.links[0], batch.links[1], batch.spare
    for j in range(0, m, HELD_ROWS):
        for i in range(0, n, SCORED_ROWS):
            xs, ys = address(batch.rows[0, 0, i:]), address(batch.rows[1, 0, j:])
            score_tile(xs, ys, width, address(tile))
            for lane in range(SCORED_ROWS * HELD_ROWS):
                links[i + lane // HELD_ROWS, j + lane % HELD_ROWS] = SHARPNESS * (1 - tile[lane])
    exp_negated(address(links), address(links), n * BATCH_TOKENS)
    for i in range(n):
        pair, weight, place = source[_PAIR, i], source[_WEIGHT, i], source[_PLACE, i]
        all_sum = own_sum = np.float32(0)
        for j in range(m):
            link, gap = links[i, j] * weight * target[_WEIGHT, j], place - target[_PLACE, j]
            own_link = np.float32(target[_PAIR, j] == pair) * link / (np.float32(1) + gap * gap)
            links[i, j], own[i, j] = link, own_link
            all_sum += link
            own_sum += own_link
            target[_ALL, j] += link
            target[_OWN, j] += own_link
        source[_ALL, i] += all_sum
        source[_OWN, i] += own_sum


@_step
def _learn(
    source_inputs: Inputs, target_inputs: Inputs, batch: Batches, n: int, m: int, rate: float, key: np.uint64
) -> float:
    """Take one step on the batch, and return its summed loss."""
    source, target, width, loss = batch.figures[0], batch.figures[1], source_inputs.cache.shape[1], 0.0
    _weigh_links(batch, n, m, width)
    for figures, count in ((source, n), (target, m)):
        for i in range(count):
            loss += np.log(figures[_ALL, i] / figures[_OWN, i])
            figures[_ALL, i], figures[_OWN, i] = _PROBE / figures[_ALL, i], _PROBE / figures[_OWN, i]

    for first in range(0, m, HELD_ROWS):
        for i in range(n):
            for j in range(first, first + HELD_ROWS):
                pull = batch.links[1, i, j] * (source[_OWN, i] + target[_OWN, j])
                push = batch.links[0, i, j] * (source[_ALL, i] + target[_ALL, j])
                batch.spare[i * HELD_ROWS + j - first] = pull - push if j < m else np.float32(0)
        rows, held = address(batch.rows[0, 1]), address(batch.rows[1, 1, first:])
        update_tile(rows, rows, n, held, width, address(batch.spare), 1.0, 0, 0)

    for side, inputs, count in ((0, source_inputs, n), (1, target_inputs, m)):
        for i in range(count):
            unit, change = batch.rows[side, 0, i], batch.rows[side, 1, i]
            add_scaled(change, unit, -1.0, width)
            add_scaled(change, unit, -dot(change, unit, width), width)
            input_id, copies = batch.input_ids[side, i], 0
            for other in range(count):
                copies += batch.input_ids[side, other] == input_id
            move(inputs, input_id, change, rate / _PROBE * min(1.0, _FULL_RATE_COPIES / copies), random_bits(key, i))
    return loss


@inlined
def _count_kept(text: TokenStream, key: np.uint64, span: np.ndarray) -> int:
    count = 0
    for position in range(span[0], span[1]):
        count += is_kept(text, key, position)
    return count


@_step
def _run_thread(
    thread: int,
    jobs: Jobs,
    ticket: np.ndarray,
    results: np.ndarray,
    source: TokenStream,
    target: TokenStream,
    source_inputs: Inputs,
    target_inputs: Inputs,
    weights: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    batches: Batches,
) -> None:
    input_ids, figures, vectors, rows, links, spare = batches
    batch = Batches(input_ids[thread], figures[thread], vectors[thread], rows[thread], links[thread], spare[thread])
    while True:
        job = take_ticket(address(ticket))
        if job >= len(jobs.starts):
            return
        pair, key = jobs.starts[job], jobs.keys[job]
        while pair < jobs.stops[job]:
            first, n, m = pair, np.int64(0), np.int64(0)
            while pair < jobs.stops[job]:
                more_n, more_m = _count_kept(source, key, spans[pair, 0]), _count_kept(target, ~key, spans[pair, 1])
                if max(n + more_n, m + more_m) > BATCH_TOKENS:
                    break
                if more_n and more_m:
                    _gather(source, source_inputs, weights[0], key, spans[pair, 0], pair - first, batch, np.int64(0), n)
                    _gather(
                        target, target_inputs, weights[1], ~key, spans[pair, 1], pair - first, batch, np.int64(1), m
                    )
                    n, m = n + more_n, m + more_m
                pair += 1
            results[job, 0] += _learn(
                source_inputs, target_inputs, batch, n, m, jobs.rates[job], random_bits(key, pair)
            )
            results[job, 1] += n + m


def make_batches(threads: int, inputs: tuple[Inputs, Inputs]) -> Batches:
    vectors = scratch_vectors(inputs[0], threads, 2, 2, BATCH_TOKENS)
    rows = vectors.ctypes.data + np.arange(vectors[..., 0].size).reshape(vectors.shape[:-1]) * vectors.strides[-2]
    return Batches(
        input_ids=np.zeros((threads, 2, BATCH_TOKENS), np.int32),
        figures=aligned_zeros(threads, 2, 5, BATCH_TOKENS),
        vectors=vectors,
        rows=rows,
        links=aligned_zeros(threads, 2, BATCH_TOKENS, BATCH_TOKENS),
        spare=aligned_zeros(threads, BATCH_TOKENS * HELD_ROWS),
    )


def contrast_pairs(
    texts: tuple[TokenStream, TokenStream],
    inputs: tuple[Inputs, Inputs],
    weights: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    jobs: Jobs,
    batches: Batches,
) -> np.ndarray:
    """Train on `spans` of at most BATCH_TOKENS a side, and return each job's summed loss and its number of tokens."""
    return run_jobs(_run_thread, len(batches.rows), jobs, *texts, *inputs, weights, spans, batches)
