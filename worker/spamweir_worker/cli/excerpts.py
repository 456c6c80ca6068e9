"""A short piece of a user's text, for one line of a listing."""

SHOWN_CHARACTERS = 80
CHARACTERS_BEFORE = 20


def excerpt(text: str, sought: str = "") -> str:
    """The text's start, or the part with `sought`. Pass it through `printable` to show it."""
    from spamweir.store.search import on_one_line, pattern_for

    line = on_one_line(text)
    match = pattern_for(sought).search(line)
    if match and match.end() > SHOWN_CHARACTERS and match.start() > CHARACTERS_BEFORE:
        line = f"...{line[match.start() - CHARACTERS_BEFORE :]}"
    return line[:SHOWN_CHARACTERS]
