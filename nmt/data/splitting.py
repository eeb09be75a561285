"""Cutting a line into segments like the lines that the model learnt from. It would drop much of a longer one."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from nmt.data.sentences import STOPS

CLAUSE_MARKS = frozenset(",;:،؛—–，；、")
_CLOSING = frozenset(f"{STOPS})]}}»”’%٪").union(CLAUSE_MARKS)
_OPENING = frozenset("([{«“‘")
# What a cut costs after a stop, after a clause mark, before a word that tends to open sentences, between other words,
# and where it would part a word from its clitic or mark. Missing the wanted length by its whole size costs 1.
_AT_STOP, _AT_CLAUSE, _AT_OPENER, _AT_WORD, _AT_ATTACHED = 0.0, 0.3, 0.9, 1.5, 4.0
# The wanted length, over the training lines' mean. With no marks to cut at, shorter pieces lose fewer words.
_USUAL, _USUAL_UNMARKED = 1.25, 0.9
_MOST_OPENERS = 300
# A model that saw a single sentence in this share of its lines translates one well.
_ENOUGH_SINGLE = 0.2


@dataclass(frozen=True)
class LineShape:
    """What the training text's source lines were like. Lengths are in units.

    A sentence is cut at clause marks and openers if it is longer than `long`, and anywhere if longer than `longest`.
    `sentences` is how many to translate together, and `openers` are the words that tend to begin a line.
    """

    mean: float
    long: int
    longest: int
    sentences: int | None = None
    openers: tuple[str, ...] = ()

    @classmethod
    def measure(cls, tokens: Sequence[Sequence[str]], lengths: np.ndarray, sentences: Sequence[int]) -> "LineShape":
        mean, (long, longest) = float(lengths.mean()), np.percentile(lengths, [97, 99.5])
        counts, firsts = Counter(chain.from_iterable(tokens)), Counter(line[0] for line in tokens if line)
        openers = [word for word, n in firsts.most_common() if n >= max(3, counts[word] / 2) and word[0].isalpha()]
        limits = math.ceil(max(long, 1.5 * mean)), math.ceil(max(longest, 1.5 * mean))
        return cls(round(mean, 2), *limits, sentences_together(sentences), tuple(openers[:_MOST_OPENERS]))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "LineShape":
        mean, (long, longest, sentences) = (
            float(record["mean"]),
            (int(record[n]) for n in ("long", "longest", "sentences")),
        )
        if not min(mean, long, longest, sentences) >= 1:
            raise ValueError("its line_shape has a number below 1")
        return cls(mean, long, longest, sentences, tuple(map(str, record["openers"])))

    @classmethod
    def estimate(cls, mean: float) -> "LineShape":
        """For a translator that stored no shape."""
        return cls(mean, max(10, round(2 * mean)), max(16, round(3 * mean)))

    def widened(self, other: "LineShape") -> "LineShape":
        """For a model that has learnt from both."""
        lengths = max(self.mean, other.mean), max(self.long, other.long), max(self.longest, other.longest)
        return LineShape(*lengths, self.sentences, tuple(dict.fromkeys(self.openers + other.openers)))


def sentences_together(counts: Sequence[int]) -> int:
    """From the sentences in each line. A model that seldom saw one alone would add others to it."""
    return 1 if counts.count(1) >= _ENOUGH_SINGLE * len(counts) else max(1, round(np.percentile(counts, 90)))


def group_sentences(sentences: list[str], most: int) -> list[str]:
    """The fewest runs of at most so many sentences, as even as can be."""
    groups = math.ceil(len(sentences) / most)
    cuts = [len(sentences) * index // groups for index in range(groups + 1)]
    return ["".join(sentences[start:stop]) for start, stop in pairwise(cuts)]


def is_attached(last: str, first: str, is_clitic: Callable[[str], bool]) -> bool:
    """Whether a cut between these tokens would part a word from its clitic or its mark."""
    joined = (is_clitic(last) and last[0].isalpha()) or (is_clitic(first) and not first[0].isalpha())
    return joined or first[0] in _CLOSING or last in _OPENING


def split_long(
    tokens: Sequence[str], sizes: Sequence[int], shape: LineShape, is_clitic: Callable[[str], bool]
) -> list[slice]:
    """Segments of at most `shape.longest` units, given each token's units. A longer token stands alone."""
    before = [0, *accumulate(sizes)]
    if before[-1] <= shape.long:
        return [slice(0, len(tokens))] if tokens else []
    is_marked = before[-1] <= shape.longest * (1 + sum(token in CLAUSE_MARKS for token in tokens))
    openers = frozenset(shape.openers)
    usual = min(shape.long, (_USUAL if is_marked else _USUAL_UNMARKED) * shape.mean)

    def cut_cost(stop: int) -> float:
        last, first = tokens[stop - 1], tokens[stop]
        if is_attached(last, first, is_clitic):
            return _AT_ATTACHED
        if last[0] in STOPS or last in CLAUSE_MARKS:
            return _AT_STOP if last[0] in STOPS else _AT_CLAUSE
        # Two openers in a row, such as "why did", begin one sentence.
        return _AT_OPENER if first in openers and not (last in openers and stop == cuts[-1] + 1) else _AT_WORD

    cuts, cost = [0], _AT_STOP
    while (rest := before[-1] - before[start := cuts[-1]]) > shape.long and start < len(tokens) - 1:
        aim = rest / max(2, round(rest / usual))
        reach = range(start + 1, min(len(tokens), start + shape.longest + 1))
        costs = {stop: cut_cost(stop) for stop in reach if before[stop] - before[start] <= shape.longest}
        # What follows a cut between words is the rest of the same long run, and is cut as finely.
        if rest <= shape.longest and cost <= _AT_CLAUSE:
            costs = {stop: each for stop, each in costs.items() if each <= _AT_OPENER}
            if not costs:
                break
        misses = {stop: abs(before[stop] - before[start] - aim) / aim for stop in costs}
        cuts.append(min(costs, key=lambda stop: costs[stop] + misses[stop], default=start + 1))
        cost = costs.get(cuts[-1], _AT_WORD)
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(tokens)])]
