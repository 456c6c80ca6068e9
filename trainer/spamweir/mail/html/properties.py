"""The CSS properties that decide whether text is seen, and their values."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tinycss2.color4 import Color, parse_color
from webencodings import ascii_lower

DEFAULT_FONT_PIXELS = 16.0
LEGIBLE_PIXELS = 4  # the least size of a font, or of a box that clips it

Colour = tuple[float, float, float, float]  # red, green, blue and alpha, each from 0 to 1
Setting = tuple[str, Any]  # a property and its parsed value, or None for one not understood

TRANSPARENT: Colour = (0, 0, 0, 0)
CURRENT_COLOUR = "currentcolor"
HIDING_PROPERTIES = ("display", "visibility", "opacity", "font-size", "color")


class Length(NamedTuple):
    """So many pixels, or so many times the font's size."""

    pixels: float = 0
    ems: float = 0

    def resolved(self, font_pixels: float) -> float:
        return self.pixels + self.ems * font_pixels


_NUMBER = re.compile(r"([+-]?(?:\d++(?:\.\d++)?|\.\d++)(?:e[+-]?\d++)?)([a-z%]*+)")
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_EMS = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_FONT_SIZES = {
    **dict.fromkeys(["xx-small", "x-small", "small"], Length(10)),
    **dict.fromkeys(["medium", "large", "x-large", "xx-large", "initial"], Length(16)),
    # Browsers keep `smaller` legible, however often it is applied.
    **dict.fromkeys(["smaller", "inherit", "unset"], Length(ems=1)),
    "larger": Length(ems=1.2),
}
_FONT = re.compile(
    r"(?:(?:normal|italic|oblique|small-caps|bold|bolder|lighter|[1-9]00)\s++){0,4}"
    r"([^\s/]++)(?:\s*+/\s*+[\w.%]++)?\s++[a-z\"'][\w\s,\"'-]*+"
)
_DISPLAYS = {
    "none": "none",
    **dict.fromkeys(["inline", "initial", "unset"], "inline"),
    **dict.fromkeys(["inline-block", "inline-flex", "inline-grid"], "inline-block"),
    **dict.fromkeys(["block", "flex", "grid", "flow-root", "list-item"], "block"),
    **dict.fromkeys(["table", "table-row", "table-cell"], "table"),
}
_VISIBILITIES = {"visible": True, "initial": True, "hidden": False, "collapse": False}
_OVERFLOWS = {**dict.fromkeys(["hidden", "clip", "auto", "scroll"], True), "visible": False}
_LONGEST_COLOUR = 64

# What other properties do, only drawing would tell. So each merely raises flags, if its name and
# its value match these patterns, and no later declaration lowers them.
_IS_SET = r"(?!(?:none|normal|auto|0|1)\Z)"
_IS_FAR = r".*(-\d{3}|-\d\d(r?em|v[wh]|in|cm)|(?<![\d.])\d{4})"
_FLAGS = [
    # Text may show whatever its colour and size.
    (
        "effect",
        r"(text|box)-shadow|text-(stroke.*|fill-color)|background-clip|(backdrop-)?filter|all"
        r"|mix-blend-mode|border-image.*|transform|scale|zoom|font-size-adjust|animation(-name)?",
        _IS_SET,
    ),
    ("effect", "background", r".*\btext\b"),
    # Text may lie on another background than that of the elements around it.
    ("shifted", "translate|outline(-width)?|color-scheme|grid-(area|row.*|column.*)", _IS_SET),
    ("shifted", "margin.*|text-indent", ".*-"),
    # The box may be larger than its width and height.
    ("padded", "padding.*|min-.*|flex.*|aspect-ratio|overflow-clip-margin", r".*[1-9(]|auto"),
    ("padded", "(max-)?(block|inline)-size|(max-)?logical-.*", ""),
    # Text may be out of sight.
    ("concealed", "clip(-path)?|mask.*|content-visibility|filter|transform|scale|zoom", _IS_SET),
    ("concealed", "rotate|contain|text-fill-color", _IS_SET),
    ("concealed", "left|right|top|bottom|inset.*|translate|margin.*|text-indent", _IS_FAR),
]
_FLAG_PATTERNS = [
    (flag, re.compile(f"(-webkit-)?({names})"), re.compile(values, re.DOTALL))
    for flag, names, values in _FLAGS
]
# Of the values that we do not understand, these may hide text: a function, a size near 0, a number
# that is valid in quirks mode only, and a few keywords.
_MAY_HIDE = re.compile(
    r".*\(|[+.0]|([1-3]|[0-9a-f]{6}|canvas|field|window|table-column.*)\Z", re.DOTALL
)
_RESETS = ("all", "animation", "animation-name")
_ALIASES = {f"-webkit-{name}": name for name in ("opacity", "animation", "animation-name")}


