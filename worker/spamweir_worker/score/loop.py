"""The score loop: poll, decode, score, publish, commit."""

import uuid

from kafka.structs import OffsetAndMetadata

from spamweir_worker.config.settings import Settings
from spamweir_worker.follow.loop import Follower
from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.group import GroupReader, WithheldOffsetsError
from spamweir_worker.kafka.transactions import Transactions
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.runtime.health import Heartbeat
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.score.format_guard import FormatGuard
from spamweir_worker.score.outputs import OutputBuilder
from spamweir_worker.score.publisher import MAX_FETCH_BYTES, Publisher

FETCH = {"max_partition_fetch_bytes": MAX_FETCH_BYTES}
TRANSACTION_TIMEOUT_MS = 10_000
"""How long a crashed replica's open transaction holds up readers of the verdicts."""
SKIPPED_AHEAD = "spamweir: start"
"""Marks offsets that `--start-from latest` committed, which prove nothing about the format."""


class ScoreLoop:
    """Gives each record of this replica's partitions exactly one verdict or dead letter."""

    def __init__(self, settings: Settings, follower: Follower, metrics: Metrics) -> None:
        self._settings = settings
        self._follower = follower
        self._metrics = metrics
        self._decoder = decoder_for(settings.input)
        self._id_prefix = f"{settings.cluster.group}.scorer."
        # Kept across reconnections, so that a new writer aborts what the last one left open.
        unique = self._id_prefix + uuid.uuid4().hex
        self._transactional_id = unique if settings.exactly_once else None
        self._may_skip_ahead = settings.input.start_from == "latest"

    def run(self, heartbeat: Heartbeat) -> None:
        """Connect, and score until the worker stops. The supervisor calls it again after errors."""
        cluster = self._settings.cluster
        with Admin(cluster) as admin:
            while not (source := admin.find(cluster.input_topic)):
                self._may_skip_ahead = False
                reason = f"topic {cluster.input_topic} does not exist yet"
                if not heartbeat.wait(1, reason, warn=True):
                    return
            self._skip_ahead(admin, source)
            output_builder = self._output_builder(admin, source)
            transactions = Transactions(
                cluster, admin, cluster.group, output_builder.topics, TRANSACTION_TIMEOUT_MS
            )
            try:
                with transactions.writer(self._transactional_id) as writer:
                    self._score(admin, source, output_builder, writer, heartbeat)
            except WithheldOffsetsError:
                transactions.end_again(self._id_prefix, heartbeat.sleep)
                raise

    def _score(
        self,
        admin: Admin,
        source: Topic,
        output_builder: OutputBuilder,
        writer: Writer,
        heartbeat: Heartbeat,
    ) -> None:
        cluster, on_gap = self._settings.cluster, self._metrics.count_gap
        guard = FormatGuard(
            self._settings.input, passed=self._has_committed_verdicts(admin, source)
        )
        if not self._follower.await_model(heartbeat):
            return
        with (
            GroupReader(cluster, admin, cluster.group, [source], on_gap, **FETCH) as reader,
            Publisher(output_builder, reader, writer, self._metrics) as publisher,
        ):
            while heartbeat.beat(reader.not_ready_reason):
                reader.poll(publisher.fetch_bytes)
                if reader.has_rebalanced:
                    guard.discard_held()
                if (model := self._follower.snapshot) is None:
                    return
                for records in reader.slices:
                    decoded = self._decoder.decode_messages(records)
                    publisher.score(guard.admit(records, decoded), model)
                    publisher.publish()
                    if publisher.is_due:
                        publisher.commit()
                        if not heartbeat.beat():
                            return
                publisher.score(guard.release(), model)
                if not guard.is_holding:
                    publisher.commit()
                self._metrics.set_lag(source.name, reader.lag())

    def _output_builder(self, admin: Admin, source: Topic) -> OutputBuilder:
        settings = self._settings
        names = settings.forwarding.topics
        forward = {name: topics.output_topic(admin, name, source) for name in names if name}
        return OutputBuilder(
            verdict_topic=topics.output_topic(admin, settings.cluster.output_topic, source),
            forward_topics=[forward[name] if name else None for name in names],
            dead_letters=DeadLetters(topics.dead_letter_topic(admin, settings.cluster)),
            explain=settings.explain,
        )

    def _has_committed_verdicts(self, admin: Admin, source: Topic) -> bool:
        committed = admin.committed(self._settings.cluster.group, source.name)
        return any(offset.metadata != SKIPPED_AHEAD for offset in committed.values())

    def _skip_ahead(self, admin: Admin, source: Topic) -> None:
        """Apply `--start-from latest` to a new group. Partitions made later are read in full."""
        group = self._settings.cluster.group
        if self._may_skip_ahead and not admin.committed(group, source.name):
            ends = admin.ends(source)
            admin.commit_offsets(
                group, {key: OffsetAndMetadata(at, SKIPPED_AHEAD, -1) for key, at in ends.items()}
            )
        self._may_skip_ahead = False
