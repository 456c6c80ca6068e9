"""How every Numba kernel of the project is compiled.

Each is compiled on its first call and cached on disk. All release the GIL, which Kafka's heartbeats
need.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from spamweir.compiled.cache import enable_caching

Function = TypeVar("Function", bound=Callable[..., Any])

# Hot loops index through this: for an unsigned index, Numba adds no test for a negative one.
at = np.uint64


def kernel(function: Function) -> Function:
    return _compiled(function, _nrt=True)  # Explicit, or a borrowing caller would decide.


def borrowing(function: Function) -> Function:
    """A kernel that makes and returns no array, and so is spared counting references to them."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A borrowing kernel that is copied into its callers: a step that each message takes."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **options)(function)
    enable_caching(dispatcher, function)
    return cast(Function, dispatcher)


def _prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Numba has no prefetch, so this calls LLVM's. It takes the types of `array` and `index`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        item = builder.gep(data, [context.cast(builder, arguments[1], index, numba.intp)])
        address = builder.bitcast(item, ir.PointerType(ir.IntType(8)))
        for_reading, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        given = [address, for_reading, into_every_cache, as_data]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), given)

    return numba.void(array, index), generate


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""In a kernel, `prefetch(array, index)` starts loading that item into the processor's cache."""
