"""Facts about characters, from one pinned version of Unicode.

The methods of `str` and the classes of `re` follow the Python's own version, so replicas on two
Pythons would disagree. Folding uses them on ASCII alone.
"""

from collections.abc import Iterable
from contextlib import suppress

import unicodedata2

# Letters that fold to another small letter, which their names do not tell.
_IRREGULAR_FOLDS = dict(zip("ßẞςӀᲀᲁᲂᲃᲄᲅᲆᲇ", "ssσӏвдосттъѣ", strict=True))
# The pinned data has no table of cases, so letters are paired by these parts of their names.
_CAPITAL_AND_SMALL = (
    ("CAPITAL", "SMALL"),
    ("GEORGIAN MTAVRULI CAPITAL", "GEORGIAN"),
    ("CHEROKEE LETTER", "CHEROKEE SMALL LETTER"),
)


def category(character: str) -> str:
    return str(unicodedata2.category(character))


def name(character: str) -> str:
    """Empty if it has none."""
    return str(unicodedata2.name(character, ""))


def normalize(form: str, text: str) -> str:
    return str(unicodedata2.normalize(form, text))


def digit(character: str) -> str:
    """The ASCII digit of the same value. Empty if it is no digit."""
    return str(unicodedata2.digit(character, ""))


def is_space(character: str) -> bool:
    return category(character) == "Zs" or unicodedata2.bidirectional(character) in ("WS", "B", "S")


def is_upper(character: str) -> bool:
    return category(character) == "Lu"


def has_case(character: str) -> bool:
    return category(character) in ("Lu", "Ll")


def casefold(character: str) -> str:
    """Always one character."""
    if character in _IRREGULAR_FOLDS:
        return _IRREGULAR_FOLDS[character]
    return _renamed(character, _CAPITAL_AND_SMALL) if is_upper(character) else character


def other_case(letter: str) -> str:
    if is_upper(letter):
        return casefold(letter)
    return _renamed(casefold(letter), ((small, capital) for capital, small in _CAPITAL_AND_SMALL))


def _renamed(letter: str, changes: Iterable[tuple[str, str]]) -> str:
    """The letter that one of these changes to its name leads to, or else the letter itself."""
    for old, new in changes:
        if old in name(letter):
            with suppress(KeyError):
                return str(unicodedata2.lookup(name(letter).replace(old, new, 1)))
    return letter
