"""Lowers a replica's resident memory. Call it before any thread starts."""

import ctypes
import platform

M_ARENA_MAX = -8  # From glibc's malloc.h.


def share_one_heap() -> None:
    """Limit glibc to one malloc arena. With one for each thread, 75 MB is never given back."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
