"""Large arrays of which little is ever used."""

import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def sparse_zeros(count: int, kind: DTypeLike) -> NDArray[Any]:
    """Zeros that take memory a small page at a time. NumPy would give them huge pages."""
    pages = mmap.mmap(-1, count * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, kind)
