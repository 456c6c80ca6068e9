from dataclasses import replace

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from spamweir.errors import UserError
from spamweir.store.lessons import Forgotten, Lesson, Vote
from spamweir_worker.config.settings import Settings
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.follow.checkpoint import Checkpoint
from spamweir_worker.follow.model_log import (
    BARRIER,
    CHECKPOINT,
    ModelLog,
    change_records,
    marker_record,
)
from spamweir_worker.follow.threshold import PublishedThreshold
from spamweir_worker.kafka.codec.records import Records

keys = st.sampled_from([b"a", b"b", b"c"])
values = st.none() | st.builds(Forgotten, st.none(), st.just(0), st.integers(0, 9))


def read(records):
    log = ModelLog()
    for record in records:
        log.read(record)
    return log


class ModelTopic(RuleBasedStateMachine):
    """Learners, deposed learners and the broker's cleaner, in any order."""

    def __init__(self):
        super().__init__()
        self.topic, self.end = [], 0
        self.running = ModelLog()
        self.applied = {}
        self.epoch = 0
        self.draft, self.published, self.position = {}, {}, 0
        self.is_mended = True

    def append(self, record):
        record = replace(record, offsets=np.array([self.end]))
        self.topic.append(record)
        self.end += 1
        self.applied.update(self.running.read(record))

    @rule(is_fresh=st.booleans())
    def take_over(self, is_fresh):
        log = read(self.topic) if is_fresh else self.running
        assert (log.epoch, log.latest()) == (self.epoch, self.draft)
        self.epoch += 1
        self.append(marker_record(BARRIER, self.epoch))
        assert self.running.epoch_start == self.end - 1

    @precondition(lambda self: self.epoch)
    @rule(key=keys, value=values)
    def change(self, key, value):
        self.append(change_records([(key, value)], self.epoch))
        self.draft = {k: v for k, v in (self.draft | {key: value}).items() if v is not None}
        self.is_mended = False

    @precondition(lambda self: self.epoch)
    @rule()
    def commit(self):
        """As the learner does it: a checkpoint follows changes, or mends an overwritten one."""
        if self.draft != self.published or self.running.pending or self.running.overwritten:
            for repair in self.running.repairs():
                self.append(change_records([repair], self.epoch))
            self.append(marker_record(CHECKPOINT, self.epoch))
            self.published, self.position = self.draft, self.end - 1
        assert not self.running.overwritten
        self.is_mended = True

    @precondition(lambda self: self.epoch)
    @rule(behind=st.integers(0, 2))
    def late_barrier(self, behind):
        self.append(marker_record(BARRIER, max(self.epoch - behind, 1)))
        assert self.running.epoch_start != self.end - 1

    @precondition(lambda self: self.epoch > 1)
    @rule(key=keys | st.just(CHECKPOINT), value=values, behind=st.integers(1, 2))
    def late_write(self, key, value, behind):
        epoch = max(self.epoch - behind, 1)
        is_marker = key == CHECKPOINT
        self.append(
            marker_record(key, epoch) if is_marker else change_records([(key, value)], epoch)
        )
        self.is_mended = False

    @precondition(lambda self: self.is_mended)
    @rule(uncleaned=st.integers(0, 6), drops_tombstones=st.booleans())
    def compact(self, uncleaned, drops_tombstones):
        """`min.compaction.lag.ms` lets the learner commit first. The cleaner may stop anywhere."""
        cleaned = self.topic[: max(len(self.topic) - uncleaned, 0)]
        latest = {record.keys.tolist()[0]: record for record in cleaned}.values()
        kept = [each for each in latest if not drops_tombstones or each.values.tolist() != [None]]
        self.topic[: len(cleaned)] = sorted(kept, key=lambda record: record.offsets[0])

    @invariant()
    def every_reader_has_the_last_checkpoint(self):
        for log in (self.running, read(self.topic)):
            assert (log.entries, log.position) == (self.published, self.position)
        assert {k: v for k, v in self.applied.items() if v is not None} == self.published


TestModelTopic = ModelTopic.TestCase
TestModelTopic.settings = settings(max_examples=150, stateful_step_count=30)


@pytest.mark.parametrize(
    "record",
    [
        Records.of([b""], [b"key"]),
        Records.of([b""], [b"key"], {"format": 2, "epoch": 1}),
        Records.of([b""], [None], {"format": 1, "epoch": 1}),
        Records.of([b"\x02later"], [b"key"], {"format": 1, "epoch": 1}),
        marker_record(CHECKPOINT, 1, b"\x02later"),
        marker_record(CHECKPOINT, 1, b'{"spam_threshold": 0.1}'),
    ],
)
def test_another_format_is_refused(record):
    with pytest.raises(UserError, match="a newer release wrote it"):
        read([record])


def test_the_threshold_is_that_of_the_last_valid_checkpoint():
    stored = marker_record(CHECKPOINT, 2, b'{"spam_threshold":0.8,"max_good_blocked":0.01,"x":1}')
    fenced = marker_record(CHECKPOINT, 1, Checkpoint(PublishedThreshold(0.7)).encode())

    assert read([stored, fenced]).threshold == PublishedThreshold(0.8, 0.01)
    assert read([stored, marker_record(CHECKPOINT, 3)]).threshold == PublishedThreshold(0.9, None)


def test_a_checkpoint_keeps_its_bytes_and_its_wiring_its_code():
    value = (
        b'{"spam_threshold":0.9,"max_good_blocked":null,"wiring":{"input_topic":"messages",'
        b'"output_topic":"verdicts","feedback_topic":"feedback","format":"json",'
        b'"text_field":["text"],"id_field":"id"}}'
    )
    wiring = Wiring.of(Settings())

    assert Checkpoint(PublishedThreshold(), wiring).encode() == value
    assert read([marker_record(CHECKPOINT, 1, value)]).wiring == wiring
    assert wiring.code == "01e3d687"


def test_held_reports_count_from_their_checkpoint_until_they_go():
    def change(*are_held):
        votes = tuple(Vote(f"u{n}", "ham", 1, "user", held=it) for n, it in enumerate(are_held))
        return change_records([(b"a", Lesson("text", "ham", 0, votes) if votes else None)], 1)

    checkpoint = marker_record(CHECKPOINT, 1)
    records = [
        change(True, True),
        checkpoint,
        change(True, False),
        checkpoint,
        change(),
        checkpoint,
    ]
    assert [read(records[:end]).held_reports for end in range(1, 7)] == [0, 2, 2, 1, 1, 0]
