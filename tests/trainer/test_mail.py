import base64
import html
from email.message import EmailMessage
from email.policy import SMTP

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.mail import MAX_TEXT_BYTES, mail_id, mail_text
from spamweir.mail.html import html_text
from spamweir.mail.parts import MAX_DEPTH, MAX_PARTS

words = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=12)
sentences = st.lists(words, min_size=1, max_size=30).map(" ".join)


def multipart(*parts, boundary=b"cut"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/mixed; boundary="%s"\n\n%s--%s--\n' % (
        boundary,
        body,
        boundary,
    )


@given(
    sentences, sentences, sentences, words, st.sampled_from(["base64", "quoted-printable", "8bit"])
)
def test_reads_what_the_standard_library_writes(subject, plain, rich, name, encoding):
    mail = EmailMessage(policy=SMTP)
    mail["Subject"] = subject
    mail.set_content(plain, cte=encoding)
    mail.add_alternative(f"<p>{rich}</p>", subtype="html", cte=encoding)
    mail.add_attachment("private", filename=name * 8)
    lines = mail_text(mail.as_bytes()).split("\n")
    # The writer itself loses or adds spaces where it folds encoded words.
    assert lines[0].replace(" ", "") == subject.replace(" ", "")
    assert lines[1:] == [plain, rich, name * 8]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (b"=?gb2312?B?w+K30cHsyKE=?=", "免费领取"),
        (b"Win =?ISO-8859-1?q?=A35_now?= today", "Win £5 now today"),
        (b"=?utf-8?q?=E5=85?=\r\n =?utf-8?q?=8D?=", "免"),
        (b"one\r\n two", "one two"),
        (b"=?no-such-charset?q?hello?=", "hello"),
        ("привет, мир".encode(), "привет, мир"),
    ],
)
def test_subjects(field, expected):
    assert mail_text(b"SUBJECT: " + field + b"\r\n\r\n") == expected


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [
        ("gb2312", "gbk", "镕基 免费"),
        ("ISO-8859-1", "cp1252", "“£5”"),
        ('"koi8-r"', "koi8-r", "привет"),
        ("iso-2022-jp", "iso-2022-jp", "無料"),
        ("us-ascii", "utf-8", "naïve café"),
        ("zlib", "utf-8", "naïve café"),
    ],
)
def test_charsets(declared, real, text):
    header = f"Content-Type: text/plain;\n charset={declared}\n\n"
    assert mail_text(header.encode() + text.encode(real)) == text
    assert mail_text(header + text) == text
    encoded = base64.b64encode(text.encode(real)).decode()
    assert mail_text(f"Content-Transfer-Encoding: base64\n{header}{encoded}…") == text


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("fr<b></b>e<!-- x -->e<br>gift &amp; &#0000000000109;ore", "free gift & more"),
        ("<style>p {}</style><script>a<b</script>seen", "seen"),
        ('<a title="<!-- >" href="http://bank.com@Evil.example:80/x?y">go</a>', "go evil.example"),
        ("<a href='&#104;ttp://a.example'>1</a><a href=//a.example/b>2</a>", "12 a.example"),
        ("hi <a href=http://x.example/?q='>win a prize</a> now", "hi win a prize now x.example"),
        ("<script></scripts>hidden</script\n>seen<style></style", "seen"),
        ("1 < 2 and &lt;b&gt;", "1 < 2 and <b>"),
        ("&#" + "9" * 5000 + ";", "\ufffd"),
        ("a<!-->b<!--!>c--!>d<!DOCTYPE x>e<?x?>f</ >g<!-- never closed", "abdefg"),
        ("a<BlockQuote>b<blockquotes>c<h7>d<p.>e</H6>f", "a bcde f"),
        ("<SCRIPT x='>'></style>hidden</sCript >a</script>b<scripts>c<style>d", "abc"),
        ("<a HREF = 'https://a.example'>\n1&nbsp;\u3000 2<a href='never closed>3", "1 2 a.example"),
    ],
)
def test_html(markup, expected):
    assert html_text(markup) == expected


