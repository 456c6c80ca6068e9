"""Separators between the letters of a word: "f.r.e.e", "f r e e", "f. r. e. e" and "免*费*领*取".

A single is a glyph that is a token by itself. Digits and ideographs count as letters here.
"""

from spamweir.compiled import at, inlined, kernel
from spamweir.text.buffers import whole_vectors
from spamweir.text.glyphs import (
    AFTER_GAP,
    IDEOGRAPH,
    INVISIBLE,
    LOWER,
    SPACE,
    Glyphs,
    ends_token,
    folded_of,
    kind_of,
    typed_of,
)

BLOCK = 128  # glyphs that are searched one by one, if a vectorised loop finds cause


@inlined
def first_spacing(glyphs: Glyphs, size: int) -> int:
    """The place of the first separator that is one glyph, or `size`."""
    first = size
    for place in range(2, 2 + whole_vectors(size - 6)):
        first = min(first, place if _begins_spacing(glyphs, place) else size)
    return first if first < size - 4 else size


@kernel
def hide_separators(glyphs: Glyphs, first: int, size: int) -> bool:
    """A sign that has stood twice in a row between singles is taken out of "t.o" too."""
    separator, found = -1, False  # that sign, once there is one
    run_end = 0  # the place of the last sign known to be in a spaced-out run
    for place in range(first, size - 2):
        if not _parts_singles(glyphs, place, place + 1):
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
def is_in_spacing(glyphs: Glyphs, place: int, size: int) -> bool:
    """Whether this is one of two signs that part three singles."""
    is_first = 2 <= place < size - 4 and _begins_spacing(glyphs, place)
    return is_first or (4 <= place < size - 2 and _begins_spacing(glyphs, place - 2))


@kernel
def _begins_spacing(glyphs: Glyphs, place: int) -> bool:
    """Whether two signs part three singles. Around a letter, the signs need not be the same."""
    sign, single, next_sign = glyphs[at(place)], glyphs[at(place + 1)], glyphs[at(place + 2)]
    is_mixed = (kind_of(single) >= LOWER) & (kind_of(sign) != SPACE) & (kind_of(next_sign) != SPACE)
    return (
        ((typed_of(sign) == typed_of(next_sign)) | is_mixed)
        & (max(kind_of(sign), kind_of(next_sign)) < IDEOGRAPH)
        & (kind_of(single) >= IDEOGRAPH)
        & _parts_singles(glyphs, place, place + 1)
        & _parts_singles(glyphs, place + 2, place + 3)
    )


@kernel
def _parts_singles(glyphs: Glyphs, start: int, stop: int) -> bool:
    """Whether the glyph on each side of these places stands by itself."""
    before = ends_token(glyphs[at(start - 2)], glyphs[at(start - 1)])
    return before & ends_token(glyphs[at(stop)], glyphs[at(stop + 1)])


@inlined
def hide_wide_separators(glyphs: Glyphs, size: int) -> bool:
    """Two or three signs and spaces that part three single letters go from between all singles."""
    sample, width = _repeated_wide_gap(glyphs, size)
    if not width:
        return False
    place = 2
    while place < size - 3:
        for other in (2, 3):  # A later separator takes over.
            if place + other < size - 3 and _parts_three_letters(
                glyphs, place + other, other, size
            ):
                sample, width = place, other
        stop = place + width
        is_separator = stop < size - 1 and _is_copy(glyphs, place, sample, width)
        if not (is_separator and _parts_singles(glyphs, place, stop)):
            place += 1
            continue
        for offset in range(width):  # A run of spaces also holds a real one, and stays.
            if typed_of(glyphs[place + offset]) == typed_of(glyphs[sample + offset]):
                glyphs[place + offset] |= INVISIBLE
        glyphs[stop] |= AFTER_GAP
        place = stop
    return True


@inlined
def _repeated_wide_gap(glyphs: Glyphs, size: int) -> tuple[int, int]:
    """The place and width of the first that parts three single letters. Or a width of 0."""
    for start in range(3, size - 3, BLOCK):
        stop, found = min(start + BLOCK, size - 3), False
        for middle in range(start, start + whole_vectors(stop - start)):
            found |= _lies_between_twins(glyphs, middle, 2) | _lies_between_twins(glyphs, middle, 3)
        for middle in range(start, stop if found else start):
            for width in (2, 3):
                if _parts_three_letters(glyphs, middle, width, size):
                    return middle - width, width
    return 0, 0


@inlined
def _parts_three_letters(glyphs: Glyphs, middle: int, width: int, size: int) -> bool:
    start, stop = middle - width, middle + 1 + width
    return (
        _lies_between_twins(glyphs, middle, width)
        and start >= 2
        and stop < size - 1
        and min(kind_of(glyphs[start - 1]), kind_of(glyphs[stop])) >= IDEOGRAPH
        and _parts_singles(glyphs, start, stop)
    )


@inlined
def _lies_between_twins(glyphs: Glyphs, place: int, width: int) -> bool:
    """Whether this is a letter with the same `width` signs and spaces on both sides."""
    does = kind_of(glyphs[at(place)]) >= IDEOGRAPH
    for offset in range(width):
        after = glyphs[at(place + 1 + offset)]
        does &= (after == glyphs[at(place - width + offset)]) & (kind_of(after) < IDEOGRAPH)
    return does


@inlined
def _is_copy(glyphs: Glyphs, place: int, sample: int, width: int) -> bool:
    for offset in range(width):
        if folded_of(glyphs[place + offset]) != folded_of(glyphs[sample + offset]):
            return False
    return True
