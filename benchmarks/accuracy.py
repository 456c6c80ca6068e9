"""Accuracy against other filters, what the thresholds do, and how well disguises work."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

import numpy as np
from scipy.stats import gmean

from benchmarks.disguises import DISGUISES, HELD_TO_VERDICT, Disguise, base64_blocks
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
FIXED = Thresholds().spam


def load(folder: Path) -> list[Corpus]:
    return [read_corpus([folder / f"{name}.jsonl"]) for name in CORPORA]


def online_scores(corpus: Corpus) -> list[float]:
    return [row.score for row in SpamweirCandidate().online(corpus)]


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
        runs = [errors_and_area(run, online_scores(run)) for run in map(corpus.take, orders)]
        return tuple(np.mean(runs, axis=0))

    corpora = load(folder)
    heading("Errors / 1 − AUC in %", *CORPORA, "Geometric mean")
    online_row("spamweir", [errors_and_area(each, online_scores(each)) for each in corpora])
    online_row(f"spamweir, mean of {SHUFFLES} shuffles", list(map(shuffled, corpora)))


def held_out_table(folder: Path) -> None:
    corpus = read_corpus([folder / "originals" / "SMSSpamCollection"])
    splits = validation.train_first(corpus, 1674), validation.split(corpus, 0.8, 2_000_000)
    heading("SMS Spam Collection", "Caught", "Blocked", "MCC", "Accuracy, 80/20 split")
    candidates: list[Candidate] = [*textbook_recipes(), SpamweirCandidate()]
    for candidate in candidates:
        first, random = (
            figures(
                split.scores(corpus, candidate, lambda _: None)[0][split.counted],
                corpus.is_spam[split.counted],
                EVEN_ODDS,
            )
            for split in splits
        )
        shares = f"{first.spam_caught:.1%}", f"{first.good_blocked:.2%}"
        row(candidate.name, *shares, f"{first.mcc:.3f}", f"{random.accuracy:.2%}")


def thresholds_table(folder: Path) -> None:
    runs, blocked = [], []
    for corpus in load(folder):
        scores, thresholds = np.array(list(SpamweirCandidate().online(corpus))[NOT_COUNTED:]).T
        is_spam = corpus.is_spam[NOT_COUNTED:]
        runs.append((scores[~is_spam], scores[is_spam]))
        blocked.append([np.mean((scores > thresholds)[rows]) for rows in (~is_spam, is_spam)])

    def shares_row(name: str, shares: list[list[float]]) -> None:
        columns = np.transpose(shares)
        cells = [(f"{s.mean():.1%}", f"{100 * s.min():.1f}–{s.max():.1%}") for s in columns]
        row(name, *cells[0], *cells[1])

    heading("Score", "Good messages", "Good messages, range", "Spam", "Spam, range")
    shares_row("above the model's own threshold", blocked)
    for threshold in (0.95, 0.9, 0.8, 0.7, 0.5, 0.4, 0.3, 0.2, 0.1):
        side, beyond = ("above", np.greater) if threshold >= NO_OPINION else ("below", np.less)
        shares = [[beyond(scores, threshold).mean() for scores in run] for run in runs]
        shares_row(f"{side} {threshold}", shares)


def evasion_tables(folder: Path) -> None:
    sieges = dict(zip(CORPORA, map(Siege.of, load(folder)), strict=True))

    def kept(siege: Siege, disguise: Disguise) -> str:
        thresholds = NO_OPINION, siege.spam_threshold, FIXED
        return " / ".join(f"{100 * siege.recall_kept(disguise, t):.0f}" for t in thresholds)

    heading(f"Recall kept in %, at {NO_OPINION} / as `spam` / at {FIXED}", "Target", *CORPORA)
    for disguise in DISGUISES:
        cells = (kept(siege, disguise) for siege in sieges.values())
        row(disguise.name, f"{100 * disguise.target:.0f}", *cells)

    def verdicts(siege: Siege, disguise: Disguise) -> str:
        good = siege.count_blocked(siege.disguised(disguise, siege.ham))
        return f"{100 * siege.still_blocked(disguise):.0f} / {good}"

    heading("Spam still blocked in % / good messages blocked", "Target", *CORPORA)
    plain = (f"100 / {each.count_blocked(each.ham)} of {len(each.ham)}" for each in sieges.values())
    row("No disguise", "", *plain)
    for disguise in HELD_TO_VERDICT:
        cells = (verdicts(siege, disguise) for siege in sieges.values())
        row(disguise.name, f"{100 * disguise.target:.0f}", *cells)

    def above(siege: Siege, texts: list[str]) -> str:
        return " / ".join(
            f"{siege.share_above(t, texts):.1%}" for t in (siege.spam_threshold, FIXED)
        )

    def blocked(name: str, texts: Callable[[Siege], list[str]]) -> None:
        row(name, *(above(siege, texts(siege)) for siege in sieges.values()))

    heading(f"Blocked as `spam` / at {FIXED}, by a model of", *CORPORA)
    row("Its spam threshold", *(f"{siege.spam_threshold:g}" for siege in sieges.values()))
    blocked("Its own spam", lambda siege: siege.spam)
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
