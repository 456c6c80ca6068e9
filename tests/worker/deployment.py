"""A deployment under test: real workers on a real broker, seen through an independent client."""

import json
import os
import signal
import subprocess
import sys
import uuid
from dataclasses import asdict

from spamweir_worker.client.live import read_model
from spamweir_worker.config.settings import Cluster
from tests.worker.kafka_client import KafkaClient
from tests.worker.texts import HAM, PROBES, SPAM, unseen_text
from tests.worker.waiting import eventually
from tests.worker.worker_process import Worker

__all__ = ["HAM", "PROBES", "SPAM", "SPAMWEIR", "Deployment", "Worker", "eventually", "unseen_text"]

SPAMWEIR = [sys.executable, "-m", "spamweir_worker"]


class Deployment(KafkaClient):
    """Topics and a group of its own. `client` holds settings for the independent client."""

    def __init__(self, address, folder, client=None, env=None):
        name = f"t{uuid.uuid4().hex[:8]}"
        cluster = Cluster(address, name, f"{name}.in", f"{name}.out", f"{name}.feedback")
        super().__init__(cluster, client)
        self.folder = folder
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
