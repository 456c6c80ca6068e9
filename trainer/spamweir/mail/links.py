"""The hosts that a link leads to, as a browser finds them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from ada_url import URL

MAX_LINKS = 1000  # of a part
MAX_REDIRECTS = 8  # in one link

_SCHEMES = ("http:", "https:", "ftp:")
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+-]*+:", re.IGNORECASE)
# Python's own idea of a letter changes with its version, so the URL parser judges all past ASCII.
_LABEL = r"[\w\x80-\U0010ffff-]++"
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL})++"
_STARTS_WITH_HOST = re.compile(rf"[/\\]{{2}}|{_DOMAIN}(?=[:/\\?#]|\Z)")
_FILE_NAME = re.compile(r"[^/\\?#]*\.(?:s?html?|php|aspx?|jsp|cgi|gif|jpe?g|png|pdf)(?:[?#]|\Z)")
# A redirector holds its target anywhere after its own host. With no scheme, a parameter's name
# must say that it is one.
_TARGET = re.compile(
    rf"https?:[/\\]++([^\s/\\?#&]++)"
    rf"|[?&](?:url|u|q|to|goto|link|target|dest\w*+|redir\w*+)=(?://)?({_DOMAIN})(?!@)",
    re.IGNORECASE | re.ASCII,
)
_WRITTEN_URL = re.compile(r"https?://[^\s<>\"]++")
# Nothing after this bears on the host, and most links of a mail share it.
_PLAIN_ORIGIN = re.compile(r"https?://[a-zA-Z0-9.-]{1,253}+(?=[/?#]|\Z)")
_ESCAPINGS = 3  # A link that passed through several redirectors was escaped by each.
_IGNORED = re.compile(r"[\t\r\n]")
_CONTROLS = "".join(map(chr, range(ord(" ") + 1)))


def link_hosts(urls: Iterable[str], base_url: str | None = None) -> list[str]:
    """Each host once, in order. `base_url` is that of the document's `<base>`."""
    base_host = _host(base_url) if base_url else None
    distinct = islice(dict.fromkeys(urls), MAX_LINKS)
    return list(dict.fromkeys(host for url in distinct for host in _hosts(url, base_host)))


def disguised_hosts(text: str) -> list[str]:
    """The hosts of the URLs in plain text, apart from those that are written as they are."""
    escaped = (url for url in _WRITTEN_URL.findall(text) if "%" in url or not url.isascii())
    hosts = (
        host
        for url in islice(escaped, MAX_LINKS)
        for host in _hosts(url, None)
        if f"//{host}" not in url.lower()
    )
    return list(dict.fromkeys(hosts))


def _hosts(url: str, base_host: str | None) -> Iterator[str]:
    url = _IGNORED.sub("", url.strip(_CONTROLS))
    if origin := _PLAIN_ORIGIN.match(url):
        host = _known_host(origin[0])
    elif _HAS_SCHEME.match(url):
        host = _host(url)
    elif _STARTS_WITH_HOST.match(url) and not _FILE_NAME.match(url):
        host = _host("http://" + url)
    else:
        host = base_host
    yield from filter(None, [host])
    for _ in range(_ESCAPINGS if "%" in url else 0):
        url = unquote(url)
    for target in islice(_TARGET.finditer(url, 1), MAX_REDIRECTS):
        yield from filter(None, [_host("http://" + (target[1] or target[2]))])


def _host(url: str) -> str | None:
    try:
        parsed = URL(url)
    except ValueError:
        return None
    return parsed.hostname if parsed.protocol in _SCHEMES else None


_known_host = lru_cache(maxsize=4096)(_host)
