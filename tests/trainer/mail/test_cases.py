"""Model-written mails, each of a kind that was once misread."""

from pathlib import Path

import pytest

from spamweir import SpamFilter
from spamweir.datasets import read_corpus
from spamweir.mail import mail_text

PITCH = "you have been selected to receive a guaranteed low mortgage rate"


def text_of(name):
    return mail_text((Path(__file__).parent / "cases" / f"{name}.eml").read_bytes())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fwd-octet-eml", PITCH),
        ("html-attachment", PITCH),
        ("ics-spam-attached", f"Offer\nDear friend, {PITCH}"),
        ("two-content-types", f"Tuesday\nDear friend, {PITCH}"),
        ("link-image-only", PITCH),
        ("digest", "Inner\nfree prize"),
        ("gb18030-as-gb2312", "恭喜😀中奖"),
        ("split-file-name", "a very long invoice name.pdf.exe"),
        ("link-backslash", "open bad.example"),
        ("link-wrapped", " cheap-pills.example"),
        ("link-noscheme", " cheap-pills.example"),
    ],
)
def test_texts(name, expected):
    assert expected in text_of(name)


def test_verdicts(corpora):
    corpus = read_corpus([corpora / "email_en.jsonl"])
    fitted = SpamFilter().fit(corpus.texts, corpus.is_spam)

    def verdicts(*names):
        return [each.verdict for each in fitted.classify(map(text_of, names))]

    tricks = ("hidden-display-none", "hidden-between-words", "alt-decoy", "padding")
    assert verdicts("control-plain-spam", *tricks) == ["spam"] * 5
    assert verdicts("ham-uuencode") == ["ham"]
    assert "spam" not in verdicts("ham-short-birthday", "ham-hello-attached")


def test_a_brief_enclosure_blocks_its_mail_only_if_it_is_clearly_spam(corpora):
    corpus = read_corpus([corpora / "email_en.jsonl"])
    fitted = SpamFilter().fit(corpus.texts, corpus.is_spam)
    good = text_of("ham-uuencode")
    enclosed = ["Your order has shipped. Thank you!", text_of("control-plain-spam")]
    receipt, spam = fitted.classify([f"{good}\f{page}" for page in enclosed])
    assert receipt.verdict != "spam" == spam.verdict
