"""The room in which kernels read one text after another, without allocating."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamweir.features.hashing import N_BUCKETS
from spamweir.memory import sparse_zeros
from spamweir.text.glyphs import MOST_GLYPHS

SECTION = 16_384  # glyphs read at once; a longer text is read section by section
VECTOR = 16  # numbers that the processor works on at once
MOST_PLACES = SECTION + MOST_GLYPHS + 2 * VECTOR
MOST_SLOTS = 4 * MOST_PLACES + 64

_DESK = np.dtype(
    [
        # For each place in the folded text: its glyph, its origin, and its share of a hash.
        ("glyphs", np.int64, MOST_PLACES),
        ("origins", np.int64, MOST_PLACES),
        ("scrambled", np.uint32, MOST_PLACES),
        ("had_gaps", np.bool_),  # whether any glyph is AFTER_GAP
        # For each token: its places, and the state of the hash after it and after its pair.
        ("starts", np.uint32, MOST_PLACES),
        ("stops", np.uint32, MOST_PLACES),
        ("words", np.uint32, MOST_PLACES),
        ("pairs", np.uint32, MOST_PLACES),
        # For each feature's slot: its bucket, and a typed word's token, a trigram's place or a
        # measure's value.
        ("buckets", np.uint32, MOST_SLOTS),
        ("details", np.uint32, MOST_SLOTS),
        # For each bucket: the stamp of the last text that had it. And the latest stamp.
        ("stamps", np.uint8, N_BUCKETS + 1),
        ("stamp", np.uint8),
    ],
    align=True,
)

# One record of _DESK. Kernels pass a record as a bare pointer, but count references to an array.
Desk = Any
Desks = NDArray[np.void]

# Hot loops index through this: for an unsigned index, Numba adds no test for a negative one.
at = np.uint64

_per_thread = threading.local()


def own_desks() -> Desks:
    """The calling thread's two desks: one for a message, and a spare for parts of it."""
    if not hasattr(_per_thread, "desks"):
        _per_thread.desks = sparse_zeros(2, _DESK)
    desks: Desks = _per_thread.desks
    return desks
