"""The output layer's weights."""

import torch
from torch import Tensor, nn

from nmt.cpu import normalize_columns
from nmt.ops.mode import Mode

# The length of a tied unit's vector in the output layer. Rare units would otherwise have short vectors, and low logits.
_TIED_NORM = 2.0
# The logit of a column that only pads the vocabulary.
_IMPOSSIBLE = -1e30


class OutputLayer(nn.Module):
    """A `tied` layer gives every unit's vector the same length, and is the decoder's embedding too."""

    def __init__(self, hidden: int, vocabulary: int, tied: bool) -> None:
        super().__init__()
        self.tied = tied
        # The last row is the bias, so that the same products apply it and give its gradient.
        self.weight = nn.Parameter(torch.empty(hidden + 1, vocabulary))

    def matrix(self) -> Tensor:
        if not self.tied:
            return self.weight
        vectors, bias = self.weight.split([len(self.weight) - 1, 1])
        return torch.cat([normalize_columns(vectors, _TIED_NORM), bias])

    def in_blocks(self, block: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """The vectors and the bias, padded to whole blocks of units."""
        vectors, bias = self.matrix().to(dtype).split([len(self.weight) - 1, 1])
        extra = (0, -bias.shape[1] % block)
        return nn.functional.pad(vectors, extra), nn.functional.pad(bias[0], extra, value=_IMPOSSIBLE)

    def embed(self, units: Tensor, mode: Mode) -> Tensor:
        """A tied layer's vectors, at unit variance."""
        # On a GPU, the gradient of index_select would depend on the order in which threads add to it.
        rows = nn.functional.embedding(units, self.weight.T) if mode.padded else self.weight.index_select(1, units).T
        vectors = rows[:, :-1].contiguous()
        return nn.functional.rms_norm(vectors, vectors.shape[1:], eps=1e-12)
