"""A matrix that a loop over time multiplies by at every step.

Autograd would form the matrix's whole gradient at each step, and add them up. Here the steps only record their inputs
and gradients, and one large product follows the loop. That also keeps a bfloat16 gradient from being rounded at every
step, and lets oneDNN lay the matrix out once.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from nmt.ops.products import PackedWeight, weight_gradient


class _Products:
    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix.detach()
        self.inputs: list[Tensor] = []
        self.gradients: list[Tensor] = []

    @cached_property
    def _packed(self) -> PackedWeight:
        return PackedWeight(self.matrix)

    @cached_property
    def _transposed(self) -> PackedWeight:
        return PackedWeight(self.matrix.T)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._packed(inputs) if self.matrix.ndim == 2 else inputs.bmm(self.matrix[: len(inputs)])

    def backward(self, inputs: Tensor, gradients: Tensor) -> Tensor:
        self.inputs.append(inputs)
        self.gradients.append(gradients)
        return self._transposed(gradients) if self.matrix.ndim == 2 else gradients.bmm(self.matrix[: len(inputs)].mT)

    def matrix_gradient(self) -> Tensor:
        recorded, self.inputs, self.gradients = (self.inputs, self.gradients), [], []
        vars(self).pop("_packed", None)
        vars(self).pop("_transposed", None)
        if self.matrix.ndim == 2:
            return weight_gradient(*map(torch.cat, recorded))
        inputs, gradients = (torch.cat(list(map(self._whole, steps)), 1) for steps in recorded)
        return inputs.mT.bmm(gradients)

    def _whole(self, step: Tensor) -> Tensor:
        missing = len(self.matrix) - len(step)
        return nn.functional.pad(step, (0, 0, 0, 0, 0, missing)) if missing else step


class _Gather(torch.autograd.Function):
    """Every step depends on its result, so its backward pass runs after all of theirs."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, products: _Products) -> Tensor:
        ctx.products = products
        return matrix.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, None]:
        return ctx.products.matrix_gradient(), None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, gathered: Tensor, products: _Products) -> Tensor:
        ctx.save_for_backward(inputs)
        ctx.products = products
        return products.forward(inputs).detach()

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.products.backward(*ctx.saved_tensors, gradients), None, None


class ReusedMatrix:
    """One matrix, or one for each sentence. Inputs for fewer sentences are for the first of them."""

    def __init__(self, matrix: Tensor) -> None:
        self._products = _Products(matrix)
        learns = matrix.requires_grad and torch.is_grad_enabled()
        self._gathered = _Gather.apply(matrix, self._products) if learns else None

    def __call__(self, inputs: Tensor) -> Tensor:
        """inputs @ matrix, in the matrix's type."""
        inputs = inputs.to(self._products.matrix.dtype)
        if self._gathered is None:
            return self._products.forward(inputs)
        result: Tensor = _Step.apply(inputs, self._gathered, self._products)
        return result
