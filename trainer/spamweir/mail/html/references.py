"""What the attributes of a tag give a reader: a link to follow, or text in place of an image."""

from collections.abc import Callable, Iterator

_LINKS = {"a": "href", "area": "href", "form": "action"}
_STAND_INS = {"img": ("alt",), "area": ("alt",), "input": ("alt", "value", "placeholder")}

REFERRING_TAGS = frozenset([*_LINKS, *_STAND_INS])


def link_of(tag: str, attribute: Callable[[str], str | None]) -> str | None:
    return attribute(_LINKS[tag]) if tag in _LINKS else None


def stand_ins_of(tag: str, attribute: Callable[[str], str | None]) -> Iterator[str]:
    return filter(None, map(attribute, _STAND_INS.get(tag, ())))
