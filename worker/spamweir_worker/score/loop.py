"""The score loop: poll, decode, score, publish, commit."""

import uuid
from functools import partial

from kafka.structs import OffsetAndMetadata

from spamweir_worker.config.settings import Settings
from spamweir_worker.follow.loop import Follower
from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.formats.read_history import SKIPPED_AHEAD, ReadHistory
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
        guard = FormatGuard(self._settings.input, partial(self._committed_history, admin, source))
        decode = self._decoder.decode_messages
        if not self._follower.await_model(heartbeat):
            return
        with (
            GroupReader(
                cluster, admin, cluster.group, [source], on_gap, guard.offset_metadata, **FETCH
            ) as reader,
            Publisher(output_builder, reader, writer, self._metrics) as publisher,
        ):
            while heartbeat.beat(reader.not_ready_reason):
                reader.poll(publisher.fetch_bytes)
                if reader.has_rebalanced:
                    guard.discard_held()
                if (model := self._follower.snapshot) is None:
                    return
                for records in reader.slices:
                    # No name is kept for the texts, which would hold them during the next decoding.
                    publisher.score(guard.admit(records, decode(records)), model)
                    publisher.publish()
                    if publisher.is_due and not guard.is_holding:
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

    def _committed_history(self, admin: Admin, source: Topic) -> ReadHistory:
        committed = admin.committed(self._settings.cluster.group, source.name)
        return ReadHistory.of_group(offset.metadata for offset in committed.values())

    def _skip_ahead(self, admin: Admin, source: Topic) -> None:
        """Apply `--start-from latest`, once, to an idle group that has never read a message.

        Partitions made later are read in full.
        """
        group = self._settings.cluster.group
        if self._may_skip_ahead:
            history = self._committed_history(admin, source)
            if not (history.has_read or history.skipped_ahead or admin.members(group)):
                ends = admin.ends(source).items()
                offsets = {key: OffsetAndMetadata(at, SKIPPED_AHEAD, -1) for key, at in ends}
                admin.commit_offsets(group, offsets)
        self._may_skip_ahead = False
