"""Every call to a part of torch that may change without notice. Each is tried once, and has a public fallback."""

from collections.abc import Callable, Sequence
from functools import cache, wraps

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


def linear(inputs: Tensor, transposed_weight: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, transposed_weight, bias, "none", [], "")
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
    return integers.tolist() == linear(_ones(1, 3), pack_weight(_ones(2, 3), 1), _ones(2)).tolist() == [[4, 4]]


@_probe
def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


@_probe
def _has_softmax_backward() -> bool:
    return torch._softmax_backward_data(_ones(1), _ones(1), -1, torch.float32).item() == 0


def softmax_backward(gradient: Tensor, probabilities: Tensor) -> Tensor:
    """For a softmax over the last dimension."""
    if _has_softmax_backward():
        return torch._softmax_backward_data(gradient, probabilities, -1, probabilities.dtype)
    return probabilities * (gradient - (gradient * probabilities).sum(-1, keepdim=True))


def _fused_adam(
    tensors: list[Tensor], gradient: Tensor, divisor: Tensor, step: int, lr: float, betas: Sequence[float], eps: float
) -> None:
    # What torch.optim.Adam(fused=True) runs. torch.optim itself takes a second to import its compiler.
    weight, first, second = tensors
    torch._fused_adam_(
        *([weight], [gradient], [first], [second], [], [divisor.new_full((), step, dtype=torch.float32)]),
        lr=lr,
        beta1=betas[0],
        beta2=betas[1],
        weight_decay=0.0,
        eps=eps,
        amsgrad=False,
        maximize=False,
        grad_scale=divisor.float(),
    )


@_probe
def _has_fused_adam() -> bool:
    tensors = [_ones(1) for _ in range(3)]
    _fused_adam(tensors, _ones(1), _ones(), 1, 1.0, (0.0, 0.0), 0.0)
    return tensors[0].item() == 0


def adam_step(
    tensors: list[Tensor], gradient: Tensor, divisor: Tensor, step: int, lr: float, betas: Sequence[float], eps: float
) -> None:
    """Update a weight and its two running averages in place, by gradient / divisor."""
    if _has_fused_adam():
        _fused_adam(tensors, gradient, divisor, step, lr, betas, eps)
        return
    (weight, first, second), gradient = tensors, gradient / divisor
    first.lerp_(gradient, 1 - betas[0])
    second.lerp_(gradient.square(), 1 - betas[1])
    weight.addcdiv_(first, (second / (1 - betas[1] ** step)).sqrt_().add_(eps), value=-lr / (1 - betas[0] ** step))
