"""Checks of arguments that `report` and `forget` share. Each raises UserError."""

from spamweir.errors import UserError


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
