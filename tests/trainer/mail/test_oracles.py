"""The reader against Python's `email` for parts, and against Chromium for visible text.

Chromium gets a sample. With SPAMWEIR_THOROUGH=1 it gets the whole corpus and more generated HTML.
"""

import email
import os
from collections import Counter
from email.message import EmailMessage

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from spamweir.mail.charsets import decode_text
from spamweir.mail.encodings import decode_transfer
from spamweir.mail.html import Budget, html_body
from spamweir.mail.parts import HTML, mail_parts
from tests.trainer.mail.browser import FRAMES
from tests.trainer.mail.markups import HIDDEN, MAYBE_HIDDEN, SHOWN, WORD, documents

pytestmark = pytest.mark.slow

THOROUGH = bool(os.environ.get("SPAMWEIR_THOROUGH"))


def decoded(part):
    return decode_transfer(part.body.head(len(part.body.raw)), part.content.transfer_encoding)


def our_texts(raw):
    texts = (b"".join(decoded(part).split()) for part in mail_parts(raw) if part.read_as)
    return Counter(filter(None, texts))


def pythons_texts(raw):
    """The text parts that are not attached files. Where base64 is damaged, readers may differ."""
    return Counter(
        b"".join(content.split())
        for part in email.message_from_bytes(raw).walk()
        if part.get_content_maintype() == "text" and part.get_content_disposition() != "attachment"
        if (content := part.get_payload(decode=True)).strip()
        if not any("Base64" in type(defect).__name__ for defect in part.defects)
    )


def test_real_mail_has_the_text_parts_that_python_finds(raw_mails):
    differing = [
        path.name for path in raw_mails if pythons_texts(raw := path.read_bytes()) - our_texts(raw)
    ]
    assert differing == []


def leaf(text, subtype, encoding):
    part = EmailMessage()
    part.set_content(text, subtype=subtype, cte=encoding)
    return part


def container(subtype, parts):
    whole = EmailMessage()
    if subtype == "rfc822":
        whole.set_content(parts[0])
    else:
        whole["Content-Type"] = f"multipart/{subtype}"
        whole.set_payload(parts)
    return whole


mails = st.recursive(
    st.builds(
        leaf,
        st.text("ab é免=-:.\n", max_size=200),
        st.sampled_from(["plain", "html"]),
        st.sampled_from(["base64", "quoted-printable", "8bit"]),
    ),
    lambda parts: st.builds(
        container,
        st.sampled_from(["mixed", "alternative", "related", "digest", "rfc822"]),
        st.lists(parts, min_size=1, max_size=3),
    ),
    max_leaves=8,
)


@given(mails, st.sampled_from(["\n", "\r\n"]))
def test_generated_mail_has_the_text_parts_that_python_finds(mail, line_break):
    raw = mail.as_bytes(policy=mail.policy.clone(linesep=line_break))
    assert our_texts(raw) == pythons_texts(raw)


def test_chromium_agrees_with_the_samples(browser):
    assert browser.drawing(WORD, HIDDEN + MAYBE_HIDDEN + SHOWN) == SHOWN


@pytest.mark.timeout(3600 if THOROUGH else 300)
@settings(
    max_examples=100 if THOROUGH else 6,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(documents, min_size=FRAMES, max_size=FRAMES))
def test_what_chromium_draws_is_read_and_nothing_else_is_sure(browser, markups):
    drawn = browser.drawing(WORD, markups)
    bodies = {markup: html_body(markup, Budget()) for markup in markups}
    assert [markup for markup in drawn if WORD not in bodies[markup].text] == []
    sure = [markup for markup in markups if WORD in bodies[markup].sure_text]
    assert [markup for markup in sure if markup not in drawn] == []


def letters(text):
    return "".join(text.split())


def is_subsequence(short, long):
    rest = iter(long)
    return all(letter in rest for letter in short)


@pytest.mark.timeout(3600 if THOROUGH else 300)
def test_real_html_reads_as_chromium_lays_it_out(browser, raw_mails):
    markups = [
        (path.name, decode_text(decoded(part), part.content.codec))
        for path in raw_mails
        for part in mail_parts(path.read_bytes())
        if part.read_as == HTML
    ]
    lost, invented = [], []
    for name, markup in markups[:: 1 if THOROUGH else 10]:
        body, texts = html_body(markup, Budget()), browser.texts(markup)
        legible = "".join(text for text, is_legible in texts if is_legible)
        if not is_subsequence(letters(legible), letters(body.text)):
            lost.append(name)
        if not is_subsequence(letters(body.sure_text), "".join(text for text, _ in texts)):
            invented.append(name)
    assert (lost, invented) == ([], [])
