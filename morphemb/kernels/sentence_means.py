"""BilBOWA's cross-lingual step: pull the mean vectors of a sentence and its translation together.

    loss = |d|^2,   where d = mean(x_1..x_n) - mean(y_1..y_m)
    d loss / d x_i = 2 d / n,   d loss / d y_j = -2 d / m

As in the reference implementation, every x_i moves by -rate * d and every y_j by +rate * d. That is the gradient times
half its sentence's length, so a word learns as much from a long sentence as from a short one. Where repeated words
would carry a mean over half of the way, the rate is lowered to stop it there.
"""

import numpy as np
from numba import njit, prange

from morphemb.kernels.examples import Text, is_kept
from morphemb.kernels.inputs import Inputs, address, aligned_zeros, compose, hot, move, pack, unpack
from morphemb.kernels.simd import LINE, add_scaled, dot, set_scaled, take_ticket
from morphemb.kernels.skipgram import Jobs

_TALLY_SLOTS = 256


@hot
def _mean(
    text: Text, inputs: Inputs, key: np.uint64, start: int, stop: int, scratch: np.ndarray, mean: np.ndarray
) -> int:
    """Write the packed mean of the tokens that survive subsampling, and return their number."""
    vector, total, width, count = address(scratch[0]), address(scratch[1]), inputs.columns[-1], 0
    set_scaled(total, total, 0.0, width)
    for position in range(start, stop):
        if is_kept(text, key, position):
            compose(inputs, text.tokens[position], vector)
            add_scaled(total, vector, 1.0, width)
            count += 1
    set_scaled(total, total, 1 / max(count, 1), width)
    pack(inputs, scratch[1], mean)
    return count


@hot
def _shift(
    text: Text, inputs: Inputs, key: np.uint64, start: int, stop: int, scratch: np.ndarray, gap: np.ndarray, rate: float
) -> None:
    # A word with c copies moves the mean c^2 / n times. Collisions in the tally only add caution.
    tally, count, crowding = scratch[4], 0, 0.0
    set_scaled(address(tally), address(tally), 0.0, _TALLY_SLOTS)
    for position in range(start, stop):
        if is_kept(text, key, position):
            slot = text.tokens[position] % _TALLY_SLOTS
            crowding += 2 * tally[slot] + 1
            tally[slot] += 1
            count += 1
    rate *= min(1.0, 0.5 * count / (crowding * abs(rate)))

    unpack(inputs, gap, scratch[0])
    for position in range(start, stop):
        if is_kept(text, key, position):
            move(inputs, text.tokens[position], address(scratch[0]), rate)


@njit(cache=True, _nrt=False, error_model="numpy")
def _run_jobs(
    source: Text,
    target: Text,
    source_inputs: Inputs,
    target_inputs: Inputs,
    spans: np.ndarray,
    jobs: Jobs,
    scratch: np.ndarray,
    ticket: np.ndarray,
    results: np.ndarray,
) -> None:
    texts, inputs = (source, target), (source_inputs, target_inputs)
    gap, width = scratch[2], scratch.shape[1]
    while True:
        job = take_ticket(address(ticket))
        if job >= len(jobs.starts):
            return
        keys, loss, pairs = (jobs.keys[job], ~jobs.keys[job]), 0.0, 0
        for pair in range(jobs.starts[job], jobs.stops[job]):
            fewest = 1
            for side in range(2):
                start, stop = spans[pair, side, 0], spans[pair, side, 1]
                fewest = min(
                    fewest, _mean(texts[side], inputs[side], keys[side], start, stop, scratch, scratch[2 + side])
                )
            # With one side empty, the step would only pull the other to the origin.
            if fewest == 0:
                continue
            add_scaled(address(gap), address(scratch[3]), -1.0, width)
            loss += dot(address(gap), address(gap), width)
            pairs += 1
            for side in range(2):
                start, stop = spans[pair, side, 0], spans[pair, side, 1]
                _shift(
                    texts[side], inputs[side], keys[side], start, stop, scratch, gap, (2 * side - 1) * jobs.rates[job]
                )
        results[job, 0], results[job, 1] = loss, pairs


@njit(parallel=True, cache=True, nogil=True)
def _run_threads(
    source: Text,
    target: Text,
    source_inputs: Inputs,
    target_inputs: Inputs,
    spans: np.ndarray,
    jobs: Jobs,
    scratch: np.ndarray,
    ticket: np.ndarray,
    results: np.ndarray,
) -> None:
    for thread in prange(len(scratch)):
        _run_jobs(source, target, source_inputs, target_inputs, spans, jobs, scratch[thread], ticket, results)


def pull_means(
    texts: tuple[Text, Text], inputs: tuple[Inputs, Inputs], spans: np.ndarray, jobs: Jobs, threads: int
) -> np.ndarray:
    """Train on `spans` [pair, side, (start, stop)], and return each job's summed loss and its number of pairs."""
    scratch = aligned_zeros(threads, 5, max(_TALLY_SLOTS, *(side.columns[-1] for side in inputs)) + LINE)
    results = np.zeros((len(jobs.starts), 2))
    _run_threads(*texts, *inputs, spans, jobs, scratch, np.zeros(1, np.int64), results)
    return results
