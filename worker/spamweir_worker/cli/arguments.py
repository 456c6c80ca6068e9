"""Checks of arguments that `report` and `forget` share. Each raises UserError."""

from spamweir.errors import UserError


def check_reporter(reporter: str | None) -> None:
    """An unset shell variable must not widen a command from one user to all of them."""
    if reporter == "":
        raise UserError("--reporter is empty.")
    require_utf8("--reporter", reporter or "")


def require_utf8(name: str, argument: str) -> None:
    """Python passes on the bytes of any other encoding as lone surrogates."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise UserError(f"{name} is not UTF-8: convert it first, as iconv does.") from None
