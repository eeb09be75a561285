"""Beam search over a batch of sentences. Only live hypotheses are scored, and no sentence affects another.

Each step keeps a sentence's `beam` best extensions, and those that end are set aside. A log-probability can only
fall, so a hypothesis is dropped once it could not enter the n-best list even at the greatest length.
"""

from bisect import insort
from typing import NamedTuple, Protocol

import numpy as np

from nmt.vocabulary import END


class Extensions(NamedTuple):
    """For each hypothesis: its likeliest next units in any order, their scores, END's score, and where it looked."""

    units: np.ndarray
    scores: np.ndarray
    end_scores: np.ndarray
    attended: np.ndarray


class StepScorer(Protocol):
    def extend(self, parents: np.ndarray, units: np.ndarray, sentences: np.ndarray, count: int) -> Extensions:
        """Add a unit to each parent (a row of the last call; at first, a sentence). `sentences` is sorted."""


class Hypothesis(NamedTuple):
    """`attended` is the source position with the most attention for each unit. END is left out."""

    score: float
    units: list[int]
    attended: list[int]


def places_in_runs(sorted_values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where each run of equal values starts, and each value's run and its place in that run."""
    is_first = np.ones(len(sorted_values), bool)
    is_first[1:] = sorted_values[1:] != sorted_values[:-1]
    starts, runs = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    return starts, runs, np.arange(len(runs)) - starts[runs]


def beam_search(
    scorer: StepScorer, limits: np.ndarray, beam: int, n_best: int, length_penalty: float, margin: float = np.inf
) -> list[list[Hypothesis]]:
    """The best translations of each sentence, of 1 to limits[i] units. `margin` drops what trails the best by more."""
    divisors = ((5 + np.arange(limits.max() + 2)) / 6) ** length_penalty
    finished: list[list[tuple[float, int, int]]] = [[] for _ in limits]
    floors = np.full(len(limits), -np.inf)
    history: list[tuple[list[int], list[int], list[int]]] = []
    sentences = parents = np.arange(len(limits))
    units, scores = np.full(len(limits), END), np.zeros(len(limits))
    while len(sentences):
        length = len(history)
        # END may not come first, so one more is needed then.
        extensions = scorer.extend(parents, units, sentences, beam + (length == 0))
        history.append((parents.tolist(), units.tolist(), extensions.attended.tolist()))
        next_units, next_scores = _allowed(extensions, length == 0, limits[sentences] == length)
        best, parents, units, live = _best(sentences, scores[:, None] + next_scores, next_units, beam)

        kept = np.isfinite(best) & (best >= best[:, :1] - margin)
        for row, place in np.argwhere(kept & (units == END)).tolist():
            done = finished[live[row]]
            insort(done, (-float(best[row, place] / divisors[length + 1]), length, int(parents[row, place])))
            del done[n_best:]
            if len(done) == n_best:
                floors[live[row]] = -done[-1][0]
        kept &= (units != END) & (best / divisors[limits[live] + 1, None] > floors[live, None])
        sentences, parents, units, scores = live[np.nonzero(kept)[0]], parents[kept], units[kept], best[kept]
    return [[_trace(history, -cost, length, row) for cost, length, row in done] for done in finished]


def _allowed(extensions: Extensions, first: bool, at_limit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    units, scores = extensions.units, extensions.scores
    if first:
        scores[units == END] = -np.inf
    if at_limit.any():
        scores[at_limit] = -np.inf
        units[at_limit, 0], scores[at_limit, 0] = END, extensions.end_scores[at_limit]
    return units, scores


def _best(sentences: np.ndarray, scores: np.ndarray, units: np.ndarray, beam: int) -> tuple[np.ndarray, ...]:
    """Each live sentence's best extensions as (scores, parent rows, units), with -inf for none, and the sentences."""
    starts, runs, places = places_in_runs(sentences)
    table = np.full((len(starts), places.max() + 1, scores.shape[1]), -np.inf)
    table[runs, places] = scores
    table = table.reshape(len(starts), -1)
    chosen = np.argsort(-table, axis=1, kind="stable")[:, :beam]
    parents = np.minimum(starts[:, None] + chosen // scores.shape[1], len(sentences) - 1)
    return np.take_along_axis(table, chosen, 1), parents, units[parents, chosen % scores.shape[1]], sentences[starts]


def _trace(history: list[tuple[list[int], list[int], list[int]]], score: float, length: int, row: int) -> Hypothesis:
    units, attended = [], []
    for step in range(length, 0, -1):
        parents, step_units, _ = history[step]
        units.append(step_units[row])
        row = parents[row]
        attended.append(history[step - 1][2][row])
    return Hypothesis(score, units[::-1], attended[::-1])
