"""How much of a new campaign three honest users stop, by reporting one variant each."""

from collections.abc import Iterator
from random import Random

from benchmarks.abuse import NOW, Target
from spamweir.feedback import Policy
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.store.lesson_store import LessonStore

CAMPAIGNS = 10
VARIANTS = 20
CHANGED = 0.1  # of a variant's characters


def variant(text: str, filler: str, chance: Random) -> str:
    """The text with one stretch, such as a name or a link, replaced by a stretch of the filler."""
    length = max(int(CHANGED * len(text)), 1)
    at, source = chance.randrange(len(text)), chance.randrange(len(filler))
    return text[:at] + filler[source : source + length] + text[at + length :]


def shares_stopped(target: Target) -> Iterator[float]:
    """For each of some real spams that the model delivers, the share of its variants blocked."""
    chance, filler = Random(0), " ".join(target.known["ham"])
    untaught = Policy(LessonStore(target.seeds.entries.items()), config=target.config)
    scores = target.seeds.model.scorer().score(target.known["spam"])
    threshold = untaught.spam_threshold()
    missed = [text for text, it in zip(target.known["spam"], scores, strict=True) if it < threshold]
    for text in chance.sample(missed, min(CAMPAIGNS, len(missed))):
        policy = Policy(LessonStore(target.seeds.entries.items()), config=target.config)
        for name in ("one", "two", "three"):
            policy.take([Report(Message(variant(text, filler, chance)), "spam", name, NOW)], NOW)
        fresh = [variant(text, filler, chance) for _ in range(VARIANTS)]
        scores = policy.store.model.scorer().score(fresh)
        yield float((scores > policy.spam_threshold(exact=True)).mean())
