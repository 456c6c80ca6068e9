import pytest

from spamweir.errors import UserError
from spamweir.messages import Messages
from spamweir_worker.client.status import run_checks
from spamweir_worker.config.settings import Input
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.formats.read_history import ReadHistory
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.score.format_guard import MAX_HELD_BYTES, MAX_UNREADABLE, FormatGuard
from tests.worker.deployment import HAM, eventually

NESTED_ID = b'{"text": "hi", "id": {"a": {"b": 1}}}'


def admit(guard, *values):
    records = Records.of(values)
    return guard.admit(records, decoder_for(Input()).decode_messages(records))


def test_huge_unreadable_records_are_not_piled_up_and_prove_nothing():
    guard = FormatGuard(Input(), ReadHistory)
    huge = (
        Records.of([bytes(MAX_HELD_BYTES // 4)]),
        DecodedMessages(Messages([]), [], {0: "not_json"}),
    )
    assert [len(guard.admit(*huge)) for _ in range(6)] == [0, 0, 0, 0, 5, 0]


def test_a_nested_id_is_named_as_a_likely_cause():
    with pytest.raises(UserError, match="nothing nested in --id-field"):
        admit(FormatGuard(Input(), ReadHistory), *[NESTED_ID] * MAX_UNREADABLE)


def test_records_that_are_fetched_again_count_once():
    guard = FormatGuard(Input(), ReadHistory)
    for _ in range(2):
        assert admit(guard, *[b"plain"] * (MAX_UNREADABLE - 1)) == []
        guard.discard_held()


def test_a_message_that_another_replica_has_read_lifts_the_guard():
    committed = [ReadHistory()]
    busy, idle = (FormatGuard(Input(), lambda: committed[-1]) for _ in range(2))
    committed.append(ReadHistory(has_read=True))

    assert admit(busy, *[b"plain"] * MAX_UNREADABLE)
    assert ReadHistory.of_group([idle.offset_metadata()]).has_read


def test_a_wrong_format_stops_a_new_group_before_it_commits(deployment):
    deployment.create(deployment.cluster.input_topic)
    worker = deployment.start().ready()
    for _ in range(3):
        deployment.send(HAM)

    assert worker.process.wait(60) == 1
    assert "--format text" in worker.log.splitlines()[-1]
    assert deployment.committed() == [0]
    assert deployment.dead_letters() == []


def test_the_guard_outlives_restarts_until_the_operator_passes_over_the_records(deployment):
    deployment.create(deployment.cluster.input_topic)
    deployment.send(["plain"] * 60)
    first = deployment.start()
    eventually(lambda: deployment.committed() == [60])
    deployment.send(["plain"] * 60)

    assert first.process.wait(60) == 1
    second = deployment.start()
    assert second.process.wait(60) == 1
    assert "The first 120 records" in second.log
    assert len(deployment.dead_letters()) == 60

    deployment.start("--start-from", "latest").ready()
    assert deployment.ask(["hello"])[0]["offset"] == 120


def test_status_fails_while_a_changed_schema_makes_everything_unreadable(deployment):
    def messages():
        return next(each for each in run_checks(deployment.cluster) if each.subject == "Messages")

    deployment.create(deployment.cluster.input_topic, partitions=2)
    deployment.start()
    deployment.ask(["hello"], partition=0)
    deployment.send([{"body": "hello"}] * 30, partition=1)
    eventually(lambda: messages().fix)

    status = deployment.command("status", check=False)
    assert status.returncode == 1
    assert "FIX  Messages     unreadable in a row: 30 (no_text)" in status.stdout
    assert "changed its schema. They have no text in the field that --text-field" in status.stdout

    deployment.ask(["mended"], partition=0)
    eventually(lambda: messages() == ("Messages", "readable", None, None))
