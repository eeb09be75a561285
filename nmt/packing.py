"""A batch without padding: all first tokens, then all second tokens and so on, longest sentence first.

The sentences still running at any step are thus a prefix of those at the step before.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor


class Packing:
    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        self._device = device
        self._lengths = lengths
        self.order = np.argsort(-lengths, kind="stable")
        self.rank = np.argsort(self.order)
        running = lengths[self.order] > np.arange(lengths.max())[:, None]
        self._steps, self._ranks = np.nonzero(running)
        self.sizes: list[int] = running.sum(1).tolist()
        self._starts = np.concatenate([[0], np.cumsum(self.sizes)])

    def tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(self._device, torch.int64, non_blocking=True)

    def pack(self, joined: np.ndarray) -> np.ndarray:
        """From the sentences' items end to end, in their given order."""
        firsts = np.cumsum(self._lengths) - self._lengths
        packed: np.ndarray = joined[firsts[self.order[self._ranks]] + self._steps]
        return packed

    def pad(self, packed: Tensor, rows: np.ndarray | None = None) -> Tensor:
        """[sentences, steps, width]. The i-th longest sentence goes to row i, or to rows[i]."""
        sentences, steps = self.sizes[0], len(self.sizes)
        places = self.tensor((self._ranks if rows is None else rows[self._ranks]) * steps + self._steps)
        result = packed.new_zeros((sentences * steps, packed.shape[1]))
        return result.index_copy_(0, places, packed).view(sentences, steps, -1)

    def shifted(self, first: Tensor, packed: Tensor) -> Tensor:
        """Each token's value from the step before; `first` comes before the first step."""
        return torch.cat([first, packed.index_select(0, self._previous)])

    @cached_property
    def _previous(self) -> Tensor:
        later = slice(self.sizes[0], None)
        return self.tensor(self._starts[self._steps[later] - 1] + self._ranks[later])

    @cached_property
    def reversal(self) -> Tensor:
        """The permutation that turns each sentence back to front. It is its own inverse."""
        return self.tensor(self._starts[self._lengths[self.order][self._ranks] - 1 - self._steps] + self._ranks)

    @cached_property
    def last(self) -> Tensor:
        """Where each sentence ends, longest first."""
        return self.tensor(self._starts[self._lengths[self.order] - 1] + np.arange(len(self.order)))
