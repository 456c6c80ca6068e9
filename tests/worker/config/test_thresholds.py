import pytest

from spamweir.errors import UserError
from spamweir.model.verdicts import Budget, Thresholds
from spamweir_worker.config.settings import ThresholdSettings


@pytest.mark.parametrize(
    ("given", "share"),
    [(None, 0.003), ("0.3%", 0.003), (" 0.3 %", 0.003), (".07%", 0.0007), ("2%", 0.02)],
)
def test_the_budget_is_a_percentage(given, share):
    assert ThresholdSettings(max_good_blocked=given).budget() == Budget(share)


@pytest.mark.parametrize("given", ["0.3", "0.003", "", "%", "nan%", "-1%", "0,3%"])
def test_anything_else_asks_for_the_percent_sign(given):
    with pytest.raises(UserError, match="percent sign"):
        ThresholdSettings(max_good_blocked=given)


@pytest.mark.parametrize("given", ["0%", "100%"])
def test_a_budget_out_of_range_is_refused(given):
    with pytest.raises(UserError, match="above 0% and below 100%"):
        ThresholdSettings(max_good_blocked=given)


def test_a_fixed_threshold_overrides_the_budget_and_the_model():
    fixed = ThresholdSettings(spam_threshold=0.95, max_good_blocked="1%")
    assert fixed.budget() == Budget(0.01, 0.95)
    assert fixed.thresholds(0.8) == Thresholds(0.3, 0.95)
    assert ThresholdSettings().thresholds(0.8) == Thresholds(0.3, 0.8)
