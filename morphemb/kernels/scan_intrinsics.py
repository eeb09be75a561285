"""Two memory operations that scanning needs and Numba lacks. Both take C-contiguous arrays and check no bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from morphemb.kernels.simd import Emitter


def _item_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


@intrinsic
def load_word(typing_context: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, at any alignment."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _item_pointer(context, builder, signature, arguments)
        return builder.load(builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=1)

    return types.int64(array, types.int64), generate


@intrinsic
def prefetch_item(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.ptrtoint(_item_pointer(context, builder, signature, arguments), ir.IntType(64))
        Emitter(context, builder).prefetch(address, ir.IntType(64)(0))

    return types.void(array, types.int64), generate
