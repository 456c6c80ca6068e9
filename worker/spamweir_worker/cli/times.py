"""Times as operators type and read them. Everywhere else they are milliseconds since 1970."""

import re
import time
from datetime import datetime

from spamweir.errors import UserError

UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
AGE = re.compile(r"([0-9]{1,9}) ?([smhd])")


def parse_time(text: str) -> int:
    """An ISO 8601 time, local unless it says otherwise, or an age such as 6h."""
    if age := AGE.fullmatch(text.strip().lower()):
        return int((time.time() - int(age[1]) * UNIT_SECONDS[age[2]]) * 1000)
    try:
        seconds = datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise UserError(
            f"{text!r} is neither a time like 2027-01-31T09:00+08:00 nor an age like 90m, 6h or 2d."
        ) from None
    if seconds > time.time():
        raise UserError(f"{text!r} is in the future. Does it need a time zone, like +08:00?")
    return int(seconds * 1000)


def format_time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000).astimezone().isoformat(timespec="seconds")
