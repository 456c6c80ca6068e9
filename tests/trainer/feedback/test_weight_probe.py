"""How far one report, and a few, move the model."""

import pytest

from spamweir.training import train
from tests.trainer.feedback.harness import HAM, SPAM, Cluster, campaign, code

VARIANTS = [campaign(number) for number in range(10, 30)]


@pytest.fixture(params=["written", "sms_en", "sms_zh", "email_en"])
def cluster(request, seeds):
    """Models small and large, each of which trusts one-time codes."""
    if request.param == "written":
        return Cluster(seeds)
    texts, is_spam = request.getfixturevalue("shuffled")(request.param)
    codes = [code(number) for number in range(30)]
    return Cluster(train(texts + codes, is_spam + [False] * len(codes)).store.entries)


@pytest.mark.parametrize("text", ["see you tonight", "加我微信"])
def test_a_message_of_three_words_can_be_learned(cluster, text):
    cluster.report(text, "spam", operator=True)
    assert cluster.score(text) > cluster.threshold
    cluster.report(text, "ham", operator=True)
    assert cluster.score(text) < HAM


def test_one_operator_report_catches_a_campaigns_variants(cluster):
    cluster.report(campaign(0), "spam", operator=True)
    assert cluster.verdicts(VARIANTS) == {"spam"}


def test_three_users_reports_of_one_text_catch_its_variants(cluster):
    cluster.crowd([campaign(0)] * 3, "spam")
    assert cluster.verdicts(VARIANTS) == {"spam"}


def test_a_few_users_who_each_report_their_own_variant_catch_the_rest(cluster):
    cluster.crowd([campaign(number) for number in range(3)], "spam")
    assert cluster.verdicts(VARIANTS) == {"spam"}


@pytest.mark.parametrize("reporter", ["ana", None])
def test_a_mistaken_click_does_not_block_a_trusted_template(cluster, reporter):
    assert cluster.score(code(50)) < HAM
    cluster.report(code(50), "spam", reporter)
    assert cluster.scores([code(50), code(51)]).max() <= cluster.threshold


@pytest.mark.parametrize("reporter", ["ana", None])
def test_nor_does_it_block_a_message_that_the_model_barely_passes(cluster, reporter):
    text = "Acme Clinic: your appointment with Dr Okafor is confirmed. Bring your referral letter."
    before = cluster.score(text)
    cluster.report(text, "spam", reporter)
    assert before < cluster.score(text)
    assert cluster.score(text) <= cluster.threshold or before >= 0.5


def test_nor_do_one_users_clicks_on_every_code_that_they_get(cluster):
    for number in range(50, 90):
        cluster.report(code(number), "spam", "ana")
    assert cluster.scores([code(50), code(99)]).max() <= cluster.threshold


def test_reports_on_its_variants_do_not_wear_down_a_correction(cluster):
    cluster.report(code(50), "ham", operator=True)
    cluster.crowd([code(number) for number in range(51, 81)], "spam")
    assert cluster.score(code(50)) < HAM


def test_the_operator_can_insist_on_a_row_that_was_only_seeded():
    texts = [code(number) for number in range(200)] + [campaign(number) for number in range(200)]
    cluster = Cluster(train(texts, [row == 0 or row >= 200 for row in range(400)]).store.entries)
    assert cluster.score(code(0)) < SPAM
    assert cluster.report(code(0), "spam", operator=True) == "learned"
    assert cluster.score(code(0)) > SPAM


def test_three_users_stop_a_short_spam(cluster):
    cluster.crowd(["加我微信"] * 3, "spam")
    assert cluster.verdicts(["加我微信"]) == {"spam"}


def test_three_users_cannot_block_a_template_that_the_seeds_vouch_for(cluster):
    cluster.crowd([code(50)] * 3, "spam")
    assert "spam" not in cluster.verdicts([code(number) for number in range(51, 60)])


def test_a_repeated_correction_teaches_again(seeds):
    cluster = Cluster(seeds)
    cluster.report(code(50), "ham", operator=True)
    for number in (51, 52):
        cluster.report(code(number), "spam", operator=True)
    assert cluster.report(code(50), "ham", operator=True) == "learned"
    assert cluster.score(code(50)) < HAM
