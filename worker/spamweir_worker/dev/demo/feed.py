"""The demo's traffic and reports, for a filter that is already running. It never ends.

Compose's `sample` profile runs it: `python -m spamweir_worker.dev.demo.feed HOST:PORT`.
"""

import sys
from contextlib import closing

from spamweir.datasets import read_corpus
from spamweir_worker.dev.demo.schedule import SAMPLE, MessageSchedule
from spamweir_worker.dev.demo.tally import Tally
from spamweir_worker.dev.demo.users import Users


def feed(address: str) -> None:
    sample = read_corpus([SAMPLE])
    schedule = MessageSchedule(sample.texts, sample.is_spam.tolist())
    with closing(Users(address, Tally())) as users:
        for _ in users.play(schedule, schedule.rate):
            pass


if __name__ == "__main__":
    feed(sys.argv[1])
