"""Mail's ways of writing text as bytes: transfer encodings and encoded words."""

import binascii
import math
import re
from itertools import groupby

from spamweir.mail.charsets import codec_of, decode_text, detect_codec

_ENCODED_WORD = re.compile(rb"=\?([\w.:-]++)(?:\*[\w-]*+)?\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
_NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
# binascii knows no soft line break with spaces after its "=", and loses the line after "=\r".
_ODD_SOFT_BREAK = re.compile(rb"=(?:[ \t]++(?:\r?\n|\r)|\r(?!\n))")
_UUENCODED_LINE = re.compile(rb"^[!-M][ -`]*+(?=\r?$)", re.MULTILINE)


def is_encoded(encoding: bytes) -> bool:
    return encoding in _DECODERS


def decode_transfer(body: bytes, encoding: bytes) -> bytes:
    return _DECODERS[encoding](body) if is_encoded(encoding) else body


def decode_words(value: bytes) -> str:
    """A field's text, with RFC 2047's encoded words decoded."""
    if b"=?" not in value:
        return decode_text(value, None)
    lead, *rest = _ENCODED_WORD.split(value)
    runs = [(b"", lead)]
    for charset, method, word, gap in zip(*(rest[i::4] for i in range(4)), strict=True):
        content = _decode_base64(word) if method in b"bB" else binascii.a2b_qp(word, header=True)
        runs.append((charset, content))
        if gap.strip():
            runs.append((b"", gap))
    # Mailers cut words in the middle of a character, so neighbours are decoded together.
    joined = [
        (codec_of(charset), b"".join(content for _, content in neighbours))
        for charset, neighbours in groupby(runs, key=lambda run: run[0])
    ]
    guess = detect_codec(b" ".join(content for codec, content in joined if not codec))
    return "".join(decode_text(content, codec or guess) for codec, content in joined)


def _decode_base64(encoded: bytes) -> bytes:
    """Decode as much as possible, ignoring invalid characters and wrong padding."""
    runs = encoded.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run
    )


def _decode_quoted_printable(encoded: bytes) -> bytes:
    return binascii.a2b_qp(_ODD_SOFT_BREAK.sub(b"=\n", encoded))


def _decode_uuencoded(encoded: bytes) -> bytes:
    """A line's first character gives its length. Some encoders write more than that."""
    lines = _UUENCODED_LINE.findall(encoded) if b"begin " in encoded else []
    cut = (line[: 1 + math.ceil((line[0] - ord(" ")) * 4 / 3)] for line in lines)
    return b"".join(map(binascii.a2b_uu, cut)) or encoded


_DECODERS = {
    b"base64": _decode_base64,
    b"quoted-printable": _decode_quoted_printable,
    **dict.fromkeys([b"x-uuencode", b"uuencode", b"x-uue", b"uue"], _decode_uuencoded),
}
