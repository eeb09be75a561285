"""Matrix products by the fastest route. Every weight is stored as [inputs, outputs].

On x86, torch sends float32 products to MKL, which on AMD runs at under half the speed of the oneDNN that torch also
ships. oneDNN compiles a kernel for each shape (about 1 ms and 0.5 MB), so row counts are rounded up to a few sizes.
"""

import copy

import torch
from torch import Tensor

from nmt import private_ops

_CACHED_VALUES = 1 << 18


def uses_onednn(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype != torch.float64 and private_ops.has_onednn()


def rounded_rows(rows: int, sizes_per_doubling: int = 4) -> int:
    step = max(8 if rows <= 16 else 16, (1 << rows.bit_length() - 1) // sizes_per_doubling)
    return -(-rows // step) * step


def padded(matrix: Tensor, rows: int, dtype: torch.dtype) -> Tensor:
    """A copy, with zero rows below it."""
    result = matrix.new_empty((rows, matrix.shape[1]), dtype=dtype)
    result[: len(matrix)] = matrix
    result[len(matrix) :] = 0
    return result


def product(left: Tensor, right: Tensor) -> Tensor:
    # torch itself takes bfloat16 to oneDNN.
    if left.dtype == torch.float32 and uses_onednn(left):
        return private_ops.linear(left.contiguous(), right.T)
    return left @ right


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    result = product(left, right)
    # On a CPU, adding across types first converts the whole operand. In slices, that copy stays in the cache.
    rows = max(1, _CACHED_VALUES // total.shape[1]) if total.is_cpu and total.dtype != result.dtype else len(total)
    for part, addend in zip(total.split(rows), result.split(rows), strict=True):
        part.add_(addend)


def project(inputs: Tensor, weight: Tensor, dtype: torch.dtype) -> Tensor:
    """inputs @ weight, multiplied in `dtype`, for a weight that is used once."""
    result = product(padded(inputs, rounded_rows(len(inputs)), dtype), weight.to(dtype))
    return result[: len(inputs)].to(inputs.dtype)


def weight_gradient(inputs: Tensor, gradients: Tensor, dtype: torch.dtype) -> Tensor:
    """inputs.T @ gradients, multiplied in `dtype`, which the result keeps."""
    rows = rounded_rows(len(inputs))
    return product(padded(inputs, rows, dtype).T, padded(gradients, rows, dtype))


class PackedWeight:
    """A weight that is laid out once and then used at every time step. It has a buffer, so threads cannot share it."""

    def __init__(self, weight: Tensor, dtype: torch.dtype, bias: Tensor | None = None, usual_rows: int = 80) -> None:
        self._weight = weight.detach().to(dtype)
        self._bias = None if bias is None else bias.detach().to(dtype)
        self._inputs = self._weight.new_zeros((0, len(weight)))
        self._packed = uses_onednn(self._weight)
        if self._packed:
            self._weight = private_ops.pack_weight(self._weight.T, usual_rows)

    def with_own_buffer(self) -> "PackedWeight":
        other = copy.copy(self)
        other._inputs = self._inputs.new_zeros((0, self._inputs.shape[1]))
        return other

    def __call__(self, *parts: Tensor) -> Tensor:
        """The parts, side by side, times the weight."""
        rows, rounded = parts[0].shape[0], rounded_rows(parts[0].shape[0])
        if self._inputs.shape[0] < rounded:
            self._inputs = self._inputs.new_zeros((rounded, self._inputs.shape[1]))
        inputs = self._inputs[:rows]
        if len(parts) == 1:
            inputs.copy_(parts[0])
        else:
            torch.cat(parts, 1, out=inputs)
        if self._packed:
            # Stale rows below the inputs only make rows that are cut off.
            result = private_ops.linear(self._inputs[:rounded], self._weight, self._bias)[:rows]
        else:
            result = inputs @ self._weight if self._bias is None else torch.addmm(self._bias, inputs, self._weight)
        return result.to(parts[0].dtype)


class QuantizedWeight:
    """A weight in 8-bit integers, for inputs in [-1, 1]. Its scales are fixed, so no row affects another."""

    # Without VNNI, two products are summed in 16 bits, and 2 * 255 * 63 just fits.
    _WEIGHT_LEVELS = 63
    _INPUT_LEVELS, _INPUT_ZERO = 127, 128

    def __init__(self, weight: Tensor, bias: Tensor, usual_rows: int) -> None:
        self._scales = torch.maximum(weight.amax(0), -weight.amin(0)).clamp_(min=1e-12) / self._WEIGHT_LEVELS
        integers = (weight / self._scales).round_().to(torch.int8).T.contiguous()
        self._weight = private_ops.pack_integer_weight(integers, usual_rows)
        self._zero_points = torch.zeros(len(bias), dtype=torch.int64)
        self._bias = bias

    def __call__(self, inputs: Tensor) -> Tensor:
        levels = inputs.mul(self._INPUT_LEVELS).add_(self._INPUT_ZERO + 0.5)
        integers = padded(levels, rounded_rows(len(inputs)), torch.uint8)
        weight = self._weight, self._scales, self._zero_points, self._bias
        return private_ops.integer_linear(integers, 1 / self._INPUT_LEVELS, self._INPUT_ZERO, *weight)[: len(inputs)]
