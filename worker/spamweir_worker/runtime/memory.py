"""A saving in a replica's resident memory. It works only before threads start."""

import ctypes
import platform

M_ARENA_MAX = -8  # From glibc's malloc.h.


def share_one_heap() -> None:
    """glibc gives each thread a heap, and each heap keeps what it once needed: 75 MB in all."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
