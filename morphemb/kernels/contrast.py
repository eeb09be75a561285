"""A contrastive cross-lingual step: a word should find its translation in its own pair, not in the pairs beside it.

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
from numba import njit, prange

from morphemb.kernels.examples import Text, is_kept
from morphemb.kernels.inputs import Inputs, address, aligned_zeros, compose, hot, move, pack, padded, unpack
from morphemb.kernels.simd import LINE, add_scaled, dot, set_scaled, take_ticket
from morphemb.kernels.skipgram import Jobs
from morphemb.kernels.tiles import TILE_INPUTS, TILE_OUTPUTS, dot_tile, exp_negated, update_tile

# For each side. A multiple of LINE and of both sides of a tile.
BATCH_TOKENS = 96
SHARPNESS = 10.0
DIAGONAL = 6.0
# update_tile moves both sides in place. A tiny step, scaled up afterwards, lets every tile read the same vectors.
_PROBE = 2.0**-10
# Every copy of a word in a batch moves its rows, so beyond this many each moves them less.
_FULL_RATE_COPIES = 8
_TINY = 1e-30

_step = njit(cache=True, _nrt=False, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})


class Batches(NamedTuple):
    """Scratch memory. The first axis is the thread, and the second, where it has length 2, the side."""

    entries: np.ndarray  # int32 [2, tokens]
    facts: np.ndarray  # float32 [2, 5, tokens]: each token's pair, weight and place, and its sums of a and of own
    vectors: np.ndarray  # float32 [2, 2, tokens, width]: unit vectors, and their moved copies
    rows: np.ndarray  # int64 [2, 2, tokens]: the addresses of those
    links: np.ndarray  # float32 [2, tokens, tokens]: a, and own
    spare: np.ndarray  # float32: one vector, or one tile's steps


_PAIR, _WEIGHT, _PLACE, _ALL, _OWN = range(5)


@_step
def _gather(
    text: Text,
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
    facts, width = batch.facts[side], batch.vectors.shape[3] - LINE
    for position in range(span[0], span[1]):
        if is_kept(text, key, position):
            entry, unit = text.tokens[position], batch.rows[side, 0, count]
            compose(inputs, entry, address(batch.spare))
            pack(inputs, batch.spare, batch.vectors[side, 0, count])
            set_scaled(unit, unit, 1 / np.sqrt(dot(unit, unit, width) + _TINY), width)
            set_scaled(batch.rows[side, 1, count], unit, 1.0, width)
            batch.entries[side, count] = entry
            facts[_PAIR, count], facts[_WEIGHT, count] = pair, weights[entry]
            facts[_PLACE, count] = DIAGONAL * (position - span[0] + 0.5) / (span[1] - span[0])
            facts[_ALL, count] = facts[_OWN, count] = _TINY
            count += 1


@_step
def _weigh_links(batch: Batches, n: int, m: int) -> None:
    source, target, links, own, tile = batch.facts[0], batch.facts[1], batch.links[0], batch.links[1], batch.spare
    for j in range(0, m, TILE_OUTPUTS):
        for i in range(0, n, TILE_INPUTS):
            xs, ys = address(batch.rows[0, 0, i:]), address(batch.rows[1, 0, j:])
            dot_tile(xs, ys, batch.vectors.shape[3] - LINE, address(tile))
            for lane in range(TILE_INPUTS * TILE_OUTPUTS):
                links[i + lane // TILE_OUTPUTS, j + lane % TILE_OUTPUTS] = SHARPNESS * (1 - tile[lane])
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
def _learn(source_inputs: Inputs, target_inputs: Inputs, batch: Batches, n: int, m: int, rate: float) -> float:
    """Take one step on the batch, and return its summed loss."""
    _weigh_links(batch, n, m)
    source, target, width, loss = batch.facts[0], batch.facts[1], batch.vectors.shape[3] - LINE, 0.0
    for facts, count in ((source, n), (target, m)):
        for i in range(count):
            loss += np.log(facts[_ALL, i] / facts[_OWN, i])
            facts[_ALL, i], facts[_OWN, i] = _PROBE / facts[_ALL, i], _PROBE / facts[_OWN, i]

    for first in range(0, m, TILE_OUTPUTS):
        for i in range(n):
            for j in range(first, first + TILE_OUTPUTS):
                pull = batch.links[1, i, j] * (source[_OWN, i] + target[_OWN, j])
                push = batch.links[0, i, j] * (source[_ALL, i] + target[_ALL, j])
                batch.spare[i * TILE_OUTPUTS + j - first] = pull - push if j < m else np.float32(0)
        update_tile(address(batch.rows[0, 1]), n, address(batch.rows[1, 1, first:]), width, address(batch.spare), 0, 0)

    for side, inputs, count in ((0, source_inputs, n), (1, target_inputs, m)):
        for i in range(count):
            unit, change = batch.rows[side, 0, i], batch.rows[side, 1, i]
            add_scaled(change, unit, -1.0, width)
            add_scaled(change, unit, -dot(change, unit, width), width)
            unpack(inputs, batch.vectors[side, 1, i], batch.spare)
            entry, copies = batch.entries[side, i], 0
            for other in range(count):
                copies += batch.entries[side, other] == entry
            move(inputs, entry, address(batch.spare), rate / _PROBE * min(1.0, _FULL_RATE_COPIES / copies))
    return loss


@hot
def _count_kept(text: Text, key: np.uint64, span: np.ndarray) -> int:
    count = 0
    for position in range(span[0], span[1]):
        count += is_kept(text, key, position)
    return count


@_step
def _run_jobs(
    source: Text,
    target: Text,
    source_inputs: Inputs,
    target_inputs: Inputs,
    weights: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    jobs: Jobs,
    batches: Batches,
    thread: int,
    ticket: np.ndarray,
    results: np.ndarray,
) -> None:
    entries, facts, vectors, rows, links, spare = batches
    batch = Batches(entries[thread], facts[thread], vectors[thread], rows[thread], links[thread], spare[thread])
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
            results[job, 0] += _learn(source_inputs, target_inputs, batch, n, m, jobs.rates[job])
            results[job, 1] += n + m


@njit(parallel=True, cache=True, nogil=True)
def _run_threads(
    source: Text,
    target: Text,
    source_inputs: Inputs,
    target_inputs: Inputs,
    weights: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    jobs: Jobs,
    batches: Batches,
    ticket: np.ndarray,
    results: np.ndarray,
) -> None:
    for thread in prange(len(batches.rows)):
        _run_jobs(
            source,
            target,
            source_inputs,
            target_inputs,
            weights,
            spans,
            jobs,
            batches,
            np.int64(thread),
            ticket,
            results,
        )


def make_batches(threads: int, inputs: tuple[Inputs, Inputs]) -> Batches:
    vectors = aligned_zeros(threads, 2, 2, BATCH_TOKENS, padded(inputs[0].widths.sum()) + LINE)
    rows = vectors.ctypes.data + np.arange(vectors[..., 0].size).reshape(vectors.shape[:-1]) * vectors.strides[-2]
    return Batches(
        entries=np.zeros((threads, 2, BATCH_TOKENS), np.int32),
        facts=aligned_zeros(threads, 2, 5, BATCH_TOKENS),
        vectors=vectors,
        rows=rows,
        links=aligned_zeros(threads, 2, BATCH_TOKENS, BATCH_TOKENS),
        spare=aligned_zeros(threads, max(BATCH_TOKENS * TILE_OUTPUTS, *(side.columns[-1] for side in inputs))),
    )


def cut_to_batch(spans: np.ndarray) -> np.ndarray:
    """Cut both sides of a long pair into the same number of pieces, each of which fits a batch."""
    lengths = spans[:, :, 1] - spans[:, :, 0]
    pieces = -(-lengths.max(axis=1) // BATCH_TOKENS)
    pair = np.repeat(np.arange(len(spans)), pieces)
    piece = np.arange(len(pair)) - (np.cumsum(pieces) - pieces)[pair]
    edges = (piece[:, None] + np.arange(2))[:, None, :]
    cut: np.ndarray = spans[pair, :, :1] + lengths[pair, :, None] * edges // pieces[pair, None, None]
    return cut


def contrast_pairs(
    texts: tuple[Text, Text],
    inputs: tuple[Inputs, Inputs],
    weights: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    jobs: Jobs,
    batches: Batches,
) -> np.ndarray:
    """Train on `spans` from `cut_to_batch`, and return each job's summed loss and its number of tokens."""
    results = np.zeros((len(jobs.starts), 2))
    _run_threads(*texts, *inputs, weights, spans, jobs, batches, np.zeros(1, np.int64), results)
    return results
