import json
from base64 import b64decode
from pathlib import Path
from typing import get_args

import pytest

from spamweir_worker.control import (
    Accept,
    Command,
    Erase,
    Forget,
    ForgetUsers,
    decode_command,
    encode_command,
)

STORED = Path(__file__).parents[1] / "stored" / "version-1.control-topic.jsonl"
LATER = [Accept("u1", anonymous=False), ForgetUsers(anonymous=True, since=7), Erase([b"Lhash"])]
LATER_BYTES = [
    b"\x01\x83\xa4type\xa6accept\xa8reporter\xa2u1\xa9anonymous\xc2",
    b"\x01\x83\xa4type\xacforget-users\xa9anonymous\xc3\xa5since\x07",
    b"\x01\x82\xa4type\xa5erase\xa4keys\x91\xc4\x05Lhash",
]


def test_stored_commands_are_read_and_written_byte_for_byte():
    values = [b64decode(json.loads(line)["value"]) for line in STORED.read_text().splitlines()]
    commands = list(map(decode_command, values))

    assert set(map(type, commands)) == set(get_args(Command)) - set(map(type, LATER))
    assert commands[-1] == Forget(reporter="liar", since=None)
    assert list(map(encode_command, commands)) == values


@pytest.mark.parametrize(("command", "value"), list(zip(LATER, LATER_BYTES, strict=True)))
def test_later_commands_keep_their_bytes(command, value):
    assert decode_command(value) == command
    assert encode_command(command) == value
