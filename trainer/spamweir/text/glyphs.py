"""A glyph is one plain character packed into an integer: as typed, folded, and its kind.

Folded means in lower case, with every digit a zero.
"""

import sys

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.memory import sparse_zeros
from spamweir.text import unicode
from spamweir.text.characters import FILLERS, Kind, kind, plain
from spamweir.text.direction import display_order, has_override

Codes = NDArray[np.uint32]
Glyphs = NDArray[np.int64]

SPACE, PUNCTUATION, SYMBOL, IDEOGRAPH, DIGIT, LOWER, UPPER = map(int, Kind)
KINDS = len(Kind)
MAX_GLYPHS = 3  # from one character, as in "ﬃ"; the few longer ligatures are cut

CODE_MASK = 2**21 - 1
MARKUP = 1 << 22  # a sign that chat markup may begin with
FILLER = 1 << 23  # invisible, unless it `parts_words`
KIND_SHIFT = 24
KIND_MASK = 7
RUNS_ON = DIGIT << KIND_SHIFT  # the bit that the kinds of digits and letters share
INVISIBLE = 1 << 28
ANOTHER_FOLLOWS = 1 << 29
AFTER_GAP = 1 << 30  # a separator before it was taken out
FOLDED_SHIFT = 32

# Each code point's glyphs. Filled as characters are met, since all of Unicode takes seconds.
GLYPH_TABLE: Glyphs = sparse_zeros(MAX_GLYPHS * (sys.maxunicode + 1), np.int64).reshape(
    MAX_GLYPHS, -1
)


def glyph_for(character: str) -> int:
    """The glyph of a character that is plain already."""
    folded = "0" if unicode.digit(character) else unicode.casefold(character)
    flags = MARKUP * (character in "*_~|`<[")
    return ord(character) | flags | kind(character) << KIND_SHIFT | ord(folded) << FOLDED_SHIFT


def code_points(text: str) -> Codes:
    """The code points of `text`, for each of which `GLYPH_TABLE` is then ready."""
    codes = np.array([text]).view(np.uint32)[: len(text)]
    place = 0
    while (place := _next_missing(GLYPH_TABLE, codes, place)) < len(codes):
        _enter(int(codes[place]))
        place += 1
    return codes


def without_padding(text: str) -> str:
    """The text as it is drawn: no invisible characters, and at most two spaces in a row.

    It folds to the same glyphs.
    """
    codes = code_points(text)
    if has_override(text):
        codes = codes[display_order(codes)]
    codes = _with_fillers_as_spaces(GLYPH_TABLE, codes)
    codes = codes[GLYPH_TABLE[0][codes] & INVISIBLE == 0]
    glyphs = GLYPH_TABLE[0][codes]
    is_space = glyphs & (ANOTHER_FOLLOWS | KIND_MASK << KIND_SHIFT) == SPACE << KIND_SHIFT
    kept = np.ones(len(codes), bool)
    kept[2:] = ~(is_space[2:] & is_space[1:-1] & is_space[:-2])
    return str(codes[kept].astype("<u4").tobytes(), "utf-32-le", "surrogatepass")


def _enter(code: int) -> None:
    invisible = INVISIBLE | FILLER * (chr(code) in FILLERS)
    glyphs = [glyph_for(c) for c in plain(chr(code))[:MAX_GLYPHS]] or [invisible]
    # The first glyph goes in last, so that no other thread meets half an entry.
    for slot in reversed(range(len(glyphs))):
        GLYPH_TABLE[slot, code] = glyphs[slot] | ANOTHER_FOLLOWS * (slot + 1 < len(glyphs))


@kernel
def _next_missing(glyph_table: Glyphs, codes: Codes, start: int) -> int:
    """The next place whose code point is not in the table yet, or else the end."""
    for place, code in enumerate(codes[start:]):
        if not glyph_table[0, code]:
            return start + place
    return len(codes)


@kernel
def typed_of(glyph: int) -> int:
    return glyph & CODE_MASK


@kernel
def folded_of(glyph: int) -> int:
    return glyph >> FOLDED_SHIFT


@kernel
def kind_of(glyph: int) -> int:
    return glyph >> KIND_SHIFT & KIND_MASK


@kernel
def ends_token(glyph: int, following: int) -> bool:
    """Only letters and digits run together."""
    return not glyph & following & RUNS_ON


@kernel
def parts_words(glyph_table: Glyphs, codes: Codes, place: int) -> bool:
    """Whether a filler stands for a space. Between single letters it is only padding."""
    for side in (-1, 1):
        if 0 <= place + 2 * side < len(codes):
            near, far = glyph_table[0, codes[place + side]], glyph_table[0, codes[place + 2 * side]]
            near_kind, far_kind = min(kind_of(near), LOWER), min(kind_of(far), LOWER)
            # A change from letters to digits or ideographs begins another word.
            is_word = far_kind >= IDEOGRAPH and (near_kind == far_kind or near_kind < IDEOGRAPH)
            if is_word or far == INVISIBLE:
                return True
    return False


@kernel
def _with_fillers_as_spaces(glyph_table: Glyphs, codes: Codes) -> Codes:
    spaced = codes.copy()
    for place, code in enumerate(codes):
        if glyph_table[0, code] & FILLER and parts_words(glyph_table, codes, place):
            spaced[place] = ord(" ")
    return spaced
