"""A document's runs of text, gathered in order and then joined into words and lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spamweir.mail.bodies import Body
from spamweir.mail.html.appearance import Appearance, Seen, appearance_of
from spamweir.mail.html.styles import OVERRIDES, Style

_BREAK = "\0"  # HTML's parser leaves this character in no text.
_END_OF_OVERRIDE = "\N{POP DIRECTIONAL FORMATTING}"
_STAND_IN = appearance_of(Style(may_be_concealed=True))


@dataclass(slots=True)
class Flow:
    has_hidden: bool = False
    doubts_backgrounds: bool = False  # elements may overlap, or the page may be dark
    doubts_styles: bool = False  # they were only guessed at, so nothing is sure to be hidden
    _runs: list[tuple[str, Appearance]] = field(default_factory=list)
    _is_after_break: bool = False  # More breaks and spaces add nothing, and most runs are those.

    def add_text(self, text: str, appearance: Appearance) -> None:
        if not (self._is_after_break and text.isspace()):
            self._is_after_break = False
            self._runs.append((text, appearance))

    def add_break(self, block: Appearance) -> None:
        """A block that may not be there parts words only where its own text counts."""
        if not self._is_after_break:
            self._is_after_break = block.style.is_displayed and not block.style.may_be_concealed
            self._runs.append((_BREAK if self._is_after_break else " ", block))

    def add_stand_in(self, text: str) -> None:
        """Add text such as an image's `alt`, which a reader sees only if the image is missing."""
        self.add_text(f" {text} ", _STAND_IN)

    def body(self, hosts: Sequence[str]) -> Body:
        seen = {
            each: each.seen_on_any_background if self.doubts_backgrounds else each.seen
            for each in {appearance for _, appearance in self._runs}
        }
        sure = {each for each, how in seen.items() if how is Seen.YES}
        possible = {each for each, how in seen.items() if how is not Seen.NO or self.doubts_styles}
        text = self._joined(possible)
        sure_text = self._joined(sure) if self._has_words(possible - sure) else text
        has_hidden = self.has_hidden or self._has_words(seen.keys() - possible)
        return Body(text, sure_text, hosts, has_hidden)

    def _has_words(self, wanted: set[Appearance]) -> bool:
        texts = (text for text, appearance in self._runs if appearance in wanted)
        return bool(wanted) and any(text != _BREAK and text.strip() for text in texts)

    def _joined(self, wanted: set[Appearance]) -> str:
        pieces, opened = [], ""
        for text, appearance in self._runs:
            if text == _BREAK or appearance in wanted:
                own = "" if text == _BREAK else appearance.style.overrides
                if own != opened:
                    pieces.append(_switch(opened, own))
                    opened = own
                pieces.append(text)
            elif appearance.takes_room:
                pieces.append(" ")
        whole = "".join(pieces)
        # An override lasts to the end of its line, so where there is one, lines must stay apart.
        has_override = any(character in whole for character in OVERRIDES.values())
        lines = whole.split(_BREAK) if has_override else [whole.replace(_BREAK, " ")]
        return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _switch(opened: str, wanted: str) -> str:
    """The characters that lead from one nest of overrides to another."""
    if wanted.startswith(opened):
        return wanted.removeprefix(opened)
    return _END_OF_OVERRIDE + _switch(opened[:-1], wanted)
