"""Folding is the same on every Python."""

import sys
import unicodedata
from hashlib import sha256

from spamweir.text import unicode
from spamweir.text.characters import plain
from spamweir.text.glyphs import glyph_for

ASSIGNED = [c for c in map(chr, range(sys.maxunicode + 1)) if unicode.category(c) not in "Cn Co"]


def test_the_glyphs_of_all_characters_are_pinned():
    """If this changes on purpose, see what that means for `FEATURES_VERSION`."""
    glyphs = [list(map(glyph_for, plain(character))) for character in ASSIGNED]
    assert sha256(repr(glyphs).encode()).hexdigest()[:16] == "efc10765a0733569"


def test_a_character_that_is_newer_than_the_python_is_folded():
    assert plain("\U0001ccd6") + plain("\U0001ccf1") == "a1"  # outlined, from Unicode 16
    assert unicode.casefold("\U00010d50") == "\U00010d70"  # Garay, likewise


def test_white_space_is_what_the_python_takes_it_for():
    assert list(filter(unicode.is_space, ASSIGNED)) == list(filter(str.isspace, ASSIGNED))


def test_case_is_folded_as_the_python_folds_it_in_the_alphabets_of_today():
    letters = [
        letter
        for letter in map(chr, [*range(0x180), *range(0x386, 0x3CF), *range(0x400, 0x587)])
        if letter == unicodedata.normalize("NFKD", letter)
    ] + list("ᲥᲐᲠᲗ𞤀𞤁")
    assert {c for c in letters if unicode.casefold(c) != c.casefold()[0]} == set()
