"""Folding: from a text's code points to its glyphs, with the disguises taken off.

Most texts need little of it. So each step first looks for a place that needs work, in a loop with
no branch, which vectorises.
"""

import numpy as np

from spamweir.compiled import at, inlined, kernel
from spamweir.text.buffers import SECTION, ScratchBuffers, whole_vectors
from spamweir.text.glyphs import (
    ANOTHER_FOLLOWS,
    DIGIT,
    FILLER,
    INVISIBLE,
    LOWER,
    MAX_GLYPHS,
    SPACE,
    Codes,
    Glyphs,
    glyph_for,
    kind_of,
    parts_words,
    typed_of,
)
from spamweir.text.markup import hide_markup, may_have_markup
from spamweir.text.separators import (
    first_spacing,
    hide_separators,
    hide_wide_separators,
)

BLANK = glyph_for(" ")
# A run of white space is typed as no character is, so "f r e e  n o w" stays two words.
WIDE = 0x1F0000
LIKELY_PLAIN = 256  # characters; a longer text soon has a blank line or the like
ZERO = ord("0")
LEET = np.array([list(map(glyph_for, digits)) for digits in ("oi2eas6t89", "OI2EAS6T89")])


@inlined
def fold(glyph_table: Glyphs, codes: Codes, buffers: ScratchBuffers) -> tuple[int, int]:
    """Write the glyphs of the first section of `codes` into the buffers, between two spaces.

    Returns how many glyphs that made, and how many code points it used.
    """
    size, used = _look_up(glyph_table, codes, buffers)
    size = _close_up(buffers, size)
    _read_leet(buffers.glyphs, size)
    return size, used


@inlined
def _look_up(glyph_table: Glyphs, codes: Codes, buffers: ScratchBuffers) -> tuple[int, int]:
    """Drop what is invisible, and make each run of white space one glyph."""
    buffers.glyphs[0] = BLANK
    last = used = _copy_plain(glyph_table, codes, buffers)
    after_space = kind_of(buffers.glyphs[last]) == SPACE
    while used < len(codes) and last < SECTION:
        stop = min(len(codes), used + (SECTION - last) // MAX_GLYPHS + 1)
        for origin in range(used, stop):
            glyph = glyph_table[0, codes[at(origin)]]
            if not glyph & (INVISIBLE | ANOTHER_FOLLOWS):
                last, after_space = _put(buffers, last, after_space, glyph, origin)
            elif glyph & ANOTHER_FOLLOWS:
                for slot in range(MAX_GLYPHS):
                    glyph = glyph_table[slot, codes[at(origin)]]
                    if glyph:
                        last, after_space = _put(buffers, last, after_space, glyph, origin)
            elif glyph & FILLER and parts_words(glyph_table, codes, origin):
                last, after_space = _put(buffers, last, after_space, BLANK, origin)
        used = stop
    last += not after_space
    buffers.glyphs[last] = BLANK
    return last + 1, used


@inlined
def _copy_plain(glyph_table: Glyphs, codes: Codes, buffers: ScratchBuffers) -> int:
    """Look up the start of a text, while each character is one glyph. Returns how many."""
    size = first = min(len(codes), LIKELY_PLAIN)
    for origin in range(size):
        buffers.glyphs[origin + 1] = glyph_table[0, codes[origin]]
    for origin in range(size):
        before, glyph = buffers.glyphs[origin], buffers.glyphs[origin + 1]
        is_single = not glyph & (INVISIBLE | ANOTHER_FOLLOWS)
        is_plain = is_single & (not _continues_space(kind_of(before) == SPACE, glyph))
        first = min(first, size if is_plain else origin)
        buffers.origins[origin + 1] = origin
    return first


@kernel
def _put(
    buffers: ScratchBuffers, last: int, after_space: bool, glyph: int, origin: int
) -> tuple[int, bool]:
    widens = _continues_space(after_space, glyph)
    last += 1 - widens
    buffers.glyphs[at(last)], buffers.origins[at(last)] = glyph | WIDE * widens, origin
    return last, kind_of(glyph) == SPACE


@kernel
def _continues_space(after_space: bool, glyph: int) -> bool:
    """A run of white space becomes one glyph."""
    return after_space & (kind_of(glyph) == SPACE)


@inlined
def _close_up(buffers: ScratchBuffers, size: int) -> int:
    """Take out what parts the letters of a word."""
    glyphs, buffers.had_gaps = buffers.glyphs, False
    if hide_wide_separators(glyphs, size):
        size, buffers.had_gaps = drop_hidden(buffers, size), True
    if may_have_markup(glyphs, size) and hide_markup(glyphs, size):
        size = drop_hidden(buffers, size)
    first = first_spacing(glyphs, size)
    if first < size and hide_separators(glyphs, first, size):
        size, buffers.had_gaps = drop_hidden(buffers, size), True
    return size


@kernel
def drop_hidden(buffers: ScratchBuffers, size: int) -> int:
    """Remove the glyphs that were marked INVISIBLE. Returns how many are left."""
    first = size
    for place in range(size):
        first = min(first, place if buffers.glyphs[place] & INVISIBLE else size)
    kept = first
    for place in range(first, size):
        glyph = buffers.glyphs[at(place)]
        buffers.glyphs[at(kept)], buffers.origins[at(kept)] = glyph, buffers.origins[at(place)]
        kept += not glyph & INVISIBLE
    return kept


@inlined
def _read_leet(glyphs: Glyphs, size: int) -> None:
    """Read one or two digits that touch a letter as the letters they resemble: "fr33"."""
    touching = size
    for place in range(1, 1 + whole_vectors(size - 2)):
        one, other = kind_of(glyphs[at(place)]), kind_of(glyphs[at(place + 1)])
        touching = min(touching, place if (min(one, other) == DIGIT) & (one != other) else size)
    for start in range(max(touching - 1, 1), size - 1):
        if kind_of(glyphs[at(start)]) != DIGIT:
            continue
        stop = start + 1 + (kind_of(glyphs[at(start + 1)]) == DIGIT)
        before, after = kind_of(glyphs[at(start - 1)]), kind_of(glyphs[at(stop)])
        if before != DIGIT and after != DIGIT and max(before, after) >= LOWER:
            is_upper = before != LOWER and after != LOWER
            for place in range(start, stop):
                glyphs[place] = LEET[int(is_upper), typed_of(glyphs[place]) - ZERO]
