"""Choosing skipgram's examples for a stretch of the corpus: which tokens stay, their contexts and their negatives."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from morphemb.kernels.compiling import inlined
from morphemb.kernels.sampling import below, draw, happens, random_bits
from morphemb.kernels.tiles import HELD_ROWS

# Consecutive tokens that are trained together, against the same outputs.
BLOCK = HELD_ROWS
# Outputs between two updates of a block's vectors.
CHUNK = 32
# Fetching a random row from memory costs more than the arithmetic on it, so a draw stands for this many blocks' draws.
NEGATIVE_USES = 4
# Copies of a pair in a chunk cannot see each other's changes, so a long run of one word would overshoot and diverge.
# Beyond this many, each counts for less.
FULL_WEIGHT_COPIES = 6


class TokenStream(NamedTuple):
    tokens: np.ndarray  # int32 entries
    sentence_starts: np.ndarray  # int64
    keep: np.ndarray  # uint32 for each entry: its chance of surviving subsampling, out of CERTAIN
    input_ids: np.ndarray  # int32 for each entry: the number of its input vector


class Sampling(NamedTuple):
    window: int
    negative: int
    # A token meets one negative, of this weight, where word2vec would draw this many.
    negative_weight: int


class KeptTokens(NamedTuple):
    """One job's tokens after subsampling. Each array is int64, with an item for each token."""

    positions: np.ndarray  # its place in the corpus
    input_ids: np.ndarray
    targets: np.ndarray  # the output row by which its neighbours predict it
    first: np.ndarray  # its context is the kept tokens first..last, less itself
    last: np.ndarray


class Block(NamedTuple):
    """The kept tokens start:stop. They meet `contexts` kept tokens from `first` on, then `negatives` draws."""

    start: int
    stop: int
    first: int
    contexts: int
    negatives: int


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
def bound_contexts(text: TokenStream, begin: int, end: int, window: int, kept: KeptTokens) -> None:
    """Give each kept token its window, cut at the ends of its sentence."""
    sentence = _sentence_of(text, kept.positions[begin])
    first = stop = begin
    for i in range(begin, end):
        if i == stop:
            while text.sentence_starts[sentence + 1] <= kept.positions[i]:
                sentence += 1
            first = i
            while stop < end and kept.positions[stop] < text.sentence_starts[sentence + 1]:
                stop += 1
        kept.first[i] = max(first, i - window)
        kept.last[i] = min(stop - 1, i + window)


@inlined
def choose_block(kept: KeptTokens, start: int, stop: int, sampling: Sampling, random: np.uint64) -> Block:
    """The block has its average token's share of negatives, and none if no token has a context."""
    window, negative, weight = sampling
    margin, lengths, active = 1 + below(random, window), 0, 0
    for i in range(start, stop):
        lengths += kept.last[i] - kept.first[i]
        active += kept.last[i] > kept.first[i]
    first, last = max(kept.first[start], start - margin), min(kept.last[stop - 1], stop - 1 + margin)
    negatives = math.ceil(negative * lengths * (window + 1) / (2 * window * weight * max(active, 1)))
    return Block(start, stop, first, last + 1 - first, negatives)


@inlined
def discount_copies(kept: KeptTokens, block: Block, discounts: np.ndarray) -> None:
    """Write each token's share of a full weight. A word is taken to be as common among the contexts as in the block."""
    for j in range(BLOCK):
        copies = 0
        for other in range(block.start, block.stop):
            copies += kept.targets[other] == kept.targets[block.start + j]
        pair_copies = copies * copies * min(block.contexts, CHUNK) / BLOCK
        discounts[j] = (block.start + j < block.stop) * FULL_WEIGHT_COPIES / max(pair_copies, FULL_WEIGHT_COPIES)


@inlined
def context_weight(kept: KeptTokens, block: Block, window: int, token: int, context: int) -> np.float32:
    """word2vec's chance of training this pair, over the chance that the block's margin reaches the context."""
    i = np.uint64(token)  # an unsigned index spares the check for a negative one
    is_near = (kept.first[i] <= context) & (context <= kept.last[i]) & (context != token)
    outside = max(1, block.start - context, context + 1 - block.stop)
    return np.float32(is_near * (window + 1 - abs(context - token))) * (
        np.float32(1) / np.float32(window + 1 - outside)
    )


@register_jitable
def draws_until(block: int, sampling: Sampling) -> int:
    """A job's negatives are one list of draws. Those of this block end here, and overlap those of the block before."""
    drawn = (sampling.window + 1) * sampling.negative
    return math.ceil(drawn / sampling.negative_weight) + block * math.ceil(drawn / NEGATIVE_USES)


@inlined
def draw_negatives(noise: np.ndarray, key: np.uint64, count: int, draws: np.ndarray) -> None:
    for counter in range(count):
        draws[counter] = draw(noise, random_bits(key, counter))
