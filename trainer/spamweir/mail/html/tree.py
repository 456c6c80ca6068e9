"""Reads HTML as a browser does: it builds the tree, and computes each element's style."""

from collections.abc import Iterator
from functools import cache, lru_cache

import turbohtml
from turbohtml import Document, Element, Node, Text

from spamweir.mail.bodies import Body
from spamweir.mail.html.appearance import DOCUMENT, Appearance, styled
from spamweir.mail.html.budget import MAX_DEPTH, Budget, OverBudgetError
from spamweir.mail.html.cascade import UNRENDERED, styled_as, styling_attributes
from spamweir.mail.html.flow import Flow
from spamweir.mail.html.references import REFERRING_TAGS, link_of, stand_ins_of
from spamweir.mail.html.sheets import matching_rules
from spamweir.mail.links import link_hosts

_LONGEST_SHARED = 500  # characters of an element's attributes, for the cache that mails share

_styled_before = lru_cache(maxsize=8192)(styled)


def read_tree(markup: str, budget: Budget) -> Body:
    """Raises OverBudgetError."""
    budget.spend_tags(markup.count("<"))
    document = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    return _Reader(document, budget).read()


class _Reader:
    def __init__(self, document: Document, budget: Budget) -> None:
        self._document = document
        self._budget = budget
        self._rules = matching_rules(document, budget)
        self._flow = Flow()
        self._urls: list[str] = []
        self._styled = cache(styled)  # A document repeats a few styles many times.

    def read(self) -> Body:
        document, flow = self._document, self._flow
        opened: list[tuple[Iterator[Node], Appearance]] = [(iter(document), DOCUMENT)]
        while opened:
            if len(opened) > MAX_DEPTH:
                raise OverBudgetError
            children, parent = opened[-1]
            for node in children:
                if isinstance(node, Text):
                    flow.add_text(node.data, parent)
                elif isinstance(node, Element) and (own := self._open(node, parent)):
                    opened.append((iter(node), own))
                    break
            else:
                opened.pop()
                if parent.is_block:
                    flow.add_break(parent)
        flow.doubts_backgrounds |= bool(document.select_one("meta[name=color-scheme i]"))
        base = document.select_one("base[href]")
        return flow.body(link_hosts(self._urls, base.attr("href") if base else None))

    def _open(self, element: Element, parent: Appearance) -> Appearance | None:
        """The element's appearance, unless nothing inside it can be shown."""
        tag, flow = element.tag, self._flow
        own = self._appearance(element, styled_as(tag), parent)
        if own.is_gone or (tag in UNRENDERED and not own.style.is_displayed):
            flow.has_hidden |= tag not in UNRENDERED and bool(element.text.strip())
            return None
        if own.is_block:
            flow.add_break(own)
        elif own.style.overrides and own.style.overrides != parent.style.overrides:
            flow.add_text("", parent)  # Its override must not run on from a sibling's.
        if own.style.is_shifted:
            flow.doubts_backgrounds = True
        if tag in REFERRING_TAGS:
            if url := link_of(tag, element.attr):
                self._budget.spend_steps(len(url))
                self._urls.append(url)
            for text in stand_ins_of(tag, element.attr):
                flow.add_stand_in(text)
        return own

    def _appearance(self, element: Element, tag: str, parent: Appearance) -> Appearance:
        attributes, size = styling_attributes(tag, element.attr) if element.attrs else (), 0
        for _, value in attributes:
            size += len(value)
            self._budget.spend_steps(len(value))
        if element in self._rules or size > _LONGEST_SHARED:
            return self._styled(parent, tag, attributes, tuple(self._rules.get(element, ())))
        return _styled_before(parent, tag, attributes, ())
