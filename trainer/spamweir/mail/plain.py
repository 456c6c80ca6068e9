"""Plain text: flowed lines are joined, and files encoded into the text are left out."""

import re

from spamweir.mail.bodies import Body
from spamweir.mail.links import disguised_hosts

# RFC 3676. The quote marks of a continued line are dropped with the break.
_SOFT_BREAK = re.compile(r" (?<!\n-- )\n>*+ ?")
# Only lines that are valid count, or "begin 644 x" would hide whatever came after it.
_UUENCODED = re.compile(
    r"\nbegin [0-7]{3,4} (.++)(?:\nM[ -`]{60,61}+$)*+(?:(?:\n[!-L][ -`]{2,61}+)?\n[ `]?\nend$)?",
    re.MULTILINE,
)
_BASE64 = re.compile(r"\n(?:[A-Za-z0-9+/]{60,}+\n){3,}+(?:[A-Za-z0-9+/]++={1,2}$)?", re.MULTILINE)
# One character in 32 of base64 is a sign. Words that are joined by signs have far more.
_MAX_SHARE_OF_SIGNS = 1 / 10
# Uuencoding rarely puts a run of letters between spaces, as text in capitals does.
_WORD = re.compile(r" [A-Z]{2,}+(?= )")
_MAX_SHARE_OF_WORDS = 1 / 4


def plain_body(text: str, deletes_spaces: bool = False) -> Body:
    """`deletes_spaces` is for `format=flowed; delsp=yes`, whose lines may break inside a word."""
    # Looking for one character is far quicker than looking for two.
    text = "\n" + (text.replace("\r\n", "\n") if "\r" in text else text)
    if deletes_spaces:
        text = _SOFT_BREAK.sub("", text)
    text = _BASE64.sub(_unless_words, _UUENCODED.sub(_name_unless_words, text)).strip()
    return Body(text, text, disguised_hosts(text))


def _name_unless_words(file: re.Match[str]) -> str:
    in_words = sum(map(len, _WORD.findall(file[0])))
    return file[0] if in_words > _MAX_SHARE_OF_WORDS * len(file[0]) else "\n" + file[1]


def _unless_words(block: re.Match[str]) -> str:
    signs = block[0].count("+") + block[0].count("/")
    return block[0] if signs > _MAX_SHARE_OF_SIGNS * len(block[0]) else "\n"
