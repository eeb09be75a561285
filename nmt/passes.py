"""Operations with a hand-written backward pass, as autograd functions, and the precision and dropout of a step."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from nmt.products import project, weight_gradient


@dataclass(frozen=True)
class Mode:
    """The precision of the products and, in training, the source of dropout."""

    dtype: torch.dtype
    generator: torch.Generator | None = None

    @property
    def training(self) -> bool:
        return self.generator is not None

    def mask(self, shape: tuple[int, ...], rate: float, like: Tensor) -> Tensor | None:
        """Dropout's multipliers, or None where there is no dropout."""
        if not (self.training and rate):
            return None
        noise = torch.rand(shape, generator=self.generator, dtype=like.dtype, device=like.device)
        return noise.ge_(rate).div_(1 - rate)

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        mask = self.mask(values.shape, rate, values)
        return values if mask is None else values * mask


class Pass(Protocol):
    """Keeps what it needs between the two calls. `backward` gets a gradient for each output, and gives one for each
    input."""

    @property
    def forward(self) -> Any: ...

    @property
    def backward(self) -> Any: ...


class _HandWrittenFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, operation: Pass, *inputs: Tensor) -> Any:
        ctx.operation = operation
        return operation.forward(*inputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        # Dropping the operation frees its activations before the backward pass of the layers below.
        operation, ctx.operation = ctx.operation, None
        return None, *operation.backward(*gradients)


def run_pass(operation: Pass, *inputs: Tensor) -> Any:
    return _HandWrittenFunction.apply(operation, *inputs)


@dataclass
class _LinearPass:
    dtype: torch.dtype

    def forward(self, inputs: Tensor, weight: Tensor) -> Tensor:
        self.inputs, self.weight = inputs, weight.to(self.dtype)
        return project(inputs, self.weight, self.dtype).detach()

    def backward(self, gradients: Tensor) -> tuple[Tensor, Tensor]:
        return project(gradients, self.weight.T, self.dtype), weight_gradient(self.inputs, gradients, self.dtype)


def linear(inputs: Tensor, weight: Tensor, mode: Mode) -> Tensor:
    result: Tensor = run_pass(_LinearPass(mode.dtype), inputs, weight)
    return result
