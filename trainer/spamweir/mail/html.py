"""HTML reduced to its text and the hosts that it links to."""

import html
import re

import numpy as np

from spamweir.compiled import kernel
from spamweir.features.hashing import ENCODING
from spamweir.mail.tags import Codes, strip_tags

_LINK_HOST = re.compile(
    r"""href\s*+=[\s"']*+(?:https?:|ftp:)?//(?:[^\s"'/?\#@]*+@)*+([^\s"'/?\#:]++)""", re.IGNORECASE
)
# Browsers accept any number of digits in `&#...;`, but Python refuses very long numbers.
_LONG_REFERENCE = re.compile(r"&#0*(\d{1,8})\d*+")
_SPACE, _LAST_SPACE = ord(" "), ord("\N{IDEOGRAPHIC SPACE}")
_IS_SPACE = np.array([chr(code).isspace() for code in range(_LAST_SPACE + 1)])


def html_text(markup: str) -> str:
    """What a reader sees, followed by each linked host once."""
    text, spans = strip_tags(_codes(markup))
    links = (_LINK_HOST.search(_unescape(markup[start:end])) for start, end in spans.tolist())
    hosts = dict.fromkeys(link[1].lower() for link in links if link)
    spaced = " ".join([_unescape(_text(text)), *hosts])
    return _text(_single_spaced(_codes(spaced))).rstrip()


@kernel
def _single_spaced(text: Codes) -> Codes:
    """Collapse each run of white space into one space, and drop a leading one."""
    result = np.empty(len(text), np.uint32)
    length, after_space = 0, True
    for code in text:
        is_space = code <= _LAST_SPACE and _IS_SPACE[code]
        result[length] = _SPACE if is_space else code
        length += not (is_space & after_space)
        after_space = is_space
    return result[:length]


def _unescape(text: str) -> str:
    return html.unescape(_LONG_REFERENCE.sub(r"&#\1", text)) if "&" in text else text


def _codes(text: str) -> Codes:
    return np.frombuffer(text.encode(ENCODING, "replace"), np.uint32)


def _text(codes: Codes) -> str:
    return str(codes.data, ENCODING)
