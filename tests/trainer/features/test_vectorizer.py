import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

from spamweir.features.hashing import N_BUCKETS
from spamweir.features.vectorizer import FoldingVectorizer
from spamweir.feedback.near_duplicates import wording
from spamweir.text.buffers import SECTION
from tests.samples import ANY_TEXT, HAM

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


def test_unrelated_messages_share_measures_but_no_wording():
    rows = OURS.transform(["abc def", "uvw xyz"])
    assert set(rows[0].indices) & set(rows[1].indices)
    assert not set(wording(rows, 0)) & set(wording(rows, 1))


def test_it_behaves_as_a_scikit_learn_transformer():
    assert (clone(OURS).fit_transform(iter(HAM)) != OURS.transform(HAM)).nnz == 0
    with pytest.raises(ValueError, match="not one string"):
        OURS.transform("free")
