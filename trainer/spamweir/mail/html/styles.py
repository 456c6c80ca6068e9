"""An element's computed style, as far as it decides whether text is seen."""

import math
from typing import Any, NamedTuple

from spamweir.mail.html.cascade import Cascaded
from spamweir.mail.html.properties import (
    CURRENT_COLOUR,
    DEFAULT_FONT_PIXELS,
    LEGIBLE_PIXELS,
    TRANSPARENT,
    Colour,
    Length,
)

OVERRIDES = {"ltr": "\N{LEFT-TO-RIGHT OVERRIDE}", "rtl": "\N{RIGHT-TO-LEFT OVERRIDE}"}

_BLACK, _WHITE = (0, 0, 0, 1), (1, 1, 1, 1)
_MAX_OVERRIDES = 8  # nested in each other; each line of their text repeats them all
_BOX_SIZES = ("width", "max-width", "height", "max-height")


class Style(NamedTuple):
    """The defaults are those of the document. `doubted` names the fields that may be wrong."""

    display: str = "block"  # none, inline, inline-block, block or table
    is_displayed: bool = True  # False inside any element with `display: none`
    is_visible: bool = True
    opacity: float = 1
    font_pixels: float = DEFAULT_FONT_PIXELS
    colour: Colour = _BLACK
    background: Colour = _WHITE
    other_colour: Colour = _BLACK  # under the rules that only may apply, such as a dark theme's
    other_background: Colour = _WHITE
    has_inline_background: bool = False
    is_clipped: bool = False
    may_be_concealed: bool = False
    has_effect: bool = False
    is_shifted: bool = False  # it may lie over or under other elements
    direction: str = "ltr"
    overrides: str = ""  # the characters that force the direction of its text, outermost first
    doubted: frozenset[str] = frozenset()


def computed(parent: Style, own: Cascaded) -> Style:
    """The style of an element with these settings."""
    values = own.values
    display = values.get("display", "inline")
    font = values.get("font-size", Length(ems=1))
    font_pixels = font.resolved(parent.font_pixels)
    colour, paint = _colours(values, "", parent.colour)
    other_colour, other_paint = _colours(values, "other-", parent.other_colour)
    is_narrow = _least(values, _BOX_SIZES, font_pixels) < LEGIBLE_PIXELS
    direction = values.get("direction", parent.direction)
    is_inline = display == "inline"
    leaves_background = parent.has_inline_background and not is_inline
    override = OVERRIDES[direction] if values.get("unicode-bidi") else ""
    style = Style(
        display=display,
        is_displayed=parent.is_displayed and display != "none",
        is_visible=values.get("visibility", parent.is_visible),
        opacity=parent.opacity * values.get("opacity", 1),
        font_pixels=font_pixels,
        colour=colour,
        background=_painted(paint, parent.background),
        other_colour=other_colour,
        other_background=_painted(other_paint, parent.other_background),
        has_inline_background=is_inline and (paint[3] > 0 or parent.has_inline_background),
        is_clipped=parent.is_clipped
        or (is_narrow and display in ("block", "inline-block") and values.get("overflow", False)),
        may_be_concealed=parent.may_be_concealed or "concealed" in values or leaves_background,
        has_effect=parent.has_effect or "effect" in values,
        is_shifted=values.get("position") or "shifted" in values or "effect" in values,
        direction=direction,
        overrides=(parent.overrides + override)[:_MAX_OVERRIDES] if is_inline else override,
    )
    return style._replace(doubted=_doubted(parent, own, style, paint))


def _colours(values: dict[str, Any], prefix: str, inherited: Colour) -> tuple[Colour, Colour]:
    """The element's own colours: of its text, and of its background."""
    colour = values.get(f"{prefix}color") or values.get("color", CURRENT_COLOUR)
    colour = inherited if colour == CURRENT_COLOUR else colour
    paint = values.get(f"{prefix}background-color") or values.get("background-color", TRANSPARENT)
    return colour, colour if paint == CURRENT_COLOUR else paint


def _doubted(parent: Style, own: Cascaded, style: Style, paint: Colour) -> frozenset[str]:
    """A field inherits its parent's doubt, unless the element's own value replaces the parent's."""
    values, inherited = own.values, parent.doubted
    is_absolute_size = not values.get("font-size", Length(ems=1)).ems
    has_own_colour = values.get("color", CURRENT_COLOUR) != CURRENT_COLOUR
    colour = "color" in own.doubted or ("colour" in inherited and not has_own_colour)
    is_gone = style.display == "none" and "display" not in own.doubted
    # `display: contents`, for one, leaves no box to make transparent.
    doubts_opacity = "opacity" in own.doubted or ("opacity" in values and "display" in own.doubted)
    doubts = {
        "is_displayed": not style.is_displayed and not is_gone,
        "is_visible": "visibility" in own.doubted
        or ("is_visible" in inherited and "visibility" not in values),
        "opacity": doubts_opacity or ("opacity" in inherited and values.get("opacity") != 0),
        "font_pixels": "font-size" in own.doubted
        or ("font_pixels" in inherited and not is_absolute_size),
        "colour": colour,
        "background": not own.doubted.isdisjoint(("background-color", "background-image"))
        or (colour and values.get("background-color") == CURRENT_COLOUR)
        or (paint[3] > 0 and _may_miss_own_background(own, style))
        or (paint[3] < 1 and _may_miss_background_of(parent, own, style)),
        "is_clipped": style.is_clipped
        and ("is_clipped" in inherited or style.is_shifted or _may_be_larger(parent, own)),
    }
    return frozenset(field for field, is_doubted in doubts.items() if is_doubted)


def _may_miss_own_background(own: Cascaded, style: Style) -> bool:
    """The background is not drawn, or the text may run out of its box."""
    return (
        not style.is_visible
        or not own.doubted.isdisjoint(("display", "visibility"))
        or (style.display != "table" and not own.values.keys().isdisjoint(("height", "max-height")))
        or _least(own.values, (*_BOX_SIZES, "line-height"), style.font_pixels) < style.font_pixels
    )


def _may_miss_background_of(parent: Style, own: Cascaded, style: Style) -> bool:
    leaves_line = parent.has_inline_background and style.display != "inline"
    return "background" in parent.doubted or leaves_line or bool(own.values.get("float"))


def _may_be_larger(parent: Style, own: Cascaded) -> bool:
    """Whether the box that starts to clip here may have more room than it says."""
    sizing = ("display", "overflow", "font-size", *_BOX_SIZES)
    return not parent.is_clipped and ("padded" in own.values or not own.doubted.isdisjoint(sizing))


def _least(values: dict[str, Any], names: tuple[str, ...], font_pixels: float) -> float:
    present = values.keys() & names
    return min(values[name].resolved(font_pixels) for name in present) if present else math.inf


def _painted(paint: Colour, under: Colour) -> Colour:
    alpha = paint[3]
    if not alpha:
        return under
    red, green, blue, _ = (alpha * a + (1 - alpha) * b for a, b in zip(paint, under, strict=True))
    return red, green, blue, 1
