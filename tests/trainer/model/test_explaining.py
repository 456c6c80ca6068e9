from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import expit

from spamweir.messages import Message
from spamweir.model.explaining import explain, top_reasons
from spamweir.model.naive_bayes import SparseMultinomialNB
from tests.samples import ANY_TEXT, HAM, SPAM, trained_model

TEXTS = st.lists(ANY_TEXT | st.sampled_from(SPAM + HAM), max_size=8).map(" ".join)
PADDED = " ".join([*HAM * 50, SPAM[0]])


@pytest.fixture(scope="module")
def scorer():
    return trained_model().scorer()


@given(TEXTS)
@example(PADDED)
def test_pieces_of_the_original_text_add_up_to_the_score(scorer, text):
    told = explain(scorer, Message(text))
    odds = told.prior + told.rest + sum(piece.contribution for piece in told.pieces)

    assert told.score == scorer.score([text])[0] == pytest.approx(expit(odds))
    assert all(piece.text == text[piece.start : piece.stop] != "" for piece in told.pieces)
    assert all(one.stop <= other.start for one, other in pairwise(told.pieces))


def test_pieces_keep_their_disguise_and_push_their_way(scorer):
    told = explain(scorer, Message("thanks mum, ᴄʟᴀɪᴍ p.r.i.z.e 免费领取"))
    signs = {piece.text: piece.contribution > 0 for piece in told.pieces}
    expected = {"thanks": False, "mum": False, "ᴄʟᴀɪᴍ": True, "p.r.i.z.e": True, "免费领取": True}
    assert expected.items() <= signs.items()


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("mum \u202eezirp mialc\u202c", ["mum", "ezirp", "mialc"]),
        ("mum cl\u202emia\u202c", ["mum", "cl\u202emia"]),
        ("mum\u3164claim\u3164prize", ["mum", "claim", "prize"]),
        ("mum cl||aim|| p. r. i. z. e", ["mum", "cl||aim", "p. r. i. z. e"]),
        ("mum cl aim pri ze", ["mum", "cl aim", "pri ze"]),
        ("mum 免費領取", ["mum", "免費領取"]),
    ],
)
def test_pieces_lie_where_the_disguised_words_were_typed(scorer, text, pieces):
    told = explain(scorer, Message(text)).pieces
    assert [piece.text for piece in told] == pieces
    assert [piece.contribution > 0 for piece in told] == [piece != "mum" for piece in pieces]


def test_padded_spam_is_explained_by_its_own_words(scorer):
    assert min(piece.start for piece in explain(scorer, Message(PADDED)).pieces) == PADDED.index(
        SPAM[0]
    )


@given(st.lists(TEXTS, max_size=3), st.integers(0, 4))
def test_the_top_reasons_are_the_hardest_pushes_to_spam(scorer, texts, limit):
    for text, reasons in zip(texts, top_reasons(scorer, texts, limit), strict=True):
        ranked = sorted(
            explain(scorer, Message(text)).pieces, key=lambda piece: -piece.contribution
        )
        assert reasons == [piece.text for piece in ranked if piece.contribution > 0][:limit]


def test_an_untrained_model_gives_no_reasons():
    scorer = SparseMultinomialNB.empty().scorer()
    told = explain(scorer, Message(SPAM[0]))
    assert (told.score, told.prior, told.pieces, told.rest) == (0.5, 0, [], 0)
    assert top_reasons(scorer, SPAM[:2]) == [[], []]
