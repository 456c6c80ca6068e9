import os

import pytest

from spamweir.errors import UserError
from spamweir_worker.client.sending import send_commands
from spamweir_worker.control import Forget, RestoreChunk, Teach


def test_a_command_that_is_too_large_is_named_for_what_it_is(deployment):
    noise = os.urandom(2 << 20).hex()
    commands = {
        "A report": Teach([(noise, "spam")], seed=False),
        "A chunk of training rows": Teach([(noise, "spam")], seed=True),
        "A chunk of the model": RestoreChunk("model", [(b"key", noise.encode())]),
        "A command": Forget(noise, None),
    }
    for name, command in commands.items():
        with pytest.raises(UserError, match=f"^{name} of [0-9,]+ bytes is too large"):
            send_commands(deployment.cluster, [command])
