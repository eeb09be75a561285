"""Sampling translations, as a search with a beam of one."""

import torch
from torch import Tensor

from nmt.decoding.scoring import UnitScorer

# A model of little text spreads much probability over nonsense, so only its likeliest units are drawn from.
_CHOICES = 10


class SamplingScorer(UnitScorer):
    """Adds Gumbel noise to another's log-probabilities, so that the best unit is a draw from their distribution."""

    def __init__(self, scorer: UnitScorer, generator: torch.Generator) -> None:
        self._scorer, self._generator = scorer, generator

    def likeliest(self, states: Tensor, count: int) -> tuple[Tensor, Tensor]:
        units, scores = self._scorer.likeliest(states, max(count, _CHOICES))
        noise = torch.empty_like(scores).exponential_(generator=self._generator).clamp_(min=1e-20).log_()
        return units, scores - noise
