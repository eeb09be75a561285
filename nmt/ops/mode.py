"""How a model is run: its precision, its dropout, and whether its shapes may depend on the data."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from nmt.ops.products import PackedWeight, linear

Derived = TypeVar("Derived")
_NOISE_LEVELS = 1 << 16


@dataclass(frozen=True)
class Mode:
    """`dtype` is that of the products. `generator` is the source of dropout, and is None outside training.

    A CPU leaves padding out of its work. A GPU is `padded`: it computes the padding too, because finding it would make
    the host wait, and because a CUDA graph needs fixed shapes.
    """

    dtype: torch.dtype = torch.float32
    generator: torch.Generator | None = None
    padded: bool = False
    _derived: dict[Hashable, Any] = field(default_factory=dict, compare=False)

    @property
    def training(self) -> bool:
        return self.generator is not None

    def derived(self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        """Something made from the weights. Outside training it is made once, so new weights need a new Mode."""
        if self.training:
            return make()
        if key not in self._derived:
            self._derived[key] = make()
        found: Derived = self._derived[key]
        return found

    def linear(self, inputs: Tensor, weight: Tensor) -> Tensor:
        """inputs @ weight, in `dtype`."""
        if self.training or torch.is_grad_enabled() or not isinstance(weight, nn.Parameter):
            return linear(inputs, weight, self.dtype)
        return self.derived((PackedWeight, weight), lambda: PackedWeight(weight.to(self.dtype)))(inputs.to(self.dtype))

    def mask(self, shape: tuple[int, ...], rate: float, like: Tensor) -> Tensor | None:
        """Dropout's multipliers, or None where there is no dropout."""
        if not (self.training and rate):
            return None
        if not like.is_cpu:
            return like.new_empty(shape).bernoulli_(1 - rate, generator=self.generator).div_(1 - rate)
        # A CPU draws its numbers one by one, so they come from NumPy's fastest generator, and each is split into four.
        size, seed = math.prod(shape), like.new_empty((), dtype=torch.int64).random_(generator=self.generator)
        bits = np.random.SFC64(int(seed)).random_raw(-(-size // 4))
        noise = torch.from_numpy(bits.view(np.int16)[:size].reshape(shape))
        return noise.ge_(math.ceil((rate - 0.5) * _NOISE_LEVELS)).to(like.dtype).mul_(1 / (1 - rate))

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        mask = self.mask(values.shape, rate, values)
        return values if mask is None else values * mask
