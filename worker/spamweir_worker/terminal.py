"""Results go to standard output, and notes and progress to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

VERDICT_COLOURS = {"ham": "green", "unsure": "yellow", "spam": "red"}

# Controls, line separators, the marks that reorder text, and lone surrogates.
UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Users' text on one line, with whatever a terminal would act on shown as an escape."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def console() -> "Console":
    """Standard output, where no string is read as markup."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False)


def table(first: str, *numbers: str) -> "Table":
    """A column of names followed by columns of numbers."""
    from rich.table import Column, Table

    columns = (Column(heading, justify="right") for heading in numbers)
    return Table(first, *columns, box=None, header_style="dim", pad_edge=False)


@contextmanager
def progress(
    description: str, total: int | None, shown: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yields a function that takes each step's size. The bar shows only on a terminal."""
    if not (shown and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    errors = Console(stderr=True, markup=False)
    with Progress(console=errors, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
