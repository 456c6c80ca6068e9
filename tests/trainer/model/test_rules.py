import pytest

from spamweir import SpamFilter
from tests.trainer.feedback.harness import Cluster, code

LONG = "see you tonight " * 5000


def classify(cluster, text):
    [result] = SpamFilter.from_entries(cluster.entries).classify([text])
    return result.verdict, result.rule


@pytest.mark.parametrize(
    "text", [code(50), LONG, "hi \ud83d"], ids=["short", "longer than a lesson", "lone surrogate"]
)
@pytest.mark.parametrize("label", ["spam", "ham"])
def test_the_operators_label_decides_that_very_text_even_in_an_empty_model(text, label):
    cluster = Cluster()
    cluster.report(text, label, operator=True)
    assert classify(cluster, text) == (label, "operator")
    assert classify(cluster, f"{text} and a link") == ("unsure", None)

    cluster.report(text, "retract", operator=True)
    assert cluster.verdicts([text]) == {"unsure"}


def test_neither_a_seed_nor_a_users_report_is_a_rule():
    assert SpamFilter().fit(["hello"], ["ham"]).classify(["hello"])[0].rule is None
    cluster = Cluster()
    cluster.crowd(["hello"] * 5, "spam")
    assert classify(cluster, "hello") == ("unsure", None)
