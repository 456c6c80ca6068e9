"""Accuracy against other filters, what the thresholds do, and how well disguises work."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

import numpy as np
from scipy.stats import gmean

from benchmarks.disguises import DISGUISES, base64_blocks
from benchmarks.evasion import Siege
from benchmarks.rig.report import heading, row
from spamweir.datasets import Corpus, read_corpus
from spamweir.evaluation import validation
from spamweir.evaluation.candidates import Candidate, SpamweirCandidate, textbook_recipes
from spamweir.evaluation.metrics import EVEN_ODDS, figures, one_minus_auc
from spamweir.model.verdicts import NO_OPINION, Thresholds

CORPORA = ("chat_ru", "chat_zh", "comments_en", "email_en", "sms_en", "sms_zh")
NOT_COUNTED = 200
SHUFFLES = 5
DEFAULTS = Thresholds()


def load(folder: Path) -> list[Corpus]:
    return [read_corpus([folder / f"{name}.jsonl"]) for name in CORPORA]


def errors_and_area(corpus: Corpus, scores: Iterable[float]) -> tuple[float, float]:
    """Errors at even odds, and 1 - AUC in percent."""
    counted, is_spam = np.fromiter(scores, float)[NOT_COUNTED:], corpus.is_spam[NOT_COUNTED:]
    return figures(counted, is_spam, EVEN_ODDS).errors, 100 * (one_minus_auc(counted, is_spam) or 0)


def online_row(name: str, results: list[tuple[float, float]]) -> None:
    row(name, *(f"{errors:.0f} / {area:.2f}" for errors, area in [*results, gmean(results)]))


def peers_table(folder: Path) -> None:
    from benchmarks.peers.online import peers

    corpora = load(folder)
    heading("Errors / 1 − AUC in %", *CORPORA, "Geometric mean")
    for name, online in peers().items():
        online_row(name, [errors_and_area(corpus, online(corpus)) for corpus in corpora])


def online_table(folder: Path) -> None:
    def shuffled(corpus: Corpus) -> tuple[float, float]:
        orders = (validation.online(corpus, shuffle_seed=seed).order for seed in range(SHUFFLES))
        runs = [
            errors_and_area(run, SpamweirCandidate().online(run))
            for run in map(corpus.take, orders)
        ]
        return tuple(np.mean(runs, axis=0))

    corpora = load(folder)
    heading("Errors / 1 − AUC in %", *CORPORA, "Geometric mean")
    online_row(
        "spamweir", [errors_and_area(each, SpamweirCandidate().online(each)) for each in corpora]
    )
    online_row(f"spamweir, mean of {SHUFFLES} shuffles", list(map(shuffled, corpora)))


def held_out_table(folder: Path) -> None:
    corpus = read_corpus([folder / "originals" / "SMSSpamCollection"])
    splits = validation.train_first(corpus, 1674), validation.split(corpus, 0.8, 2_000_000)
    heading("SMS Spam Collection", "Caught", "Blocked", "MCC", "Accuracy, 80/20 split")
    candidates: list[Candidate] = [*textbook_recipes(), SpamweirCandidate()]
    for candidate in candidates:
        first, random = (
            figures(
                split.scores(corpus, candidate, lambda _: None)[split.counted],
                corpus.is_spam[split.counted],
                EVEN_ODDS,
            )
            for split in splits
        )
        shares = f"{first.spam_caught:.1%}", f"{first.good_blocked:.2%}"
        row(candidate.name, *shares, f"{first.mcc:.3f}", f"{random.accuracy:.2%}")


def thresholds_table(folder: Path) -> None:
    runs = []
    for corpus in load(folder):
        scores = np.fromiter(SpamweirCandidate().online(corpus), float)[NOT_COUNTED:]
        is_spam = corpus.is_spam[NOT_COUNTED:]
        runs.append((scores[~is_spam], scores[is_spam]))
    heading("Score", "Good messages", "Good messages, range", "Spam", "Spam, range")
    for threshold in (0.95, 0.9, 0.8, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1):
        side, beyond = ("above", np.greater) if threshold >= NO_OPINION else ("below", np.less)
        shares = np.array([[beyond(scores, threshold).mean() for scores in run] for run in runs])
        cells = [(f"{s.mean():.1%}", f"{100 * s.min():.1f}–{s.max():.1%}") for s in shares.T]
        row(f"{side} {threshold}", *cells[0], *cells[1])


def evasion_tables(folder: Path) -> None:
    sieges = dict(zip(CORPORA, map(Siege.of, load(folder)), strict=True))
    both = NO_OPINION, DEFAULTS.spam
    heading(f"Recall kept in %, at {both[0]} / {both[1]}", "Target", *CORPORA)
    for disguise in DISGUISES:
        kept = ([100 * siege.recall_kept(disguise, t) for t in both] for siege in sieges.values())
        row(disguise.name, f"{100 * disguise.target:.0f}", *(f"{a:.0f} / {b:.0f}" for a, b in kept))

    def blocked(name: str, texts: Callable[[Siege], list[str]]) -> None:
        shares = (siege.share_above(DEFAULTS.spam, texts(siege)) for siege in sieges.values())
        row(name, *(f"{share:.1%}" for share in shares))

    heading("Blocked by a model of", *CORPORA)
    blocked("Its own good messages", lambda siege: siege.ham)
    blocked("Four of them joined", Siege.long_good_messages)
    blocked("Base64", lambda _: base64_blocks(1000, Random(0)))
    blocked("Good Russian chat", lambda _: sieges["chat_ru"].ham)
    blocked("Good Chinese chat", lambda _: sieges["chat_zh"].ham)


CASES = {
    "peers": peers_table,
    "online": online_table,
    "held-out": held_out_table,
    "thresholds": thresholds_table,
    "evasion": evasion_tables,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    for case in options.cases:
        CASES[case](options.corpora)


if __name__ == "__main__":
    main()
