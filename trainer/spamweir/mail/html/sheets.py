"""Which rules of a document's style sheets apply to each element."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from turbohtml import Document, DocumentFragment, Element
from turbohtml.convert import css_specificity
from webencodings import ascii_lower

from spamweir.mail.html.budget import Budget
from spamweir.mail.html.css import Block, Declaration, read_css
from spamweir.mail.html.properties import (
    HIDING_PROPERTIES,
    Setting,
    attribute_colour,
    may_hide,
    settings_of,
)
from spamweir.mail.html.selectors import Matcher, is_simple, subjects_of

_IMPORT = re.compile(r"@(?:import|[a-z]*+\\)", re.IGNORECASE | re.ASCII)  # It may be escaped.
_NAMESPACE = re.compile(r"@(?:namespace|[a-z]*+\\)", re.IGNORECASE | re.ASCII)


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
    sheets = document.select("style")
    for selector, settings in _implied_rules(document, sheets):
        found, rule = document.select(selector), Rule(False, (), 0, False, settings)
        budget.spend_steps(len(found) * len(settings))
        for element in found:
            matched[element].append(rule)
    matcher = Matcher(document, budget)
    for position, (block, declarations, is_unconditional) in enumerate(_blocks(sheets)):
        if not (rules := rules_of(declarations, (), position, False)):
            continue
        budget.spend_steps(len(block.prelude))
        selectors = block.prelude.split(",")
        if not all(map(is_simple, selectors)):
            selectors, is_unconditional = subjects_of(block.prelude), False
        for selector in selectors:
            if found := matcher.select(selector):
                budget.spend_steps(len(found) * sum(len(rule.settings) for rule in rules))
                specificity = tuple(css_specificity(selector)[0])
                own = [
                    rule._replace(specificity=specificity, is_certain=is_unconditional)
                    for rule in rules
                ]
                for element in found:
                    matched[element] += own
    return matched


def rules_by_subject(sheets: Iterable[str]) -> dict[str, Rule]:
    """A rough reading in linear time: what may hide the text of each `tag`, `.class` or `#id`."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for sheet in sheets:
        for block, declarations in _declarations(sheet):
            own: dict[str, Any] = {}
            for name, value, _ in declarations:
                _keep_hiding(own, settings_of(name, value))
            for subject in subjects_of(block.prelude) if own else ():
                _keep_hiding(found[ascii_lower(subject)], own.items())
    return {name: Rule(True, (), 0, False, tuple(own.items())) for name, own in found.items()}


def _keep_hiding(values: dict[str, Any], settings: Iterable[Setting]) -> None:
    for name, value in settings:
        if value is not None and may_hide(name, value, values.get(name)):
            values[name] = value


def _implied_rules(
    document: Document, sheets: list[Element]
) -> Iterator[tuple[str, tuple[Setting, ...]]]:
    """Selectors and settings that may apply, though no sheet of the document spells them out."""
    imports = any(_IMPORT.search(sheet.text) for sheet in sheets)
    if imports or document.select_one("link[rel~=stylesheet i]"):
        # A sheet from elsewhere may show anything.
        yield "*", tuple((name, None) for name in HIDING_PROPERTIES)
    if body := document.select_one("body[link]"):
        yield "a[href]", (("color", attribute_colour(body.attr("link") or "")),)


def _blocks(sheets: list[Element]) -> Iterator[tuple[Block, list[Declaration], bool]]:
    """Each block's declarations, and whether it applies on every screen."""
    for sheet in sheets:
        if any(isinstance(ancestor, DocumentFragment) for ancestor in sheet.ancestors):
            continue  # It is in a template.
        is_for_all = (
            (sheet.attr("media") or "all") in ("all", "screen")
            and ascii_lower(sheet.attr("type") or "text/css") == "text/css"
            and not sheet.attr("title")  # Of sheets with titles, only one applies.
            and not sheet.closest("noscript, math")
            and not _NAMESPACE.search(sheet.text)  # It changes what selectors match.
        )
        for block, declarations in _declarations(sheet.text):
            yield block, declarations, is_for_all and not block.parent


def _declarations(sheet: str) -> Iterator[tuple[Block, list[Declaration]]]:
    # By identity, since comparing two blocks would follow all their parents.
    for _, run in groupby(read_css(sheet, is_sheet=True), key=lambda item: id(item[0])):
        blocks, declarations = zip(*run, strict=True)
        if block := blocks[0]:
            yield block, list(declarations)
