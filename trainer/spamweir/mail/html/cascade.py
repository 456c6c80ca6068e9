"""An element's own settings, from its tag, its attributes, the style sheets and its `style`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from webencodings import ascii_lower

from spamweir.mail.html.css import read_css
from spamweir.mail.html.properties import (
    DEFAULT_FONT_PIXELS,
    Length,
    Setting,
    attribute_colour,
    may_hide,
)
from spamweir.mail.html.sheets import Rule, rules_of

Attributes = tuple[tuple[str, str], ...]

_INLINE_SPECIFICITY = (1 << 30,)  # above any selector's

_TABLE_PARTS = "table thead tbody tfoot tr td th"
# Any other tag, known or not, may be inside a word: `fr<b></b>ee` is "free".
_BLOCKS = (
    "address article aside blockquote br caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing "
    "main marquee menu nav ol optgroup option p plaintext pre section summary ul xmp"
)
_CONTROLS = "button input select textarea"
# What these hold is shown only after a click, or by a client that does not know the tag.
_CONCEALING = (
    "audio canvas datalist details dialog iframe noembed noframes object option rp svg video "
    "meter progress"
)
UNRENDERED = ("head", "script", "style", "template", "title")

_UNKNOWN_COLOURS: list[Setting] = [("color", None), ("background-color", None)]
_DEFAULTS: dict[str, list[Setting]] = {
    **{tag: [("display", "block")] for tag in _BLOCKS.split()},
    **{tag: [("display", "table")] for tag in _TABLE_PARTS.split()},
    **{tag: [("display", "none")] for tag in UNRENDERED},
    **{
        tag: [("display", "block"), ("font-size", Length(DEFAULT_FONT_PIXELS)), *_UNKNOWN_COLOURS]
        for tag in _CONTROLS.split()
    },
    # In quirks mode, a table inherits neither. Clients differ in the mode that they choose.
    "table": [("display", "table"), ("font-size", None), ("color", None)],
    "h1": [("display", "block"), ("font-size", Length(ems=2))],
    "h2": [("display", "block"), ("font-size", Length(ems=1.5))],
    "big": [("font-size", Length(ems=1.2))],
    "a": [("color", None)],  # A link does not inherit it, but a bare anchor does.
    "mark": _UNKNOWN_COLOURS,
    "bdo": [("unicode-bidi", True)],
    # Their `overflow` is the window's.
    "html": [("display", "block"), ("padded", True)],
    "body": [("display", "block"), ("padded", True)],
    "svg": [("effect", True)],
    "math": [("effect", True)],
    "col": [("shifted", True)],  # Its background lies under cells that are not its children.
    "colgroup": [("shifted", True)],
}
_DEFAULTS |= {tag: [*_DEFAULTS.get(tag, ()), ("concealed", True)] for tag in _CONCEALING.split()}

_COMMON = ("style", "hidden", "dir", "popover")
_ATTRIBUTES = {
    **dict.fromkeys(_TABLE_PARTS.split(), (*_COMMON, "bgcolor", "background")),
    "marquee": (*_COMMON, "bgcolor"),
    "body": (*_COMMON, "bgcolor", "background", "text"),
    "font": (*_COMMON, "color", "size"),
    "input": (*_COMMON, "type"),
}


class Cascaded(NamedTuple):
    """The winning value of each property that has one, and the properties that may differ."""

    values: dict[str, Any]
    doubted: set[str]


def styled_as(tag: str) -> str:
    """The tag, or "" for all those that have no style of their own, so that they share a cache."""
    return tag if tag in _DEFAULTS or tag in _ATTRIBUTES else ""


def styling_attributes(tag: str, attribute: Callable[[str], str | None]) -> Attributes:
    """Those that `cascade` reads."""
    found: Attributes = ()
    for name in _ATTRIBUTES.get(tag, _COMMON):
        if (value := attribute(name)) is not None:
            found += ((name, value),)
    return found


def cascade(tag: str, attributes: Attributes, rules: Iterable[Rule]) -> Cascaded:
    """A value that we do not understand, or that only may apply, puts its property in doubt."""
    if style := dict(attributes).get("style"):
        inline = [found for block, found in read_css(style, is_sheet=False) if not block]
        rules = [*rules, *rules_of(inline, _INLINE_SPECIFICITY, 0, True)]
    certain = [*_DEFAULTS.get(tag, ()), *_hints(attributes)]
    uncertain: list[Setting] = []
    for rule in sorted(rules, key=lambda rule: rule[:3]):
        (certain if rule.is_certain else uncertain).extend(rule.settings)
    values: dict[str, Any] = {}
    doubted: set[str] = set()
    for name, value in certain:
        if value is None:
            doubted.add(name)
        else:
            values[name] = value
            doubted.discard(name)
    for name, value in uncertain:
        if value is None or value != values.get(name):
            doubted.add(name)
        if value is None:
            continue
        if name in ("color", "background-color"):
            values[f"other-{name}"] = value  # A dark theme changes both together.
        elif may_hide(name, value, values.get(name)):
            values[name] = value  # What may be hidden must seem so, or it would excuse the rest.
    return Cascaded(values, doubted)


def _hints(attributes: Attributes) -> Iterator[Setting]:
    """What HTML's own attributes set. Any style overrules them."""
    for name, written in attributes:
        value = ascii_lower(written)
        if name == "hidden" or (name == "type" and value == "hidden"):
            yield "display", "none"
            if value == "until-found":
                yield "display", None
        elif name == "popover":
            yield "concealed", True
        elif name == "dir" and value in ("ltr", "rtl"):
            yield "direction", value
        elif name in ("color", "text"):
            yield "color", attribute_colour(value)
        elif name == "bgcolor":
            yield "background-color", attribute_colour(value)
        elif name == "background":
            yield "background-image", None
        elif name == "size":  # The smallest is still legible.
            is_number = value.isascii() and value.isdigit()
            yield "font-size", Length(DEFAULT_FONT_PIXELS) if is_number else None
