"""Oversize input on the real broker: it is answered, and stalls nothing."""

import json
import random
import re
import sys
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import encode_varint

from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.clients import batch_producer
from spamweir_worker.kafka.codec.compression import ZSTD
from spamweir_worker.kafka.codec.headers import decode_headers
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import MAX_DECOMPRESSED_BATCH_BYTES, MAX_RECORD_BYTES
from spamweir_worker.kafka.private_api.producer import Delivery, send_now
from spamweir_worker.kafka.topic_limits import within_size_limit
from tests.worker.deployment import HAM, SPAM
from tests.worker.score.letters import whole_dead_letters

BIG = {"compression.type": "zstd", "message.max.bytes": 10**8 + 10**6}


def noise(size):
    return random.Random(size).randbytes(size)


def varints(*numbers):
    encoded = bytearray()
    for number in numbers:
        encode_varint(number, encoded.append)
    return bytes(encoded)


@given(st.integers(0, 3000), st.integers(0, 9000), st.integers(0, 3000))
def test_a_dead_letter_always_fits_and_keeps_all_of_its_value(key_size, value_size, header_size):
    topic = Topic("letters", "", 1, {"max.message.bytes": "2000"})
    key, value = noise(key_size), noise(value_size)
    records = Records.of([None, value], [None, key], {"h": noise(header_size).hex()[:header_size]})

    letters = DeadLetters(topic).make(records, {0: "null_value", 1: "not_json"})

    assert within_size_limit(topic, letters).all()
    null, *parts = letters.values.tolist()
    assert (null, b"".join(parts)) == (None, value)
    kept_key = letters.keys.tolist()[1]
    headers = list(map(decode_headers, letters.headers.encoded.tolist()[1:]))
    assert key.startswith(kept_key)
    if (kept_key, parts) != (key, [value]) or b"h" not in headers[0]:
        assert headers[0][b"spamweir-cut"] == b"%d" % records.sizes[1]
        assert [each[b"spamweir-part"] for each in headers] == [
            b"%d/%d" % (number + 1, len(parts)) for number in range(len(parts))
        ]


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
    deployment.ask([SPAM[1]])

    verdicts = [(each["id"], each["verdict"]) for each in deployment.verdicts()]
    assert verdicts[:-1] == [("long ham", "ham"), ("long spam", "spam")]
    letters = whole_dead_letters(deployment)
    assert list(letters) == [(2, "not_json"), (3, "too_large")]
    assert letters[2, "not_json"] == noise(2 << 20)
    forwarded = [each.value() for each in deployment.read(f"{cluster.group}.ham")]
    assert forwarded == [long_ham, noise(2 << 20)]
    assert worker.metric("spamweir_kafka_failures_total") == 0


def test_messages_behind_more_than_the_record_limit_in_one_batch_are_scored(deployment):
    cluster, ham_topic = deployment.cluster, f"{deployment.cluster.group}.ham"
    deployment.create(cluster.input_topic)
    bomb = json.dumps({"text": "a" * MAX_RECORD_BYTES}).encode()
    photos = [{"id": "photo", "text": "look", "jpeg": "0" * (1 << 20)}] * 70
    ordinary = [{"id": number, "text": HAM[0]} for number in range(100)]
    one_batch = {"linger.ms": 60_000, "batch.size": 10**9, "message.max.bytes": 10**9}
    deployment.send([bomb, *photos, *ordinary], BIG | one_batch, partition=0)
    deployment.start("--ham-topic", ham_topic, "--drop-spam")

    assert [each["id"] for each in deployment.verdicts(170)] == ["photo"] * 70 + list(range(100))
    assert sum(1 for _ in deployment.stream(ham_topic)) == 170
    (letter,) = deployment.dead_letters()
    assert dict(letter.headers())["spamweir-last-offset"] == b"0"
    batch = DefaultRecordBatch(letter.value())
    assert batch.validate_crc()
    assert [each.value == bomb for each in batch] == [True] + [False] * 170


def test_a_batch_past_the_clients_usual_limit_on_a_response_is_fetched(deployment):
    deployment.create(deployment.cluster.input_topic, config={"max.message.bytes": 101_000_000})
    photo = {"text": "look", "jpeg": "0" * 100_000_000}
    deployment.send([photo], BIG | {"compression.type": "none"})
    deployment.start()

    assert len(deployment.verdicts(1)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_huge_message_with_an_emoji_takes_a_bounded_multiple_of_its_size(deployment):
    size = 60_000_000
    deployment.create(deployment.cluster.input_topic)
    worker = deployment.start("--ham-topic", f"{deployment.cluster.group}.ham", "--drop-spam")
    deployment.ask(["the worker has scored before"])

    def peak_bytes():
        status = Path(f"/proc/{worker.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    before = peak_bytes()
    text = ("see you at lunch " * (size // 17)) + "\N{GRINNING FACE}"
    deployment.send([json.dumps({"text": text}, ensure_ascii=False)] * 3, BIG)

    assert len(deployment.verdicts(4)) == 4
    assert peak_bytes() - before < 12 * size


def test_past_the_limit_on_a_batch_the_rest_is_one_dead_letter_with_its_bytes(deployment):
    topic, size = deployment.cluster.input_topic, MAX_DECOMPRESSED_BATCH_BYTES
    deployment.create(topic)
    (first,) = pack(Records.of([b'{"id": "before", "text": "hello"}']), 1, size)
    # No client makes a record this large. Attributes, time, offset, no key, the value's length:
    start = varints(0, 0, 1, -1, size)
    zstd = zstandard.ZstdCompressor(level=1).compressobj()
    pieces = [first.body, varints(len(start) + size + 1), start, *[bytes(size >> 10)] * 1024, b"\0"]
    body = b"".join(map(zstd.compress, pieces)) + zstd.flush()
    packed = first._replace(n_records=2, body=body, is_compressed=True)
    with closing(batch_producer(deployment.cluster)) as producer:
        producer.partitions_for(topic)
        delivery = Delivery(producer, topic, packed, ZSTD, print)
        send_now(producer)
        delivery.wait(60)
    deployment.send([{"id": "next batch", "text": "hello"}])
    deployment.start()

    assert [each["id"] for each in deployment.verdicts(2)] == ["before", "next batch"]
    ((origin, batch),) = whole_dead_letters(deployment).items()
    assert origin == (1, "too_large")
    assert batch.endswith(body)
    assert DefaultRecordBatch(batch).validate_crc()
