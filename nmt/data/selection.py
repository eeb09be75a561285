"""Choosing the sentences of a large text that are most like a small one.

This is Moore and Lewis's (2010) difference of cross-entropies, over words and pairs of words. Only the small text's
n-grams are counted, and the large one waits in a file between two passes, so memory does not grow with it.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from typing import IO

# The small text's model is mixed with the large one's, which bounds what an n-gram that it lacks can cost.
_OWN_SHARE = 0.5
_WORD = re.compile(r"\w+")

Ngram = str | tuple[str, str]


def nearest_sentences(
    sentences: Iterable[str], wanted: Iterable[str], count: int, fold: Callable[[str], str], spool: IO[bytes]
) -> list[str]:
    """At most `count` distinct sentences, the nearest to the `wanted` ones first. `spool` is an empty file."""

    def ngrams(sentence: str) -> list[Ngram]:
        words = _WORD.findall(fold(sentence))
        return [*words, *pairwise(["", *words, ""])]

    own = Counter(chain.from_iterable(map(ngrams, wanted)))
    general: Counter[Ngram] = Counter()
    total = 0
    for sentence in sentences:
        found = ngrams(sentence)
        general.update(filter(own.__contains__, found))
        total += len(found)
        spool.write(f"{sentence}\n".encode())
    # The log of the ratio of the two models, less that of an n-gram which only the large text has.
    odds = _OWN_SHARE / (1 - _OWN_SHARE) * total / own.total()
    gains = {ngram: math.log1p(odds * own[ngram] / n) for ngram, n in general.items()}
    mean = sum(gains[ngram] * n for ngram, n in general.items()) / (total or 1)

    best: list[tuple[float, str]] = []
    held: set[str] = set()
    spool.seek(0)
    for sentence in (line[:-1].decode() for line in spool):
        if sentence not in held:
            found = ngrams(sentence)
            # A mean over the sentence would favour the shortest, whose means vary most. This is a z-score.
            score = sum(gains.get(ngram, 0) - mean for ngram in found) / math.sqrt(len(found))
            held.add(sentence)
            if len(best) < count:
                heapq.heappush(best, (score, sentence))
            else:
                held.remove(heapq.heappushpop(best, (score, sentence))[1])
    return [sentence for _, sentence in sorted(best, reverse=True)]
