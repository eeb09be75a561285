"""Lazy Adam and Adadelta with gradient clipping: they visit only the rows of an embedding table that a batch reads.

The result is still that of the dense optimisers, which also change a row whose gradient is zero. The skipped decay of
its running averages is applied when the row is next updated, and Adam's skipped momentum steps when it is next read.
On a GPU they are not lazy, as finding a batch's rows would make the host wait.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from nmt.cpu import AdamStep, adam_step
from nmt.models.embeddings.source import RowTable


def _set_rows(table: Tensor, rows: Tensor, values: Tensor) -> None:
    if table.is_cpu:
        # NumPy copies whole rows, which is three times as fast as index_copy_.
        table.detach().numpy()[rows.numpy()] = values.numpy()
    else:
        table.index_copy_(0, rows, values)


class Optimizer(ABC):
    # The rates at which the two running averages decay.
    decays: tuple[float, float]

    def __init__(self, model: nn.Module, clip: float, weight_decay: float = 0, lazy: bool = True) -> None:
        self._clip, self._weight_decay, self._lazy = clip, weight_decay, lazy
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        tables = {f"{name}.weight": table for name, table in model.named_modules() if isinstance(table, RowTable)}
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
    def step(self, number: Tensor, rate: Tensor) -> None:
        """Apply and drop the gradients. Steps are numbered from 1."""
        gradients, rows = {}, {}
        for name, weight in self.weights.items():
            assert weight.grad is not None
            gradient, weight.grad = weight.grad, None
            if gradient.is_sparse:
                sparse = gradient.coalesce()
                gradient, rows[name] = sparse.values(), sparse.indices()[0]
            gradients[name] = gradient.contiguous()
        parts = list(gradients.values())
        if self._lazy:
            # Row by row first: on a CPU, one float32 sum over millions of values loses digits.
            parts = [torch.cat([torch.linalg.vector_norm(part, dim=-1).flatten() for part in parts])]
        divisor = ((nn.utils.get_total_norm(parts) + 1e-6) / self._clip).clamp_(min=1)
        tensors = {name: [weight, *self._averages(name), gradients[name]] for name, weight in self.weights.items()}
        for name, own in rows.items():
            tensors[name][:3] = (tensor.index_select(0, own) for tensor in tensors[name][:3])
            self._decay_averages(tensors[name][1:3], self.state[f"{name}.missed"][own])
        for are_tables, decay in ((False, self._weight_decay), (True, 0.0)):
            if group := [own for name, own in tensors.items() if (name in self.tables) == are_tables]:
                self._update(group, divisor, number, rate, decay)
        for name, own in rows.items():
            for tensor, values in zip((self.weights[name], *self._averages(name)), tensors[name], strict=False):
                _set_rows(tensor, own, values)
            self.state[f"{name}.missed"].add_(1).index_fill_(0, own, 0)
            self._record_skipped_step(name, own, int(number), float(rate))

    def _decay_averages(self, averages: Sequence[Tensor], missed: Tensor) -> None:
        for average, decay in zip(averages, self.decays, strict=True):
            average.mul_(decay ** missed[:, None])

    @contextmanager
    def keeping_rows_current(self) -> Iterator[None]:
        """Inside the block, rows are brought up to date as they are read; after it, all are."""
        if not self._lazy:
            # The state may be that of a lazy run.
            self._catch_up_all()
            for name in self.tables:
                self._decay_averages(self._averages(name), self.state[f"{name}.missed"])
                self.state[f"{name}.missed"].zero_()
            yield
            return
        with ExitStack() as hooks:
            for name, table in self.tables.items():
                hooks.enter_context(table.register_forward_pre_hook(partial(self._before_read, name)))
            yield
        self._catch_up_all()

    def _catch_up_all(self) -> None:
        for name, table in self.tables.items():
            for rows in torch.arange(len(table.weight), device=table.weight.device).split(4096):
                self._catch_up(name, rows)

    def catch_up_with_gradients(self) -> None:
        """Bring up to date the rows that have a gradient because another worker read them."""
        for name, table in self.tables.items():
            if table.weight.grad is not None and table.weight.grad.is_sparse:
                self._catch_up(name, table.weight.grad.indices()[0])

    def _before_read(self, name: str, table: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        self._catch_up(name, arguments[0].unique())

    @abstractmethod
    def _update(self, group: list[list[Tensor]], divisor: Tensor, number: Tensor, rate: Tensor, decay: float) -> None:
        """Each item is a weight, its two averages and its gradient. Change the first three by gradient / divisor."""

    def _record_skipped_step(self, name: str, updated: Tensor, number: int, rate: float) -> None:  # noqa: B027
        """Record the step that the other rows have skipped."""

    def _catch_up(self, name: str, rows: Tensor) -> None:  # noqa: B027
        """Apply the Adam steps that these rows skipped."""


class Adadelta(Optimizer):
    decays = (0.9, 0.9)
    _EPSILON = 1e-6
    # Nine passes over a block that stays in the cache cost little more than one pass over memory.
    _BLOCK = 1 << 17

    def _update(self, group: list[list[Tensor]], divisor: Tensor, number: Tensor, rate: Tensor, decay: float) -> None:
        keep = self.decays[0]
        for tensors in group:
            size = self._BLOCK if tensors[0].is_cpu else tensors[0].numel()
            blocks = zip(*(tensor.view(-1).split(size) for tensor in tensors), strict=True)
            for weight, squares, squared_changes, change in blocks:
                change.div_(divisor)
                squares.mul_(keep).addcmul_(change, change, value=1 - keep)
                change.mul_((squares + self._EPSILON).div_(squared_changes + self._EPSILON).rsqrt_())
                squared_changes.mul_(keep).addcmul_(change, change, value=1 - keep)
                if decay:
                    weight.mul_(1 - rate * decay)
                weight.sub_(change.mul_(rate))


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

    def __init__(self, model: nn.Module, clip: float, weight_decay: float = 0, lazy: bool = True) -> None:
        super().__init__(model, clip, weight_decay, lazy)
        for name, table in self.tables.items():
            self.state[f"{name}.drift"] = table.weight.new_zeros((2, len(table.weight)))

    def _update(self, group: list[list[Tensor]], divisor: Tensor, number: Tensor, rate: Tensor, decay: float) -> None:
        step = AdamStep(number, rate, divisor, self.decays, self._EPSILON, decay)
        adam_step(list(map(list, zip(*group, strict=True))), step)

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
        _set_rows(self.weights[name], rows, weight.addcdiv_(first.mul_(distance), root.add_(epsilon), value=-1))
        drift.index_fill_(1, rows, 0)


OPTIMIZERS: dict[str, type[Adadelta] | type[Adam]] = {"adadelta": Adadelta, "adam": Adam}
