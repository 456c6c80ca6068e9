import pytest

from spamweir.errors import UserError
from spamweir.messages import Messages
from spamweir_worker.config.settings import Input
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.score.format_guard import MAX_HELD_BYTES, MAX_UNREADABLE, FormatGuard


def test_huge_unreadable_records_are_not_piled_up():
    guard = FormatGuard(Input(), passed=False)
    huge = (
        Records.of([bytes(MAX_HELD_BYTES // 4)]),
        DecodedMessages(Messages([]), [], {0: "not_json"}),
    )
    assert [len(guard.admit(*huge)) for _ in range(6)] == [0, 0, 0, 0, 5, 1]


def test_a_nested_id_is_named_as_a_likely_cause():
    records = Records.of([b'{"text": "hi", "id": {"a": {"b": 1}}}'] * MAX_UNREADABLE)
    with pytest.raises(UserError, match="--id-field"):
        FormatGuard(Input(), passed=False).admit(
            records, decoder_for(Input()).decode_messages(records)
        )
