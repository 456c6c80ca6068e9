"""Fills, watches and reads topics, with a client that shares no code with the worker's."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from benchmarks.rig.inputs import Backlog, spliced
from spamweir_worker.dev.broker import LocalBroker

CHUNK = 50_000


class Cluster:
    def __init__(self, address: str, corpora: Path, scratch: Path) -> None:
        self.address = address
        self.corpora = corpora
        self.scratch = scratch
        self._client = {"bootstrap.servers": address, "log_level": 2}
        self._admin = AdminClient(self._client)
        self._numbers = count()
        self._filled: dict[Backlog, str] = {}

    def corpus(self, name: str) -> Path:
        return self.corpora / f"{name}.jsonl"

    def producer(self, settings: dict[str, Any]) -> Producer:
        return Producer(self._client | settings)

    def reader(self, topic: str, partitions: int, **settings: Any) -> Consumer:
        """Reads the committed records of `topic` from its start."""
        tuned = {"group.id": "reader", "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
        committed = {"isolation.level": "read_committed"}
        consumer = Consumer(self._client | tuned | committed | settings)
        consumer.assign([TopicPartition(topic, number, 0) for number in range(partitions)])
        return consumer

    def new_topic(self, partitions: int) -> str:
        name = f"topic-{next(self._numbers)}"
        self._admin.create_topics([NewTopic(name, partitions)])[name].result()
        return name

    def has_topic(self, name: str) -> bool:
        return name in self._admin.list_topics().topics

    def delete_topic(self, name: str) -> None:
        """Deletes the topic, and those named after it."""
        topics = [
            topic for topic in self._admin.list_topics().topics if topic.split(".")[0] == name
        ]
        for deleted in self._admin.delete_topics(topics).values():
            deleted.result()

    def filled(self, backlog: Backlog) -> str:
        """A topic that holds `backlog`. It is kept until another backlog is asked for."""
        if backlog not in self._filled:
            for topic in self._filled.values():
                self.delete_topic(topic)
            self._filled = {backlog: self._fill(backlog)}
        return self._filled[backlog]

    def committed(self, group: str, topic: str) -> int:
        """How many records of `topic` the group has finished with."""
        request = [ConsumerGroupTopicPartitions(group)]
        answer = self._admin.list_consumer_group_offsets(request)[group].result()
        return sum(max(part.offset, 0) for part in answer.topic_partitions if part.topic == topic)

    def forget_offsets(self, group: str) -> None:
        if any(
            known.group_id == group for known in self._admin.list_consumer_groups().result().valid
        ):
            self._admin.delete_consumer_groups([group])[group].result()

    def count(self, topic: str, partitions: int) -> int:
        """How many committed records `topic` holds."""
        records = ends = 0
        settings = {"enable.partition.eof": True, "fetch.wait.max.ms": 10}
        with closing(self.reader(topic, partitions, **settings)) as consumer:
            while ends < partitions:
                batch = consumer.consume(CHUNK, 0.05)
                markers = sum(record.error() is not None for record in batch)
                records, ends = records + len(batch) - markers, ends + markers
        return records

    def _fill(self, backlog: Backlog) -> str:
        topic = self.new_topic(backlog.partitions)
        producer = self.producer(
            {
                "compression.type": backlog.codec,
                "batch.num.messages": backlog.records_a_batch,
                "linger.ms": 500,
                "acks": 1,
            }
        )
        headers = list(backlog.headers) or None
        texts = islice(spliced(self.corpus(backlog.corpus)), backlog.size)
        for number, (text, _) in enumerate(texts):
            value, key = backlog.shape(number, text), b"u%d" % (number % 9973)
            producer.produce(topic, value, key, number % backlog.partitions, headers=headers)
            if number % CHUNK == 0:
                producer.flush()
        producer.flush()
        return topic


@contextmanager
def local_cluster(corpora: Path) -> Iterator[Cluster]:
    """A fresh broker, as fast as in production, that frees the space of a deleted topic at once."""
    with (
        LocalBroker(properties={"log.segment.delete.delay.ms": 0}, full_speed=True) as broker,
        tempfile.TemporaryDirectory(prefix="spamweir-bench-") as scratch,
    ):
        yield Cluster(broker.address, corpora, Path(scratch))
