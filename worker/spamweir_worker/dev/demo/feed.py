"""The demo's traffic and reports, for a filter that is already running. It never ends.

Compose's `sample` profile runs it:

    python -m spamweir_worker.dev.demo.feed HOST:PORT INPUT_TOPIC OUTPUT_TOPIC FEEDBACK_TOPIC
"""

import sys
from contextlib import closing

from spamweir.datasets import read_corpus
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.demo.schedule import SAMPLE, MessageSchedule
from spamweir_worker.dev.demo.tally import Tally
from spamweir_worker.dev.demo.users import Users


def feed(cluster: Cluster) -> None:
    sample = read_corpus([SAMPLE])
    schedule = MessageSchedule(sample.texts, sample.is_spam.tolist())
    with closing(Users(cluster, Tally())) as users:
        for _ in users.play(schedule, schedule.rate):
            pass


if __name__ == "__main__":
    address, messages, verdicts, feedback = sys.argv[1:]
    feed(Cluster(address, input_topic=messages, output_topic=verdicts, feedback_topic=feedback))
