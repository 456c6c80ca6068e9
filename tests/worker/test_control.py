import json
from base64 import b64decode
from pathlib import Path
from typing import get_args

from spamweir_worker.control import Accept, Command, Forget, decode_command, encode_command

STORED = Path(__file__).parents[1] / "stored" / "version-1.control-topic.jsonl"


def test_stored_commands_are_read_and_written_byte_for_byte():
    values = [b64decode(json.loads(line)["value"]) for line in STORED.read_text().splitlines()]
    commands = list(map(decode_command, values))

    assert set(map(type, commands)) == set(get_args(Command)) - {Accept}
    assert commands[-1] == Forget(reporter="liar", since=None)
    assert list(map(encode_command, commands)) == values


def test_accept_keeps_its_bytes():
    value = b"\x01\x83\xa4type\xa6accept\xa8reporter\xa2u1\xa9anonymous\xc2"
    assert decode_command(value) == Accept("u1", anonymous=False)
    assert encode_command(Accept("u1", anonymous=False)) == value
