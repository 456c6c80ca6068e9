"""Which rules of a document's style sheets apply to each element."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from turbohtml import Document, DocumentFragment, Element, SelectorSyntaxError
from turbohtml.convert import css_specificity

from spamweir.mail.html.budget import Budget
from spamweir.mail.html.css import Block, Declaration, read_css
from spamweir.mail.html.properties import Setting, settings_of

_NAME = r"-?[a-z_][\w-]*+"
_ATTRIBUTE = rf"""\[{_NAME}(?:[~|^$*]?=(?:{_NAME}|"[^"\\,\n]*+"|'[^'\\,\n]*+'))?\]"""
_COMPOUND = rf"(?:\*|[.#]?{_NAME}|{_ATTRIBUTE})(?:[.#]{_NAME}|{_ATTRIBUTE}){{0,4}}"
_SPACE = r"[ \t\r\n\f]"
# These mean the same in every client, and are quick to match.
_SIMPLE = re.compile(
    rf"{_SPACE}*+{_COMPOUND}(?:(?:{_SPACE}*+>{_SPACE}*+|{_SPACE}++){_COMPOUND}){{0,4}}{_SPACE}*+",
    re.IGNORECASE | re.ASCII,
)
_ARGUMENTS = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_COMBINATOR = re.compile(r"[\s>+~]")
_SUBJECT = re.compile(rf"([.#]?{_NAME})(?:[.#:][\w-]*+)*+", re.IGNORECASE | re.ASCII)


class Rule(NamedTuple):
    """Rules sort in the order of the cascade, the weakest first."""

    is_important: bool
    specificity: tuple[int, ...]
    position: int
    is_certain: bool  # False if it depends on the client, the window or the pointer
    settings: tuple[Setting, ...]


def rules_of(
    declarations: list[Declaration], specificity: tuple[int, ...], position: int, is_certain: bool
) -> list[Rule]:
    """A rule for a block's normal declarations and one for its important ones, if they matter."""
    settings: dict[bool, list[Setting]] = {False: [], True: []}
    for name, value, is_important in declarations:
        settings[is_important] += settings_of(name, value)
    return [
        Rule(is_important, specificity, position, is_certain, tuple(found))
        for is_important, found in settings.items()
        if found
    ]


def matching_rules(document: Document, budget: Budget) -> dict[Element, list[Rule]]:
    """The rules for each element that has any. Raises OverBudgetError."""
    matched: dict[Element, list[Rule]] = defaultdict(list)
    elements = 0
    for position, (block, declarations, is_unconditional) in enumerate(_blocks(document)):
        if not (rules := rules_of(declarations, (), position, False)):
            continue
        elements = elements or len(document.select("*"))
        budget.spend_steps(len(block.prelude))
        selectors = block.prelude.split(",")
        if not all(map(_SIMPLE.fullmatch, selectors)):
            selectors, is_unconditional = _subjects(block.prelude), False
        for selector in selectors:
            budget.spend_steps(elements)
            if found := _select(document, selector):
                budget.spend_steps(len(found) * sum(len(rule.settings) for rule in rules))
                specificity = tuple(css_specificity(selector)[0])
                own = [
                    rule._replace(specificity=specificity, is_certain=is_unconditional)
                    for rule in rules
                ]
                for element in found:
                    matched[element] += own
    return matched


def _blocks(document: Document) -> Iterator[tuple[Block, list[Declaration], bool]]:
    """Each block's declarations, and whether it applies on every screen."""
    for sheet in document.select("style"):
        if any(isinstance(ancestor, DocumentFragment) for ancestor in sheet.ancestors):
            continue  # It is in a template.
        is_for_all = (
            (sheet.attr("media") or "all") in ("all", "screen")
            and (sheet.attr("type") or "text/css").lower() == "text/css"
            and not sheet.attr("title")  # Of sheets with titles, only one applies.
            and not sheet.closest("noscript, math")
        )
        # By identity, since comparing two blocks would follow all their parents.
        for _, run in groupby(read_css(sheet.text, is_sheet=True), key=lambda item: id(item[0])):
            blocks, declarations = zip(*run, strict=True)
            if block := blocks[0]:
                yield block, list(declarations), is_for_all and not block.parent


def _subjects(selectors: str) -> list[str]:
    """Simple selectors that match all that these might: `a` for `p > a:hover`."""
    if selectors.lower().startswith(("@font-face", "@page")):
        return []
    bare = _ARGUMENTS.sub("", selectors)
    if "\\" in bare or "(" in bare:
        return ["*"]
    lasts = (_COMBINATOR.split(selector.strip())[-1] for selector in bare.split(","))
    return [match[1] if (match := _SUBJECT.fullmatch(last)) else "*" for last in lasts]


def _select(document: Document, selector: str) -> list[Element]:
    try:
        return document.select(selector)
    except SelectorSyntaxError:
        return []
