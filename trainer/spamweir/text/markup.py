"""Chat markup inside a word, which a client does not draw: "fr**ee**", "fr||ee||", "fr<b>ee</b>".

Markup around whole words hides nothing and says something of the writer, so it stays.
"""

from spamweir.compiled import at, borrowing, inlined, kernel
from spamweir.text.buffers import whole_vectors
from spamweir.text.glyphs import IDEOGRAPH, INVISIBLE, MARKUP, SPACE, Glyphs, folded_of, kind_of
from spamweir.text.separators import is_in_spacing

# The tags that chats take from HTML and BBCode, each name packed into an integer.
TAG_NAMES = b"b", b"i", b"s", b"u", b"em", b"del", b"ins", b"code", b"strike", b"strong"
TAGS, LONGEST_TAG = tuple(map(int.from_bytes, TAG_NAMES)), max(map(len, TAG_NAMES))
OPENING_BRACKETS, CLOSING_BRACKETS = tuple(map(ord, "<[")), tuple(map(ord, ">]"))
SLASH = ord("/")
EMPTY_PAIR = 4  # delimiters, as in "fr****ee"


@inlined
def may_have_markup(glyphs: Glyphs, size: int) -> bool:
    found = False
    for place in range(1, 1 + whole_vectors(size - 2)):
        follows_word = kind_of(glyphs[at(place - 1)]) >= IDEOGRAPH
        found |= follows_word & (glyphs[at(place)] & MARKUP != 0)
    return found


@borrowing
def hide_markup(glyphs: Glyphs, size: int) -> bool:
    """Hide each run of markup that is closed by the next, if either lies inside a word."""
    opener = opener_stop = 0  # the run that is open, if any
    stop, found = 0, False
    for start in range(1, size - 1):
        if not glyphs[at(start)] & MARKUP or start < stop:
            continue
        stop = _run_stop(glyphs, start, size)
        if stop == start or (stop == start + 1 and is_in_spacing(glyphs, start, size)):
            continue
        is_inside = _is_inside_word(glyphs, start, stop)
        if opener and _closes(glyphs, opener, start, stop):
            if is_inside or _is_inside_word(glyphs, opener, opener_stop):
                _hide(glyphs, opener, opener_stop)
                _hide(glyphs, start, stop)
            opener = 0
        elif kind_of(glyphs[stop]) != SPACE:
            opener, opener_stop = start, stop
        if is_inside and stop - start >= EMPTY_PAIR:
            _hide(glyphs, start, stop)
        found |= glyphs[start] & INVISIBLE != 0
    return found


@kernel
def _run_stop(glyphs: Glyphs, place: int, size: int) -> int:
    """Where the delimiters and tags that begin at this place stop."""
    while glyphs[place] & MARKUP:
        if folded_of(glyphs[place]) not in OPENING_BRACKETS:
            place += 1
            continue
        stop = _tag_stop(glyphs, place, size)
        if stop == place:
            break
        place = stop
    return place


@kernel
def _tag_stop(glyphs: Glyphs, start: int, size: int) -> int:
    """The place after the tag that a bracket begins, or the bracket's own if it begins none."""
    first, name = start + 1 + (folded_of(glyphs[start + 1]) == SLASH), 0
    for place in range(first, min(first + LONGEST_TAG + 1, size)):
        if folded_of(glyphs[place]) in CLOSING_BRACKETS:
            return place + 1 if name in TAGS else start
        name = name << 8 | min(folded_of(glyphs[place]), 0xFF)
    return start


@kernel
def _closes(glyphs: Glyphs, opener: int, start: int, stop: int) -> bool:
    """Whether this run follows text and holds the sign that the opener began with."""
    if kind_of(glyphs[start - 1]) == SPACE:
        return False
    for place in range(start, stop):
        if folded_of(glyphs[place]) == folded_of(glyphs[opener]):
            return True
    return False


@kernel
def _is_inside_word(glyphs: Glyphs, start: int, stop: int) -> bool:
    return min(kind_of(glyphs[start - 1]), kind_of(glyphs[stop])) >= IDEOGRAPH


@kernel
def _hide(glyphs: Glyphs, start: int, stop: int) -> None:
    for place in range(start, stop):
        glyphs[place] |= INVISIBLE
