"""The output layer and its cross-entropy, where most of the time goes.

The gradient of the loss by the logits is softmax(logits) - one_hot(target). It is formed in the logits' own buffer,
for a chunk of tokens at a time, so the logits of a whole batch never exist.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from nmt.products import add_product, padded, product, rounded_rows

_CHUNK_BYTES = 96 << 20
_FEWEST_CHUNK_ROWS = 256
# The weight's gradient grows in blocks, as a product for all of it would be a second copy.
_GRADIENT_BLOCK_ROWS = 256


# The length of a tied unit's vector in the output layer. Rare units would otherwise have short vectors, and low logits.
_TIED_NORM = 2.0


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
        return torch.cat([vectors * (vectors.square().sum(0).rsqrt() * _TIED_NORM), bias])

    def embed(self, units: Tensor) -> Tensor:
        """A tied layer's vectors, at unit variance."""
        vectors = self.weight.index_select(1, units)[:-1].T
        return nn.functional.rms_norm(vectors.contiguous(), vectors.shape[1:], eps=1e-12)

    def _chunks(self, states: Tensor, targets: Tensor, dtype: torch.dtype) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield the states, with a column of ones and then rows of zeros, and their targets."""
        most = max(_FEWEST_CHUNK_ROWS, _CHUNK_BYTES // (self.weight.shape[1] * dtype.itemsize))
        count = -(-len(states) // most)
        extended = nn.functional.pad(states, (0, 1), value=1.0)
        for part, wanted in zip(extended.tensor_split(count), targets.tensor_split(count), strict=True):
            yield padded(part, rounded_rows(len(part), 8), dtype), wanted

    def learn(self, states: Tensor, targets: Tensor, scale: float, smoothing: float, dtype: torch.dtype) -> Tensor:
        """Return the summed loss, and send back the gradients of scale times its smoothed form."""
        matrix = self.matrix()
        if not self.tied and self.weight.grad is None:
            self.weight.grad = torch.zeros_like(matrix)
        total = torch.zeros_like(matrix) if self.tied else self.weight.grad
        assert total is not None
        with torch.no_grad():
            loss, gradient = self._gradients(states, targets, matrix.to(dtype), total, scale, 1 - smoothing)
            if smoothing:
                # Label smoothing's uniform part is the same for all units, so it needs no product.
                gradient -= matrix[:-1].mean(1) * (smoothing * scale)
                inputs = nn.functional.pad(states.sum(0), (0, 1), value=len(states))
                total -= inputs[:, None] * (smoothing * scale / matrix.shape[1])
        if self.tied:
            matrix.backward(total)
        states.backward(gradient)
        return loss

    def _gradients(
        self, states: Tensor, targets: Tensor, weight: Tensor, total: Tensor, scale: float, certainty: float
    ) -> tuple[Tensor, Tensor]:
        """Return the summed loss and the states' gradient, and add the weight's to `total`."""
        loss, state_gradients, dtype = states.new_zeros(()), [], weight.dtype
        for inputs, wanted in self._chunks(states, targets, dtype):
            errors = product(inputs, weight)
            torch.softmax(errors, 1, out=errors)
            # Indexing, because gather and scatter copy the whole of a bfloat16 matrix.
            places = torch.arange(len(wanted), device=wanted.device), wanted
            right = errors[places]
            errors[places] = right - certainty
            loss -= right.to(loss.dtype).clamp_(min=torch.finfo(dtype).tiny).log_().sum()
            state_gradients.append(product(errors, weight[:-1].T)[: len(wanted)])
            columns = inputs.mul_(scale).T.contiguous()
            blocks = max(1, len(columns) // _GRADIENT_BLOCK_ROWS)
            for rows, block in zip(total.tensor_split(blocks), columns.tensor_split(blocks), strict=True):
                add_product(rows, block, errors)
            del errors
        return loss, torch.cat(state_gradients).to(loss.dtype).mul_(scale)

    @torch.no_grad()
    def score(self, states: Tensor, targets: Tensor, dtype: torch.dtype) -> tuple[float, int]:
        """Return the summed loss, and how many targets are the most likely word."""
        weight = self.matrix().to(dtype)
        loss, correct = 0.0, 0
        for inputs, wanted in self._chunks(states, targets, dtype):
            scores = product(inputs, weight)[: len(wanted)].log_softmax(1, dtype=states.dtype)
            right = scores.gather(1, wanted.unsqueeze(1))
            loss -= float(right.sum())
            correct += int((right == scores.amax(1, keepdim=True)).sum())
        return loss, correct
