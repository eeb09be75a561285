"""One step of negative sampling, as three small matrix products held in registers.

Six held vectors x_j meet a list of rows y_i. A pair's weight w_ij is positive for a context and negative for noise:

    loss = sum_ij |w_ij| softplus(-sign(w_ij) s_ij),   where s_ij = y_i . x_j
    g_ij = -rate * d loss / d s_ij = rate * w_ij * sigmoid(-sign(w_ij) s_ij)
    y_i += gain * sum_j g_ij x_j,   x_j += sum_i g_ij y_i

`rows`, `written`, `held` and `upcoming` are the addresses of int64 arrays of row addresses. Pair (i, j) is item
`HELD_ROWS * i + j` of the scores, weights and steps.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from morphemb.kernels.simd import FLOAT, FLOAT_BYTES, INT32, INT64, LINE, LINE_BYTES, Address, Count, Emitter, emitted

# 2 x 6 accumulators, with their operands, fill the 16 registers of AVX2.
SCORED_ROWS = 2
HELD_ROWS = 6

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


def _lines(emit: Emitter, count: Any) -> Any:
    """Loop over the byte offsets of the lines that hold `count` floats."""
    return emit.count_to(emit.builder.mul(count, INT64(FLOAT_BYTES)), LINE_BYTES)


@emitted(types.void(Address, Address, Count, Address))
def score_tile(emit: Emitter, rows: Any, held: Any, width: Any, scores: Any) -> None:
    """Write s_ij for `SCORED_ROWS` rows. It overwrites a whole `LINE` of scores."""
    scored_rows = [emit.item(rows, i) for i in range(SCORED_ROWS)]
    held_rows = [emit.item(held, j) for j in range(HELD_ROWS)]
    sums = [emit.accumulator() for _ in range(SCORED_ROWS * HELD_ROWS)]
    with emit.slices(width) as offset:
        ys = [emit.load(row, offset) for row in scored_rows]
        for j, row in enumerate(held_rows):
            x = emit.load(row, offset)
            for i, y in enumerate(ys):
                emit.accumulate(sums[HELD_ROWS * i + j], x, y)
    emit.store(emit.totals(sums), scores, 0)


@emitted(types.void(Address, Address, Count))
def exp_negated(emit: Emitter, target: Any, source: Any, count: Any) -> None:
    """target = exp(-|source|), in whole lines."""
    with _lines(emit, count) as offset:
        emit.store(_exp_of_negated(emit, emit.call("fabs", emit.load(source, offset, _FLOATS))), target, offset)


@emitted(types.void(Address, Address, Count, types.float32, Address))
def logistic_steps(emit: Emitter, scores: Any, weights: Any, count: Any, rate: Any, losses: Any) -> None:
    """Replace s_ij by g_ij, in whole lines, and add the losses to the line at `losses`."""
    build, zero, one = emit.builder, _constant(0), _constant(1)
    with _lines(emit, count) as offset:
        score, weight = emit.load(scores, offset, _FLOATS), emit.load(weights, offset, _FLOATS)
        size = emit.call("fabs", score)
        decay = _exp_of_negated(emit, size)
        is_right = build.fcmp_ordered(">", build.fmul(score, weight), zero)
        error = build.fdiv(build.select(is_right, decay, one), build.fadd(one, decay))
        emit.store(build.fmul(error, build.fmul(weight, emit.splat(rate, LINE))), scores, offset)

        log1p_ratio = _polynomial(emit, _approximation(lambda x: np.log1p(x) / x, 5, (0, 1)), decay)
        loss = emit.multiply_add(decay, log1p_ratio, build.select(is_right, zero, size))
        emit.store(emit.multiply_add(loss, emit.call("fabs", weight), emit.load(losses, 0, _FLOATS)), losses, 0)


def _prefetch_share(emit: Emitter, upcoming: Any, count: Any, offset: Any) -> None:
    """This slice's share of fetching pieces half as long as a row, so that the requests are spread evenly in time.

    A line that is fetched for reading stays shared with the core that last wrote it, and the store waits a second time.
    """
    build, slice_bytes = emit.builder, emit.lanes * FLOAT_BYTES
    turns = 2 * LINE_BYTES // slice_bytes
    turn = build.urem(build.udiv(offset, INT64(slice_bytes)), INT64(turns))
    line = build.and_(build.lshr(offset, INT64(1)), INT64(-LINE_BYTES))
    with emit.count_to(count, turns, start=turn) as k:
        emit.prefetch(emit.item(upcoming, k), line, 2, for_writing=True)


@emitted(types.void(Address, Address, Count, Address, Count, Address, types.float32, Address, Count))
def update_tile(
    emit: Emitter,
    rows: Any,
    written: Any,
    count: Any,
    held: Any,
    width: Any,
    steps: Any,
    gain: Any,
    upcoming: Any,
    ahead: Any,
) -> None:
    """Move `count` rows and the held vectors, while fetching `ahead` upcoming pieces.

    A moved row goes to its address in `written`. A row that is listed twice keeps both changes.
    """
    build = emit.builder
    held_rows = [emit.item(held, j) for j in range(HELD_ROWS)]
    with emit.slices(width) as offset:
        _prefetch_share(emit, upcoming, ahead, offset)
        xs = [emit.load(row, offset) for row in held_rows]
        moved_xs = [emit.accumulator(x) for x in xs]
        xs = [build.fmul(x, emit.splat(gain)) for x in xs]
        with emit.count_to(count) as i:
            row_steps = build.add(steps, build.mul(i, INT64(HELD_ROWS * FLOAT_BYTES)))
            y = moved = emit.load(emit.item(rows, i), offset)
            destination = emit.item(written, i)
            for j, x in enumerate(xs):
                step = emit.splat(emit.item(row_steps, j, FLOAT))
                emit.accumulate(moved_xs[j], step, y)
                moved = emit.multiply_add(step, x, moved)
            emit.store(moved, destination, offset)
        for row, moved_x in zip(held_rows, moved_xs, strict=True):
            emit.store(build.load(moved_x), row, offset)
    # The slices run out before every piece has had a turn for its last line.
    last_byte = build.sub(build.mul(width, INT64(FLOAT_BYTES // 2)), INT64(1))
    with emit.count_to(ahead) as k:
        emit.prefetch(emit.item(upcoming, k), last_byte, 2, for_writing=True)
