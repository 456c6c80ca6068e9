"""Two savings in a replica's resident memory. Each works only if it comes early."""

import ctypes
import platform
import sys
from importlib import import_module

M_ARENA_MAX = -8  # From glibc's malloc.h.


def share_one_heap() -> None:
    """glibc gives each thread a heap, and each heap keeps what it once needed: 75 MB in all."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def import_sklearn_without_pandas() -> None:
    """scikit-learn loads pandas wherever that is installed: 70 MB that the worker never uses."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        import_module("sklearn.naive_bayes")
        del sys.modules["pandas"]
