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

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from worker.broker import free_port
from worker.settings import Cluster

SPAMWEIR = [sys.executable, "-m", "worker"]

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


def eventually(condition, seconds=90):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.1)
    return result


class Worker:
    def __init__(self, deployment, arguments, env):
        self.port = free_port()
        self._log = deployment.folder / f"worker-{len(deployment.workers)}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*SPAMWEIR, "run", "--http-port", str(self.port), *map(str, arguments)],
                env=deployment.env | env,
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
        assert self.process.poll() is None, self.log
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

    def stop(self, how=signal.SIGTERM):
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
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
            print(worker.log)

    def create(self, topic, partitions=1, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        eventually(lambda: self.partitions(topic) == partitions)

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=30).topics.get(topic)
        return len(found.partitions) if found else 0

    def start(self, *arguments, env=None):
        self.workers.append(Worker(self, arguments, env or {}))
        return self.workers[-1]

    def command(self, *arguments, check=True, input=None):
        done = subprocess.run(
            [*SPAMWEIR, *map(str, arguments)],
            env=self.env,
            input=input,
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

    def committed(self, topic=None, group=None):
        """The committed offset of each partition, which is negative if there is none."""
        topic = topic or self.cluster.input_topic
        consumer = Consumer(self.client | {"group.id": group or self.cluster.group})
        try:
            wanted = [TopicPartition(topic, index) for index in range(self.partitions(topic))]
            return [each.offset for each in consumer.committed(wanted, timeout=60)]
        finally:
            consumer.close()

    def read(self, topic, at_least=0, seconds=90):
        """All committed records, once there are `at_least` so many."""
        count = eventually(lambda: self.partitions(topic))
        config = {"isolation.level": "read_committed", "enable.partition.eof": True}
        config |= {"group.id": "test", "check.crcs": True, "fetch.wait.max.ms": 20}
        consumer = Consumer(self.client | config)
        consumer.assign([TopicPartition(topic, index, -2) for index in range(count)])
        records, at_end, deadline = [], set(), time.monotonic() + seconds
        try:
            while len(at_end) < count or len(records) < at_least:
                assert time.monotonic() < deadline, f"{len(records)} of {at_least} in {topic}"
                for record in consumer.consume(10_000, 0.05):
                    if record.error():
                        at_end.add(record.partition())
                    else:
                        at_end.discard(record.partition())
                        records.append(record)
        finally:
            consumer.close()
        return records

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
