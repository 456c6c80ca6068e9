"""What a client shows of an invitation (RFC 5545)."""

import re

_FOLD = re.compile(rb"\r?\n[ \t]")
_SHOWN = re.compile(
    r"""^(?:(X-ALT-DESC)|SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL)"""
    r"""(?:;(?:[^":\n]|"[^"\n]*+")*+)?:(.*+)""",
    re.IGNORECASE | re.MULTILINE,
)
_ESCAPE = re.compile(r"\\([\\;,nN])")


def unfolded(calendar: bytes) -> bytes:
    """This comes before decoding, because a line may be folded inside a character."""
    return _FOLD.sub(b"", calendar)


def calendar_texts(calendar: str) -> tuple[str, str]:
    """The plain text of its events, and their descriptions in HTML.

    What is no calendar after all is returned whole.
    """
    if not (shown := _SHOWN.findall(calendar)) and "BEGIN:VCALENDAR" not in calendar.upper():
        return calendar, ""
    plain = "\n".join(value for is_html, value in shown if not is_html)
    markup = "\n".join(value for is_html, value in shown if is_html)
    return _ESCAPE.sub(_unescaped, plain), _ESCAPE.sub(_unescaped, markup)


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[1] in "nN" else escape[1]
