"""Rows of float16, which halve the memory and the traffic of the input tables. All arithmetic on them is in float32."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from morphemb.kernels.compiling import kernel
from morphemb.kernels.sampling import random_bits
from morphemb.kernels.simd import INT32, INT64, Address, Count, Emitter, address, aligned_zeros, clear, emitted

HALF_BYTES = 2

_INT16 = ir.IntType(16)
# float32 has this many more bits of mantissa, and its exponent's bias is larger by this much.
_DROPPED_BITS, _BIAS_GAP = 13, 112
_SIGN, _INFINITY = 0x8000, 0x7C00


def _integers(emit: Emitter, value: int) -> Any:
    return ir.VectorType(INT32, emit.lanes)([value] * emit.lanes)


def _has_conversions(emit: Emitter) -> bool:
    """Without F16C, LLVM would call a library on x86 that Numba does not link."""
    return "+f16c" in emit.features or not emit.is_x86


def _load(emit: Emitter, row: Any, offset: Any) -> Any:
    """The vector at `offset`, which counts bytes as if the row were float32."""
    build, kind = emit.builder, ir.VectorType(_INT16, emit.lanes)
    halves = build.load(emit.pointer(row, build.lshr(offset, INT64(1)), kind), align=HALF_BYTES)
    if _has_conversions(emit):
        return build.fpext(build.bitcast(halves, ir.VectorType(ir.HalfType(), emit.lanes)), emit.vector)
    bits = build.zext(halves, ir.VectorType(INT32, emit.lanes))
    sign = build.shl(build.and_(bits, _integers(emit, _SIGN)), _integers(emit, 16))
    magnitude = build.shl(build.and_(bits, _integers(emit, _SIGN - 1)), _integers(emit, _DROPPED_BITS))
    return build.fmul(
        build.bitcast(build.or_(sign, magnitude), emit.vector), emit.vector([2.0**_BIAS_GAP] * emit.lanes)
    )


def _store(emit: Emitter, value: Any, row: Any, offset: Any, noise: Any) -> None:
    """Add `noise` to the bits that float16 lacks, and drop them. Uniform noise makes this stochastic rounding."""
    build, kind, words = emit.builder, ir.VectorType(_INT16, emit.lanes), ir.VectorType(INT32, emit.lanes)
    if _has_conversions(emit):
        bits = build.and_(build.add(build.bitcast(value, words), noise), _integers(emit, -(1 << _DROPPED_BITS)))
        halves = build.fptrunc(build.bitcast(bits, emit.vector), ir.VectorType(ir.HalfType(), emit.lanes))
        halves = build.bitcast(halves, kind)
    else:
        scaled = build.fmul(emit.call("fabs", value), emit.vector([2.0**-_BIAS_GAP] * emit.lanes))
        bits = build.lshr(build.add(build.bitcast(scaled, words), noise), _integers(emit, _DROPPED_BITS))
        limit = _integers(emit, _INFINITY)
        bits = build.select(build.icmp_unsigned("<", bits, limit), bits, limit)
        sign = build.and_(build.lshr(build.bitcast(value, words), _integers(emit, 16)), _integers(emit, _SIGN))
        halves = build.trunc(build.or_(sign, bits), kind)
    build.store(halves, emit.pointer(row, build.lshr(offset, INT64(1)), kind), align=HALF_BYTES)


@emitted(types.void(Address, Address, types.float32, Count))
def add_halves(emit: Emitter, target: Any, halves: Any, scale: Any, width: Any) -> None:
    """target += scale * halves"""
    scale = emit.splat(scale)
    with emit.slices(width) as offset:
        emit.store(emit.multiply_add(scale, _load(emit, halves, offset), emit.load(target, offset)), target, offset)


@emitted(types.void(Address, Address, types.float32, Count, types.uint64))
def add_to_halves(emit: Emitter, halves: Any, source: Any, scale: Any, width: Any, random: Any) -> None:
    """halves += scale * source, rounded stochastically, so that steps under float16's precision are not lost."""
    scale = emit.splat(scale)
    noise = emit.splat(emit.builder.and_(emit.builder.trunc(random, INT32), INT32((1 << _DROPPED_BITS) - 1)))
    with emit.slices(width) as offset:
        value = emit.multiply_add(scale, emit.load(source, offset), _load(emit, halves, offset))
        _store(emit, value, halves, offset, noise)


@emitted(types.void(Address, Address, Count))
def set_halves(emit: Emitter, halves: Any, source: Any, width: Any) -> None:
    """halves = source, rounded to the nearest"""
    with emit.slices(width) as offset:
        _store(emit, emit.load(source, offset), halves, offset, _integers(emit, 1 << _DROPPED_BITS - 1))


@kernel()
def _convert(halves: int, floats: np.ndarray, widens: bool) -> None:
    if widens:
        clear(address(floats), floats.size)
        add_halves(address(floats), halves, 1.0, floats.size)
    else:
        set_halves(halves, address(floats), floats.size)


def widen(halves: np.ndarray) -> np.ndarray:
    """A float32 copy of contiguous, padded rows. NumPy's own conversion is several times as slow."""
    floats = aligned_zeros(*halves.shape)
    _convert(halves.ctypes.data, floats, True)
    return floats


def narrow(floats: np.ndarray, halves: np.ndarray) -> None:
    """Write contiguous, padded rows into float16 ones of the same shape."""
    _convert(halves.ctypes.data, floats, False)


@kernel()
def _fill_uniform(halves: int, count: int, scales: np.ndarray, row: np.ndarray, key: np.uint64) -> None:
    draws, width = row[1].view(np.int16), len(scales)
    for number in range(count):
        words = row[1].view(np.uint64)
        for word in range(width // 4):
            words[word] = random_bits(key, number * width + word)
        for column in range(width):
            row[0, column] = scales[column] * draws[column]
        set_halves(halves + number * width * HALF_BYTES, address(row), width)


def fill_uniform(halves: np.ndarray, width: int, bound: float, rng: np.random.Generator) -> None:
    """Draw the first `width` columns of contiguous, padded rows uniformly from -bound to bound."""
    scales = np.where(np.arange(halves.shape[1]) < width, bound / 2**15, 0).astype(np.float32)
    key = rng.integers(2**64, dtype=np.uint64)
    _fill_uniform(halves.ctypes.data, len(halves), scales, aligned_zeros(2, len(scales)), key)
