"""The kernel that takes the tags out of HTML, which it reads as code points.

One pass and no tree: an HTML5 tree builder takes seconds on a few kilobytes of misnested tags.
An unclosed tag or comment runs to the end of the input, so the cost is linear.
"""

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import inlined, kernel

Codes = NDArray[np.uint32]

# These tags separate words. Any other, known or not, may be inside one: `fr<b></b>ee` is "free".
_BREAKING_TAGS = (
    "address article aside blockquote body br button caption center dd div dl dt fieldset figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section table td th "
    "title tr ul"
)
# A name is compared as the number that it spells in base 36. Twelve digits fit in 64 bits.
_BASE, _MAX_NAME_LENGTH = 36, 12
_BREAKING = np.array([int(name, _BASE) for name in _BREAKING_TAGS.split()])
_SCRIPT, _STYLE = int("script", _BASE), int("style", _BASE)

_OPEN, _CLOSE, _SLASH, _EQUALS, _SPACE = b"<>/= "
_ZERO, _NINE, _A, _Z, _CAPITAL_A, _CAPITAL_Z = b"09azAZ"
_BLANKS, _QUOTES, _DECLARATIONS = tuple(b" \t\n\v\f\r"), tuple(b"\"'"), tuple(b"!?/")
_COMMENT, _COMMENT_END, _ODD_COMMENT_END = tuple(b"<!--"), tuple(b"-->"), tuple(b"--!>")
_SCRIPT_END, _STYLE_END, _HREF = tuple(b"</script"), tuple(b"</style"), tuple(b"href")


@kernel
def strip_tags(markup: Codes) -> tuple[Codes, NDArray[np.int64]]:
    """The text between the tags, and each link's span from its `href` to the end of its tag."""
    text = np.empty(len(markup), np.uint32)
    links = np.empty((len(markup) // len(_HREF), 2), np.int64)
    at = length = linked = 0
    while at < len(markup):
        if markup[at] == _OPEN and _opens_tag(markup, at):
            name, attributes, at = _tag(markup, at)
            link = _find(markup, attributes.start, attributes.stop, _HREF)
            if link < attributes.stop:
                links[linked] = link, attributes.stop
                linked += 1
            if name in _BREAKING:
                text[length] = _SPACE
                length += 1
        elif markup[at] == _OPEN and _peek(markup, at + 1) in _DECLARATIONS:
            at = _past_declaration(markup, at)
        else:
            text[length] = markup[at]
            at, length = at + 1, length + 1
    return text[:length], links[:linked]


@inlined
def _opens_tag(markup: Codes, at: int) -> bool:
    return _A <= _peek(markup, _name_start(markup, at)) <= _Z


@inlined
def _tag(markup: Codes, at: int) -> tuple[int, range, int]:
    """A tag's name, its attributes, and where text resumes. Scripts and styles are not text."""
    start = _name_start(markup, at)
    end = _name_end(markup, start)
    name, is_opening = _name(markup, start, end), start == at + 1
    if is_opening and name == _SCRIPT:
        return name, range(0), _past_end_tag(markup, end, _SCRIPT_END)
    if is_opening and name == _STYLE:
        return name, range(0), _past_end_tag(markup, end, _STYLE_END)
    attributes = range(end, _attributes_end(markup, end))
    return name, attributes, attributes.stop + 1


@inlined
def _name_start(markup: Codes, at: int) -> int:
    return at + 2 if _peek(markup, at + 1) == _SLASH else at + 1


@inlined
def _name_end(markup: Codes, at: int) -> int:
    while at < len(markup) and markup[at] not in (*_BLANKS, _SLASH, _CLOSE):
        at += 1
    return at


@inlined
def _name(markup: Codes, start: int, end: int) -> int:
    """A tag's name as a number in base 36, or 0 if it is too long or not alphanumeric."""
    number = 0
    for at in range(start, end):
        code = _peek(markup, at)
        if at - start >= _MAX_NAME_LENGTH or not (_ZERO <= code <= _NINE or _A <= code <= _Z):
            return 0
        number = number * _BASE + (code - _ZERO if code <= _NINE else code - _A + 10)
    return number


@inlined
def _attributes_end(markup: Codes, at: int) -> int:
    """Where the tag's `>` is. One inside a quoted value does not count."""
    while at < len(markup) and markup[at] != _CLOSE:
        at += 1
        if markup[at - 1] == _EQUALS:
            while _peek(markup, at) in _BLANKS:
                at += 1
            if _peek(markup, at) in _QUOTES:
                at = _find(markup, at + 1, len(markup), (markup[at],)) + 1
            else:  # Within a bare value, neither `=` nor a quote opens anything.
                while at < len(markup) and markup[at] not in (*_BLANKS, _CLOSE):
                    at += 1
    return min(at, len(markup))


@inlined
def _past_end_tag(markup: Codes, at: int, opening: tuple[int, ...]) -> int:
    """The index after the next end tag, such as `</style>`. `</styles>` does not count."""
    while at < len(markup):
        at = _find(markup, at, len(markup), opening) + len(opening)
        if _peek(markup, at) in (*_BLANKS, _SLASH, _CLOSE):
            break
    return _past_close(markup, at)


@inlined
def _past_close(markup: Codes, at: int) -> int:
    return _find(markup, at, len(markup), (_CLOSE,)) + 1


@inlined
def _past_declaration(markup: Codes, start: int) -> int:
    """Just past a comment, a doctype or the like. `<!-->` is a whole comment, as in browsers."""
    if not _is_at(markup, start, _COMMENT):
        return _past_close(markup, start)
    for at in range(start, len(markup)):
        if _is_at(markup, at, _COMMENT_END):
            return at + len(_COMMENT_END)
        if at >= start + len(_COMMENT) and _is_at(markup, at, _ODD_COMMENT_END):
            return at + len(_ODD_COMMENT_END)
    return len(markup)


@inlined
def _find(markup: Codes, start: int, end: int, word: tuple[int, ...]) -> int:
    """Where `word` first starts, in either case, or else `end`."""
    for at in range(start, end):
        if _is_at(markup, at, word):
            return at
    return end


@inlined
def _is_at(markup: Codes, at: int, word: tuple[int, ...]) -> bool:
    matched = 0
    while matched < len(word) and _peek(markup, at + matched) == word[matched]:
        matched += 1
    return matched == len(word)


@inlined
def _peek(markup: Codes, at: int) -> int:
    """The code at `at`, in lower case if it is an ASCII letter, or 0 past the end."""
    code: int = markup[at] if at < len(markup) else 0
    return code + _A - _CAPITAL_A if _CAPITAL_A <= code <= _CAPITAL_Z else code
