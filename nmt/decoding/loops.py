"""Stopping a hypothesis from going round in a loop, as in "the first kind of the first kind of"."""

from collections.abc import Sequence
from itertools import compress, count
from operator import eq

import torch
from torch import Tensor

from nmt.data.vocabulary import UNKNOWN

_LONGEST_PERIOD = 12
# So many units in a row must repeat those one period earlier, and at least a whole period.
_SHORTEST_REPEAT = 3
_NONE = -1


def repeats_itself(units: Sequence[str]) -> bool:
    """Whether a source says a word or a phrase twice running, punctuation aside. Its translation may then do so too."""
    words = [unit for unit in units if unit[:1].isalnum()]
    return any(
        words[start : start + period] == words[start + period : start + 2 * period]
        for period in range(1, min(_LONGEST_PERIOD, len(words) // 2) + 1)
        for start in compress(count(), map(eq, words, words[period:]))
    )


class LoopGuard:
    """For each hypothesis and period: the unit that far back, and how many units in a row have equalled that one."""

    def __init__(self, exempt: Tensor) -> None:
        self._needed = torch.arange(1, _LONGEST_PERIOD + 1, device=exempt.device).clamp_(min=_SHORTEST_REPEAT)
        self._recent = exempt.new_full((len(exempt), _LONGEST_PERIOD), _NONE, dtype=torch.int64)
        self._runs, self._exempt = torch.zeros_like(self._recent), exempt[:, None]

    def forbids(self, candidates: Tensor) -> Tensor:
        """Which of each hypothesis's candidates would complete a loop."""
        closing = self._recent.where(self._runs + 1 >= self._needed, _NONE)
        return (candidates.unsqueeze(2) == closing.unsqueeze(1)).any(2)

    def extend(self, parents: Tensor, units: Tensor) -> None:
        recent, self._exempt, units = self._recent[parents], self._exempt[parents], units[:, None]
        self._runs = (self._runs[parents] + 1) * (recent == units)
        # Each UNKNOWN stands for a different word.
        self._recent = torch.cat([units.masked_fill((units == UNKNOWN) | self._exempt, _NONE), recent[:, :-1]], 1)
