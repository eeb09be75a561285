"""One step of negative sampling, as three tiny matrix products held in registers.

A window's inputs x_i all meet the same outputs y_j, with label t_j = 1 for the target and 0 for a negative:

    loss = sum_ij softplus(s_ij) - t_j s_ij,   where s_ij = x_i . y_j
    g_ij = -rate * d loss / d s_ij = rate * (t_j - sigmoid(s_ij))
    x_i += sum_j g_ij y_j,   y_j += sum_i g_ij x_i,   both from the values before the step

`inputs`, `outputs` and `upcoming` are the addresses of int64 arrays of row addresses.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from morphemb.kernels.simd import FLOAT, FLOAT_BYTES, INT32, INT64, LINE, Address, Count, Emitter, emitted

# 2 x 6 accumulators, with their operands, fill the 16 registers of AVX2.
TILE_INPUTS = 2
TILE_OUTPUTS = 6

_FLOATS, _INTEGERS = ir.VectorType(FLOAT, LINE), ir.VectorType(INT32, LINE)
_MANTISSA_BITS = 23
# exp(-30) is far below float32's precision, yet too large to make denormals of the gradients.
_SATURATED_SCORE = 30.0


def _constant(value: float) -> Any:
    return _FLOATS([float(value)] * LINE)


def _approximation(function: Any, degree: int, domain: Sequence[float]) -> list[float]:
    return list(np.polynomial.Chebyshev.interpolate(function, degree, domain).convert(kind=np.polynomial.Polynomial))


def _polynomial(emit: Emitter, coefficients: Sequence[float], x: Any) -> Any:
    value = _constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = emit.multiply_add(value, x, _constant(coefficient))
    return value


def _exp_of_negated(emit: Emitter, magnitude: Any) -> Any:
    """exp(-magnitude), as 2^fraction with a whole power of two added to its exponent bits."""
    build, limit = emit.builder, _constant(_SATURATED_SCORE)
    bounded = build.select(build.fcmp_ordered("<", magnitude, limit), magnitude, limit)
    power = build.fmul(bounded, _constant(-math.log2(math.e)))
    whole = build.fptosi(power, _INTEGERS)
    value = _polynomial(emit, _approximation(np.exp2, 4, (-1, 0)), build.fsub(power, build.sitofp(whole, _FLOATS)))
    exponent = build.shl(whole, _INTEGERS([_MANTISSA_BITS] * LINE))
    return build.bitcast(build.add(build.bitcast(value, _INTEGERS), exponent), _FLOATS)


def _lane_mask(emit: Emitter, bits: Any) -> Any:
    return emit.builder.bitcast(emit.builder.trunc(bits, ir.IntType(LINE)), ir.VectorType(ir.IntType(1), LINE))


def _dot_products(emit: Emitter, inputs: Any, outputs: Any, width: Any) -> Any:
    input_rows = [emit.item(inputs, i) for i in range(TILE_INPUTS)]
    output_rows = [emit.item(outputs, j) for j in range(TILE_OUTPUTS)]
    sums = [emit.accumulator() for _ in range(TILE_INPUTS * TILE_OUTPUTS)]
    with emit.slices(width) as offset:
        xs = [emit.load(row, offset) for row in input_rows]
        for j, row in enumerate(output_rows):
            y = emit.load(row, offset)
            for i, x in enumerate(xs):
                emit.accumulate(sums[TILE_OUTPUTS * i + j], x, y)
    return emit.totals(sums)


@emitted(types.void(Address, Address, Count, Address))
def dot_tile(emit: Emitter, inputs: Any, outputs: Any, width: Any, scores: Any) -> None:
    """Write x_i . y_j of two inputs to lane `TILE_OUTPUTS * i + j` of the `LINE` floats at `scores`."""
    emit.store(_dot_products(emit, inputs, outputs, width), scores, 0)


@emitted(types.void(Address, Address, Count))
def exp_negated(emit: Emitter, target: Any, source: Any, count: Any) -> None:
    """target = exp(-|source|), for a multiple of `LINE` floats."""
    with emit.count_to(emit.builder.mul(count, INT64(FLOAT_BYTES)), LINE * FLOAT_BYTES) as offset:
        emit.store(_exp_of_negated(emit, emit.call("fabs", emit.load(source, offset, _FLOATS))), target, offset)


@emitted(types.void(Address, Address, Count, types.int64, types.int64, types.float32, Address, Address))
def score_tile(
    emit: Emitter, inputs: Any, outputs: Any, width: Any, live: Any, labels: Any, rate: Any, steps: Any, losses: Any
) -> None:
    """Write g_ij of two inputs to `steps`, and add their losses to `losses`. Both hold `LINE` floats.

    Pair (i, j) is lane `TILE_OUTPUTS * i + j`, and that bit of `live` (it counts) and of `labels` (t is 1).
    """
    build = emit.builder
    scores = _dot_products(emit, inputs, outputs, width)

    # With the margin z = s for a negative and -s for the target, the loss is softplus(z) and |g| is rate * sigmoid(z).
    is_live, zero, one = _lane_mask(emit, live), _constant(0), _constant(1)
    sign = build.select(_lane_mask(emit, labels), _constant(-1), one)
    margin = build.fmul(sign, scores)
    decay = _exp_of_negated(emit, emit.call("fabs", margin))
    is_right = build.fcmp_ordered("<", margin, zero)
    error = build.fdiv(build.select(is_right, decay, one), build.fadd(one, decay))
    step = build.fmul(error, build.fmul(sign, emit.splat(build.fneg(rate), LINE)))
    emit.store(build.select(is_live, step, zero), steps, 0)

    log1p_ratio = _polynomial(emit, _approximation(lambda x: np.log1p(x) / x, 5, (0, 1)), decay)
    loss = emit.multiply_add(decay, log1p_ratio, build.select(is_right, zero, margin))
    emit.store(build.fadd(emit.load(losses, 0, _FLOATS), build.select(is_live, loss, zero)), losses, 0)


@emitted(types.void(Address, Count, Address, Count, Address, Address, Count))
def update_tile(
    emit: Emitter, inputs: Any, count: Any, outputs: Any, width: Any, steps: Any, upcoming: Any, upcoming_count: Any
) -> None:
    """Move `count` inputs and `TILE_OUTPUTS` outputs by `steps`, while fetching the rows that come next."""
    build = emit.builder
    output_rows = [emit.item(outputs, j) for j in range(TILE_OUTPUTS)]
    with emit.slices(width) as offset:
        with emit.count_to(upcoming_count) as k:
            emit.prefetch(emit.item(upcoming, k), offset, 2)
        ys = [emit.load(row, offset) for row in output_rows]
        changes = [emit.accumulator() for _ in ys]
        with emit.count_to(count) as i:
            row = emit.item(inputs, i)
            row_steps = build.add(steps, build.mul(i, INT64(TILE_OUTPUTS * FLOAT_BYTES)))
            x = moved = emit.load(row, offset)
            for j, y in enumerate(ys):
                step = emit.splat(emit.item(row_steps, j, FLOAT))
                emit.accumulate(changes[j], step, x)
                moved = emit.multiply_add(step, y, moved)
            emit.store(moved, row, offset)
        # Reading each output again lets a negative that was drawn twice keep both changes.
        for row, change in zip(output_rows, changes, strict=True):
            emit.store(build.fadd(emit.load(row, offset), build.load(change)), row, offset)
