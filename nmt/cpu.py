"""Every call to a part of torch that may change without notice. Each is tried once, and has a public fallback."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import NamedTuple

import torch
from torch import Tensor


def _probe(attempt: Callable[[], object]) -> Callable[[], bool]:
    """Whether the attempt runs and gives a true value. It fails if an operation is gone, or takes other arguments."""

    @cache
    @wraps(attempt)
    def works() -> bool:
        try:
            with torch.device("cpu"), torch.no_grad():
                return bool(attempt())
        except (AttributeError, RuntimeError, TypeError):
            return False

    return works


def _ones(*shape: int) -> Tensor:
    return torch.ones(shape, dtype=torch.float32)


def pack_weight(transposed_weight: Tensor, usual_rows: int) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(transposed_weight, usual_rows)
    return packed


def linear(inputs: Tensor, transposed_weight: Tensor) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, transposed_weight, None, "none", [], "")
    return result


def pack_integer_weight(transposed_weight: Tensor, usual_rows: int) -> Tensor:
    packed: Tensor = torch.ops.onednn.qlinear_prepack(transposed_weight, [usual_rows, transposed_weight.shape[1]])
    return packed


def integer_linear(inputs: Tensor, scale: float, zero: int, *weight: Tensor) -> Tensor:
    """`weight` is the packed weight, its scales, its zero points and the bias."""
    operation = torch.ops.onednn.qlinear_pointwise.default
    result: Tensor = operation(inputs, scale, zero, *weight, 1.0, 0, torch.float32, "none", [], "")
    return result


@_probe
def has_onednn() -> bool:
    """Whether the four functions above serve on this processor. Otherwise products go through `@`."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    weight = pack_integer_weight(_ones(2, 3).to(torch.int8), 1), _ones(2), torch.zeros(2, dtype=torch.int64), _ones(2)
    integers = integer_linear(_ones(1, 3).to(torch.uint8), 1.0, 0, *weight)
    return integers.tolist() == (linear(_ones(1, 3), pack_weight(_ones(2, 3), 1)) + 1).tolist() == [[4, 4]]


@_probe
def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _fused_weight_norm(matrix: Tensor, length: float) -> Tensor:
    # What torch's weight_norm parametrisation runs.
    return torch._weight_norm(matrix, matrix.new_full((1, matrix.shape[1]), length), 1)


@_probe
def _has_fused_weight_norm() -> bool:
    return _fused_weight_norm(_ones(4, 1), 2).tolist() == [[1]] * 4


def normalize_columns(matrix: Tensor, length: float) -> Tensor:
    if _has_fused_weight_norm():
        return _fused_weight_norm(matrix, length)
    return matrix * (matrix.square().sum(0).rsqrt() * length)


class AdamStep(NamedTuple):
    """The first three are on the weights' device, so that a CUDA graph can read new values at each replay."""

    number: Tensor
    rate: Tensor
    # The gradients are divided by this.
    divisor: Tensor
    betas: Sequence[float]
    epsilon: float
    weight_decay: float


def _fused_adam(tensors: Sequence[list[Tensor]], step: AdamStep) -> None:
    # What torch.optim.AdamW(fused=True) runs. torch.optim itself takes a second to import its compiler.
    weights, firsts, seconds, gradients = tensors
    torch._fused_adamw_(
        *(weights, gradients, firsts, seconds, [], [step.number] * len(weights)),
        lr=step.rate,
        beta1=step.betas[0],
        beta2=step.betas[1],
        weight_decay=step.weight_decay,
        eps=step.epsilon,
        amsgrad=False,
        maximize=False,
        grad_scale=step.divisor.float(),
    )


@_probe
def _has_fused_adam() -> bool:
    tensors = [[_ones(1)] for _ in range(4)]
    _fused_adam(tensors, AdamStep(_ones(), _ones(), _ones(), (0.0, 0.0), 0.0, 0.0))
    return tensors[0][0].item() == 0


def adam_step(tensors: Sequence[list[Tensor]], step: AdamStep) -> None:
    """`tensors` are the weights, their two running averages and their gradients. All may change."""
    if _has_fused_adam():
        _fused_adam(tensors, step)
        return
    corrections = [1 - beta**step.number for beta in step.betas]
    for weight, first, second, gradient in zip(*tensors, strict=True):
        gradient.div_(step.divisor)
        first.lerp_(gradient, 1 - step.betas[0])
        second.lerp_(gradient.square(), 1 - step.betas[1])
        weight.mul_(1 - step.rate * step.weight_decay)
        weight.addcdiv_(first * (-step.rate / corrections[0]), (second / corrections[1]).sqrt_().add_(step.epsilon))
