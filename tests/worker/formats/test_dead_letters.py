from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.records import Records


def test_a_flood_is_logged_once_for_each_reason_and_without_its_text(caplog):
    letters = DeadLetters(Topic("letters", "", 1, {"max.message.bytes": "2000"}))
    flood = Records.of([b"private"] * 100)
    for reason in ("not_json", "not_json", "no_text", "not_json"):
        letters.make(flood, dict.fromkeys(range(len(flood)), reason))

    first, second = caplog.messages
    assert "(not_json)" in first
    assert "(no_text)" in second
    assert "private" not in caplog.text
