"""What each constant of the policy is worth: the trial that it serves, with its mechanism off."""

import math
from collections.abc import Callable
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from benchmarks import abuse, campaigns
from benchmarks.reports import processes, stream
from benchmarks.rig import report
from benchmarks.streams import AS_DEPLOYED, CORPORA, LABELLED, ORDERS, Measured, measure, shuffled
from spamweir.config import CONFIG, PolicyConfig
from spamweir.datasets import read_corpus
from spamweir.evaluation.simulation import Reporting
from spamweir.feedback import Policy
from spamweir.reports import DAY, MAX_LESSONS
from spamweir.store.lesson_store import LessonStore
from spamweir.training import train

NO_LIMIT = 1_000_000
SMALL_MODEL = 300  # lessons, so that a corpus fills it

Trial = Callable[[list[Path], PolicyConfig], str]


def deployed(paths: list[Path], config: PolicyConfig) -> str:
    """As deployed, in both orders: good blocked (mean / worst corpus), spam delivered."""
    return _streamed(paths, config, AS_DEPLOYED)


def full_model(paths: list[Path], config: PolicyConfig) -> str:
    """The same with no seeds, a full model and a message every three hours."""
    reporting = replace(AS_DEPLOYED, labelled_first=0, interval=DAY // 8)
    return _streamed(paths, config, reporting, SMALL_MODEL)


def liars(paths: list[Path], config: PolicyConfig) -> str:
    """Dishonest reporters, worst tactic: points of spam caught lost, and of good blocked added."""
    worst = [
        np.max([figures for gang in abuse.GANGS for _, *figures in target.damage(gang)], axis=0)
        for target in _targets(paths, config)
    ]
    lost, added = np.mean(worst, axis=0)
    return f"{lost:.1f}, {added:.2f}"


def unguarded(paths: list[Path], config: PolicyConfig) -> str:
    """With no guard, ten users call spams ham, pasted together or singly: points of spam lost."""
    lost = []
    for target in _targets(paths, replace(config, harm_allowance=math.inf)):
        spam, before = target.known["spam"], target.caught_and_blocked([])
        attacks = (abuse.lies(it, "ham", "ten in threes") for it in (["\n".join(spam[:100])], spam))
        lost.append([(before - target.caught_and_blocked(reports))[0] for reports in attacks])
    return "{:.1f}, {:.1f}".format(*np.mean(lost, axis=0))


def campaign(paths: list[Path], config: PolicyConfig) -> str:
    """Half of a corpus as seeds, and three users report a campaign: its variants blocked."""
    corpora = (read_corpus([path]) for path in paths)
    targets = (abuse.Target.of(it, len(it) // 2, 0, config=config) for it in corpora)
    return f"{np.mean([it for each in targets for it in campaigns.shares_stopped(each)]):.0%}"


def clean_seeds(paths: list[Path], config: PolicyConfig) -> str:
    """Half of a corpus as seeds: good messages of the other corpora blocked."""
    corpora = [read_corpus([path]) for path in paths]
    good = [it.take(np.flatnonzero(~it.is_spam)[:LABELLED]).texts for it in corpora]
    shares = []
    for own, corpus in enumerate(corpora):
        seeds = corpus.take(shuffled(corpus, 0)[: len(corpus) // 2])
        others = [text for each, texts in enumerate(good) if each != own for text in texts]
        shares.append(_share_blocked(train(seeds.messages, seeds.is_spam).store, others, config))
    return f"{np.mean(shares):.1%}"


def wrong_seeds(paths: list[Path], config: PolicyConfig) -> str:
    """Half of a corpus as seeds, with one spam in fifty labelled good: spam blocked."""
    shares = []
    for corpus in (read_corpus([path]) for path in paths):
        seeds, rest = map(corpus.take, np.array_split(shuffled(corpus, 0), 2))
        labels = seeds.is_spam & (np.cumsum(seeds.is_spam) % 50 > 0)
        spam = rest.take(np.flatnonzero(rest.is_spam)).texts
        shares.append(_share_blocked(train(seeds.messages, labels).store, spam, config))
    return f"{np.mean(shares):.1%}"


# For each constant, the value that switches its mechanism off, and the trial that shows the cost.
NEUTRAL: dict[str, tuple[float, Trial]] = {
    "size_limit": (math.inf, unguarded),
    "weekly_allowance": (math.inf, unguarded),
    "quorum": (NO_LIMIT, campaign),
    "variant_similarity": (1.0, campaign),
    "confidence_margin": (0.0, campaign),
    "max_weight": (NO_LIMIT, liars),
    "harm_allowance": (math.inf, liars),
    "pooled_harm_allowance": (math.inf, liars),
    "blocked_cost": (1.0, liars),
    "tail_share": (0.0, deployed),  # the threshold stays at its default
    "tail_slope": (1.0, deployed),
    "seeds_to_lower": (0.0, deployed),
    "seeds_to_raise": (0.0, deployed),
    "min_threshold": (0.5, clean_seeds),
    "max_threshold": (1.0, wrong_seeds),
    "credit_rate": (0.0, deployed),  # no counterweight
    "traffic_share": (1.0, deployed),
    "traffic_ceiling": (1.0, deployed),
    "settled_threshold": (0.0, deployed),
    "half_life": (2**62, full_model),
}
TRIALS: dict[str, Trial] = {trial.__name__: trial for _, trial in NEUTRAL.values()}


def _streamed(
    paths: list[Path], config: PolicyConfig, reporting: Reporting, max_lessons: int = MAX_LESSONS
) -> str:
    runs = [
        [astuple(measure(stream(path, it, 0), reporting, config, max_lessons)) for it in ORDERS]
        for path in paths
    ]
    by_corpus = np.mean(runs, axis=1)
    mean, worst = Measured(*by_corpus.mean(axis=0)), Measured(*by_corpus.max(axis=0))
    return f"{mean.good_blocked:.2%} / {worst.good_blocked:.2%}, {mean.spam_delivered:.1%}"


def _share_blocked(store: LessonStore, texts: list[str], config: PolicyConfig) -> float:
    threshold = Policy(store, config=config).spam_threshold()
    return float(np.mean(store.model.scorer().score(texts) > threshold))


def _targets(paths: list[Path], config: PolicyConfig) -> list[abuse.Target]:
    return [abuse.Target.of(read_corpus([path]), LABELLED, 0, True, config) for path in paths]


def main() -> None:
    options = report.options(__doc__, TRIALS, repeats=1, only=CORPORA)
    paths = [options.corpora / f"{name}.jsonl" for name in options.only]
    with processes() as pool:
        for trial in map(TRIALS.__getitem__, options.cases):
            configs = {"Defaults": CONFIG} | {
                f"No `{name}`": replace(CONFIG, **{name: value})
                for name, (value, its_trial) in NEUTRAL.items()
                if its_trial is trial
            }
            results = {name: pool.submit(trial, paths, it) for name, it in configs.items()}
            report.heading("", trial.__doc__ or "")
            for name, result in results.items():
                report.row(name, result.result())


if __name__ == "__main__":
    main()
