"""Lazy Adam and Adadelta with gradient clipping: they visit only the rows of an embedding table that a batch reads.

The result is still that of the dense optimisers, which also change a row whose gradient is zero. The skipped decay of
its running averages is applied when the row is next updated, and Adam's skipped momentum steps when it is next read.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from nmt.embeddings import RowTable
from nmt.private_ops import adam_step


class Optimizer(ABC):
    # The rates at which the two running averages decay.
    decays: tuple[float, float]

    def __init__(self, network: nn.Module, clip: float, weight_decay: float = 0) -> None:
        self._clip, self._weight_decay = clip, weight_decay
        self.weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        tables = {f"{name}.weight": table for name, table in network.named_modules() if isinstance(table, RowTable)}
        self.tables = {name: table for name, table in tables.items() if name in self.weights}
        # All that a checkpoint must keep.
        self.state: dict[str, Tensor] = {}
        for name, weight in self.weights.items():
            self.state |= {f"{name}.first": torch.zeros_like(weight), f"{name}.second": torch.zeros_like(weight)}
        for name, table in self.tables.items():
            self.state[f"{name}.missed"] = table.weight.new_zeros(len(table.weight))

    def _averages(self, name: str) -> tuple[Tensor, Tensor]:
        return self.state[f"{name}.first"], self.state[f"{name}.second"]

    @torch.no_grad()
    def step(self, number: int, rate: float) -> None:
        """Apply and drop the gradients. Steps are numbered from 1."""
        gradients, rows = {}, {}
        for name, weight in self.weights.items():
            assert weight.grad is not None
            gradients[name], weight.grad = weight.grad, None
            if name in self.tables:
                sparse = gradients[name].coalesce()
                gradients[name], rows[name] = sparse.values(), sparse.indices()[0]
        # Row by row first: one float32 sum over millions of values loses digits.
        norm = torch.cat([torch.linalg.vector_norm(value, dim=-1).flatten() for value in gradients.values()]).norm()
        divisor = ((norm + 1e-6) / self._clip).clamp_(min=1)
        for name, weight in self.weights.items():
            tensors = [weight, *self._averages(name)]
            if name not in rows:
                if self._weight_decay:
                    weight.mul_(1 - rate * self._weight_decay)
                self._update(tensors, gradients.pop(name).contiguous(), divisor, number, rate)
                continue
            taken = [tensor.index_select(0, rows[name]) for tensor in tensors]
            missed = self.state[f"{name}.missed"]
            for average, decay in zip(taken[1:], self.decays, strict=True):
                average.mul_(decay ** missed[rows[name], None])
            self._update(taken, gradients[name], divisor, number, rate)
            for tensor, values in zip(tensors, taken, strict=True):
                tensor.index_copy_(0, rows[name], values)
            missed.add_(1).index_fill_(0, rows[name], 0)
            self._record_skipped_step(name, rows[name], number, rate)

    @contextmanager
    def keeping_rows_current(self) -> Iterator[None]:
        """Inside the block, rows are brought up to date as they are read; after it, all are."""
        with ExitStack() as hooks:
            for name, table in self.tables.items():
                hooks.enter_context(table.register_forward_pre_hook(partial(self._before_read, name)))
            yield
        for name, table in self.tables.items():
            for rows in torch.arange(len(table.weight), device=table.weight.device).split(4096):
                self._catch_up(name, rows)

    def catch_up_with_gradients(self) -> None:
        """Bring up to date the rows that have a gradient because another worker read them."""
        for name, table in self.tables.items():
            assert table.weight.grad is not None
            self._catch_up(name, table.weight.grad.indices()[0])

    def _before_read(self, name: str, table: nn.Module, arguments: tuple[Tensor]) -> None:
        self._catch_up(name, arguments[0].unique())

    @abstractmethod
    def _update(self, tensors: list[Tensor], gradient: Tensor, divisor: Tensor, number: int, rate: float) -> None:
        """Change a weight and its two averages, in place, by gradient / divisor."""

    def _record_skipped_step(self, name: str, updated: Tensor, number: int, rate: float) -> None:  # noqa: B027
        """Record the step that the other rows have skipped."""

    def _catch_up(self, name: str, rows: Tensor) -> None:  # noqa: B027
        """Apply the Adam steps that these rows skipped."""


class Adadelta(Optimizer):
    decays = (0.9, 0.9)
    _EPSILON = 1e-6
    # Nine passes over a block that stays in the cache cost little more than one pass over memory.
    _BLOCK = 1 << 17

    def _update(self, tensors: list[Tensor], gradient: Tensor, divisor: Tensor, number: int, rate: float) -> None:
        size, keep = self._BLOCK if gradient.is_cpu else gradient.numel(), self.decays[0]
        blocks = zip(*(tensor.view(-1).split(size) for tensor in (*tensors, gradient)), strict=True)
        for weight, squares, squared_changes, change in blocks:
            change.div_(divisor)
            squares.mul_(keep).addcmul_(change, change, value=1 - keep)
            change.mul_((squares + self._EPSILON).div_(squared_changes + self._EPSILON).rsqrt_())
            squared_changes.mul_(keep).addcmul_(change, change, value=1 - keep)
            weight.sub_(change, alpha=rate)


class Adam(Optimizer):
    """k steps after its last gradient, a row moves by -a[k] * first / (sqrt(second) + e[k]), where

        a[k] = rate * (beta1 / sqrt(beta2))^k * sqrt(correction2) / correction1
        e[k] = epsilon * sqrt(correction2 / beta2^k)

    Each row keeps sum(a) and sum(a * e), and moves once, with the mean of e. That is exact but for the spread of e,
    which shows only where gradients are as small as epsilon.
    """

    decays = (0.9, 0.999)
    _EPSILON = 1e-8
    # By then a[k] is below 1e-13, and later it would be a slow, denormal number.
    _LONGEST_DRIFT = 300

    def __init__(self, network: nn.Module, clip: float, weight_decay: float = 0) -> None:
        super().__init__(network, clip, weight_decay)
        for name, table in self.tables.items():
            self.state[f"{name}.drift"] = table.weight.new_zeros((2, len(table.weight)))

    def _update(self, tensors: list[Tensor], gradient: Tensor, divisor: Tensor, number: int, rate: float) -> None:
        adam_step(tensors, gradient, divisor, number, rate, self.decays, self._EPSILON)

    def _record_skipped_step(self, name: str, updated: Tensor, number: int, rate: float) -> None:
        beta1, beta2 = self.decays
        missed = self.state[f"{name}.missed"].clamp(max=self._LONGEST_DRIFT)
        correction1, correction2 = 1 - beta1**number, 1 - beta2**number
        drift = self.state[f"{name}.drift"]
        drift[0].add_((missed * math.log(beta1 / beta2**0.5)).exp_(), alpha=rate * correction2**0.5 / correction1)
        drift[1].add_((missed * math.log(beta1 / beta2)).exp_(), alpha=rate * correction2 / correction1)
        drift.index_fill_(1, updated, 0)

    @torch.no_grad()
    def _catch_up(self, name: str, rows: Tensor) -> None:
        drift = self.state[f"{name}.drift"]
        distance, weighted = drift[:, rows, None]
        epsilon = torch.where(distance > 0, weighted / distance, 1) * self._EPSILON
        weight, first, second = (part.index_select(0, rows) for part in (self.weights[name], *self._averages(name)))
        # On a CPU this is several times as fast as sqrt_.
        root = second.rsqrt_().reciprocal_()
        self.weights[name].index_copy_(0, rows, weight.addcdiv_(first.mul_(distance), root.add_(epsilon), value=-1))
        drift.index_fill_(1, rows, 0)


OPTIMIZERS: dict[str, type[Adadelta] | type[Adam]] = {"adadelta": Adadelta, "adam": Adam}
