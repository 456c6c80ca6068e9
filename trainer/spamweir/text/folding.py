"""Folding: from a text's code points to its glyphs, with the disguises taken off.

Most texts need little of it. So each step first seeks the first place that needs work, by `min` in
a loop with no branch, which vectorises.
"""

import numpy as np

from spamweir.compiled import at, inlined, kernel
from spamweir.text.buffers import SECTION, ScratchBuffers
from spamweir.text.glyphs import (
    AFTER_GAP,
    ANOTHER_FOLLOWS,
    DIGIT,
    IDEOGRAPH,
    INVISIBLE,
    LOWER,
    MAX_GLYPHS,
    SPACE,
    Codes,
    Glyphs,
    ends_token,
    glyph_for,
    kind_of,
    typed_of,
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
                continue
            for slot in range(MAX_GLYPHS):
                glyph = glyph_table[slot, codes[at(origin)]]
                if glyph != 0 and glyph != INVISIBLE:
                    last, after_space = _put(buffers, last, after_space, glyph, origin)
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
    """Take the separators out of "f.r.e.e", "f r e e" and "免*费*领*取"."""
    glyphs, first = buffers.glyphs, size
    for place in range(2, size - 4):
        first = min(first, place if _begins_spacing(glyphs, place) else size)
    buffers.had_gaps = first < size and _hide_separators(glyphs, first, size)
    kept = first
    for place in range(first, size):
        glyph = glyphs[at(place)]
        glyphs[at(kept)], buffers.origins[at(kept)] = glyph, buffers.origins[at(place)]
        kept += not glyph & INVISIBLE
    return kept


@kernel
def _hide_separators(glyphs: Glyphs, first: int, size: int) -> bool:
    """A sign that has stood twice in a row between singles is taken out of "t.o" too."""
    separator, found = -1, False  # that sign, once there is one
    run_end = 0  # the place of the last sign known to be in a spaced-out run
    for place in range(first, size - 2):
        if not _parts_singles(glyphs, place):
            continue
        sign, last_sign = glyphs[place], glyphs[place - 2]
        if kind_of(sign) == SPACE and last_sign & INVISIBLE and kind_of(last_sign) != SPACE:
            continue  # a real space, as in "w.i.n a c.a.r"
        if place < size - 4 and _begins_spacing(glyphs, place):
            run_end = place + 2
            if typed_of(sign) == typed_of(glyphs[run_end]):
                separator = typed_of(sign)
        if typed_of(sign) == separator or run_end in (place, place + 2):
            glyphs[place] |= INVISIBLE
            glyphs[place + 1] |= AFTER_GAP
            found = True
    return found


@kernel
def _begins_spacing(glyphs: Glyphs, place: int) -> bool:
    """Whether two signs part three singles. Around a letter, the signs need not be the same."""
    sign, single, next_sign = glyphs[at(place)], glyphs[at(place + 1)], glyphs[at(place + 2)]
    is_mixed = (kind_of(single) >= LOWER) & (kind_of(sign) != SPACE) & (kind_of(next_sign) != SPACE)
    return (
        ((typed_of(sign) == typed_of(next_sign)) | is_mixed)
        & (max(kind_of(sign), kind_of(next_sign)) < IDEOGRAPH)
        & (kind_of(single) >= IDEOGRAPH)
        & _parts_singles(glyphs, place)
        & _parts_singles(glyphs, place + 2)
    )


@kernel
def _parts_singles(glyphs: Glyphs, place: int) -> bool:
    """Whether the glyph on each side of this place stands by itself."""
    before = ends_token(glyphs[at(place - 2)], glyphs[at(place - 1)])
    return before & ends_token(glyphs[at(place + 1)], glyphs[at(place + 2)])


@inlined
def _read_leet(glyphs: Glyphs, size: int) -> None:
    """Read one or two digits that touch a letter as the letters they resemble: "fr33"."""
    touching = size
    for place in range(1, size - 1):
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
