"""kafka-python, through its public interface, with a classifier in batches."""

import gc
import sys
from itertools import chain
from pathlib import Path

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata

from benchmarks.peers.classifiers import decode, load, verdict

BATCH = 10_000


def main(address: str, source: str, sink: str, model: str) -> None:
    classify = load(Path(model))
    common = {"bootstrap_servers": address, "metrics_enabled": False, "retry_backoff_ms": 10}
    producer = KafkaProducer(
        transactional_id=sink, compression_type="lz4", batch_size=1 << 19, linger_ms=100, **common
    )
    producer.init_transactions()
    consumer = KafkaConsumer(
        source,
        group_id=sink,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=BATCH,
        **common,
    )
    gc.freeze()

    while True:
        if not (polled := consumer.poll(1000)):
            continue
        records = list(chain.from_iterable(polled.values()))
        messages = [decode(record.value) for record in records]
        scores = classify([message.text for message in messages])

        producer.begin_transaction()
        for record, message, score in zip(records, messages, scores, strict=True):
            value = verdict(message, score, record.partition, record.offset)
            producer.send(sink, value, record.key, partition=record.partition)
        producer.flush()
        offsets = {part: OffsetAndMetadata(consumer.position(part), "", -1) for part in polled}
        producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
        producer.commit_transaction()


if __name__ == "__main__":
    main(*sys.argv[1:])
