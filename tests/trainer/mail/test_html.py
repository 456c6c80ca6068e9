import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.mail.html import Budget, html_body
from spamweir.mail.html.budget import MAX_TAGS
from tests.trainer.mail.markups import HIDDEN, ILLEGIBLE, MAYBE_HIDDEN, SHOWN, WORD


def read(markup):
    return html_body(markup, Budget())


@pytest.mark.parametrize("markup", HIDDEN + ILLEGIBLE)
def test_hidden_text_is_not_read(markup):
    body = read(markup)
    assert WORD not in body.text
    assert body.has_hidden or markup.startswith(("<title", "<template"))


@pytest.mark.parametrize("markup", [*MAYBE_HIDDEN, "<img alt=probe>", "<input value=probe>"])
def test_text_that_may_be_hidden_is_read_but_is_not_sure(markup):
    body = read(markup)
    assert WORD in body.text
    assert WORD not in body.sure_text


@pytest.mark.parametrize("markup", SHOWN)
def test_text_that_only_seems_hidden_is_read(markup):
    assert WORD in read(markup).text


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("fr<b></b>e<!-- x -->e<br>gift &amp; &#0000000000109;ore", "free gift & more"),
        ("<style>p {}</style><script>a<b</script>seen", "seen"),
        ("hi <a href=http://x.example/?q='>win a prize</a> now", "hi win a prize now"),
        ("1 < 2 and &lt;b&gt;", "1 < 2 and <b>"),
        ("&#" + "9" * 5000 + ";", "\ufffd"),
        ("a<BlockQuote>b<blockquotes>c<h7>d<p.>e</blockquote>f", "a bcde f"),
        ("\n1&nbsp;\u3000 2<a href='never closed>3", "1 2"),
        ("fr<i style='font-size:0'>x y</i>e<div hidden>z</div>e", "free"),
        ("free<font color=white>x</font>gift", "free gift"),
        ("fr<div style='display:inline'>ee</div><i style='display:block'>gift", "free gift"),
        ("a <bdo dir=rtl>ee<b>rf</b></bdo> gift", "a \u202eeerf\u202c gift"),
        ("<bdo dir=rtl>eerf<br>tfig</bdo>!", "\u202eeerf\u202c\n\u202etfig\u202c!"),
        ("<p dir=rtl style='unicode-bidi:bidi-override'>eerf", "\u202eeerf\u202c"),
        (
            "<style>@media print{*{display:block;direction:rtl}}</style>fr<bdo>ee",
            "fr\u202dee\u202c",
        ),
        ("<bdo dir=rtl>rf</bdo><bdo dir=rtl>ee", "\u202erf\u202c\u202eee\u202c"),
        ("<bdo dir=rtl>ee<bdo dir=ltr>fr", "\u202eee\u202dfr\u202c\u202c"),
        ("<p>&#x202e;x<p>free gift", "\u202ex\nfree gift"),
    ],
)
def test_words(markup, expected):
    assert read(markup).text == expected


TAGS = ["<b>", "</Font >", '<img src="<"/>', "<!-- <p> -->", "<style>a>b {}</style>"]
texts = st.text(st.characters(categories=["L", "N", "P", "S", "Z"]))


@given(st.lists(st.tuples(texts, st.sampled_from([*TAGS, "<u hidden>x</u>"]))))
def test_tags_hide_no_text_and_part_no_word(runs):
    markup = "<body>" + "".join(html.escape(text) + tag for text, tag in runs)
    assert read(markup).text == " ".join("".join(text for text, _ in runs).split())


CSS = [
    *"{}()[];:,\"'\\*.#@&> \0é",
    *("/*", "*/", "url(", "p", "a", "!important", "1e999", "-1", "0", "px", "em", "%", "none"),
    *("display:", "color:", "font:", "font-size:", "opacity:", "background:", "margin:", "height:"),
    *("rgb(", "hsl(", "color(srgb ", "hwb(", "1 2 3", "\\110000", "p{color:red}", "{color:red}"),
]


@given(st.lists(st.sampled_from(CSS), max_size=30).map("".join))
def test_any_css_leaves_the_text_or_marks_it_as_hidden(css):
    body = read(f'<style>{css}</style><p class=a style="{html.escape(css)}">probe')
    assert body.text == WORD or body.has_hidden


def rules(selector, count):
    return "<style>" + "".join(selector % n + "{color:red}" for n in range(count)) + "</style>"


PADDINGS = {
    "deep": "<div>" * 2000,
    "many tags": "<b>" * (MAX_TAGS + 1),
    "many rules": "<style>" + "*{color:red}" * 3000 + "</style>" + "<br>" * 3000,
    "a repeated attribute": "<p><b style='" + "a:b;" * 3000 + "'>" + "<p>x" * 3000,
    "nested rules": "<style>" + "a{" * 50_000 + "color:red</style>",
    "a long attribute, often searched": f"<p a={'x' * 100_000}>" + rules("[a*=x%d]", 1000),
    "many ancestors, often searched": "<div>" * 400 + "<br>" * 9000 + rules("div br, .a%d", 9),
}
past_a_limit = pytest.mark.parametrize("padding", PADDINGS.values(), ids=PADDINGS)


@past_a_limit
def test_no_limit_makes_hidden_text_sure(padding):
    body = read(
        f"{padding}<style>i.A, #b {{display: none}}</style><p>w<i class='z A'>x</i>in"
        "<font color=white>one</font>a <span id=b><span>two</span>three</span>"
        "pr<div style='font-size:0'><br>four</div>ize<img hidden> now"
    )
    assert body.sure_text.endswith("win a pr ize now")


@pytest.mark.parametrize("markup", SHOWN)
def test_the_rough_reading_loses_no_text(markup):
    assert WORD in html_body(markup, Budget(tags=0)).text


@pytest.mark.parametrize(
    "css",
    [
        "p{background:#fff} @media (prefers-color-scheme:dark){p{background:#111;color:#fff}}",
        "p.narrow:first-child{display:none}",
        "".join(f".row .column-{n} p{{color:red}}" for n in range(200)),
    ],
    ids=["a dark theme", "another class", "a framework"],
)
def test_a_newsletters_sheet_puts_no_text_in_doubt(css):
    body = read(f"<style>{css}</style><div class=row>" + "<p>news" * 2000)
    assert body.sure_text == body.text
    assert not body.has_hidden


@past_a_limit
def test_no_text_is_lost_past_a_limit(padding):
    body = read(f"{padding}<script>x()</script><p>win a <a href=//a.example>prize")
    assert body.text.endswith("win a prize")
    assert "x()" not in body.text
    assert body.hosts == ["a.example"]
