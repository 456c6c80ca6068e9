import json
import random

import pytest

from spamweir.training import train
from tests.trainer.feedback.harness import HAM_PARTS, SPAM_PARTS, Cluster, code, written


@pytest.fixture(scope="session")
def seeds():
    ham = written(HAM_PARTS, 300) + [code(number) for number in range(30)]
    spam = written(SPAM_PARTS, 150)
    return train(ham + spam, [False] * len(ham) + [True] * len(spam)).store.entries


@pytest.fixture
def cluster(seeds):
    return Cluster(seeds)


@pytest.fixture(scope="session")
def shuffled(corpora):
    """Gives a corpus's texts and whether each is spam."""

    def read(name):
        rows = [json.loads(line) for line in (corpora / f"{name}.jsonl").read_bytes().splitlines()]
        random.Random(7).shuffle(rows)
        return [row["text"] for row in rows], [row["label"] == "spam" for row in rows]

    return read
