"""Output topics that the operator made, with settings that refuse some records."""

import time

HOUR_MS = 3_600_000
STRICT = {"cleanup.policy": "compact", "message.timestamp.before.max.ms": HOUR_MS}


def test_keyless_and_old_records_reach_topics_that_would_refuse_them(deployment):
    cluster, ham_topic = deployment.cluster, f"{deployment.cluster.group}.ham"
    deployment.create(cluster.input_topic, config={"retention.ms": -1})
    outputs = {cluster.output_topic: 2, ham_topic: 3, cluster.dead_letter_topic: 1}
    for topic in outputs:
        deployment.create(topic, config=STRICT)
    recent = int(time.time() * 1000) - HOUR_MS // 2
    deployment.send([{"text": "old"}, b"unreadable"], timestamp=1000)
    deployment.send([{"text": "recent"}], key=b"mine", timestamp=recent)

    worker = deployment.start("--ham-topic", ham_topic, "--drop-spam")

    verdicts, forwarded, letters = (deployment.read(*each) for each in outputs.items())
    first, second = (f"{cluster.input_topic}-0@{offset}".encode() for offset in range(2))
    assert [each.key() for each in verdicts] == [first, b"mine"]
    assert [each.key() for each in forwarded] == [first, second, b"mine"]
    assert [each.key() for each in letters] == [second]
    assert forwarded[2].timestamp()[1] == recent
    assert worker.metric("spamweir_kafka_failures_total", loop="score") == 0


def test_a_forwarded_record_is_not_born_expired(deployment):
    ham_topic = f"{deployment.cluster.group}.ham"
    deployment.create(deployment.cluster.input_topic, config={"retention.ms": -1})
    began = int(time.time() * 1000)
    deployment.send([{"text": "from last month"}], timestamp=began - 30 * 24 * HOUR_MS)

    deployment.start("--ham-topic", ham_topic, "--drop-spam")

    (forwarded,) = deployment.read(ham_topic, 1)
    assert forwarded.timestamp()[1] >= began
