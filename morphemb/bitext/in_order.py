"""Aligning the sentences of two versions of a document, by dynamic programming over beads (Gale and Church 1993).

A bead is a few consecutive sentences of each side. Only cells near the confident matches are searched, so time is
linear in the length of the document, however much either version adds or leaves out.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from morphemb.bitext.aligner import line_spans
from morphemb.bitext.evidence import length_gaps, sigmoid
from morphemb.bitext.matching import Matches, Texts, trust
from morphemb.runtime.ragged import Ragged, offsets_of, ranges

# Each bead's numbers of sentences, and its cost. A sentence that is left out costs _SKIP_COST.
_BEADS = {(1, 1): 0.0, (1, 2): 2.0, (2, 1): 2.0, (2, 2): 5.0, (1, 3): 4.5, (3, 1): 4.5}
_SKIP_COST = 1.5
# Tokens are not independent evidence, so their log-likelihood ratios count for less.
_TOKEN_WEIGHT, _LENGTH_WEIGHT = 0.35, 0.35
# Where a token counts for nothing: this far from the score of unrelated sentences towards that of translations.
_BASELINE = 0.25
_ANCHOR_PROBABILITY = 0.8
# The band's margin around anchors, and its greatest half width between them.
_MARGIN, _WIDEST = 2, 40


def align_in_order(texts: Texts, matches: Matches) -> Iterator[tuple[float, slice, slice]]:
    """Each bead that has both sides: its score, and its lines."""
    anchors = _rising(matches.lines[matches.probabilities >= _ANCHOR_PROBABILITY])
    band = _band(anchors, len(texts.tokens[0]), len(texts.tokens[1]))
    cells = np.column_stack([band.owners, band.values])
    ratio, baseline = _calibrate(texts, anchors if len(anchors) else matches.lines)
    gains = np.column_stack([_gains(texts, cells, bead, ratio, baseline) - cost for bead, cost in _BEADS.items()])
    for (i, j), (n, m), gain in _best_path(band, gains):
        yield float(sigmoid(np.array(gain + (n + m) * _SKIP_COST))), slice(i - n, i), slice(j - m, j)


def _rising(pairs: np.ndarray) -> np.ndarray:
    """The longest chain of pairs that rises on both sides."""
    pairs = pairs[np.argsort(pairs[:, 0])]
    ends: list[int] = []
    lengths = []
    for target in pairs[:, 1].tolist():
        lengths.append(length := bisect_left(ends, target))
        ends[length : length + 1] = [target]
    chain, wanted = [], len(ends) - 1
    for index in reversed(range(len(pairs))):
        if lengths[index] == wanted:
            chain.append(index)
            wanted -= 1
    return pairs[chain[::-1]]


def _band(anchors: np.ndarray, n: int, m: int) -> Ragged:
    """For each number of source lines done, from 0 to n, the numbers of target lines that may be done."""
    lows, highs = np.full(n + 1, m), np.zeros(n + 1, np.int64)
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *anchors.tolist(), (n, m)]):
        rows = np.arange(max(0, i - _MARGIN), min(n, next_i + _MARGIN) + 1)
        slope = (next_j - j) / max(1, next_i - i)
        centres, reach = j + (rows - i) * slope, _WIDEST * max(1, slope)
        lows[rows] = np.minimum(lows[rows], (centres - reach).clip(j, next_j) - _MARGIN)
        highs[rows] = np.maximum(highs[rows], (centres + reach).clip(j, next_j) + _MARGIN)
    lows, highs = lows.clip(0, m), highs.clip(0, m)
    return Ragged.from_lengths(highs - lows + 1, ranges(lows, highs - lows + 1))


def _calibrate(texts: Texts, pairs: np.ndarray) -> tuple[float, float]:
    """The ratio of the sides' lengths, and the score for a token that parts translations from their neighbours."""
    some = pairs[:: len(pairs) // 1000 + 1]
    scores = []
    for targets in (some[:, 1], (some[:, 1] + 2) % len(texts.tokens[1])):
        spans = line_spans(texts.tokens, some[:, 0], targets)
        scores.append(texts.aligner.score(texts.tokens, spans).sum() / np.diff(spans).sum())
    return texts.length_ratio(some), float(trust(len(some)) * (scores[1] + _BASELINE * (scores[0] - scores[1])))


def _gains(texts: Texts, cells: np.ndarray, bead: tuple[int, int], ratio: float, baseline: float) -> np.ndarray:
    """The evidence for a bead that ends at each cell."""
    fits = (cells >= bead).all(axis=1)
    edges = [cells[fits, side, None] - (size, 0) for side, size in enumerate(bead)]
    spans = np.stack([tokens.offsets[own] for tokens, own in zip(texts.tokens, edges, strict=True)], axis=1)
    lengths = np.hstack([np.diff(offsets_of(own)[at]) for own, at in zip(texts.characters, edges, strict=True)])
    evidence = (texts.aligner.score(texts.tokens, spans) - baseline * np.diff(spans)[:, :, 0]).mean(axis=1)
    gains = np.full(len(cells), -np.inf, np.float32)
    gains[fits] = _TOKEN_WEIGHT * evidence - _LENGTH_WEIGHT * length_gaps(lengths, ratio) ** 2
    return gains


def _best_path(band: Ragged, gains: np.ndarray) -> list[tuple[tuple[int, int], tuple[int, int], float]]:
    """The beads with both sides, in order: where each ends, its numbers of lines, and its gain."""
    steps = [*_BEADS, (1, 0), (0, 1)]
    starts, lows = band.offsets.tolist(), band.values[band.offsets[:-1]].tolist()
    totals, choices = [0.0], bytearray(1)
    for i in range(len(band)):
        for cell in range(max(1, starts[i]), starts[i + 1]):
            j, best, choice = cell - starts[i] + lows[i], -np.inf, 0
            for step, ((n, m), gain) in enumerate(
                zip(steps, [*gains[cell].tolist(), -_SKIP_COST, -_SKIP_COST], strict=True)
            ):
                if n <= i and 0 <= (place := j - m - lows[i - n]) < starts[i - n + 1] - starts[i - n]:
                    total = totals[starts[i - n] + place] + gain
                    best, choice = (total, step) if total > best else (best, choice)
            totals.append(best)
            choices.append(choice)
    path, (i, j) = [], (len(band) - 1, int(band.values[-1]))
    while i or j:
        cell = starts[i] + j - lows[i]
        n, m = steps[choices[cell]]
        if n and m:
            path.append(((i, j), (n, m), float(gains[cell, choices[cell]])))
        i, j = i - n, j - m
    return path[::-1]
