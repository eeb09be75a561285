"""Float32 vector arithmetic at the host's width, for building Numba intrinsics.

LLVM's loop vectoriser does not keep tiles in registers, so the hot loops are written with explicit vector types.
A row is a raw address, and is padded with zeros to a multiple of `LINE` floats.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LINE = 16
FLOAT_BYTES = 4
LINE_BYTES = LINE * FLOAT_BYTES

FLOAT, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


def padded(width: int) -> int:
    return -(-width // LINE) * LINE


def aligned_zeros(*shape: int, dtype: type[np.floating] = np.float32) -> np.ndarray:
    size, itemsize = int(np.prod(shape)), np.dtype(dtype).itemsize
    spare = np.zeros(size + LINE_BYTES // itemsize, dtype)
    first = -spare.ctypes.data % LINE_BYTES // itemsize
    return spare[first : first + size].reshape(shape)


class Emitter:
    """Writes LLVM instructions. Its arguments and results are LLVM values."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.builder = builder
        triple, _, features = context.codegen().magic_tuple()
        self.is_x86, self.features = triple.startswith("x86"), features.split(",")
        self.lanes = 16 if "+avx512f" in self.features else 8 if "+avx" in self.features else 4
        self.vector = ir.VectorType(FLOAT, self.lanes)

    def pointer(self, address: Any, offset: Any, kind: Any) -> Any:
        offset = INT64(offset) if isinstance(offset, int) else offset
        base = self.builder.inttoptr(address, ir.IntType(8).as_pointer())
        return self.builder.bitcast(self.builder.gep(base, [offset]), kind.as_pointer())

    def load(self, address: Any, offset: Any, kind: Any = None) -> Any:
        return self.builder.load(self.pointer(address, offset, kind or self.vector), align=FLOAT_BYTES)

    def store(self, value: Any, address: Any, offset: Any) -> None:
        self.builder.store(value, self.pointer(address, offset, value.type), align=FLOAT_BYTES)

    def item(self, address: Any, index: Any, kind: Any = INT64) -> Any:
        """One element of the array at `address`."""
        index = INT64(index) if isinstance(index, int) else index
        return self.builder.load(self.builder.gep(self.pointer(address, 0, kind), [index]))

    def shuffle(self, left: Any, right: Any, lanes: Sequence[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(INT32, len(lanes))(list(lanes)))

    def splat(self, scalar: Any, lanes: int | None = None) -> Any:
        single = self.builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
        return self.shuffle(single, single, [0] * (lanes or self.lanes))

    def call(self, name: str, *vectors: Any) -> Any:
        kind = vectors[0].type
        function_type = ir.FunctionType(kind, [kind] * len(vectors))
        function = cgutils.get_or_insert_function(self.builder.module, function_type, f"llvm.{name}.v{kind.count}f32")
        return self.builder.call(function, vectors)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call("fmuladd", left, right, addend)

    def accumulator(self, start: Any = None) -> Any:
        """A vector variable, set here to `start` or zero. LLVM keeps it in a register."""
        variable = cgutils.alloca_once(self.builder, self.vector)
        self.builder.store(start or self.vector(None), variable)
        return variable

    def accumulate(self, accumulator: Any, left: Any, right: Any) -> None:
        self.builder.store(self.multiply_add(left, right, self.builder.load(accumulator)), accumulator)

    def totals(self, accumulators: Sequence[Any]) -> Any:
        """A vector of `LINE` lanes whose lane i is the sum of accumulator i's lanes."""
        vectors = [self.builder.load(variable) for variable in accumulators]
        vectors += [self.vector(None)] * (LINE - len(vectors))
        # Shuffles within groups of four lanes are the cheap ones. So the groups are added up first, in an order that
        # leaves accumulator i in group i // 4, and then the lanes of each group.
        groups = self.lanes // 4
        vectors = [
            vectors[i // self.lanes * self.lanes + i % groups * 4 + i % self.lanes // groups] for i in range(LINE)
        ]
        lanes = range(self.lanes)
        across = [i // 4 * 8 + i % 4 for i in lanes], 4
        within = [i // 4 * 4 + i % 2 * 2 + i % 4 // 2 * self.lanes for i in lanes], 1
        for first, step in [across] * (groups.bit_length() - 1) + [within] * 2:
            pairs, second = zip(vectors[::2], vectors[1::2], strict=True), [lane + step for lane in first]
            vectors = [self.builder.fadd(self.shuffle(a, b, first), self.shuffle(a, b, second)) for a, b in pairs]
        while len(vectors) > 1:
            both = range(2 * vectors[0].type.count)
            vectors = [self.shuffle(a, b, both) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        return vectors[0]

    def prefetch(self, address: Any, offset: Any, locality: int = 3, for_writing: bool = False) -> None:
        pointer = self.pointer(address, offset, ir.IntType(8))
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(self.builder.module, function_type, "llvm.prefetch.p0")
        data_cache = INT32(1)
        self.builder.call(function, [pointer, INT32(int(for_writing)), INT32(locality), data_cache])

    @contextmanager
    def count_to(self, stop: Any, step: int = 1, start: Any = None) -> Iterator[Any]:
        with cgutils.for_range_slice(self.builder, start or INT64(0), stop, INT64(step)) as (index, _):
            yield index
            latch = self.builder.block
        # These loops are short and already fill the registers, so unrolling only adds branches and spills.
        module = self.builder.module
        options = ir.values.MDValue(module, [], name=str(len(module.metadata)))
        options.operands = (options, module.add_metadata(["llvm.loop.unroll.disable"]))
        latch.terminator.set_metadata("llvm.loop", options)

    def slices(self, width: Any) -> Any:
        """Loop over the byte offsets of the vectors in a row of `width` floats."""
        return self.count_to(self.builder.mul(width, INT64(FLOAT_BYTES)), self.lanes * FLOAT_BYTES)


def emitted(numba_signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `function(emitter, *values)` callable from compiled code, where it is inlined."""

    def decorate(function: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[Any]) -> Any:
            result = function(Emitter(context, builder), *values)
            return context.get_dummy_value() if result is None else result

        @wraps(function)
        def typed(*_: Any) -> Any:
            return numba_signature, generate

        typed.__signature__ = signature(function)  # type: ignore[attr-defined]
        return intrinsic(typed)

    return decorate


Address = Count = types.int64


@intrinsic
def address(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, _: Any, values: Sequence[Any]) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, INT64)

    return Address(array), generate


@emitted(types.void(Address, Count))
def clear(emit: Emitter, target: Any, width: Any) -> None:
    with emit.slices(width) as offset:
        emit.store(emit.vector(None), target, offset)


@emitted(types.void(Address, Address, types.float32, Count))
def set_scaled(emit: Emitter, target: Any, source: Any, scale: Any, width: Any) -> None:
    """target = scale * source"""
    scale = emit.splat(scale)
    with emit.slices(width) as offset:
        emit.store(emit.builder.fmul(scale, emit.load(source, offset)), target, offset)


@emitted(types.void(Address, Address, types.float32, Count))
def add_scaled(emit: Emitter, target: Any, source: Any, scale: Any, width: Any) -> None:
    """target += scale * source"""
    scale = emit.splat(scale)
    with emit.slices(width) as offset:
        emit.store(emit.multiply_add(scale, emit.load(source, offset), emit.load(target, offset)), target, offset)


@emitted(types.float32(Address, Address, Count))
def dot(emit: Emitter, left: Any, right: Any, width: Any) -> Any:
    total = emit.accumulator()
    with emit.slices(width) as offset:
        emit.accumulate(total, emit.load(left, offset), emit.load(right, offset))
    return emit.builder.extract_element(emit.totals([total]), INT32(0))


@emitted(types.void(Address))
def prefetch(emit: Emitter, address: Any) -> None:
    emit.prefetch(address, 0)


@emitted(types.int64(Address))
def take_ticket(emit: Emitter, counter: Any) -> Any:
    """Atomically add one to the int64 at `counter`, and return its old value."""
    return emit.builder.atomic_rmw("add", emit.pointer(counter, 0, INT64), INT64(1), "monotonic")
