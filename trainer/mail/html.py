"""HTML reduced to its text and the hosts that it links to.

One pass over the tags, and no tree: an HTML5 tree builder takes seconds on a few kilobytes of
misnested tags.
"""

import html
import re

# Every branch, once begun, matches at the latest at the end of the input, so none is tried twice.
_MARKUP = re.compile(
    r"""<(?:
        !--(?:-?>|.*?(?:--!?>|\Z))
      | (?P<code>script|style)(?=[\s/>]).*?(?:</(?P=code)[^>]*+>?|\Z)
      | /?(?P<tag>[a-z][^\s/>]*+)(?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)>?
      | [!?/][^>]*+>?
    )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_LINK_HOST = re.compile(
    r"""href\s*+=[\s"']*+(?:https?:|ftp:)?//(?:[^\s"'/?\#@]*+@)*+([^\s"'/?\#:]++)""", re.IGNORECASE
)
# Leading zeros hide nothing from a browser, but Python refuses to parse very long numbers.
_LONG_REFERENCE = re.compile(r"&#0*(\d{1,8})\d*+")
# Any other tag, known or not, may stand inside a word: `fr<b></b>ee` reads "free".
_BREAKING_TAGS = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|d[dlt]|div|fieldset|figure|"
    "footer|form|h[1-6r]|header|li|main|nav|[ou]l|option|p|pre|section|table|t[dhr]|title",
    re.IGNORECASE,
)


def html_text(markup: str) -> str:
    """What a reader sees, followed by each linked host once."""
    hosts: dict[str, None] = {}

    def replace(match: re.Match[str]) -> str:
        tag, attributes = match.group("tag", "attributes")
        if attributes and (link := _LINK_HOST.search(_unescape(attributes))):
            hosts[link[1].lower()] = None
        return " " if tag and _BREAKING_TAGS.fullmatch(tag) else ""

    text = _unescape(_MARKUP.sub(replace, markup))
    return " ".join([*text.split(), *hosts])


def _unescape(text: str) -> str:
    return html.unescape(_LONG_REFERENCE.sub(r"&#\1", text)) if "&" in text else text
