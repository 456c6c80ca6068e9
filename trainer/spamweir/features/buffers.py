"""Per-thread scratch buffers, so that kernels tokenise text after text without allocating."""

import threading

import numpy as np
from numpy.typing import NDArray

from spamweir.features.hashing import N_BUCKETS
from spamweir.memory import sparse_zeros
from spamweir.text.buffers import FOLDING_FIELDS, MAX_PLACES

MAX_SLOTS = 4 * MAX_PLACES + 64

_BUFFERS = np.dtype(
    [
        *FOLDING_FIELDS,
        # For each place in the folded text: its share of a hash.
        ("scrambled", np.uint32, MAX_PLACES),
        # For each token: its places, and the state of the hash after it and after its pair.
        ("starts", np.uint32, MAX_PLACES),
        ("stops", np.uint32, MAX_PLACES),
        ("words", np.uint32, MAX_PLACES),
        ("pairs", np.uint32, MAX_PLACES),
        # For each feature's slot: its bucket, and a typed word's token, a trigram's place or a
        # measure's value.
        ("buckets", np.uint32, MAX_SLOTS),
        ("details", np.uint32, MAX_SLOTS),
        # The share of the text's letters that lie in words known to the model.
        ("known_share", np.float64),
        # For each bucket: the stamp of the last text that had it. And the latest stamp.
        ("stamps", np.uint8, N_BUCKETS + 1),
        ("stamp", np.uint8),
    ],
    align=True,
)

BufferPair = NDArray[np.void]

_per_thread = threading.local()


def thread_buffers() -> BufferPair:
    """The calling thread's two records of buffers: one for a message, one for parts of it."""
    if not hasattr(_per_thread, "pair"):
        _per_thread.pair = sparse_zeros(2, _BUFFERS)
    pair: BufferPair = _per_thread.pair
    return pair
