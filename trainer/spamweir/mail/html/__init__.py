"""HTML reduced to the text that a reader sees, and the hosts that it links to."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import turbohtml
from turbohtml import Document, Element, Node, Text, TokenType

from spamweir.mail.bodies import Body
from spamweir.mail.html.appearance import Appearance, appearance_of
from spamweir.mail.html.budget import MAX_DEPTH, Budget, OverBudgetError
from spamweir.mail.html.cascade import UNRENDERED, Attributes, cascade, styling_attributes
from spamweir.mail.html.flow import Flow
from spamweir.mail.html.sheets import Rule, matching_rules
from spamweir.mail.html.styles import Style, computed
from spamweir.mail.links import link_hosts

__all__ = ["Budget", "html_body"]

_DOCUMENT = appearance_of(Style())
_LINKS = {"a": "href", "area": "href", "form": "action"}
_STAND_INS = {"img": ("alt",), "area": ("alt",), "input": ("alt", "value", "placeholder")}
_LONGEST_SHARED = 500  # characters of an element's attributes, for the cache that mails share


def html_body(markup: str, budget: Budget) -> Body:
    """Past the budget, styles are ignored: all the text is read, and counts as partly hidden."""
    try:
        budget.spend_tags(markup.count("<"))
        document = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
        return _Reader(budget).read_tree(document)
    except OverBudgetError:
        return _Reader(Budget(steps=len(markup))).read_tokens(markup)


class _Reader:
    """Reads one document, once."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._flow = Flow()
        self._urls: list[str] = []
        self._styled = cache(_styled)  # A document repeats a few styles many times.

    def read_tree(self, document: Document) -> Body:
        """Raises OverBudgetError."""
        rules = matching_rules(document, self._budget)
        opened: list[tuple[Iterator[Node], Appearance]] = [(iter(document), _DOCUMENT)]
        while opened:
            if len(opened) > MAX_DEPTH:
                raise OverBudgetError
            children, parent = opened[-1]
            for node in children:
                if isinstance(node, Text):
                    self._flow.add_text(node.data, parent)
                elif isinstance(node, Element) and (own := self._open(node, parent, rules)):
                    opened.append((iter(node), own))
                    break
            else:
                opened.pop()
                if parent.is_block:
                    self._flow.add_break(parent)
        self._flow.doubts_backgrounds |= bool(document.select_one("meta[name=color-scheme i]"))
        base = document.select_one("base[href]")
        return self._flow.body(link_hosts(self._urls, base.attr("href") if base else None))

    def read_tokens(self, markup: str) -> Body:
        self._flow.has_hidden, is_code = True, False
        for token in turbohtml.tokenize(markup):
            if token.type is TokenType.TEXT and not is_code:
                self._flow.add_text(token.data or "", _DOCUMENT)
            elif tag := token.tag:
                is_code = token.type is TokenType.START_TAG and tag in ("script", "style")
                if self._styled(_DOCUMENT, tag, (), ()).is_block:
                    self._flow.add_break(_DOCUMENT)
                self._read_attributes(tag, token.attr)
        return self._flow.body(link_hosts(self._urls))

    def _open(
        self, element: Element, parent: Appearance, rules: dict[Element, list[Rule]]
    ) -> Appearance | None:
        """The element's appearance, unless nothing inside it can be shown."""
        tag = element.tag
        attributes, size = styling_attributes(element, tag), 0
        for _, value in attributes:
            size += len(value)
        self._budget.spend_steps(size)
        if (rules and element in rules) or size > _LONGEST_SHARED:
            own = self._styled(parent, tag, attributes, tuple(rules.get(element, ())))
        else:
            own = _styled_before(parent, tag[:_LONGEST_SHARED], attributes, ())
        if own.is_gone or (tag in UNRENDERED and not own.style.is_displayed):
            self._flow.has_hidden |= tag not in UNRENDERED and bool(element.text.strip())
            return None
        if own.is_block:
            self._flow.add_break(own)
        if own.style.is_shifted:
            self._flow.doubts_backgrounds = True
        if tag in _LINKS or tag in _STAND_INS:
            self._read_attributes(tag, element.attr)
        return own

    def _read_attributes(self, tag: str, attribute: Callable[[str], str | None]) -> None:
        if tag in _LINKS and (url := attribute(_LINKS[tag])):
            self._budget.spend_steps(len(url))
            self._urls.append(url)
        for text in filter(None, map(attribute, _STAND_INS.get(tag, ()))):
            self._flow.add_stand_in(text)


def _styled(
    parent: Appearance, tag: str, attributes: Attributes, rules: tuple[Rule, ...]
) -> Appearance:
    return appearance_of(computed(parent.style, cascade(tag, attributes, rules)))


_styled_before = lru_cache(maxsize=8192)(_styled)
