import json

import pytest
from confluent_kafka import TopicPartition

from tests.worker.deployment import HAM, SPAM, Deployment, eventually


@pytest.fixture(scope="module")
def running(broker, tmp_path_factory):
    """A trained worker that several tests share."""
    with Deployment(broker.address, tmp_path_factory.mktemp("scoring")) as deployment:
        deployment.create(deployment.cluster.input_topic, partitions=3)
        deployment.start().ready()
        deployment.seed()
        yield deployment


def headers_of(record):
    return {name: value and value.decode() for name, value in record.headers() or ()}


def test_verdicts_have_the_documented_fields(running):
    spam, ham = running.ask([SPAM[0], HAM[0]], partition=1)

    assert list(spam) == ["id", "verdict", "score", "model", "partition", "offset"]
    assert (spam["verdict"], ham["verdict"]) == ("spam", "ham")
    assert spam["model"] == running.workers[0].metric("spamweir_model_position") > 0
    assert (ham["partition"], ham["offset"]) == (1, spam["offset"] + 1)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_every_codec_is_read_in_order(running, codec):
    verdicts = running.ask(SPAM * 50, config={"compression.type": codec}, partition=0)

    published = [each for each in running.verdicts() if each["partition"] == 0]
    assert published[-len(verdicts) :] == verdicts
    assert {each["verdict"] for each in verdicts} == {"spam"}


def test_key_and_headers_are_kept_but_ours_cannot_be_forged(running):
    headers = [("trace", b"t1"), ("empty", None), ("SpamWeir-Verdict", b"ham"), ("trace", b"t2")]
    running.ask(["hello"], key=b"sender-7", headers=headers)

    records = running.read(running.cluster.output_topic)
    (record,) = [each for each in records if each.key() == b"sender-7"]
    assert record.headers() == [("trace", b"t1"), ("empty", None), ("trace", b"t2")]


def test_unreadable_records_become_dead_letters_and_the_stream_goes_on(running):
    bad = {
        None: "null_value",
        b"hello": "not_json",
        b'{"id": 1}': "no_text",
        b'{"text": 7}': "wrong_type",
        b"[" * 100_000: "too_deep",
    }
    running.ask(["first"])
    running.send(bad, key=b"k", partition=2, headers={"trace": "t"})
    (after,) = running.ask(["the stream goes on"], partition=2)

    letters = running.dead_letters(len(bad))
    assert [letter.value() for letter in letters] == list(bad)
    for index, (letter, reason) in enumerate(zip(letters, bad.values(), strict=True)):
        assert headers_of(letter) == {
            "trace": "t",
            "spamweir-topic": running.cluster.input_topic,
            "spamweir-partition": "2",
            "spamweir-offset": str(after["offset"] - len(bad) + index),
            "spamweir-reason": reason,
        }
        assert running.workers[0].metric("spamweir_dead_letters_total", reason=reason) == 1


def test_metrics_count_each_verdict_and_logs_hold_no_text(running):
    running.ask(["a very private sentence"])
    worker, count = running.workers[0], len(running.verdicts())

    eventually(lambda: worker.metric("spamweir_messages_total") == count)
    assert worker.metric("spamweir_score_count") == count
    assert worker.metric("spamweir_delay_seconds_count") == count
    assert worker.metric("spamweir_model_lessons", label="spam") == len(SPAM)
    assert worker.metric("spamweir_learner") == 1
    assert worker.get("/healthz") == (200, "ok\n")
    assert "private" not in worker.log + worker.get("/metrics")[1]
    assert all(json.loads(line)["level"] for line in worker.log.splitlines())


def test_waits_for_the_input_then_is_unsure_without_lessons_and_stops_cleanly(deployment):
    worker = deployment.start("--format", "text", "--guarantee", "at-least-once")
    eventually(lambda: "does not exist yet" in worker.get("/readyz")[1], 180)
    assert deployment.partitions(deployment.cluster.input_topic) == 0

    deployment.create(deployment.cluster.input_topic)
    deployment.send([SPAM[0], b"caf\xe9", ""])

    assert [(v["verdict"], v["score"]) for v in deployment.verdicts(3)] == [("unsure", 0.5)] * 3
    assert worker.metric("spamweir_model_trained") == 0
    assert "Every verdict is unsure" in worker.log
    assert worker.stop() == 0
    assert deployment.committed() == [3]
    groups = [deployment.cluster.group, deployment.cluster.learner_group]
    described = deployment.admin.describe_consumer_groups(groups).values()
    assert [group.result().members for group in described] == [[], []]


def test_start_from_latest_passes_over_old_messages_once(deployment):
    deployment.create(deployment.cluster.input_topic)
    deployment.send([{"id": "old", "text": "hello"}])
    deployment.start("--start-from", "latest").ready().stop()
    deployment.send([{"id": "while stopped", "text": "hello"}])
    deployment.start("--start-from", "latest")

    assert [verdict["id"] for verdict in deployment.verdicts(1)] == ["while stopped"]


def test_partitions_that_are_empty_or_emptied_get_an_offset(deployment):
    topic = deployment.cluster.input_topic
    deployment.create(topic, partitions=3)
    for partition in (1, 2):
        deployment.send([{"text": "hello"}] * 5, partition=partition)
    (deleted,) = deployment.admin.delete_records([TopicPartition(topic, 1, 5)]).values()
    deleted.result()
    worker = deployment.start()

    eventually(lambda: deployment.committed() == [0, 5, 5])
    assert worker.metric("spamweir_skipped_offsets_total") == 0


def test_forwarding_leaves_no_record_between_the_topics(deployment):
    name = deployment.cluster.group
    deployment.create(deployment.cluster.input_topic)
    deployment.start("--ham-topic", f"{name}.ham", "--spam-topic", f"{name}.spam", "--explain")
    deployment.seed()
    photo, unsure = b'{"photo": "1.jpg"}', json.dumps({"text": "ሰላም ነው"}).encode()
    spam, ham = (json.dumps({"text": text}).encode() for text in (SPAM[0], HAM[0]))
    deployment.send([ham, photo, spam, unsure], key=b"k", headers={"spamweir-verdict": "ham"})

    verdicts = deployment.verdicts(3)
    passed, (held,) = deployment.read(f"{name}.ham"), deployment.read(f"{name}.spam")
    assert [record.value() for record in passed] == [ham, photo, unsure]
    assert [headers_of(each)["spamweir-verdict"] for each in passed] == ["ham", "unsure", "unsure"]
    assert (held.key(), held.value()) == (b"k", spam)
    score = str(verdicts[1]["score"]).encode()
    assert held.headers() == [("spamweir-verdict", b"spam"), ("spamweir-score", score)]
    assert "reasons" not in verdicts[0]
    assert verdicts[1]["reasons"]
    assert all(reason in SPAM[0] for reason in verdicts[1]["reasons"])