TAGS = ["<b>", "</Font >", "<img alt='>' src=\"<\"/>", "<!-- <p> -->", "<style>a>b {}</style>"]


@given(
    st.lists(
        st.tuples(
            st.text(st.characters(categories=["L", "N", "P", "S", "Z"])), st.sampled_from(TAGS)
        )
    )
)
def test_tags_hide_no_text_and_part_no_word(runs):
    markup = "".join(html.escape(text) + tag for text, tag in runs)
    assert html_text(markup) == " ".join("".join(text for text, _ in runs).split())


@given(st.lists(st.sampled_from([*TAGS, *"<>/!-='\" p", "<!--", "<script", "href"])).map("".join))
def test_broken_html_is_read_within_its_bounds(markup):
    assert len(html_text(markup)) <= len(markup)


@pytest.mark.parametrize(
    "raw",
    [
        b"win a prize",
        b"Note: win a prize",
        b"Content-Transfer-Encoding: quoted-printable\r\rwin=20a prize",
        b"Subject: hello\nwin a prize\n\nbye",
        b"Content-Type: multipart/mixed\n\nwin a prize",
        b"Content-Type: multipart/mixed; boundary=absent\n\nwin a prize",
        b"Content-Type: multipart/mixed; boundary=a\n\n--a\n\nwin a prize",
        b"Content-Type: nonsense\n\nwin a prize",
        b"Content-Disposition: attachment\n\nwin a prize",
        b"From: a\nstray\nContent-Transfer-Encoding: base64\n\nd2luIGEg\ncHJpemU",
        b"Content-Transfer-Encoding: base64\n\nd2lu!IA==YSBwcml6ZQ==x",
        multipart(b"Content-Type: message/rfc822\n\nSubject: win a prize\n\n"),
        multipart(b"\nhello\n--cutlery\nwin a prize"),
    ],
)
def test_broken_and_odd_mail_keeps_its_text(raw):
    assert "win a prize" in mail_text(raw)


def test_an_attachment_gives_its_name_and_uses_none_of_the_limit():
    headers = b"Content-Type: application/pdf; name=bill.pdf\nContent-Transfer-Encoding: base64\n\n"
    attachment = headers + base64.encodebytes(bytes(2 * MAX_TEXT_BYTES))
    assert mail_text(multipart(attachment, b"\nsee the bill")) == "bill.pdf\nsee the bill"


def test_a_huge_part_is_cut_and_hides_no_later_part():
    text = mail_text(multipart(b"\n" + b"x" * 2 * MAX_TEXT_BYTES, b"\nwin a prize"))
    assert text.endswith("win a prize")
    assert len(text) <= MAX_TEXT_BYTES


def test_parts_past_the_limits_are_read_as_plain_text():
    assert "win a prize" in mail_text(multipart(*[b"\n"] * 10 * MAX_PARTS, b"\nwin a prize"))
    nested = b"\nwin a prize"
    for level in range(100 * MAX_DEPTH):
        nested = multipart(nested, boundary=b"%d." % level)
    assert "win a prize" in mail_text(nested)


FRAGMENTS = [
    *(b"\n", b"\r\n", b"\n\n", b" ", b'"', b"'", b"=", b";", b"\xff", b"--a", b"--a--", b"%ff"),
    *(
        b"Subject:",
        b"=?utf-8?b?",
        b"=?utf-16?q?",
        b"?=",
        b"name*0*=",
        b"charset=",
        b"<a href=",
        b"&#",
    ),
    *(b"Content-Type: multipart/mixed; boundary=a", b"Content-Type: text/html"),
    *(b"Content-Type: message/rfc822", b"Content-Transfer-Encoding: base64", b"Message-ID:"),
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=8), max_size=40).map(b"".join))
def test_any_bytes_give_valid_text(raw):
    assert len(mail_text(raw).encode()) <= 8 * len(raw)
    assert mail_id(raw) != ""


def test_message_id_comes_from_the_headers_only():
    assert mail_id(b"Message-Id:\r\n <a@example.org>\r\n\r\nhi") == "<a@example.org>"
    assert mail_id(b"Subject: hi\n\nMessage-ID: <a@example.org>") is None
