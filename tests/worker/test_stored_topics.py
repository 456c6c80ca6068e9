"""Topics that an earlier release wrote still open whole. Never rewrite the files in `stored`."""

import json
from base64 import b64decode
from pathlib import Path

from confluent_kafka import Producer

from spamweir.store.lessons import Forgotten, Lesson, TrafficSample
from spamweir_worker.client.live import read_model
from spamweir_worker.control import decode_command
from tests.worker.deployment import HAM, PROBES, SPAM, eventually

STORED = Path(__file__).parents[1] / "stored"
SCORES = [0.3307, 0.002, 0.4651, 0.074, 0.4629]
SEEDS = dict.fromkeys(SPAM, "spam") | dict.fromkeys(HAM, "ham")
UNDONE, RETRACTED = "a report that the restore undoes", "a report that is taken back"
STANDING = {"Your code is 482913. Do not share it.": "ham", "恭喜中奖 加微信立即提现": "spam"}
# The records keep their timestamps, whatever today's date is.
ANY_TIME = {"retention.ms": -1, "message.timestamp.after.max.ms": 2**63 - 1}


def stored(topic):
    lines = (STORED / f"version-1.{topic}-topic.jsonl").read_text().splitlines()
    return [
        record | {part: b64decode(record[part]) for part in ("key", "value") if record[part]}
        for record in map(json.loads, lines)
    ]


def produce(deployment, topic, records):
    producer = Producer(deployment.client | {"enable.idempotence": True})
    for record in records:
        fields = {name: record[name] for name in ("key", "value", "headers", "timestamp")}
        producer.produce(topic, **fields)
    assert producer.flush(60) == 0


def live(deployment, kind):
    entries = read_model(deployment.cluster).entries.values()
    return [entry for entry in entries if isinstance(entry, kind)]


def labels(deployment, origin):
    return {each.text: each.label for each in live(deployment, Lesson) if each.origin == origin}


def test_a_stored_model_topic_scores_as_it_did_and_goes_on_learning(deployment):
    cluster, records = deployment.cluster, stored("model")
    deployment.create(cluster.input_topic)
    deployment.create(cluster.model_topic, config=ANY_TIME | {"cleanup.policy": "compact"})
    produce(deployment, cluster.model_topic, records)
    assert deployment.ends(cluster.model_topic) == [len(records)]

    lessons = live(deployment, Lesson)
    assert sorted(lesson.label for lesson in lessons) == ["ham"] * 38 + ["spam"] * 48
    assert len(live(deployment, TrafficSample)) == len(live(deployment, Forgotten)) == 1

    deployment.start()
    assert [verdict["score"] for verdict in deployment.ask(PROBES)] == SCORES

    deployment.report({"text": PROBES[0], "label": "spam", "reporter": "a new user"})
    eventually(lambda: deployment.ask(PROBES)[0]["score"] > SCORES[0])
    texts = {lesson.text for lesson in live(deployment, Lesson)}
    assert texts == {PROBES[0], *(lesson.text for lesson in lessons)}


def test_every_stored_command_decodes():
    assert [each["offset"] for each in stored("control") if not decode_command(each["value"])] == []


def test_stored_commands_have_the_effects_that_they_had(deployment):
    cluster = deployment.cluster
    seed, undone, part, restore, ham, spam, mistake, retract, forget = stored("control")
    deployment.create(cluster.input_topic)
    for topic in (cluster.control_topic, cluster.feedback_topic):
        deployment.create(topic, config=ANY_TIME)
    worker = deployment.start().ready()

    def replay(*records):
        """Returns the operator's standing reports."""
        produce(deployment, cluster.control_topic, records)
        # A restore names its parts by their offsets.
        assert deployment.ends(cluster.control_topic) == [records[-1]["offset"] + 1]
        eventually(lambda: deployment.has_read(cluster.control_topic, cluster.learner_group))
        deployment.settle(cluster.model_topic)
        assert labels(deployment, "seed") == SEEDS
        return labels(deployment, "operator")

    assert replay(seed) == {}
    assert replay(undone) == {UNDONE: "spam"}
    assert replay(part, restore) == {}
    assert replay(ham, spam, mistake) == STANDING | {RETRACTED: "spam"}
    assert replay(retract) == STANDING

    lie = {"text": "see you at the station", "label": "spam", "reporter": "liar"}
    deployment.produce(cluster.feedback_topic, [lie], timestamp=forget["timestamp"] - 1000)
    eventually(lambda: labels(deployment, "user") == {lie["text"]: "spam"})
    assert replay(forget) == STANDING
    assert labels(deployment, "user") == {}
    assert [mark.until for mark in live(deployment, Forgotten)] == [forget["timestamp"]]

    assert deployment.dead_letters() == []
    assert "Refused" not in worker.log
