"""Whether text in a given style can be seen, and how it stands among its neighbours.

We draw nothing, so some text can only be said to seem hidden: white letters over an image, or a
block that a rule shows on narrow screens. Each reason to hide is therefore sure or in doubt.
"""

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from spamweir.mail.html.cascade import Attributes, cascade
from spamweir.mail.html.properties import LEGIBLE_PIXELS, Colour
from spamweir.mail.html.sheets import Rule
from spamweir.mail.html.styles import Style, computed

LEGIBLE_CONTRAST = 0.06  # the least difference in red, green or blue, each from 0 to 1


class Seen(Enum):
    NO = 0
    MAYBE = 1
    YES = 2


@dataclass(frozen=True, eq=False, slots=True)
class Appearance:
    """Compared by identity, which is quick enough to do for every element."""

    style: Style
    seen: Seen
    seen_on_any_background: Seen  # for a document in which no background is certain
    is_gone: bool  # nothing inside it can be shown
    takes_room: bool  # its text, seen or not, parts the words on either side
    is_block: bool


def styled(
    parent: Appearance, tag: str, attributes: Attributes, rules: tuple[Rule, ...]
) -> Appearance:
    """The appearance of an element inside `parent`."""
    return appearance_of(computed(parent.style, cascade(tag, attributes, rules)))


@lru_cache(maxsize=4096)
def appearance_of(style: Style) -> Appearance:
    is_in_flow = style.is_displayed and not style.may_be_concealed
    return Appearance(
        style,
        seen=_seen(style, knows_background="background" not in style.doubted),
        seen_on_any_background=_seen(style, knows_background=False),
        is_gone=not style.is_displayed and "is_displayed" not in style.doubted,
        takes_room=is_in_flow and not style.is_clipped and style.font_pixels >= LEGIBLE_PIXELS,
        is_block=style.display in ("block", "table"),
    )


def _seen(style: Style, knows_background: bool) -> Seen:
    doubted = style.doubted
    contrast = style.opacity * _contrast(style.colour, style.background)
    other_contrast = style.opacity * _contrast(style.other_colour, style.other_background)
    knows_colour = not style.has_effect and doubted.isdisjoint(("colour", "opacity"))
    reasons = [  # whether each holds, and whether it is sure
        (not style.is_displayed, "is_displayed" not in doubted),
        (not style.is_visible, "is_visible" not in doubted),
        (style.opacity < LEGIBLE_CONTRAST, "opacity" not in doubted),
        (style.font_pixels < LEGIBLE_PIXELS, not (style.has_effect or "font_pixels" in doubted)),
        (style.opacity * style.colour[3] < LEGIBLE_CONTRAST, knows_colour),
        (contrast < LEGIBLE_CONTRAST, knows_colour and knows_background),
        (other_contrast < LEGIBLE_CONTRAST, False),
        (style.is_clipped, "is_clipped" not in doubted),
        (style.may_be_concealed, False),
    ]
    sure = [is_sure for holds, is_sure in reasons if holds]
    return Seen.NO if any(sure) else Seen.MAYBE if sure else Seen.YES


def _contrast(colour: Colour, background: Colour) -> float:
    red, green, blue, alpha = colour
    return alpha * max(
        abs(red - background[0]), abs(green - background[1]), abs(blue - background[2])
    )


DOCUMENT = appearance_of(Style())
