"""Between a padded batch, [sentences, places, ...], and its rows without the padding, [rows, ...].

In training a sentence's places are its positions, and in search they are its hypotheses.
"""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Packing:
    """`kept` lists the places that have a row. It is None if they all have one."""

    sentences: int
    width: int
    kept: Tensor | None = None

    @classmethod
    def of(cls, mask: Tensor, padded: bool) -> "Packing":
        """A `padded` one keeps every place, so no shape depends on the mask's values."""
        kept = None if padded else mask.flatten().nonzero()[:, 0]
        return cls(mask.shape[0], mask.shape[1], None if kept is None or len(kept) == mask.numel() else kept)

    def pack(self, values: Tensor) -> Tensor:
        rows = values.flatten(0, 1)
        return rows if self.kept is None else rows.index_select(0, self.kept)

    def pad(self, rows: Tensor, fill: float = 0) -> Tensor:
        if self.kept is not None:
            rows = rows.new_full((self.sentences * self.width, *rows.shape[1:]), fill).index_copy_(0, self.kept, rows)
        return torch.unflatten(rows, 0, (self.sentences, self.width))

    def places(self, device: torch.device) -> Tensor:
        """Each row's place within its sentence."""
        every = torch.arange(self.sentences * self.width, device=device) if self.kept is None else self.kept
        return every % self.width
