"""CSS selectors: which are simple enough to trust, and the elements that they match."""

import re
from functools import cache, cached_property

from turbohtml import Document, Element, SelectorSyntaxError

from spamweir.mail.html.budget import Budget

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
# A class or an id tells more than the tag before it.
_SUBJECT = re.compile(
    rf"(?:{_NAME}(?=[.#]))?([.#]?{_NAME})(?:[.#:][\w-]*+)*+", re.IGNORECASE | re.ASCII
)
_ATTRIBUTE_NAME = re.compile(r"\[([\w-]++)")
_PIECE = re.compile(f">|{_COMPOUND}", re.IGNORECASE | re.ASCII)

# Looking through this many takes about as long as any other step.
_ITEMS_PER_STEP = 8  # attributes or ancestors
_CHARACTERS_PER_STEP = 50


def is_simple(selector: str) -> bool:
    return bool(_SIMPLE.fullmatch(selector))


def subjects_of(selectors: str) -> list[str]:
    """Simple selectors that match all that these might: `a` for `p > a:hover`."""
    if selectors.lower().startswith(("@font-face", "@page")):
        return []
    bare = _ARGUMENTS.sub("", selectors)
    if "\\" in bare or "(" in bare:
        return ["*"]
    lasts = (_COMBINATOR.split(selector.strip())[-1] for selector in bare.split(","))
    return [match[1] if (match := _SUBJECT.fullmatch(last)) else "*" for last in lasts]


class Matcher:
    """Matches simple selectors in one document, and pays for all that it looks through.

    turbohtml matches the compounds, such as `p.a`. They are combined here, because its own search
    through each element's ancestors cannot be measured or stopped.
    """

    def __init__(self, document: Document, budget: Budget) -> None:
        self._document = document
        self._budget = budget
        self._select_compound = cache(self._search)
        self._steps_for_values = cache(self._measure_values)

    def select(self, selector: str) -> list[Element]:
        """Raises OverBudgetError."""
        first, *rest = _PIECE.findall(selector)
        found, is_child = self._select_compound(first), False
        for piece in rest:
            if found and piece != ">":
                found = self._inside(found, self._select_compound(piece), is_child)
            is_child = piece == ">"
        return found

    def _inside(self, outer: list[Element], inner: list[Element], is_child: bool) -> list[Element]:
        self._budget.spend_steps(len(outer) // _ITEMS_PER_STEP)
        holders, found = set(outer), []
        for element in inner:
            above = [element.parent] if is_child else list(element.ancestors)
            self._budget.spend_steps(1 + len(above) // _ITEMS_PER_STEP)
            if not holders.isdisjoint(above):
                found.append(element)
        return found

    def _search(self, compound: str) -> list[Element]:
        names = ["class", *_ATTRIBUTE_NAME.findall(compound.lower())]
        try:
            steps = self._steps_for_elements + sum(map(self._steps_for_values, names))
            self._budget.spend_steps(steps)
            return self._document.select(compound)
        except SelectorSyntaxError:
            return []

    @cached_property
    def _steps_for_elements(self) -> int:
        return sum(1 + len(each.attrs) // _ITEMS_PER_STEP for each in self._document.select("*"))

    def _measure_values(self, name: str) -> int:
        self._budget.spend_steps(self._steps_for_elements)
        total = 0
        for element in self._document.select(f"[{name}]"):
            steps = len(element.attr(name) or "") // _CHARACTERS_PER_STEP
            self._budget.spend_steps(steps)
            total += steps
        return total
