"""CSS syntax: a style sheet or a `style` attribute as its declarations, in one pass."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""  /\*.*?(?:\*/|\Z) | <!-- | -->
        | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
        | url\((?!\s*+["'])(?:[^)\\]|\\.)*+\)?
        | (?:[^/<"'u(){}\[\];\\-]++|u(?!rl\()|-(?!->)|\\.)++
        | .""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE | re.ASCII,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|(.))", re.DOTALL)
_IMPORTANT = re.compile(r"!\s*+important\Z")
_CLOSERS = {"(": ")", "[": "]"}
# A comment parts tokens, yet is no combinator. `\s` matches this character, and CSS has no use
# for it.
_COMMENT = "\v"


class Block(NamedTuple):
    """What stands before a `{`: selectors, or an at-rule such as `@media print`."""

    prelude: str
    parent: "Block | None"


class Declaration(NamedTuple):
    """The name and the value are ASCII, in lower case."""

    name: str
    value: str
    is_important: bool


def read_css(css: str, is_sheet: bool) -> Iterator[tuple[Block | None, Declaration]]:
    """Each declaration, with the block that it stands in."""
    block: Block | None = None
    pending: list[str] = []
    closers: list[str] = []
    for token in _TOKEN.findall(css.replace(_COMMENT, "?")):
        between_rules = is_sheet and block is None
        if token.startswith("/*") or (between_rules and token in ("<!--", "-->")):
            pending.append(_COMMENT)
        elif token in _CLOSERS:
            closers.append(_CLOSERS[token])
            pending.append(token)
        elif closers:
            if token == closers[-1]:
                closers.pop()
            pending.append(token)
        elif token == "{":
            block, pending = Block(_stripped(pending), block), []
        elif token == "}" and block:
            yield from _declared(block, pending)
            block, pending = block.parent, []
        elif token == ";" and between_rules:
            # It ends an at-rule such as `@import`. Any other spoils the next rule's selectors.
            pending = [] if _stripped(pending).startswith("@") else [token]
        elif token == ";":
            yield from _declared(block, pending)
            pending = []
        else:
            pending.append(token)
    yield from _declared(block, pending)


def _declared(block: Block | None, tokens: list[str]) -> Iterator[tuple[Block | None, Declaration]]:
    # Python would take U+00A0 for a space and U+212A for a "K". CSS does not.
    name, colon, value = "".join(tokens).encode("ascii", "replace").decode().lower().partition(":")
    if colon:
        value, is_important = _IMPORTANT.subn("", value.strip(string.whitespace))
        yield block, Declaration(_unescaped(name), _unescaped(value), bool(is_important))


def _stripped(tokens: list[str]) -> str:
    return "".join(tokens).strip(string.whitespace)


def _unescaped(text: str) -> str:
    return (_ESCAPE.sub(_letter, text) if "\\" in text else text).strip(string.whitespace)


def _letter(escape: re.Match[str]) -> str:
    """Escapes can spell a keyword, but neither a number nor a space."""
    character = escape[2] or chr(min(int(escape[1], 16), 0x7F))
    return character.lower() if character in string.ascii_letters else "?"
