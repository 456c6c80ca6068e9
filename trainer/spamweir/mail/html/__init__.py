"""HTML reduced to the text that a reader sees, and the hosts that it links to."""

from spamweir.mail.bodies import Body
from spamweir.mail.html.budget import Budget, OverBudgetError
from spamweir.mail.html.tokens import read_tokens
from spamweir.mail.html.tree import read_tree

__all__ = ["Budget", "html_body"]


def html_body(markup: str, budget: Budget) -> Body:
    """Past the budget, styles are read roughly: what they seem to hide only may be hidden."""
    try:
        return read_tree(markup, budget)
    except OverBudgetError:
        return read_tokens(markup)
