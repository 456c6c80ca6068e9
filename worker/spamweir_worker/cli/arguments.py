"""Arguments that `report`, `forget` and `model` share. Each raises UserError."""

import re
import sys

from spamweir.errors import UserError

LESSON_ID = re.compile(r"L[0-9a-f]{32}")


def read_message(argument: str, name: str) -> str:
    """The argument, or for `-` standard input, whose encoding is detected as a file's is."""
    text = argument
    if argument == "-":
        from spamweir.charsets import TextFile

        text = TextFile.detect("standard input", sys.stdin.buffer.read()).message()
    if not text.strip():
        raise UserError(f"{name} is empty.")
    require_utf8(name, text)
    return text


def lesson_id(key: bytes) -> str:
    return f"L{key[1:].hex()}"


def parse_lesson_id(argument: str) -> bytes:
    if not LESSON_ID.fullmatch(argument):
        raise UserError("--lesson takes an id from spamweir model lessons: L and 32 hex digits.")
    return b"L" + bytes.fromhex(argument[1:])


def check_reporter(reporter: str | None) -> None:
    """Refuse an empty name: an unset shell variable must not widen a command to all users."""
    if reporter == "":
        raise UserError("--reporter is empty.")
    require_utf8("--reporter", reporter or "")


def require_utf8(name: str, argument: str) -> None:
    """Refuse an argument with lone surrogates, which is how Python passes on non-UTF-8 bytes."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise UserError(f"{name} is not UTF-8: convert it first, as iconv does.") from None
