"""Reads HTML roughly but in linear time, for markup that is past the budget.

There is no tree. Each element is styled by itself, and lasts until its end tag. So no text is sure
to be hidden, but what seems hidden is not sure to be seen either, and so excuses nothing.
"""

from collections import Counter
from functools import cache
from itertools import pairwise

import turbohtml
from turbohtml import Token, TokenType
from webencodings import ascii_lower

from spamweir.mail.bodies import Body
from spamweir.mail.html.appearance import DOCUMENT, Appearance, Seen, styled
from spamweir.mail.html.cascade import styled_as, styling_attributes
from spamweir.mail.html.flow import Flow
from spamweir.mail.html.references import link_of, stand_ins_of
from spamweir.mail.html.sheets import rules_by_subject
from spamweir.mail.links import link_hosts

# These hold no text, and have no end tag or need none.
_EMPTY = frozenset(
    ["area", "base", "br", "col", "embed", "head", "hr", "img", "input", "link", "meta", "wbr"]
)


def read_tokens(markup: str) -> Body:
    return _Reader(markup).read()


class _Reader:
    def __init__(self, markup: str) -> None:
        self._markup = markup
        self._rules = rules_by_subject(
            following.data or ""
            for token, following in pairwise(turbohtml.tokenize(markup))
            if token.tag == "style" and token.type is TokenType.START_TAG
        )
        self._flow = Flow(has_hidden=True, doubts_styles=True)
        self._urls: list[str] = []
        self._styled = cache(styled)
        self._opened: list[tuple[str, Appearance]] = [("", DOCUMENT)]
        self._open_counts: Counter[str] = Counter()

    def read(self) -> Body:
        for token in turbohtml.tokenize(self._markup):
            holder, appearance = self._opened[-1]
            if token.type is TokenType.TEXT and holder not in ("script", "style"):
                self._flow.add_text(token.data or "", appearance)
            elif token.type is TokenType.START_TAG and token.tag:
                self._open(token.tag, token, appearance)
            elif token.tag:
                self._close(token.tag, appearance)
        return self._flow.body(link_hosts(self._urls))

    def _open(self, tag: str, token: Token, parent: Appearance) -> None:
        own = self._appearance(tag, token)
        replaces = parent.seen is Seen.YES and (own.seen is not Seen.YES or own.style.overrides)
        if own.is_block:
            self._flow.add_break(own if replaces else parent)
        self._urls += filter(None, [link_of(tag, token.attr)])
        for text in stand_ins_of(tag, token.attr):
            self._flow.add_stand_in(text)
        if tag not in _EMPTY:
            self._opened.append((tag, own if replaces else parent))
            self._open_counts[tag] += 1

    def _close(self, tag: str, appearance: Appearance) -> None:
        if self._styled(DOCUMENT, styled_as(tag), (), ()).is_block:
            self._flow.add_break(appearance)
        left_open = self._open_counts[tag] - 1
        while self._open_counts[tag] > left_open >= 0:
            self._open_counts[self._opened.pop()[0]] -= 1

    def _appearance(self, tag: str, token: Token) -> Appearance:
        classes = ascii_lower(token.attr("class") or "").split()
        subjects = ["*", tag, *map(".".__add__, classes), "#" + ascii_lower(token.attr("id") or "")]
        rules = tuple(filter(None, map(self._rules.get, subjects)))
        return self._styled(DOCUMENT, styled_as(tag), styling_attributes(tag, token.attr), rules)
