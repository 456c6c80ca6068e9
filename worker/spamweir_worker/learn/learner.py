"""The learner: passes reports and commands to the policy, and its changes to the model topic."""

import logging
import time
from collections import Counter
from functools import cached_property

from spamweir.errors import UserError
from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.reports import Receipt, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Change, Entry, decode_entry
from spamweir_worker.config.settings import Settings
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.control import (
    Accept,
    Command,
    Erase,
    Forget,
    ForgetUsers,
    Restore,
    RestoreChunk,
    Teach,
    decode_command,
)
from spamweir_worker.follow.checkpoint import Checkpoint
from spamweir_worker.follow.loop import Follower
from spamweir_worker.follow.model_log import CHECKPOINT, change_records, marker_record
from spamweir_worker.follow.threshold import PublishedThreshold
from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.formats.reasons import Reason, Refusals
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.learn.election import FencedError, Leadership
from spamweir_worker.runtime.metrics import Metrics

log = logging.getLogger(__name__)

IDLE_CHECKPOINT_SECONDS = 600
"""How often an idle learner writes. A broker needs a write to close, and so compact, a segment."""
CHANGES_PER_WRITE = 10_000
QUIET_COMMITS = 2
"""So many commits in a row with no changes mean that a poll brought none. One follows any batch."""


