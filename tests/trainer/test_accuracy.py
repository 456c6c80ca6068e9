"""The published figures' targets, on the public corpora."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.stats import gmean

from benchmarks.accuracy import CORPORA, errors_and_area, load, online_scores
from benchmarks.disguises import DISGUISES, HELD_TO_VERDICT, base64_blocks
from benchmarks.evasion import Siege
from spamweir import SpamFilter
from spamweir.datasets import read_corpus
from spamweir.evaluation.metrics import EVEN_ODDS, figures
from spamweir.model.verdicts import NO_OPINION, Thresholds

SPAM_THRESHOLD = Thresholds().spam
# Model-written, both.
CASES = list(map(json.loads, Path(__file__).with_name("disguises.jsonl").read_bytes().splitlines()))
EVERYDAY = [
    *[
        "Lunch?",
        "Happy birthday",
        "See attached.",
        "ok",
        "Thanks!",
        "On my way",
        "Call me when you can",
    ],
    *[
        "Running late, sorry",
        "Good morning",
        "?",
        "👍",
        "Yes",
        "好的",
        "谢谢",
        "我到了",
        "晚上一起吃饭吗",
        "Привет",
        "Спасибо",
    ],
]


@pytest.fixture(scope="module")
def loaded(corpora):
    return dict(zip(CORPORA, load(corpora), strict=True))


@pytest.fixture(scope="module")
def sieges(loaded):
    return {name: Siege.of(corpus) for name, corpus in loaded.items()}


def test_online_errors_and_area(loaded):
    results = {name: errors_and_area(c, online_scores(c)) for name, c in loaded.items()}
    errors, area = gmean(list(results.values()))

    assert errors <= 83
    assert area <= 0.80
    assert results["chat_ru"][0] <= 10  # folding Cyrillic look-alikes must not cost real Russian


def test_the_sms_collection_held_out(corpora):
    corpus = read_corpus([corpora / "originals" / "SMSSpamCollection"])
    learned, held_out = map(corpus.take, np.split(np.arange(len(corpus)), [1674]))
    scores = SpamFilter().fit(learned.texts, learned.is_spam).predict_proba(held_out.texts)[:, 1]
    assert figures(scores, held_out.is_spam, EVEN_ODDS).mcc >= 0.95


@pytest.mark.parametrize("disguise", DISGUISES, ids=lambda disguise: disguise.name)
def test_a_disguise_keeps_recall(sieges, disguise):
    for name, siege in sieges.items():
        assert siege.recall_kept(disguise, NO_OPINION) >= disguise.target, name
    blocked = [siege.recall_kept(disguise, SPAM_THRESHOLD) for siege in sieges.values()]
    assert np.mean(blocked) >= disguise.target


@pytest.mark.parametrize("disguise", HELD_TO_VERDICT, ids=lambda disguise: disguise.name)
def test_a_disguise_leaves_spam_blocked_and_good_messages_not(sieges, disguise):
    for name, siege in sieges.items():
        assert siege.still_blocked(disguise) >= disguise.target, name
    plain = sum(siege.count_blocked(siege.ham) for siege in sieges.values())
    disguised = sum(it.count_blocked(it.disguised(disguise, it.ham)) for it in sieges.values())
    assert disguised <= plain + 2 * np.sqrt(plain)  # two standard deviations of such a count


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_disguised_text_gets_the_verdict_of_its_plain_form(loaded, case):
    corpus = loaded[case["corpus"]]
    fitted = SpamFilter().fit(corpus.messages, corpus.is_spam)
    plain, disguised = fitted.classify([case["plain"], case["text"]])
    assert disguised.verdict == plain.verdict


def test_good_messages_are_seldom_blocked(sieges):
    for name, siege in sieges.items():
        assert siege.share_above(SPAM_THRESHOLD, siege.ham) < 0.01, name


def test_four_good_messages_are_no_more_often_errors_joined_than_apart(sieges):
    for name, siege in sieges.items():
        any_of_four = 1 - (1 - siege.share_above(NO_OPINION, siege.ham)) ** 4
        joined = siege.share_above(NO_OPINION, siege.long_good_messages())
        assert joined <= any_of_four + 0.005, name


def test_base64_is_not_blocked(sieges):
    for name, siege in sieges.items():
        assert siege.share_above(SPAM_THRESHOLD, base64_blocks(1000, Random(0))) == 0, name


@pytest.mark.parametrize("model", ["sms_en", "comments_en"])
@pytest.mark.parametrize("language", ["chat_ru", "chat_zh"])
def test_another_script_is_unsure(sieges, model, language):
    # A link is in the Latin alphabet, and the model may know what to make of it.
    siege, texts = sieges[model], [it for it in sieges[language].ham if "http" not in it]
    assert siege.share_above(SPAM_THRESHOLD, texts) == 0
    assert siege.share_above(Thresholds().ham, texts) > 0.9


@pytest.mark.parametrize("name", CORPORA)
def test_no_model_blocks_an_everyday_message(loaded, name):
    fitted = SpamFilter().fit(loaded[name].messages, loaded[name].is_spam)
    assert "spam" not in {each.verdict for each in fitted.classify(EVERYDAY)}


def test_shape_alone_does_not_pass_a_spam(loaded):
    fitted = SpamFilter().fit(loaded["sms_en"].messages, loaded["sms_en"].is_spam)
    assert fitted.classify(["You won a cruise!"])[0].verdict != "ham"
