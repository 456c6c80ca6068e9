"""The score loop: poll, decode, score, publish, commit."""

import time
import uuid

from kafka.structs import OffsetAndMetadata

from worker import topics
from worker.answering import Answer, Answerer
from worker.dead_letters import DeadLetters
from worker.decoding import MessageDecoder
from worker.following import Follower, Snapshot
from worker.health import Pulse
from worker.kafka.group import GroupReader
from worker.kafka.topics import Admin, Topic
from worker.kafka.writer import Writer
from worker.metrics import Metrics
from worker.probation import Decoded, Probation
from worker.settings import Settings

FETCH = {"fetch_max_bytes": 8 << 20, "max_partition_fetch_bytes": 4 << 20}
TRANSACTION_TIMEOUT_MS = 10_000
"""How long a crashed replica's open transaction holds up readers of the verdicts."""
COMMIT_SECONDS = 0.5
COMMIT_SLICES = 16
"""The producer has no back-pressure: these two bound what waits in it."""
NOTHING_READ = "spamweir: start"
"""Marks offsets that `--start-from latest` committed, which prove nothing about the format."""


class Scoring:
    """Gives each record of this replica's partitions exactly one verdict or dead letter."""

    def __init__(self, settings: Settings, follower: Follower, metrics: Metrics) -> None:
        self._settings = settings
        self._follower = follower
        self._metrics = metrics
        self._decoder = MessageDecoder(settings.input)
        # Kept across reconnections, so that a new writer aborts what the last one left open.
        unique = f"{settings.cluster.group}.scorer.{uuid.uuid4().hex}"
        self._transactional_id = unique if settings.exactly_once else None

    def run(self, pulse: Pulse) -> None:
        cluster = self._settings.cluster
        with Admin(cluster) as admin:
            while not (source := admin.find(cluster.input_topic)):
                if not pulse.wait(1, f"topic {cluster.input_topic} does not exist yet", warn=True):
                    return
            answerer = self._answerer(admin, source)
            probation = Probation(self._settings.input, passed=self._place_group(admin, source))
        while self._follower.snapshot is None:
            if not pulse.wait(0.02, "the model is loading"):
                return
        with (
            Writer(
                cluster, self._transactional_id, transaction_timeout_ms=TRANSACTION_TIMEOUT_MS
            ) as writer,
            GroupReader(
                cluster, cluster.group, [source.name], self._metrics.count_gap, **FETCH
            ) as reader,
        ):
            while pulse.beat(None if reader.joined else "joining the group"):
                if not self._step(reader, writer, answerer, probation):
                    return
                self._metrics.set_lag(source.name, reader.lag())

    def _step(
        self, reader: GroupReader, writer: Writer, answerer: Answerer, probation: Probation
    ) -> bool:
        """Answer one poll. Returns False, having done nothing, if the model is being reloaded."""
        member = reader.member
        slices = reader.poll()
        if reader.member != member:
            probation.forget()
        if (model := self._follower.snapshot) is None:
            return False

        answers: list[Answer] = []
        began = time.monotonic()
        for records in slices:
            admitted = probation.admit(records, self._decoder.decode(records))
            answers += self._publish(writer, answerer, admitted, model)
            is_due = len(answers) >= COMMIT_SLICES or time.monotonic() - began > COMMIT_SECONDS
            if answers and is_due:
                self._commit(reader, writer, answers)
                answers, began = [], time.monotonic()
        answers += self._publish(writer, answerer, probation.release(), model)
        if not probation.is_holding:
            self._commit(reader, writer, answers)
        return True

    def _publish(
        self, writer: Writer, answerer: Answerer, admitted: list[Decoded], model: Snapshot
    ) -> list[Answer]:
        answers = [answerer.answer(records, messages, model) for records, messages in admitted]
        for answer in answers:
            for topic, records in answer.writes:
                writer.write(topic, records)
        return answers

    def _commit(self, reader: GroupReader, writer: Writer, answers: list[Answer]) -> None:
        writer.commit(reader)
        if answers:
            self._metrics.commits.labels("score").inc()
        for answer in answers:
            self._metrics.count_verdicts(answer.verdicts, answer.scores, answer.timestamps)
            self._metrics.count_dead_letters(answer.refusals.values())

    def _answerer(self, admin: Admin, source: Topic) -> Answerer:
        settings = self._settings
        names = settings.forwarding.topics
        forward = {name: topics.output_topic(admin, name, source) for name in names if name}
        return Answerer(
            verdict_topic=topics.output_topic(admin, settings.cluster.output_topic, source),
            forward_topics=[forward[name] if name else None for name in names],
            dead_letters=DeadLetters(topics.dead_letter_topic(admin, settings.cluster)),
            thresholds=settings.cutoffs.thresholds(),
            explain=settings.explain,
        )

    def _place_group(self, admin: Admin, source: Topic) -> bool:
        """Honour `--start-from`, and return whether the group has answered records before.

        Only a new group starts from the end. A partition added later is read from its start.
        """
        group = self._settings.cluster.group
        committed = admin.committed(group, source.name)
        if not committed and self._settings.input.start_from == "latest":
            ends = admin.ends(source)
            admin.place(
                group, {key: OffsetAndMetadata(at, NOTHING_READ, -1) for key, at in ends.items()}
            )
        return any(offset.metadata != NOTHING_READ for offset in committed.values())
