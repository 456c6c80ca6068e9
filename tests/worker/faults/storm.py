"""The faults that replicas must survive, for the quick tests and the soak."""

import random
import signal
import time
from contextlib import nullcontext

from tests.worker.deployment import eventually
from tests.worker.faults.load import PARTITIONS
from tests.worker.faults.proxy import END_TXN, OFFSET_COMMIT, PRODUCE, TXN_OFFSET_COMMIT

PAST_TIMEOUTS_SECONDS = 12
"""Longer than a session, a scorer's transaction and a request may take."""


class Storm:
    """Starts trained replicas. Each fault needs load, and leaves two or three of them running."""

    def __init__(self, deployment, brokers, proxy, guarantee, seed=0):
        self._deployment, self._brokers, self._proxy = deployment, brokers, proxy
        self._cluster = cluster = deployment.cluster
        self._arguments = ["--guarantee", guarantee, "--grace-seconds", 2]
        self.exactly_once = guarantee == "exactly-once"
        self._random = random.Random(seed)
        deployment.create(cluster.input_topic, PARTITIONS)
        deployment.create(cluster.output_topic, PARTITIONS - 2)
        deployment.create(cluster.feedback_topic, 3)
        for worker in [self.start(), self.start()]:
            worker.ready()
        deployment.seed()

    @property
    def faults(self):
        return [
            *(self.kill_scorer, self.kill_learner, self.freeze_scorer, self.freeze_learner),
            *(self.join_or_leave, self.cut_commit, self.isolate, self.restart_broker),
        ]

    def start(self):
        return self._deployment.start(*self._arguments)

    def kill_scorer(self):
        self._kill(self._scorer(), nullcontext())

    def kill_learner(self):
        self._kill(self._deployment.learner(), self._in_a_commit(learner=True))

    def freeze_scorer(self):
        self._freeze(self._scorer(), nullcontext())

    def freeze_learner(self):
        self._freeze(self._deployment.learner(), self._in_a_commit(learner=True))

    def join_or_leave(self):
        running = self._deployment.running
        if len(running) < 3:
            self.start().ready()
        else:
            assert self._random.choice(running).ready().stop() == 0

    def cut_commit(self):
        """The request is lost, or only its answer."""
        with self._in_a_commit(learner=self._coin()) as request:
            request.is_lost = self._coin()
            self._proxy.cut()

    def isolate(self):
        """The broker gets the last request of a commit, and is then out of reach for long."""
        last = END_TXN if self.exactly_once else OFFSET_COMMIT
        with self._proxy.holding(last, self._cluster.group):
            self._proxy.cut()
        with self._proxy.down():
            time.sleep(PAST_TIMEOUTS_SECONDS)

    def restart_broker(self):
        broker = self._random.choice(self._brokers)
        self._random.choice([broker.stop, broker.kill])()
        broker.start()

    def _kill(self, worker, moment):
        with moment:
            worker.stop(signal.SIGKILL)
        self.start()

    def _freeze(self, worker, moment):
        with moment:
            worker.process.send_signal(signal.SIGSTOP)
        time.sleep(PAST_TIMEOUTS_SECONDS)
        worker.process.send_signal(signal.SIGCONT)

    def _scorer(self):
        """Under load it spends most of its time in a commit."""
        learner = self._deployment.learner()
        scorer = self._random.choice([w for w in self._deployment.running if w is not learner])
        before = scorer.ready().metric("spamweir_messages_total")
        eventually(lambda: scorer.metric("spamweir_messages_total") > before, 120)
        return scorer

    def _in_a_commit(self, *, learner):
        cluster = self._cluster
        source = cluster.feedback_topic if learner else cluster.input_topic
        steps = [(PRODUCE, cluster.model_topic if learner else cluster.output_topic)]
        if self.exactly_once:
            name = cluster.learner_group if learner else f"{cluster.group}.scorer"
            steps += [(TXN_OFFSET_COMMIT, source), (END_TXN, name)]
        else:
            steps += [(OFFSET_COMMIT, source)]
        return self._proxy.holding(*self._random.choice(steps))

    def _coin(self):
        return self._random.random() < 0.5
