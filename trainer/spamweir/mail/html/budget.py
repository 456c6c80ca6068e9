"""Limits on the work of laying out one mail's HTML, which is not linear in its size."""

from dataclasses import dataclass

MAX_TAGS = 30_000  # Building a tree takes time quadratic in the tags that are left open.
MAX_DEPTH = 500  # A little deeper, the parser stops nesting elements as they are written.
MAX_STEPS = 1_000_000


class OverBudgetError(Exception):
    pass


@dataclass(slots=True)
class Budget:
    """What is left for the mail's other parts.

    A step is trying a selector on an element, applying a declaration to one, or reading a
    character of an attribute, which the tree may repeat on many elements.
    """

    tags: int = MAX_TAGS
    steps: int = MAX_STEPS

    def spend_tags(self, tags: int) -> None:
        if tags > self.tags:
            raise OverBudgetError
        self.tags -= tags

    def spend_steps(self, steps: int) -> None:
        if steps > self.steps:
            raise OverBudgetError
        self.steps -= steps
