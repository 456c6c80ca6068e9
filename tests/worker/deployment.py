"""A deployment under test: real workers on a real broker, seen through an independent client."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from dataclasses import asdict

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaException,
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
from prometheus_client.parser import text_string_to_metric_families

from spamweir_worker.client.live import read_model
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.broker import free_port

SPAMWEIR = [sys.executable, "-m", "spamweir_worker"]

# Model-written, and varied just enough to train on.
SPAM = [
    f"{hook} {prize}! {action}"
    for hook in ("WINNER: claim your", "Urgent, you won a", "Free entry for a")
    for prize in ("cash prize", "luxury cruise", "new phone", "gift voucher")
    for action in ("Call 0900 555 0100 now", "Text WIN to 80080", "Visit prizes.example now")
]
HAM = [
    f"{opening} {plan} {when}"
    for opening in ("shall we", "i think we could", "do you want to")
    for plan in ("have lunch", "walk the dog", "see your mum", "fix the bike")
    for when in ("tomorrow?", "after work", "on sunday maybe")
]
PROBES = ["claim lunch", "walk to the prize", "免费领取", "call me tomorrow", "win a dog"]


def unseen_text(number):
    """Letters that no other text has: a ham report on it is learned, and does no harm."""
    return " ".join(chr(0x4E00 + 10 * number + letter) * 2 for letter in range(10))


def eventually(condition, seconds=90):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := _unless_kafka_is_away(condition)):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.1)
    return result


def _unless_kafka_is_away(condition):
    try:
        return condition()
    except KafkaException as error:
        print(error)
        return None


class Worker:
    def __init__(self, deployment, program, arguments, env):
        self.port = free_port()
        self.was_stopped = False
        self._log = deployment.folder / f"worker-{len(deployment.workers)}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*program, "run", "--http-port", str(self.port), *map(str, arguments)],
                env=deployment.env | {"PYTHONFAULTHANDLER": "1"} | env,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path):
        """The status and body, or (0, "") if nothing answers."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=5) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def is_ready(self):
        assert self.process.poll() is None, f"ended with {self.process.returncode}: {self.log}"
        return self.get("/readyz")[0] == 200

    def ready(self):
        eventually(self.is_ready, 180)
        return self

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def last_words(self):
        """The last line of a worker that gives up."""
        self.was_stopped = True
        assert self.process.wait(120) == 1
        return self.log.splitlines()[-1]

    def stop(self, how=signal.SIGTERM):
        self.was_stopped = True
        self.process.send_signal(how)
        return self.process.wait(60)


class Deployment:
    """Topics and a group of its own. `client` holds settings for the independent client."""

    def __init__(self, address, folder, client=None, env=None):
        name = f"t{uuid.uuid4().hex[:8]}"
        self.cluster = Cluster(address, name, f"{name}.in", f"{name}.out", f"{name}.feedback")
        self.folder = folder
        self.client = {"bootstrap.servers": address, "log_level": 0} | (client or {})
        self.admin = AdminClient(self.client)
        self.workers = []
        settings = asdict(self.cluster).items()
        own = {
            f"SPAMWEIR_{key.upper()}": value for key, value in settings if isinstance(value, str)
        }
        self.env = os.environ | own | (env or {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        for worker in self.workers:
            print(worker.log)

    def close(self):
        for worker in self.workers:
            worker.stop(signal.SIGKILL)

    @property
    def running(self):
        """The workers that the test has not stopped. None may have ended by itself."""
        running = [worker for worker in self.workers if not worker.was_stopped]
        for worker in running:
            assert worker.process.poll() is None, (
                f"ended with {worker.process.returncode}: {worker.log}"
            )
        return running

    def learner(self):
        def only_one():
            learners = [worker for worker in self.running if worker.metric("spamweir_learner")]
            return len(learners) == 1 and learners[0]

        return eventually(only_one, 120)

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

    def start(self, *arguments, env=None, program=SPAMWEIR):
        self.workers.append(Worker(self, program, arguments, env or {}))
        return self.workers[-1]

    def command(self, *arguments, check=True, input=None, stdin=None):
        done = subprocess.run(
            [*SPAMWEIR, *map(str, arguments)],
            env=self.env,
            input=input,
            stdin=stdin if stdin or input is not None else subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def seed(self):
        """Teach the sample as the operator. A worker must be running."""
        rows = [{"text": text, "label": "spam"} for text in SPAM]
        rows += [{"text": text, "label": "ham"} for text in HAM]
        path = self.folder / "seed.jsonl"
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        self.command("train", path, "--publish")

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

    def send(self, values, config=None, **fields):
        self.produce(self.cluster.input_topic, values, config, **fields)

    def report(self, *reports):
        self.produce(self.cluster.feedback_topic, reports)

    def await_learning(self):
        """Wait until every report and command so far is in every running worker's model."""
        cluster = self.cluster
        for topic in (cluster.feedback_topic, cluster.control_topic):
            eventually(lambda topic=topic: self.has_read(topic, cluster.learner_group))
        self.settle(cluster.model_topic)
        position = read_model(cluster).position
        for worker in self.running:
            eventually(lambda it=worker: it.metric("spamweir_model_position") >= position)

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

    def verdicts(self, at_least=0):
        records = self.read(self.cluster.output_topic, at_least)
        return [json.loads(record.value()) for record in records]

    def dead_letters(self, at_least=0):
        return self.read(self.cluster.dead_letter_topic, at_least)

    def ask(self, texts, **fields):
        """Send texts and return their verdicts, in order."""
        batch = uuid.uuid4().hex
        ids = [f"{batch}-{index}" for index in range(len(texts))]
        self.send(
            [{"id": id_, "text": text} for id_, text in zip(ids, texts, strict=True)], **fields
        )

        def answered():
            found = {verdict["id"]: verdict for verdict in self.verdicts()}
            return found.keys() >= set(ids) and [found[id_] for id_ in ids]

        return eventually(answered)

    def scores_agreed_by_all(self, texts=PROBES):
        """What every running worker scores, once all score alike."""
        topic = self.cluster.input_topic

        def counts():
            return [worker.ready().metric("spamweir_messages_total") for worker in self.running]

        def agreed():
            before, marker = counts(), uuid.uuid4().hex
            starts = self.ends(self.cluster.output_topic)
            partitions = range(self.partitions(topic))
            for partition in partitions:
                self.send([{"id": marker, "text": text} for text in texts], partition=partition)
            eventually(lambda: self.has_read(topic, self.cluster.group))
            scores = [[] for _ in partitions]
            for record in self.stream(self.cluster.output_topic, starts=starts):
                if (verdict := json.loads(record.value()))["id"] == marker:
                    scores[verdict["partition"]].append(verdict["score"])
            all_took_part = all(now > then for now, then in zip(counts(), before, strict=True))
            return all_took_part and scores == [scores[0]] * len(scores) and scores[0]

        return eventually(agreed, 180)
