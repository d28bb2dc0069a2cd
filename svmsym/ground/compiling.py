"""Compiling a loop with numba, which importing this module imports."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # nowhere to write, so compile anew in each process
        return numba.njit(**options)(function)


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Within compiled code, start to bring array[place] into the cache. It never faults."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte, whole = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(first, [arguments[1]]), byte)
        shape = ir.FunctionType(ir.VoidType(), [byte, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], shape)
        builder.call(function, [address, whole(0), whole(3), whole(1)])  # read, keep, data
        return context.get_dummy_value()

    return numba.void(array, place), emit
