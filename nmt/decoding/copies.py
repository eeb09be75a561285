"""Keeping a hypothesis to the copies that its source can fill."""

from torch import Tensor

from nmt.data.vocabulary import UNKNOWN

# A copy costs nothing if this share of the attention is on words that can be copied, and much if none is.
_ENOUGH_ATTENTION, _LEAST_ATTENTION = 0.2, 1e-6


class CopyGuard:
    """For each hypothesis: the source positions that UNKNOWN may stand for, and has not yet."""

    def __init__(self, copyable: Tensor) -> None:
        """`copyable` is [sentences, positions], with 1 for a word that can be copied and 0 for the others."""
        self._free = self._attended = copyable / _ENOUGH_ATTENTION

    def adjust(self, candidates: Tensor, scores: Tensor, attention: Tensor) -> None:
        self._attended = attention * self._free
        penalties = self._attended.sum(1, keepdim=True).clamp_(_LEAST_ATTENTION, 1).log_()
        scores.addcmul_(candidates == UNKNOWN, penalties)

    def extend(self, parents: Tensor, units: Tensor) -> None:
        copied, kept = self._attended.argmax(1, keepdim=True)[parents], (units != UNKNOWN)[:, None]
        self._free = self._free[parents].scatter_reduce_(1, copied, kept.to(self._free.dtype), "prod")
