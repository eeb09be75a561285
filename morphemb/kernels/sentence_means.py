"""BilBOWA's cross-lingual step: pull the mean vectors of a sentence and its translation together.

    loss = |d|^2,   where d = mean(x_1..x_n) - mean(y_1..y_m)
    d loss / d x_i = 2 d / n,   d loss / d y_j = -2 d / m

As in the reference implementation, every x_i moves by -rate * d and every y_j by +rate * d. That is the gradient times
half its sentence's length, so a word learns as much from a long sentence as from a short one. Where repeated words
would carry a mean over half of the way, the rate is lowered to stop it there.
"""

import numpy as np

from morphemb.kernels.compiling import inlined, kernel
from morphemb.kernels.examples import TokenStream, is_kept
from morphemb.kernels.inputs import Inputs, compose, move, scratch_vectors
from morphemb.kernels.jobs import Jobs, run_jobs
from morphemb.kernels.sampling import random_bits
from morphemb.kernels.simd import add_scaled, address, aligned_zeros, clear, dot, set_scaled, take_ticket

_TALLY_SLOTS = 256


@inlined
def _mean(text: TokenStream, inputs: Inputs, key: np.uint64, span: np.ndarray, scratch: np.ndarray, mean: int) -> int:
    """Write the mean of the tokens that survive subsampling, and return their number."""
    vector, width, count = address(scratch[0]), inputs.cache.shape[1], 0
    clear(mean, width)
    for position in range(span[0], span[1]):
        if is_kept(text, key, position):
            compose(
                inputs,
                text.input_ids[text.tokens[position]],
                vector,
                address(scratch[1]),
                random_bits(key, -1 - position),
            )
            add_scaled(mean, vector, 1.0, width)
            count += 1
    set_scaled(mean, mean, 1 / max(count, 1), width)
    return count


@inlined
def _shift(
    text: TokenStream, inputs: Inputs, key: np.uint64, span: np.ndarray, tally: np.ndarray, gap: int, rate: float
) -> None:
    # A word with c copies moves the mean c^2 / n times. Collisions in the tally only add caution.
    count, crowding = 0, 0.0
    clear(address(tally), _TALLY_SLOTS)
    for position in range(span[0], span[1]):
        if is_kept(text, key, position):
            slot = text.input_ids[text.tokens[position]] % _TALLY_SLOTS
            crowding += 2 * tally[slot] + 1
            tally[slot] += 1
            count += 1
    rate *= min(1.0, 0.5 * count / (crowding * abs(rate)))
    for position in range(span[0], span[1]):
        if is_kept(text, key, position):
            move(inputs, text.input_ids[text.tokens[position]], gap, rate, random_bits(key, -1 - position))


@kernel()
def _run_thread(
    thread: int,
    jobs: Jobs,
    ticket: np.ndarray,
    results: np.ndarray,
    source: TokenStream,
    target: TokenStream,
    source_inputs: Inputs,
    target_inputs: Inputs,
    spans: np.ndarray,
    vectors: np.ndarray,
    tallies: np.ndarray,
) -> None:
    texts, inputs, scratch = (source, target), (source_inputs, target_inputs), vectors[thread]
    gap, width = address(scratch[2]), source_inputs.cache.shape[1]
    while True:
        job = take_ticket(address(ticket))
        if job >= len(jobs.starts):
            return
        keys, loss, pairs = (jobs.keys[job], ~jobs.keys[job]), 0.0, 0
        for pair in range(jobs.starts[job], jobs.stops[job]):
            fewest = 1
            for side in range(2):
                mean = address(scratch[2 + side])
                fewest = min(fewest, _mean(texts[side], inputs[side], keys[side], spans[pair, side], scratch, mean))
            # With one side empty, the step would only pull the other to the origin.
            if fewest == 0:
                continue
            add_scaled(gap, address(scratch[3]), -1.0, width)
            loss += dot(gap, gap, width)
            pairs += 1
            for side in range(2):
                rate = (2 * side - 1) * jobs.rates[job]
                _shift(texts[side], inputs[side], keys[side], spans[pair, side], tallies[thread], gap, rate)
        results[job, 0], results[job, 1] = loss, pairs


def pull_means(
    texts: tuple[TokenStream, TokenStream], inputs: tuple[Inputs, Inputs], spans: np.ndarray, jobs: Jobs, threads: int
) -> np.ndarray:
    """Train on `spans` [pair, side, (start, stop)], and return each job's summed loss and its number of pairs."""
    scratch = scratch_vectors(inputs[0], threads, 4), aligned_zeros(threads, _TALLY_SLOTS)
    return run_jobs(_run_thread, threads, jobs, *texts, *inputs, spans, *scratch)
