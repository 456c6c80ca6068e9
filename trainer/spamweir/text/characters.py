"""What each character stands for once its disguise is off."""

import re
import unicodedata
from enum import IntEnum
from functools import cache
from importlib.resources import files

import msgspec


class Kind(IntEnum):
    """What a plain character is to the tokeniser."""

    SPACE = 0
    PUNCTUATION = 1  # of ASCII
    SYMBOL = 2  # any other sign, or an emoji
    IDEOGRAPH = 3  # a word by itself
    DIGIT = 4
    LOWER = 5  # also letters that have no case, and the marks that belong to them
    UPPER = 6


# Variation selectors and fillers draw nothing, though Unicode files them as marks and letters.
_INVISIBLE = re.compile(
    "[\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]"
)
# Accents that go on any letter. The vowel signs of Hindi or Thai are not among them.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]"
)
_IDEOGRAPH = re.compile("[\u3005-\u312f\u31f0-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_DECORATED_LATIN = re.compile(
    r"LATIN (?:(CAPITAL)|SMALL|LETTER SMALL) (?:LETTER|CAPITAL) ([A-Z])(?: WITH .*)?$"
)
# What normalising misses: a word processor's quotes and dashes, and sigmas that pass for "c".
_STAND_INS = str.maketrans("‘’“”‐–—ϲϹ", "''\"\"---cC")
_BRAILLE_BLANK = "\u2800"
_HAIR_SPACE = "\u200a"


def plain(character: str) -> str:
    """The character without width, font, accents or disguise. Empty if it is invisible."""
    if character == _HAIR_SPACE:  # Too thin to part words for a reader.
        return ""
    if character.isspace() or character == _BRAILLE_BLANK:
        return " "
    category = unicodedata.category(character)
    if category in ("Cc", "Cf") or _INVISIBLE.match(character) or _ACCENTS.match(character):
        return ""
    if category == "Cs":
        return "\N{REPLACEMENT CHARACTER}"
    if character.isascii():
        return character
    if character.isdigit():
        return str(unicodedata.digit(character))
    return _latin_by_name(character) or "".join(map(_look_alike, _unaccented(character)))


def kind(character: str) -> Kind:
    """The kind of a character that `plain` returned."""
    if character == " ":
        return Kind.SPACE
    if character.isdigit():
        return Kind.DIGIT
    if unicodedata.category(character)[0] not in "LM":
        return Kind.PUNCTUATION if character.isascii() else Kind.SYMBOL
    if _IDEOGRAPH.match(character):
        return Kind.IDEOGRAPH
    return Kind.UPPER if character.isupper() else Kind.LOWER


def _unaccented(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.translate(_STAND_INS))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _latin_by_name(character: str) -> str:
    """Small capitals and boxed or struck letters have no decomposition, but their names tell."""
    match = _DECORATED_LATIN.search(unicodedata.name(character, ""))
    if not match:
        return ""
    return match[2] if match[1] else match[2].lower()


def _look_alike(character: str) -> str:
    """The Latin letter that a letter of another alphabet passes for, in either of its cases."""
    if character.isascii() or not (character.isupper() or character.islower()):
        return character
    twin = _latin_twin(character) or _latin_twin(character.swapcase())
    if not twin:
        return character
    return twin.upper() if character.isupper() else twin.lower()


def _latin_twin(letter: str) -> str:
    for twin in map(_unaccented, _confusables().get(letter, "")):
        if len(twin) == 1 and twin.isascii() and twin.isalpha():
            # Unicode lists every upright stroke under "l", but a capital one is read as "I".
            return "I" if twin == "l" and letter.isupper() else twin
    return ""


@cache
def _confusables() -> dict[str, list[str]]:
    """From Unicode's table of characters that look alike (UTS #39), the letters that have case."""
    table = msgspec.json.decode(
        files("confusable_homoglyphs").joinpath("confusables.json").read_bytes(),
        type=dict[str, msgspec.Raw],
    )
    return {
        letter: [entry["c"] for entry in msgspec.json.decode(entries)]
        for letter, entries in table.items()
        if letter.isupper() or letter.islower()
    }
