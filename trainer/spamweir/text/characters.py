"""What each character stands for once its disguise is off."""

import re
from enum import IntEnum
from functools import cache
from importlib.resources import files
from string import ascii_lowercase

import msgspec

from spamweir.text import unicode
from spamweir.text.chinese import simplified


class Kind(IntEnum):
    """What a plain character is to the tokeniser."""

    SPACE = 0
    PUNCTUATION = 1  # of ASCII
    SYMBOL = 2  # any other sign, or an emoji
    IDEOGRAPH = 3  # a word by itself
    DIGIT = 4
    LOWER = 5  # also letters that have no case, and the marks that belong to them
    UPPER = 6


# Variation selectors and the like draw nothing, though Unicode files them as marks.
_INVISIBLE = re.compile("[\u17b4\u17b5\u180b-\u180f\u2065\ufe00-\ufe0f\U000e0000-\U000e0fff]")
# These draw a gap in some fonts and next to nothing in others, so they pass for either.
FILLERS = "\u115f\u1160\u180e\u200a\u2800\u3164\uffa0\ufffc\U0001d159"
# Accents that go on any letter. The vowel signs of Hindi or Thai are not among them.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]"
)
_IDEOGRAPH = re.compile("[\u3005-\u312f\u31f0-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_DECORATED_LATIN = re.compile(
    r"(?:LATIN (?:(CAPITAL)|SMALL|LETTER SMALL) (?:LETTER|CAPITAL)|INDICATOR SYMBOL LETTER)"
    r"(?: (?:BARRED|DOTLESS|OPEN|SCRIPT|SMALL CAPITAL))* ([A-Z])(?: BAR| WITH .*)?$"
)
# What normalising misses: a word processor's quotes and dashes, and sigmas that pass for "c".
_STAND_INS = str.maketrans("‘’“”‐–—ϲϹ", "''\"\"---cC")
# Alphabets from "fancy text" generators, which borrow from Canadian syllabics, Cherokee and Yi.
# The resemblance is too loose for Unicode's table of look-alikes.
_ORNAMENTAL_ALPHABETS = (
    "ᗩᗷᑕᗪᗴᖴǤᕼᓮᒍᛕᒪᗰᑎᗝᑭᑫᖇᔕᖶᑌᐯᗯ᙭ᖻᘔ",
    "ᗩᗷᑢᕲᘿᖴᘜᕼᓰᒚᖽᒪᘻᘉᓍᕵᕴᖇᔕᖶᑘᐺᘺ᙭ᖻᗱ",
    "ᏗᏰፈᎴᏋᎦᎶᏂᎥᏠᏦᏝᎷᏁᎧᎮᎤᏒᏕᏖᏬᏉᏇጀᎩፚ",
    "ꍏꌃꉓꀸꍟꎇꁅꃅꀤꀭꀘ꒒ꎭꈤꂦꉣꆰꋪꌗ꓄ꀎꃴꅏꊼꌩꁴ",
    "ꋬꃳꉔ꒯ꏂꊰꍌꁝ꒐꒻ꀘ꒒ꂵꋊꄲꉣꆰꋪꇙ꓄꒤꒦ꅐꉧꌦꁴ",
)
_ORNAMENTAL = {
    ornament: letter
    for alphabet in _ORNAMENTAL_ALPHABETS
    for ornament, letter in zip(alphabet, ascii_lowercase, strict=True)
}
# Scripts with no case that lend look-alikes. Those of Arabic, Hebrew or Thai are left alone.
_LENDING_SCRIPTS = re.compile("[\u1400-\u167f\u16a0-\u16ff\u2d30-\u2d7f\ua4d0-\ua4ff]")


def plain(character: str) -> str:
    """The character without width, font, accents or disguise. Empty if it is invisible."""
    if _INVISIBLE.match(character) or _ACCENTS.match(character) or character in FILLERS:
        return ""
    if unicode.is_space(character):
        return " "
    category = unicode.category(character)
    if category in ("Cc", "Cf"):
        return ""
    if category == "Cs":
        return "\N{REPLACEMENT CHARACTER}"
    if character.isascii():
        return character
    return (
        unicode.digit(character)
        or _ORNAMENTAL.get(character)
        or _latin_by_name(character)
        or "".join(map(_usual_form, _unaccented(character)))
    )


def kind(character: str) -> Kind:
    """The kind of a character that `plain` returned."""
    if character == " ":
        return Kind.SPACE
    if unicode.digit(character):
        return Kind.DIGIT
    if unicode.category(character)[0] not in "LM":
        return Kind.PUNCTUATION if character.isascii() else Kind.SYMBOL
    if _IDEOGRAPH.match(character):
        return Kind.IDEOGRAPH
    return Kind.UPPER if unicode.is_upper(character) else Kind.LOWER


def _unaccented(text: str) -> str:
    decomposed = unicode.normalize("NFKD", text.translate(_STAND_INS))
    return unicode.normalize("NFC", _ACCENTS.sub("", decomposed))


def _latin_by_name(character: str) -> str:
    """Small capitals and boxed or struck letters have no decomposition, but their names tell."""
    name = unicode.name(character)
    match = _DECORATED_LATIN.search(name)
    if not match:
        return ""
    # These alphabets have only capitals, so writing in one is no shouting.
    is_capital = match[1] and not name.startswith(("NEGATIVE", "OUTLINED", "SQUARED"))
    return match[2] if is_capital else match[2].lower()


def _usual_form(character: str) -> str:
    if _IDEOGRAPH.match(character):
        return simplified(character)
    return _latin_by_name(character) or _look_alike(character)


def _look_alike(character: str) -> str:
    """The Latin letter that a letter of another alphabet passes for, in either of its cases."""
    if character.isascii() or not (
        unicode.has_case(character) or _LENDING_SCRIPTS.match(character)
    ):
        return character
    twin = _latin_twin(character) or _latin_twin(unicode.other_case(character))
    if not twin:
        return character
    return twin.upper() if unicode.is_upper(character) else twin.lower()


def _latin_twin(letter: str) -> str:
    entries = msgspec.json.decode(_confusables().get(letter, b"[]"))
    for twin in (_unaccented(entry["c"]) for entry in entries):
        if len(twin) == 1 and twin.isascii() and twin.isalpha():
            # Unicode lists every upright stroke under "l", but a capital one is read as "I".
            return "I" if twin == "l" and unicode.category(letter) != "Ll" else twin
    return ""


@cache
def _confusables() -> dict[str, msgspec.Raw]:
    """Unicode's table of characters that look alike (UTS #39). An entry is decoded when needed."""
    table = files("confusable_homoglyphs").joinpath("confusables.json").read_bytes()
    return msgspec.json.decode(table, type=dict[str, msgspec.Raw])