class Learner:
    """Lives for one epoch. The learn loop calls `take` for each slice, and then `commit`."""

    def __init__(
        self,
        settings: Settings,
        leadership: Leadership,
        follower: Follower,
        admin: Admin,
        writer: Writer,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._epoch, self._topic = leadership.epoch, leadership.topic
        self._follower = follower
        self._admin = admin
        self._writer = writer
        self._metrics = metrics
        self._decoder = decoder_for(settings.input)
        self._budget = settings.threshold_settings.budget()
        store = LessonStore(leadership.entries.items())
        self._policy = Policy(store, settings.max_lessons, self._budget)
        self._published: PublishedThreshold | None = None
        self._needs_exact_threshold = True
        self._commits_without_changes = 0
        self._receipts: Counter[tuple[str, Receipt]] = Counter()
        self._refused: list[Reason] = []
        self._written_up_to = 0
        self._checkpoint_due_at = 0.0
        # Inherited changes may be half of a restore, which must be replayed before they count.
        self._is_replaying = leadership.inherits_changes

    def take(self, records: Records) -> None:
        """Learn from records of the feedback or the control topic."""
        if records.topic == self._settings.cluster.control_topic:
            refusals = self._run_commands(records)
            self._needs_exact_threshold = True
        else:
            reports, refusals = self._decoder.decode_reports(records)
            self._learn(reports)
            self._receipts["unknown", Receipt("invalid")] += len(refusals)
        if refusals:
            self._writer.write(self._dead_letters.topic, self._dead_letters.make(records, refusals))
            self._refused += refusals.values()

    def offer(self, traffic: Messages) -> None:
        """Give the policy a sample of unreported messages, for the counterweight."""
        self._policy.offer(traffic)

    def commit(self, reader: GroupReader) -> None:
        """Write the policy's changes, and commit them with the offsets of the records taken.

        Raises FencedError if another replica has become the learner.
        """
        if evicted := self._policy.settle(now_ms()):
            log.warning("The model is full: evicted %d of the operator's lessons", evicted)
        changes = self._repairs() + self._policy.drain()
        for start in range(0, len(changes), CHANGES_PER_WRITE):
            chunk = changes[start : start + CHANGES_PER_WRITE]
            self._writer.write(self._topic, change_records(chunk, self._epoch))
        # Without transactions, a checkpoint could get through after changes that did not.
        ends = self._writer.flush()
        self._is_replaying &= not reader.has_read(self._settings.cluster.control_topic)
        self._commits_without_changes = 0 if changes else self._commits_without_changes + 1
        if not self._is_replaying:
            threshold = self._threshold()
            is_due = time.monotonic() >= self._checkpoint_due_at
            if changes or is_due or threshold != self._published:
                self._write_checkpoint(threshold)
        ends |= self._writer.commit(reader)
        self._written_up_to = ends.get(self._topic.name, self._written_up_to)
        if ends:
            self._metrics.commits.labels("learn").inc()
        self._metrics.count_reports(self._receipts)
        self._metrics.count_dead_letters(self._refused)
        self._receipts, self._refused = Counter(), []

    def _threshold(self) -> PublishedThreshold:
        """Exact at a takeover, after commands and once reports pause, or else a quick estimate."""
        exact = self._needs_exact_threshold or self._commits_without_changes >= QUIET_COMMITS
        self._needs_exact_threshold = False
        return PublishedThreshold.of(self._policy.spam_threshold(exact=exact), self._budget)

    def _write_checkpoint(self, threshold: PublishedThreshold) -> None:
        value = Checkpoint(threshold, Wiring.of(self._settings)).encode()
        self._writer.write(self._topic, marker_record(CHECKPOINT, self._epoch, value))
        self._published = threshold
        segment_seconds = int(self._topic.config["segment.ms"]) / 1000
        self._checkpoint_due_at = time.monotonic() + min(IDLE_CHECKPOINT_SECONDS, segment_seconds)

    def _repairs(self) -> list[Change]:
        """Changes that undo a fenced learner's late writes. Raises FencedError if this is one."""
        with self._follower.locked_log(self._topic) as model_log:
            if model_log.epoch != self._epoch:
                raise FencedError("this replica is no longer the learner")
            if not model_log.overwritten:
                return []
        self._checkpoint_due_at = 0.0  # The late write may have been a checkpoint.
        with self._follower.locked_log(self._topic, self._written_up_to) as model_log:
            return model_log.repairs()

    def _learn(self, reports: list[Report]) -> None:
        labels = [report.label for report in reports]
        self._receipts.update(zip(labels, self._policy.take(reports, now_ms()), strict=True))

    def _run_commands(self, records: Records) -> Refusals:
        refusals: Refusals = {}
        columns = records.values, records.timestamps, records.offsets
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for row, (value, sent, offset) in enumerate(rows):
            if (command := decode_command(value)) is None:
                refusals[row] = "unknown_command"
                continue
            try:
                self._run(command, sent, offset)
            except UserError as error:
                log.error("Refused a command: %s", error)
                refusals[row] = "unknown_command"
        return refusals

    def _run(self, command: Command, sent: int, offset: int) -> None:
        policy = self._policy
        match command:
            case Teach():
                self._learn(self._operator_reports(command, sent))
            case Forget(reporter, since):
                count = policy.forget(reporter, since, operator=reporter is None, now=sent)
                log.info("Forgot %d reports", count)
            case ForgetUsers(anonymous, since):
                count = policy.forget(since=since, anonymous=anonymous, now=sent)
                log.info("Forgot %d reports", count)
            case Erase(keys):
                log.info("Erased a text and its %d reports", policy.erase(keys, now=sent))
            case Accept(reporter, anonymous):
                count = policy.accept(reporter, anonymous=anonymous, now=sent)
                log.info("Accepted %d held reports", count)
            case Restore():
                self._restore(command, offset)
            case RestoreChunk():
                pass  # Its `Restore` reads it again.

    def _operator_reports(self, teach: Teach, sent: int) -> list[Report]:
        """Rows of a training file were parsed when the file was read, so they are plain text."""
        parse = Message if teach.seed else self._decoder.parse_reported
        return [
            Report(parse(text), label, time=sent, operator=True, seed=teach.seed)
            for text, label in teach.reports
        ]

    def _restore(self, restore: Restore, offset: int) -> None:
        cluster = self._settings.cluster
        entries: dict[bytes, Entry] = {}
        with Cursor(cluster, cluster.control_topic) as cursor:
            for records in cursor.between(0, restore.start, offset):
                for part in map(decode_command, records.values.tolist()):
                    if isinstance(part, RestoreChunk) and part.model == restore.model:
                        entries |= {key: decode_entry(value) for key, value in part.entries}
        if len(entries) != restore.size:
            raise UserError("Parts of the model to restore are gone from the control topic.")
        self._policy.restore(entries)
        log.info("Restored a model of %d entries", restore.size)

    @cached_property
    def _dead_letters(self) -> DeadLetters:
        """Created on first use, because the topic copies its retention from the input topic."""
        return DeadLetters(topics.dead_letter_topic(self._admin, self._settings.cluster))
