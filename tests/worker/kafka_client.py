"""A cluster as seen through librdkafka, which shares no code with the worker's client."""

import json
import time

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    OffsetSpec,
)

from tests.worker.waiting import eventually


class KafkaClient:
    """`cluster` gives the default topic and group, and `client` settings for librdkafka."""

    def __init__(self, cluster, client=None):
        self.cluster = cluster
        self.client = {"bootstrap.servers": cluster.bootstrap_servers, "log_level": 0} | (
            client or {}
        )
        self.admin = AdminClient(self.client)

    def create(self, topic, partitions=1, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        eventually(lambda: self.partitions(topic) == partitions)

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()

    def configure(self, topic, config):
        entries = [
            ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
            for name, value in config.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=30).topics.get(topic)
        return len(found.partitions) if found else 0

    def produce(self, topic, values, config=None, **fields):
        """A dict is sent as JSON. `fields` go to each `produce` call."""
        failures = []
        producer = Producer(self.client | {"enable.idempotence": True} | (config or {}))
        producer.list_topics(topic, 60)  # Or it waits half a second to ask for a producer id.
        for value in values:
            producer.produce(
                topic,
                json.dumps(value) if isinstance(value, dict) else value,
                on_delivery=lambda error, _: error and failures.append(error),
                **fields,
            )
        assert producer.flush(60) == 0
        assert not failures

    def committed(self, topic=None, group=None):
        """The committed offset of each partition, which is negative if there is none."""
        topic = topic or self.cluster.input_topic
        consumer = Consumer(self.client | {"group.id": group or self.cluster.group})
        try:
            wanted = [TopicPartition(topic, index) for index in range(self.partitions(topic))]
            return [each.offset for each in consumer.committed(wanted, timeout=60)]
        finally:
            consumer.close()

    def commit(self, topic, offset):
        """For partition 0, before any worker has joined the group."""
        consumer = Consumer(self.client | {"group.id": self.cluster.group})
        try:
            offsets = [TopicPartition(topic, 0, offset)]
            eventually(lambda: consumer.commit(offsets=offsets, asynchronous=False))
        finally:
            consumer.close()

    def ends(self, topic, isolation=IsolationLevel.READ_UNCOMMITTED):
        wanted = [TopicPartition(topic, index) for index in range(self.partitions(topic))]
        specs = dict.fromkeys(wanted, OffsetSpec.latest())
        found = self.admin.list_offsets(specs, isolation_level=isolation)
        return [found[partition].result().offset for partition in wanted]

    def has_read(self, topic, group):
        pairs = zip(self.committed(topic, group), self.ends(topic), strict=True)
        return all(max(committed, 0) == end for committed, end in pairs)

    def settle(self, topic):
        """Wait until every transaction that is now open in the topic has ended."""
        written = self.ends(topic)

        def is_settled():
            stable = self.ends(topic, IsolationLevel.READ_COMMITTED)
            return all(end >= goal for end, goal in zip(stable, written, strict=True))

        eventually(is_settled)

    def read(self, topic, at_least=0, seconds=90):
        """All committed records, once there are `at_least` so many."""
        return list(self.stream(topic, at_least, seconds))

    def stream(self, topic, at_least=0, seconds=300, starts=None):
        count = eventually(lambda: self.partitions(topic))
        self.settle(topic)
        config = {"isolation.level": "read_committed", "enable.partition.eof": True}
        config |= {"group.id": "test", "check.crcs": True, "fetch.wait.max.ms": 20}
        consumer = Consumer(self.client | config)
        starts = starts or [OFFSET_BEGINNING] * count
        consumer.assign([TopicPartition(topic, *start) for start in enumerate(starts)])
        seen, at_end, deadline = 0, set(), time.monotonic() + seconds
        try:
            while len(at_end) < count or seen < at_least:
                assert time.monotonic() < deadline, f"{seen} of {at_least} in {topic}"
                for record in consumer.consume(10_000, 0.05):
                    if record.error():
                        at_end.add(record.partition())
                    else:
                        at_end.discard(record.partition())
                        seen += 1
                        yield record
        finally:
            consumer.close()
