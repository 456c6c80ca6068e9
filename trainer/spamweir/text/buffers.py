"""The part of the scratch buffers that folding writes."""

from typing import Any

import numpy as np

from spamweir.compiled import kernel
from spamweir.text.glyphs import MAX_GLYPHS

SECTION = 16_384  # glyphs read at once; a longer text is read section by section
VECTOR = 16  # numbers that the processor works on at once
MAX_PLACES = SECTION + MAX_GLYPHS + 2 * VECTOR

FOLDING_FIELDS = [
    # For each place in the folded text: its glyph, and the code point that it came from.
    ("glyphs", np.int64, MAX_PLACES),
    ("origins", np.int64, MAX_PLACES),
    ("had_gaps", np.bool_),  # whether any glyph is AFTER_GAP
]

# A NumPy record with at least those fields. Kernels pass a record as a bare pointer, whereas they
# count references to an array.
ScratchBuffers = Any


@kernel
def whole_vectors(count: int) -> int:
    """Working on a few leftovers past the end is quicker than finishing one at a time."""
    return count + -count % VECTOR
