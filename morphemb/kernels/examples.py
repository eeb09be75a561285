"""Choosing skipgram's examples for a stretch of the corpus: which tokens stay, their windows and their negatives."""

from typing import NamedTuple

import numpy as np

from morphemb.kernels.inputs import hot
from morphemb.kernels.sampling import below, draw, happens, random_bits

NEGATIVE_USES = 4
# Windows between two uses of a negative: its row is still in the L2 cache.
_REUSE_SPACING = 32


class Text(NamedTuple):
    tokens: np.ndarray  # int32 entries
    sentence_starts: np.ndarray  # int64
    keep: np.ndarray  # uint32 for each entry: its chance of surviving subsampling, out of CERTAIN


class Plan(NamedTuple):
    """One job's examples. Each array has an item for each kept token."""

    positions: np.ndarray  # int64: its place in the corpus
    entries: np.ndarray  # int64
    first: np.ndarray  # int64: its window is the kept tokens first..last, less itself
    last: np.ndarray  # int64
    copies: np.ndarray  # int64: how many kept tokens within the largest radius, itself included, have its target
    outputs: np.ndarray  # int32 [tokens, 1 + negatives]: its target, then its negatives


@hot
def is_kept(text: Text, key: np.uint64, position: int) -> bool:
    return bool(happens(random_bits(key, position), text.keep[text.tokens[position]]))


@hot
def _sentence_of(text: Text, position: int) -> int:
    low, high = 0, len(text.sentence_starts) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if text.sentence_starts[middle] <= position:
            low = middle
        else:
            high = middle
    return low


@hot
def subsample(text: Text, key: np.uint64, start: int, stop: int, window: int, plan: Plan) -> tuple[int, int, int]:
    """Keep tokens of start:stop, and up to `window` more on each side, so that a job's edge never cuts a window.

    Returns (a, b, c): the job's own tokens are window:b of the plan, and a:c includes the margins.
    """
    own_stop = window
    for position in range(start, stop):
        plan.positions[own_stop] = position
        own_stop += is_kept(text, key, position)
    if own_stop == window:
        return window, window, window

    begin, position = window, start - 1
    edge = text.sentence_starts[_sentence_of(text, start)]
    while begin > 0 and position >= edge:
        plan.positions[begin - 1] = position
        begin -= is_kept(text, key, position)
        position -= 1

    end, position = own_stop, stop
    edge = text.sentence_starts[_sentence_of(text, stop - 1) + 1]
    while end < own_stop + window and position < edge:
        plan.positions[end] = position
        end += is_kept(text, key, position)
        position += 1

    for i in range(begin, end):
        plan.entries[i] = text.tokens[plan.positions[i]]
    return begin, own_stop, end


@hot
def choose_windows(text: Text, key: np.uint64, begin: int, end: int, window: int, plan: Plan) -> None:
    """Give each kept token a radius uniform in 1..window, cut at the ends of its sentence."""
    sentence = _sentence_of(text, plan.positions[begin])
    first = stop = begin
    for i in range(begin, end):
        if i == stop:
            while text.sentence_starts[sentence + 1] <= plan.positions[i]:
                sentence += 1
            first = i
            while stop < end and plan.positions[stop] < text.sentence_starts[sentence + 1]:
                stop += 1
        radius = 1 + below(random_bits(key, plan.positions[i]), window)
        plan.first[i] = max(first, i - radius)
        plan.last[i] = min(stop - 1, i + radius)


@hot
def choose_targets(targets: np.ndarray, begin: int, end: int, window: int, plan: Plan) -> None:
    for i in range(begin, end):
        target, copies = targets[plan.entries[i]], 1
        for earlier in range(max(begin, i - window), i):
            same = plan.outputs[earlier, 0] == target
            plan.copies[earlier] += same
            copies += same
        plan.outputs[i, 0], plan.copies[i] = target, copies


@hot
def choose_negatives(noise: np.ndarray, key: np.uint64, window: int, end: int, plan: Plan) -> None:
    """Give the kept tokens window:end their negatives.

    Fetching a random row from memory costs more than the arithmetic on it, so each draw serves `NEGATIVE_USES` windows.
    Those lie too far apart to share a token, so every token still meets independent negatives.
    """
    spacing = max(2 * window + 1, _REUSE_SPACING)
    for i in range(window, end):
        token_key = random_bits(key, plan.positions[i])
        phase = i // spacing + i % spacing
        for j in range(1, plan.outputs.shape[1]):
            if i - spacing < window or (phase + j) % NEGATIVE_USES == 0:
                plan.outputs[i, j] = draw(noise, random_bits(token_key, j))
            else:
                plan.outputs[i, j] = plan.outputs[i - spacing, j]
