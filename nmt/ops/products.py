"""Matrix products by the fastest route. Every weight is stored as [inputs, outputs].

torch sends float32 products to MKL, which does not use AVX-512 on AMD and then runs at under half the speed of the
oneDNN that torch also ships. oneDNN compiles a kernel for each shape (about 1 ms and 0.5 MB), so its row counts are
rounded up to a few sizes. On other processors, and on a GPU, a product is torch's own `@`.
"""

from typing import Any

import torch
from torch import Tensor

from nmt import cpu

_CACHED_VALUES = 1 << 18
# Sizes per doubling for a whole batch's rows. A step of a loop, whose rows vary more, has four.
_FINE_SIZES = 8
# Packing a smaller matrix of bfloat16 takes longer than it saves over the steps of a batch.
_LEAST_PACKED_VALUES = 1 << 20


def uses_onednn(tensor: Tensor, dtype: torch.dtype | None = None) -> bool:
    dtype = dtype or tensor.dtype
    if not tensor.is_cpu or dtype == torch.float64 or not cpu.has_onednn():
        return False
    return dtype == torch.bfloat16 or torch.backends.cpu.get_cpu_capability() == "AVX512"


def rounded_size(size: int, least_step: int, sizes_per_doubling: int = 4) -> int:
    step = max(least_step, (1 << size.bit_length() - 1) // sizes_per_doubling)
    return -(-size // step) * step


def _padded(matrix: Tensor, dtype: torch.dtype, sizes_per_doubling: int = 4) -> Tensor:
    rows = rounded_size(len(matrix), 8 if len(matrix) <= 16 else 16, sizes_per_doubling)
    if rows == len(matrix):
        return matrix.to(dtype)
    result = matrix.new_empty((rows, matrix.shape[1]), dtype=dtype)
    result[: len(matrix)] = matrix
    result[len(matrix) :] = 0
    return result


def usual_shape(matrix: Tensor, sizes_per_doubling: int = 4) -> Tensor:
    """With rows of zeros below it, where oneDNN would otherwise compile a new kernel."""
    return _padded(matrix, matrix.dtype, sizes_per_doubling) if uses_onednn(matrix) else matrix


def product(left: Tensor, right: Tensor) -> Tensor:
    # torch itself takes bfloat16 to oneDNN.
    if left.dtype == torch.float32 and uses_onednn(left):
        return cpu.linear(left.contiguous(), right.T)
    return left @ right


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    if total.dtype == left.dtype and not uses_onednn(left):
        total.addmm_(left, right)
        return
    # Adding across types first converts the whole operand. In slices, that copy stays in the cache.
    rows = max(1, _CACHED_VALUES // total.shape[1])
    for part, addend in zip(total.split(rows), product(left, right).split(rows), strict=True):
        part.add_(addend)


def weight_gradient(inputs: Tensor, gradients: Tensor) -> Tensor:
    return product(usual_shape(inputs, _FINE_SIZES).T, usual_shape(gradients, _FINE_SIZES))


class _OnednnLinear(torch.autograd.Function):
    """One copy of each operand both pads it and converts it."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, dtype: torch.dtype) -> Tensor:
        operands = _padded(inputs, dtype, _FINE_SIZES), weight.to(dtype)
        ctx.save_for_backward(*operands)
        return product(*operands)[: len(inputs)].detach()

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        inputs, weight = ctx.saved_tensors
        padded = _padded(gradients, weight.dtype, _FINE_SIZES)
        return product(padded, weight.T)[: len(gradients)], product(inputs.T, padded), None


def linear(inputs: Tensor, weight: Tensor, dtype: torch.dtype) -> Tensor:
    """inputs @ weight in `dtype`, for two matrices, under autograd."""
    if not uses_onednn(inputs, dtype):
        return inputs.to(dtype) @ weight.to(dtype)
    result: Tensor = _OnednnLinear.apply(inputs, weight, dtype)
    return result


class PackedWeight:
    """A weight that is laid out once for many products, outside autograd."""

    def __init__(self, weight: Tensor, usual_rows: int = 80) -> None:
        self._packed = uses_onednn(weight) and (weight.dtype == torch.float32 or weight.numel() >= _LEAST_PACKED_VALUES)
        self._weight = cpu.pack_weight(weight.detach().T, usual_rows) if self._packed else weight.detach()

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._packed:
            return cpu.linear(usual_shape(inputs), self._weight)[: len(inputs)]
        return product(usual_shape(inputs), self._weight)[: len(inputs)]


class QuantizedWeight:
    """A weight in 8-bit integers, for inputs within ±`bound`. Its scales are fixed, so no row affects another."""

    # Without VNNI, two products are summed in 16 bits, and 2 * 255 * 63 just fits.
    _WEIGHT_LEVELS = 63
    _INPUT_LEVELS, _INPUT_ZERO = 127, 128

    def __init__(self, weight: Tensor, bias: Tensor, bound: float, usual_rows: int) -> None:
        self._scales = torch.maximum(weight.amax(0), -weight.amin(0)).clamp_(min=1e-12) / self._WEIGHT_LEVELS
        integers = (weight / self._scales).round_().to(torch.int8).T.contiguous()
        self._weight = cpu.pack_integer_weight(integers, usual_rows)
        self._zero_points = torch.zeros(len(bias), dtype=torch.int64)
        self._bias, self._levels = bias, self._INPUT_LEVELS / bound

    def __call__(self, inputs: Tensor) -> Tensor:
        integers = _padded(inputs.mul(self._levels).add_(self._INPUT_ZERO + 0.5).clamp_(0, 255), torch.uint8)
        weight = self._weight, self._scales, self._zero_points, self._bias
        return cpu.integer_linear(integers, 1 / self._levels, self._INPUT_ZERO, *weight)[: len(inputs)]
