"""The decoder for each value of `--format`. No other code branches on the format."""

from collections.abc import Callable

from spamweir_worker.config.settings import FormatName, Input
from spamweir_worker.formats.decoder import Decoder
from spamweir_worker.formats.email import EmailDecoder
from spamweir_worker.formats.json import JsonDecoder
from spamweir_worker.formats.text import TextDecoder

DECODERS: dict[FormatName, Callable[[Input], Decoder]] = {
    "json": JsonDecoder,
    "text": lambda _: TextDecoder(),
    "email": lambda _: EmailDecoder(),
}


def decoder_for(settings: Input) -> Decoder:
    return DECODERS[settings.format](settings)
