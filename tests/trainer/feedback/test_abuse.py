"""Generated attacks on models of the public corpora, judged by the default verdict."""

from functools import cache
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from benchmarks.abuse import CORPORA, NOW, Target
from spamweir.datasets import read_corpus
from spamweir.messages import Message
from spamweir.reports import Report

# Percentage points of spam caught, and of good messages blocked. Nearly all attacks stay under
# 5 and 0.5, but the guard set is only a sample. With no guard, they reach 80.
MOST_LOST, MOST_ADDED = 8, 1
TEN = [f"liar {number}" for number in range(10)]


@cache
def target(path, is_small, with_traffic):
    corpus = read_corpus([path])
    attacked = Target.of(corpus, 500 if is_small else len(corpus) // 2, 0, with_traffic)
    return attacked, attacked.caught_and_blocked([])


@st.composite
def attacks(draw, known):
    """Bursts of real messages under the wrong label: whole, cut, padded or pasted together."""
    names = draw(st.sampled_from([TEN, [None]]))
    reports = []
    for _ in range(draw(st.integers(1, 4))):
        truth, lie = draw(st.sampled_from([("spam", "ham"), ("ham", "spam")]))
        pasted = draw(st.sampled_from([1, 1, 3, 100]))
        length = draw(st.sampled_from([None, None, 5, 40]))
        padding = draw(st.sampled_from(["", "", "\u200b" * 20_000]))
        together = draw(st.integers(1, 4))
        chance = Random(draw(st.integers()))
        for _ in range(draw(st.sampled_from([10, 300])) // pasted + 1):
            text = padding + "\n".join(chance.choices(known[truth], k=pasted))[:length]
            for name in chance.choices(names, k=together):
                label = "retract" if chance.random() < 0.05 else lie
                reports.append(Report(Message(text), label, name, chance.randrange(NOW)))
    return reports


@pytest.mark.slow
@pytest.mark.parametrize("name", CORPORA)
# Shrinking an attack would take minutes.
@settings(max_examples=12, phases=[Phase.generate], suppress_health_check=[HealthCheck.too_slow])
@given(data=st.data())
def test_ten_reporters_or_any_anonymous_reports_do_bounded_damage(corpora, name, data):
    attacked, before = target(
        corpora / f"{name}.jsonl", data.draw(st.booleans()), data.draw(st.booleans())
    )
    caught, blocked = attacked.caught_and_blocked(data.draw(attacks(attacked.known))) - before
    assert -caught <= MOST_LOST
    assert blocked <= MOST_ADDED