def settings_of(name: str, value: str) -> Iterator[Setting]:
    """What a declaration sets, if it bears on what is seen."""
    name = _ALIASES.get(name, name)
    if parse := _PARSERS.get(name):
        parsed = parse(value)
        name = "font-size" if name == "font" else name
        yield name, parsed
        if parsed is None and name in HIDING_PROPERTIES and _MAY_HIDE.match(value):
            yield "concealed", True
    elif name in ("overflow-x", "overflow-y", "overflow-block", "overflow-inline"):
        # One direction tells only that the box may clip, or may no longer.
        yield from [("overflow", _OVERFLOWS.get(value) or None), ("overflow", None)]
    elif name == "background":
        colour = TRANSPARENT if value == "none" else _colour(value)
        yield "background-color", colour
        yield "background-image", None if colour is None else False
    elif name in _RESETS and value != "none":
        yield from [("display", None), ("visibility", None), ("opacity", None)]
    for flag, names, values in _FLAG_PATTERNS:
        if names.fullmatch(name) and values.match(value):
            yield flag, True


def may_hide(name: str, value: Any, other: Any) -> bool:
    """Whether text may be harder to see with this value than with the other, which may be None."""
    if name == "font-size":
        return bool(value.resolved(DEFAULT_FONT_PIXELS) < LEGIBLE_PIXELS)
    if name == "opacity":
        return other is None or bool(value < other)
    if name in ("display", "visibility"):
        return value in ("none", False)
    return other is None and name not in ("direction", "unicode-bidi")


def attribute_colour(value: str) -> Colour | None:
    """A colour as `bgcolor` spells it: by name, or in hexadecimal with or without the `#`."""
    value = ascii_lower(value).strip(" ")
    if re.fullmatch(r"[0-9a-f]{6}", value):
        value = "#" + value
    is_plain = re.fullmatch(r"(?:#[0-9a-f]{3}(?:[0-9a-f]{3})?|[a-z]++)", value)
    colour = _colour(value) if is_plain else None
    return colour if isinstance(colour, tuple) and colour != TRANSPARENT else None


def _colour(value: str) -> Colour | str | None:
    return _parsed_colour(value) if len(value) <= _LONGEST_COLOUR else None


@lru_cache(maxsize=1024)
def _parsed_colour(value: str) -> Colour | str | None:
    colour = parse_color(value)
    if not isinstance(colour, Color):
        return colour and CURRENT_COLOUR
    if colour.space not in ("srgb", "hsl", "hwb"):
        return None
    red, green, blue = map(_clamped, colour.to("srgb").coordinates)
    return red, green, blue, _clamped(colour.alpha)


def _length(value: str) -> Length | None:
    if not (match := _NUMBER.fullmatch(value)):
        return None
    number, unit = float(match[1]), match[2]
    if unit in _EMS:
        return Length(ems=number * _EMS[unit])
    # A number with no unit is a length in quirks mode only, unless it is 0.
    return Length(number * _PIXELS.get(unit, 0)) if unit in _PIXELS or match[0] == "0" else None


def _font_size(value: str) -> Length | None:
    size = _FONT_SIZES.get(value) or _length(value)
    return size if size and min(size) >= 0 else None


def _font(value: str) -> Length | None:
    font = _FONT.fullmatch(value)
    return _font_size(font[1]) if font else None


def _box_size(value: str) -> Length | None:
    """A percentage is of the box around this one, whose size we do not know."""
    size = None if value.endswith("%") else _length(value)
    return size if size and min(size) >= 0 else None


def _opacity(value: str) -> float | None:
    match = _NUMBER.fullmatch(value)
    if not match or match[2] not in ("", "%"):
        return None
    return _clamped(float(match[1]) / (100 if match[2] else 1))


def _clamped(number: float) -> float:
    return min(1.0, max(0.0, number))


_PARSERS: dict[str, Callable[[str], Any]] = {
    "display": _DISPLAYS.get,
    "visibility": _VISIBILITIES.get,
    "opacity": _opacity,
    "font-size": _font_size,
    "font": _font,
    "color": lambda value: CURRENT_COLOUR if value == "inherit" else _colour(value),
    "background-color": _colour,
    "background-image": {"none": False}.get,
    "overflow": _OVERFLOWS.get,
    "position": lambda value: value != "static",
    "float": lambda value: value != "none",
    "direction": {"rtl": "rtl", "ltr": "ltr"}.get,
    "unicode-bidi": lambda value: value in ("bidi-override", "isolate-override"),
    **dict.fromkeys(["width", "max-width", "height", "max-height", "line-height"], _box_size),
}
