"""Cutting a line that is longer than any sentence that the model has learnt from."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

SENTENCE_ENDS = frozenset([*".!?؟۔…。！？।", "..."])
CLAUSE_ENDS = frozenset(",;:،؛—，；")
_CLOSERS = frozenset('"»”’)]')


def split_long(tokens: Sequence[str], sizes: Sequence[int], limit: int) -> list[slice]:
    """Parts of at most `limit` units, given each token's units: sentences where they fit, else runs of clauses."""
    before = [0, *accumulate(sizes)]
    if before[-1] <= limit:
        return [slice(0, len(tokens))] if tokens else []
    cuts = [0]
    for end in _sentence_ends(tokens):
        while before[end] - before[cuts[-1]] > limit and end - cuts[-1] > 1:
            start = cuts[-1]
            # Near the end, aim at two halves and not at a full part and a scrap.
            rest = before[end] - before[start]
            fitting = [
                stop for stop in range(start + 1, min(end, start + limit + 1)) if before[stop] - before[start] <= limit
            ]
            clauses = [stop for stop in fitting if tokens[stop - 1] in CLAUSE_ENDS]
            aim = before[start] + min(limit, rest / 2)
            cuts.append(min(clauses or fitting, key=lambda stop: abs(before[stop] - aim), default=start + 1))
        cuts.append(end)
    return [slice(start, stop) for start, stop in pairwise(cuts)]


def _sentence_ends(tokens: Sequence[str]) -> list[int]:
    ends, ending = [], False
    for index, token in enumerate(tokens):
        if ending and token not in SENTENCE_ENDS and token not in _CLOSERS:
            ends.append(index)
            ending = False
        ending = ending or token in SENTENCE_ENDS
    return [*ends, len(tokens)]
