import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

from spamweir.errors import UserError
from spamweir.features.batches import featurise
from spamweir.features.buffers import SECTION
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.vectorizer import FoldingVectorizer
from spamweir.model.naive_bayes import Model
from tests.samples import ANY_TEXT, HAM, SPAM, trained_model

OURS = FoldingVectorizer()
STOCK = HashingVectorizer(
    analyzer=OURS.build_analyzer(),
    n_features=N_BUCKETS,
    alternate_sign=False,
    binary=True,
    norm=None,
)


def features(text):
    return [str(feature) for feature in OURS.build_analyzer()(text)]


@given(st.lists(ANY_TEXT, min_size=1, max_size=5))
@example(["A1 " * SECTION, "ﬃ" * SECTION, "".join(map(chr, range(0x4E00, 0x9FFF))), ""])
def test_the_matrix_is_that_of_the_stock_vectorizer(texts):
    assert (OURS.transform(texts) != STOCK.transform(texts)).nnz == 0


def test_a_row_does_not_depend_on_the_rows_before_it():
    # More rows than there are stamps to tell them apart, and the same row on the same stamp.
    texts = ["free prize", *["other"] * 254] * 3
    matrix = OURS.transform(texts)
    assert (matrix[::255] != STOCK.transform(texts[::255])).nnz == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Free entry, call 0871!", ["free", "entry", ",", "call", "0000", "!"]),
        ("免费iPhone😀", ["免", "费", "iphone", "😀"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("สวัสดี ครับ", ["สวัสดี", "ครับ"]),
        ("안녕 세상", ["안녕", "세상"]),
    ],
)
def test_the_words_come_first(text, words):
    assert features(text)[: len(words)] == words


def test_pairs_openings_and_typed_words_are_features():
    assert {"call 0000", "0000!", "call＾", "CALL", "0871"} <= set(features("CALL 0871!"))


def test_rows_sum_as_their_matrix_does():
    counts = featurise(SPAM[:3]).summed([0.25, 0, 0.5])
    expected = OURS.transform(SPAM[:3]).T @ np.array([0.25, 0, 0.5])

    assert counts.buckets.tolist() == np.flatnonzero(expected).tolist()
    assert counts.values.tolist() == expected[counts.buckets].tolist()
    assert counts.weight == 0.75


def test_unrelated_messages_share_measures_but_no_wording():
    rows = featurise(["abc def", "uvw xyz"])
    assert set(rows.buckets(0)) & set(rows.buckets(1))
    assert not set(rows.wording(0)) & set(rows.wording(1))


def test_it_behaves_as_a_scikit_learn_transformer():
    assert (clone(OURS).fit_transform(iter(HAM)) != OURS.transform(HAM)).nnz == 0
    with pytest.raises(ValueError, match="not one string"):
        OURS.transform("free")


def test_a_pipeline_is_a_snapshot_that_can_be_pickled():
    model = trained_model()
    pipeline, scores = model.pipeline(), model.scorer().score(SPAM + HAM)
    model.learn(SPAM, False, 5)

    restored = pickle.loads(pickle.dumps(pipeline))
    assert restored.predict_proba(SPAM + HAM)[:, 1] == pytest.approx(scores, abs=1e-6)


def test_an_untrained_model_gives_no_pipeline():
    with pytest.raises(UserError, match="not learned enough"):
        Model().pipeline()
