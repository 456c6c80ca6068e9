"""Oversize input on the real broker: it is answered, and stalls nothing."""

import json
import random

from hypothesis import given
from hypothesis import strategies as st

from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.batches import MAX_DECOMPRESSED_BYTES
from spamweir_worker.kafka.codec.headers import decode_headers
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.topic_limits import within_size_limit
from tests.worker.deployment import HAM, SPAM

BIG = {"compression.type": "zstd", "message.max.bytes": 10**8 + 10**6}


def noise(size):
    return random.Random(size).randbytes(size)


@given(st.integers(0, 3000), st.integers(0, 3000), st.integers(0, 3000))
def test_a_dead_letter_always_fits_and_is_marked_if_cut(key_size, value_size, header_size):
    topic = Topic("letters", "", 1, {"max.message.bytes": "2000"})
    key, value = noise(key_size), noise(value_size)
    records = Records.of(
        [b"small", value], [None, key], {"h": noise(header_size).hex()[:header_size]}
    )

    letters = DeadLetters(topic).make(records, {0: "not_json", 1: "not_json"})

    assert within_size_limit(topic, letters).all()
    kept_key, kept_value = letters.keys.tolist()[1], letters.values.tolist()[1]
    headers = decode_headers(letters.headers.encoded.tolist()[1])
    assert key.startswith(kept_key)
    assert value.startswith(kept_value)
    is_whole = (kept_key, kept_value) == (key, value) and b"h" in headers
    assert is_whole or headers[b"spamweir-cut"] == b"%d" % records.sizes[1]


def test_oversize_records_are_answered(deployment):
    cluster = deployment.cluster
    deployment.create(cluster.input_topic, config={"max.message.bytes": 3 << 20})
    for topic in (cluster.output_topic, cluster.dead_letter_topic):
        deployment.create(topic, config={"max.message.bytes": 100_000})
    worker = deployment.start("--ham-topic", f"{cluster.group}.ham", "--drop-spam")
    deployment.seed()

    long_ham = json.dumps({"id": "long ham", "text": f"{HAM[0]} " * 200_000}).encode()
    deployment.send([long_ham, {"id": "long spam", "text": f"{SPAM[0]} " * 200_000}], BIG)
    deployment.send([noise(2 << 20)], BIG)
    deployment.send([{"id": noise(200_000).hex(), "text": SPAM[0]}], BIG)
    deployment.send([{"id": "bomb", "text": "a" * (MAX_DECOMPRESSED_BYTES + 1)}], BIG)
    deployment.ask([SPAM[1]])

    verdicts = [(each["id"], each["verdict"]) for each in deployment.verdicts()]
    assert verdicts[:-1] == [("long ham", "ham"), ("long spam", "spam")]
    letters = [dict(each.headers()) for each in deployment.dead_letters(3)]
    assert [(each["spamweir-reason"], "spamweir-cut" in each) for each in letters] == [
        (b"not_json", True),
        (b"too_large", True),
        (b"too_large", False),
    ]
    forwarded = [each.value() for each in deployment.read(f"{cluster.group}.ham")]
    assert forwarded == [long_ham, noise(2 << 20)]
    assert worker.metric("spamweir_kafka_failures_total") == 0
