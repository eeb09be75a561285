"""Choosing skipgram's examples for a stretch of the corpus: which tokens stay, their contexts and their negatives."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from morphemb.kernels.compiling import inlined
from morphemb.kernels.sampling import below, draw, happens, random_bits
from morphemb.kernels.tiles import HELD_ROWS

# Consecutive tokens that share a radius and their negatives.
BLOCK = HELD_ROWS
# Fetching a random row from memory costs more than the arithmetic on it, so a draw serves this many blocks on average.
NEGATIVE_USES = 4
# Outputs between two updates of a block's vectors.
CHUNK = 24
# Copies of a pair in a chunk cannot see each other's changes, so a long run of one word would overshoot and diverge.
# Beyond this many, each counts for less.
FULL_WEIGHT_COPIES = 6


class TokenStream(NamedTuple):
    tokens: np.ndarray  # int32 entries
    sentence_starts: np.ndarray  # int64
    keep: np.ndarray  # uint32 for each entry: its chance of surviving subsampling, out of CERTAIN
    input_ids: np.ndarray  # int32 for each entry: the number of its input vector


class KeptTokens(NamedTuple):
    """One job's tokens after subsampling. Each array is int64, with an item for each token."""

    positions: np.ndarray  # its place in the corpus
    input_ids: np.ndarray
    targets: np.ndarray  # the output row by which its neighbours predict it
    first: np.ndarray  # its context is the kept tokens first..last, less itself
    last: np.ndarray


@inlined
def is_kept(text: TokenStream, key: np.uint64, position: int) -> bool:
    return bool(happens(random_bits(key, position), text.keep[text.tokens[position]]))


@inlined
def _sentence_of(text: TokenStream, position: int) -> int:
    low, high = 0, len(text.sentence_starts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if text.sentence_starts[middle] <= position:
            low = middle
        else:
            high = middle
    return low


@inlined
def subsample(
    text: TokenStream, targets: np.ndarray, key: np.uint64, start: int, stop: int, window: int, kept: KeptTokens
) -> tuple[int, int, int]:
    """Keep tokens of start:stop, and up to `window` more on each side, so that a job's edge never cuts a context.

    Returns (a, b, c): the job's own tokens are window:b of `kept`, and a:c includes the margins.
    """
    own_stop = window
    for position in range(start, stop):
        kept.positions[own_stop] = position
        own_stop += is_kept(text, key, position)
    if own_stop == window:
        return window, window, window

    begin, position = window, start - 1
    edge = text.sentence_starts[_sentence_of(text, start)]
    while begin > 0 and position >= edge:
        kept.positions[begin - 1] = position
        begin -= is_kept(text, key, position)
        position -= 1

    end, position = own_stop, stop
    edge = text.sentence_starts[_sentence_of(text, stop - 1) + 1]
    while end < own_stop + window and position < edge:
        kept.positions[end] = position
        end += is_kept(text, key, position)
        position += 1

    for i in range(begin, end):
        entry = text.tokens[kept.positions[i]]
        kept.input_ids[i], kept.targets[i] = text.input_ids[entry], targets[entry]
    return begin, own_stop, end


@inlined
def choose_contexts(text: TokenStream, key: np.uint64, begin: int, end: int, window: int, kept: KeptTokens) -> None:
    """Give the tokens window:end a radius uniform in 1..window, cut at their sentence's ends. A block shares one."""
    sentence = _sentence_of(text, kept.positions[begin])
    first = stop = begin
    radius, next_block = 0, window
    for i in range(begin, end):
        if i == stop:
            while text.sentence_starts[sentence + 1] <= kept.positions[i]:
                sentence += 1
            first = i
            while stop < end and kept.positions[stop] < text.sentence_starts[sentence + 1]:
                stop += 1
        if i == next_block:
            radius, next_block = 1 + below(random_bits(key, kept.positions[i]), window), i + BLOCK
        kept.first[i] = max(first, i - radius)
        kept.last[i] = min(stop - 1, i + radius)


@inlined
def weigh_block(
    kept: KeptTokens, start: int, size: int, negative: int, for_context: np.ndarray, for_noise: np.ndarray
) -> tuple[int, int]:
    """Write the weight of each token's positive and negative examples. Return the block's pairs and its negatives.

    The block has the negatives of its average token, and each token weighs them by the length of its own context.
    """
    pairs = active = 0
    for i in range(start, start + size):
        pairs += kept.last[i] - kept.first[i]
        active += kept.last[i] > kept.first[i]
    negatives = (negative * pairs + active // 2) // max(active, 1)
    contexts = min(kept.last[start + size - 1] - kept.first[start] + 1, CHUNK)
    for j in range(size):
        i, copies = start + j, 0
        for other in range(start, start + size):
            copies += kept.targets[other] == kept.targets[i]
        # The word is taken to be as common among the contexts as it is in the block.
        for_context[j] = FULL_WEIGHT_COPIES / max(copies * copies * contexts / BLOCK, FULL_WEIGHT_COPIES)
        for_noise[j] = -for_context[j] * negative * (kept.last[i] - kept.first[i]) / max(negatives, 1)
    for j in range(size, BLOCK):
        for_context[j] = for_noise[j] = 0
    return pairs, negatives


@register_jitable
def draws_until(block: int, window: int, negative: int) -> int:
    """A job's negatives are one list of draws. Those of this block end here, and overlap those of the block before."""
    return 2 * window * negative + block * (((window + 1) * negative + NEGATIVE_USES - 1) // NEGATIVE_USES)


@inlined
def draw_negatives(noise: np.ndarray, key: np.uint64, count: int, draws: np.ndarray) -> None:
    for counter in range(count):
        draws[counter] = draw(noise, random_bits(key, counter))
