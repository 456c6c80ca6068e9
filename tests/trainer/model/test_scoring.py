from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from benchmarks.disguises import base64_blocks
from spamweir.features.vectorizer import FoldingVectorizer
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.table import SHARPNESS
from spamweir.model.verdicts import VERDICTS, Thresholds
from spamweir.text.buffers import SECTION
from tests.samples import ANY_TEXT, HAM, SPAM, teach, trained_model
from tests.trainer.model.scored_rows import ScoredRows

FOREIGN = ["Привет, как твои дела?", "مرحبا كيف حالك اليوم", "วันนี้อากาศดีมาก", "내일 봐요"]


@pytest.fixture(scope="module")
def model():
    return trained_model()


@pytest.fixture(scope="module")
def scorer(model):
    return model.scorer()


@pytest.fixture(scope="module")
def pipeline(model):
    return make_pipeline(ScoredRows(model.scorer()), model)


def verdicts(scorer, texts):
    return {VERDICTS[verdict] for verdict in Thresholds().verdicts(scorer.score(texts))}


def stock_score(model, text):
    """Of a familiar text judged whole, by scikit-learn alone."""
    row = FoldingVectorizer().transform([text])
    ham, spam = model.feature_count_[:, row.indices]
    row.data = SHARPNESS / np.sqrt(row.nnz) * (ham != spam)
    return model.predict_proba(row)[0, 1]


def test_it_tells_spam_from_ham(scorer):
    assert verdicts(scorer, [*SPAM, "Claim your cash reward, call 09050000301 now"]) == {"spam"}
    assert verdicts(scorer, [*HAM, "see you at the library for dinner"]) == {"ham"}


def test_the_score_is_predict_proba_of_the_normalised_row(model, scorer):
    texts = [*SPAM[::4], *HAM[::4], "thanks for your free folder, dear"]
    assert scorer.score(texts) == pytest.approx([stock_score(model, t) for t in texts], abs=1e-6)


@given(st.lists(ANY_TEXT | st.sampled_from(SPAM + HAM), max_size=8).map(" ".join))
@example("")
@example("😀🎉")
@example("\udc00\ud800")
@example("x" * 100_000)
@example("f r e e " * SECTION)
def test_any_text_gets_the_score_of_the_pipeline(scorer, pipeline, text):
    (score,) = scorer.score([text])
    assert score == pytest.approx(pipeline.predict_proba([text])[0, 1], abs=1e-6)


@given(st.lists(ANY_TEXT, max_size=6))
def test_a_batch_scores_as_its_messages_do_alone(scorer, texts):
    assert scorer.score(texts).tolist() == [scorer.score([text])[0] for text in texts]


def test_threads_share_a_scorer(scorer):
    batches = [SPAM * 200, HAM * 200] * 4
    with ThreadPoolExecutor(4) as threads:
        scores = list(threads.map(scorer.score, batches))
    assert np.array_equal(scores, list(map(scorer.score, batches)))


@pytest.mark.parametrize("copies", [1, 50, 1000])
def test_padding_of_any_length_leaves_spam_its_own_score(model, scorer, copies):
    spam, padding = SPAM[0], " ".join(HAM * copies)
    scores = scorer.score([f"{padding} {spam}", f"{spam} {padding}", f"{padding} {spam} {padding}"])

    assert scores == pytest.approx(stock_score(model, spam), abs=0.02)
    assert verdicts(scorer, [padding]) == {"ham"}


def test_spam_that_straddles_two_sections_is_caught(scorer):
    padding = " ".join(HAM * 50)
    cuts = range(SECTION - 2 * len(SPAM[0]), SECTION, 7)
    assert verdicts(scorer, [f"{padding[:cut]} {SPAM[0]} {SPAM[13]}" for cut in cuts]) == {"spam"}


def test_words_run_together_by_spacing_are_found_again(scorer):
    clean = "claim your free prize before this offer expires"
    assert scorer.score([" ".join(clean.replace(" ", ""))]) == scorer.score([clean])


@pytest.mark.parametrize(
    "split",
    [
        "cl aim your fr ee pri ze bef ore this of fer exp ires, Zor blax",
        "cl-aim yo-ur fr-ee pri-ze be-fore th-is of-fer ex-pires, Zor-blax",
    ],
)
def test_words_split_in_two_are_joined_again(scorer, split):
    clean = "claim your free prize before this offer expires, Zorblax"
    assert scorer.score([split]) == scorer.score([clean])


def test_neighbours_that_make_a_word_by_chance_stay_apart(model, scorer):
    text = "thanks for dinner last night so I will be home be fore the train is late"
    assert scorer.score([text]) == pytest.approx([stock_score(model, text)], abs=1e-6)


@pytest.mark.parametrize("clean", [f"{SPAM[0]}\n{SPAM[13]}", f"{HAM[0]}\n{HAM[13]}"])
def test_an_override_is_read_as_whichever_client_shows_words(scorer, clean):
    by_lines = "\n".join(f"\u202e{line[::-1]}" for line in clean.split("\n"))
    written = [by_lines, f"\u202e{clean[::-1]}\u202c", f"\u202e{clean}", f"\u202e\n{clean}"]
    assert scorer.score([clean, *written]).tolist() == scorer.score([clean] * 5).tolist()


@pytest.mark.parametrize("text", ["זכית בפרס גדול, לחץ כאן", "لقد ربحت جائزة، اضغط هنا"])
def test_a_right_to_left_script_scores_alike_behind_any_control(text):
    model = trained_model()
    teach(model, [text], True, 2)
    written = [f"\u202b{text}\u202c", f"\u202e{text}\u202c", f"\u202d{text[::-1]}\u202c"]
    assert len(set(model.scorer().score([text, *written]))) == 1


def test_what_the_model_has_never_seen_is_unsure(scorer):
    assert verdicts(scorer, [*FOREIGN, *base64_blocks(100, Random(0)), "", "🦊🦊"]) == {"unsure"}


@pytest.mark.parametrize("text", FOREIGN)
def test_a_foreign_message_can_be_learned(text):
    model = trained_model()
    teach(model, [text], True, 2)
    assert verdicts(model.scorer(), [text, f"{text} 2"]) == {"spam"}


def test_spam_in_chinese_blocks_its_variants_but_not_the_language():
    model = SparseMultinomialNB.empty()
    teach(model, [text for text in HAM if text.isascii()], False, 1)
    teach(model, [text for text in SPAM if text.isascii()], True, 1)
    teach(model, ["恭喜你今天中了大奖，我们的客服在等你，请马上加微信 13800001111 领取"], True, 4)
    variant = "恭喜你今天中了大奖，我们的客服在等你，请马上加微信 15922223333 领取！"

    assert verdicts(model.scorer(), [variant]) == {"spam"}
    assert verdicts(model.scorer(), ["今天我在等你们", "你们的马大了"]) == {"unsure"}
