import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.datasets import read_corpus
from spamweir.errors import UserError

texts = st.text('ab ,;\t"é免', max_size=20).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(texts, st.booleans()), min_size=1, max_size=6),
    st.sampled_from(
        ["__label__{1} {0}", "__label__{1}\t{0}", "__label__{1} , {0}", "{0} __label__{1}"]
    ),
    st.sampled_from([("ham", "spam"), ("0", "1")]),
)
def test_fasttext_lines_come_back(rows, messages, written, line, labels):
    content = "".join(line.format(text, labels[bad]) + "\r\n" for text, bad in written)
    assert rows(content, "spam.train") == written
    assert messages(content, "spam.train") == [(text, None) for text, _ in written]


def test_a_fasttext_line_with_two_labels_is_refused(rows):
    with pytest.raises(UserError, match="line 2 has more than one label"):
        rows("__label__ham hi\n__label__spam __label__ham win\n", "a.txt")


MAILS = {f"data/inmail.{number}": f"Subject: mail {number}\n\n" for number in range(12)}


@pytest.mark.parametrize("given_path", [".", "full", "full/index"])
def test_a_trec_index_is_read_in_its_order(fill, given_path):
    index = "spam ../data/inmail.2\r\n\r\nHam ../data/inmail.10\r\nspam ../data/inmail.1"
    root = fill(MAILS | {"full/index": index, "partial/index": "ham ../data/inmail.3\n"})
    corpus = read_corpus([root / given_path])
    assert corpus.texts == ["mail 2", "mail 10", "mail 1"]
    assert corpus.is_spam.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ham ../data/absent", "cannot read ../data/absent"),
        ("ham ../../elsewhere", "expected a line like"),
        ("ham /elsewhere", "expected a line like"),
        ("../data/inmail.2", "expected a line like"),
    ],
)
def test_a_bad_line_of_an_index_is_named(fill, line, message):
    root = fill(MAILS | {"full/index": f"spam ../data/inmail.1\n{line}\n"})
    with pytest.raises(UserError, match=f"line 2: {message}"):
        read_corpus([root / "full/index"])
