"""The learn loop: the replicas elect one learner, which turns reports into lessons."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from spamweir_worker.config.settings import Settings
from spamweir_worker.follow.loop import Follower
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.transactions import Transactions
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.learn.election import SingleMemberAssignor, take_over
from spamweir_worker.learn.learner import Learner
from spamweir_worker.learn.traffic import TrafficSampler
from spamweir_worker.runtime.health import Heartbeat
from spamweir_worker.runtime.metrics import Metrics

log = logging.getLogger(__name__)

FETCH_BYTES = 1 << 20
TRANSACTION_TIMEOUT_MS = 60_000
"""Long enough for a whole restore. The next learner has the same id, so it need not wait."""
GATHER_SECONDS = 0.2
"""The pause that batches reports, because a commit for each would take CPU time from scoring."""


class LearnLoop:
    """Keeps this replica in the learner group, and learns while it is assigned the partitions."""

    def __init__(self, settings: Settings, follower: Follower, metrics: Metrics) -> None:
        self._settings = settings
        self._follower = follower
        self._metrics = metrics

    def run(self, heartbeat: Heartbeat) -> None:
        cluster = self._settings.cluster
        with Admin(cluster) as admin:
            sources = [topics.control_topic(admin, cluster), topics.feedback_topic(admin, cluster)]
            if not self._follower.await_model(heartbeat):
                return
            with GroupReader(
                cluster,
                admin,
                cluster.learner_group,
                sources,
                self._metrics.count_gap,
                partition_assignment_strategy=[SingleMemberAssignor()],
            ) as reader:
                while heartbeat.keep_alive():
                    if reader.partitions:
                        self._lead(admin, reader, heartbeat)
                    elif heartbeat.beat(reader.not_ready_reason):
                        reader.poll(FETCH_BYTES)

    def _lead(self, admin: Admin, reader: GroupReader, heartbeat: Heartbeat) -> None:
        """Act as the learner for one epoch: until the group rebalances or the worker stops."""
        settings, cluster = self._settings, self._settings.cluster
        with (
            open_writer(settings, admin) as writer,
            TrafficSampler(admin, settings) as sampler,
            self._counted_as_learner(),
        ):
            leadership = take_over(cluster, admin, reader, writer, self._follower)
            learner = Learner(settings, leadership, self._follower, admin, writer, self._metrics)
            log.info("This replica is the learner, in epoch %d", leadership.epoch)
            while heartbeat.keep_alive():
                for records in reader.slices:
                    learner.take(records)
                    learner.commit(reader)
                    if not heartbeat.beat():
                        return
                is_caught_up = reader.lag() == 0
                if is_caught_up:
                    learner.offer(sampler.sample())
                learner.commit(reader)
                self._set_lags(reader.lag)
                heartbeat.beat(reader.not_ready_reason)
                if heartbeat.sleep(GATHER_SECONDS if is_caught_up else 0):
                    reader.poll(FETCH_BYTES)
                if reader.has_rebalanced:
                    return

    @contextmanager
    def _counted_as_learner(self) -> Iterator[None]:
        self._metrics.learner.set(1)
        try:
            yield
        finally:
            self._metrics.learner.set(0)
            self._set_lags(lambda topic: 0)

    def _set_lags(self, lag_of: Callable[[str], int | None]) -> None:
        cluster = self._settings.cluster
        for topic in (cluster.feedback_topic, cluster.control_topic):
            self._metrics.set_lag(topic, lag_of(topic))


def open_writer(settings: Settings, admin: Admin) -> AbstractContextManager[Writer]:
    """The learner's writer. Under exactly-once, opening it fences the previous learner's."""
    cluster, group = settings.cluster, settings.cluster.learner_group
    if not settings.exactly_once:
        return Writer(cluster)
    outputs = list(filter(None, map(admin.find, (cluster.model_topic, cluster.dead_letter_topic))))
    return Transactions(cluster, admin, group, outputs, TRANSACTION_TIMEOUT_MS).writer(group)
