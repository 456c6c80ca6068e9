import math

import numpy as np
import pytest

from spamweir.errors import UserError
from spamweir.model.verdicts import NO_OPINION, VERDICTS, Thresholds


def test_a_score_on_a_threshold_is_unsure():
    verdicts = Thresholds(ham=0.2, spam=0.7).verdicts(np.array([0, 0.19, 0.2, 0.7, 0.71, 1]))
    assert [VERDICTS[v] for v in verdicts] == ["ham", "ham", "unsure", "unsure", "spam", "spam"]


def test_no_opinion_is_unsure_under_the_narrowest_thresholds():
    assert VERDICTS[Thresholds(0.5, 0.5).verdicts(np.array([NO_OPINION]))[0]] == "unsure"


@pytest.mark.parametrize(
    ("name", "value"),
    [("ham", -0.1), ("ham", 0.6), ("ham", math.nan), ("spam", 0.4), ("spam", 90)],
)
def test_a_threshold_out_of_range_is_refused(name, value):
    with pytest.raises(UserError, match=f"The {name} threshold"):
        Thresholds(**{name: value})
