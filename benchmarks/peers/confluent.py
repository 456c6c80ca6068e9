"""confluent-kafka with a classifier in batches or, with no model, as a plain copy."""

import gc
import sys
from pathlib import Path

from confluent_kafka import Consumer, Producer

from benchmarks.peers import librdkafka
from benchmarks.peers.classifiers import decode, load, verdict


def main(address: str, source: str, sink: str, model: str = "") -> None:
    classify = load(Path(model)) if model else None
    group = {"group.id": sink, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": address, **group, **librdkafka.CONSUMER})
    producer = Producer(
        {"bootstrap.servers": address, "transactional.id": sink, **librdkafka.PRODUCER}
    )
    producer.init_transactions()
    consumer.subscribe([source])
    produce = producer.produce
    gc.disable()

    while True:
        # Take what is there at once: consume() would wait for a full batch.
        records = consumer.consume(librdkafka.BATCH, 0)
        if not records:
            if (first := consumer.poll(1)) is None:
                continue
            records = [first, *consumer.consume(librdkafka.BATCH, 0)]

        producer.begin_transaction()
        if classify:
            messages = [decode(record.value()) for record in records]
            scores = classify([message.text for message in messages])
            for record, message, score in zip(records, messages, scores, strict=True):
                partition = record.partition()
                value = verdict(message, score, partition, record.offset())
                produce(sink, value, record.key(), partition)
        else:
            for record in records:
                produce(sink, record.value(), record.key(), record.partition())
        positions = consumer.position(consumer.assignment())
        producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
        producer.commit_transaction()


if __name__ == "__main__":
    main(*sys.argv[1:])
