"""The result of reading one text part."""

from collections.abc import Sequence
from typing import NamedTuple


class Body(NamedTuple):
    text: str  # all that a reader may see
    sure_text: str  # the same, less what only some clients show
    hosts: Sequence[str] = ()  # those that its links open, unless the text spells them out
    has_hidden: bool = False
