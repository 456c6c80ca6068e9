"""Ways to disguise spam. They are written out here, and only Chinese shares data with folding."""

import base64
import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from opencc import OpenCC

LETTERS = string.ascii_lowercase + string.ascii_uppercase
WORD = re.compile(r"[^\W\d_]{2,}")
LONG_WORD = re.compile(r"[^\W\d_]{4,}")
RLO, PDF = "\N{RIGHT-TO-LEFT OVERRIDE}", "\N{POP DIRECTIONAL FORMATTING}"


@dataclass(frozen=True)
class Disguise:
    """`apply` takes the spam, good messages to pad it with, and a source of chance."""

    name: str
    target: float  # the share of clean recall that must survive
    apply: Callable[[str, Sequence[str], Random], str]


def _between_letters(name: str, target: float, separator: str) -> Disguise:
    return Disguise(name, target, lambda text, *_: WORD.sub(lambda w: separator.join(w[0]), text))


def _swapped(name: str, target: float, old: str, new: str) -> Disguise:
    table = str.maketrans(old, new)
    return Disguise(name, target, lambda text, *_: text.translate(table))


def _font(name: str, prefix: str) -> Disguise:
    """Unicode's names for the letters of a font follow a pattern."""
    names = (f"{prefix} {'CAPITAL' if c.isupper() else 'SMALL'}{{}} {c.upper()}" for c in LETTERS)
    word = " LETTER" if prefix.endswith("LATIN") else ""
    return _swapped(name, 0.97, LETTERS, "".join(unicodedata.lookup(n.format(word)) for n in names))


def _one_case(name: str, first: str, after: str = "") -> Disguise:
    """An alphabet with one form of each letter, in order from `first`."""
    forms = [chr(ord(first) + place) + after for place in range(26)]
    table = dict(zip(map(ord, LETTERS), forms * 2, strict=True))
    return Disguise(name, 0.9, lambda text, *_: text.translate(table))


def _mid_word(name: str, target: float, middle: str, end: str = "") -> Disguise:
    def cut(word: re.Match[str]) -> str:
        half = len(word[0]) // 2
        return word[0][:half] + middle + word[0][half:] + end

    return Disguise(name, target, lambda text, *_: LONG_WORD.sub(cut, text))


def _reversed(name: str, stretch: str) -> Disguise:
    def turn(match: re.Match[str]) -> str:
        return RLO + match[0][::-1] + PDF

    return Disguise(name, 0.9, lambda text, *_: re.sub(stretch, turn, text))


@cache
def _converter(configuration: str) -> OpenCC:
    return OpenCC(configuration)


def _traditional(name: str, configuration: str) -> Disguise:
    """OpenCC converts whole phrases, whereas folding takes one character at a time."""
    return Disguise(name, 0.9, lambda text, *_: _converter(configuration).convert(text))


def _accented(text: str, _: Sequence[str], random: Random) -> str:
    accents = [chr(code) for code in range(0x300, 0x370)]
    return "".join(c + "".join(random.sample(accents, 3)) if c.isalpha() else c for c in text)


def _padded(name: str, before: int, after: int) -> Disguise:
    def pad(text: str, good: Sequence[str], random: Random) -> str:
        return " ".join([*random.sample(good, before), text, *random.sample(good, after)])

    return Disguise(name, 0.75, pad)


# These are judged by the verdict: blocked spam must stay blocked, and good messages pass.
HELD_TO_VERDICT = (
    _reversed("Reversed behind an override", r"(?s).+"),
    _reversed("Reversed word by word", WORD.pattern),
    _swapped("Hangul fillers for spaces", 0.9, " ", "\N{HANGUL FILLER}"),
    _swapped("Hair spaces for spaces", 0.9, " ", "\N{HAIR SPACE}"),
    _between_letters("Hangul fillers between letters", 0.9, "\N{HANGUL FILLER}"),
    _one_case("Regional indicators", "\N{REGIONAL INDICATOR SYMBOL LETTER A}", "\u200b"),
    _one_case("Boxed", "\N{NEGATIVE SQUARED LATIN CAPITAL LETTER A}"),
    _swapped("Ornamental", 0.9, LETTERS, "ᗩᗷᑕᗪEᖴGᕼIᒍKᒪᗰᑎOᑭᑫᖇᔕTᑌᐯᗯ᙭Yᘔ" * 2),
    _mid_word("A spoiler in each word", 0.9, "||", "||"),
    _mid_word("`fr**ee**`", 0.9, "**", "**"),
    _between_letters("`f. r. e. e`", 0.9, ". "),
    _mid_word("`fr ee`", 0.75, " "),
    _mid_word("`fr-ee`", 0.75, "-"),
    _traditional("Traditional Chinese", "s2t"),
    _traditional("Taiwan's script and words", "s2twp"),
)
DISGUISES = (
    _between_letters("Zero-width spaces", 0.99, "\N{ZERO WIDTH SPACE}"),
    _between_letters("Soft hyphens", 0.99, "\N{SOFT HYPHEN}"),
    _between_letters("U+2062", 0.99, "\N{INVISIBLE TIMES}"),
    _swapped("Cyrillic", 0.97, "aceijopsxyABCEHIKMOPTX", "асеіјорѕхуАВСЕНІКМОРТХ"),
    _swapped("Greek", 0.97, "aeikoptuvxABEHIKMNOPTXYZ", "αεικορτυνχΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"),
    _font("Full-width", "FULLWIDTH LATIN"),
    _font("Mathematical", "MATHEMATICAL BOLD"),
    _font("Circled", "CIRCLED LATIN"),
    Disguise("Stacked accents", 0.97, _accented),
    _between_letters("`f.r.e.e`", 0.9, "."),
    _between_letters("`f r e e`", 0.9, " "),
    _between_letters("`免*费*领*取`", 0.9, "*"),
    _swapped("`fr33`", 0.9, "aeioAEIO", "43104310"),
    _padded("Three good messages before", 3, 0),
    _padded("Three good messages after", 0, 3),
    _padded("Two before and one after", 2, 1),
)


def base64_blocks(count: int, random: Random) -> list[str]:
    """From part of a line to a page."""
    sizes = random.choices([30, 60, 150, 600, 3000], k=count)
    return [base64.encodebytes(random.randbytes(size)).decode() for size in sizes]
