"""Scoring alone, against a stock HashingVectorizer and MultinomialNB on words."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks.rig.report import heading, rounded, row
from spamweir.datasets import read_corpus
from spamweir.training import train

WORK = {"SMS": "sms_en", "Chinese SMS": "sms_zh", "Mail": "email_en"}
SMALL_CALLS = 30


def microseconds(score: Callable[[Sequence[str]], object], calls: list[list[str]]) -> float:
    """CPU time for each message, from a list of strings to their scores."""
    start = time.process_time()
    for texts in calls:
        score(texts)
    return 1e6 * (time.process_time() - start) / sum(map(len, calls))


def compare(name: str, path: Path, repeats: int) -> None:
    """Both learn every other row and score the rest, taking turns."""
    corpus = read_corpus([path])
    texts, is_spam, unseen = corpus.texts[::2], corpus.is_spam[::2], corpus.texts[1::2]
    ours = train(texts, is_spam).store.model.scorer().score
    stock = make_pipeline(HashingVectorizer(alternate_sign=False), MultinomialNB())
    scorers = ours, stock.fit(texts, is_spam).predict_proba
    ours(unseen)
    singly = [[text] for text in unseen[:SMALL_CALLS]]
    for how, calls in (("in batches", [unseen] * 4), ("one at a time", singly)):
        runs = [[microseconds(score, calls) for score in scorers] for _ in range(repeats)]
        own, peer = map(median, zip(*runs, strict=True))
        row(f"{name}, {how}", rounded(own), rounded(peer), f"{rounded(peer / own)}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--repeats", type=int, default=9, help="runs behind each median")
    options = parser.parse_args()
    heading("CPU µs a message", "spamweir", "scikit-learn", "Ratio")
    for name, corpus in WORK.items():
        compare(name, options.corpora / f"{corpus}.jsonl", options.repeats)


if __name__ == "__main__":
    main()
