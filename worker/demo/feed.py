"""The demo's traffic and reports, for a filter that is already running. It never ends.

Compose's `sample` profile runs it: `python -m worker.demo.feed HOST:PORT`.
"""

import sys
from contextlib import closing

from trainer.corpus import read_corpus
from worker.demo.tally import Tally
from worker.demo.traffic import SAMPLE, Traffic
from worker.demo.users import Users


def feed(address: str) -> None:
    sample = read_corpus([SAMPLE])
    traffic = Traffic(sample.texts, sample.is_spam.tolist())
    with closing(Users(address, Tally())) as users:
        for _ in users.play(traffic, traffic.rate):
            pass


if __name__ == "__main__":
    feed(sys.argv[1])
