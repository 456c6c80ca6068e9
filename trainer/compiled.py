"""How every Numba kernel of the project is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Kafka's heartbeats need the GIL, so release it."""
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, for the steps of a path that each message takes."""
    return cast(Function, numba.njit(cache=True, nogil=True, forceinline=True)(function))
