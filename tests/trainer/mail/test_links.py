from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.mail import mail_text
from spamweir.mail.links import link_hosts


@pytest.mark.parametrize(
    ("url", "hosts"),
    [
        ("http://bank.example@Evil.example:80/x?y", "evil.example"),
        ("https://bad.example\\@good.example/", "bad.example"),
        (" ht\ntp:bad.ex\tample", "bad.example"),
        ("http://%62ad。example", "bad.example"),
        ("http://0xC0000207/", "192.0.2.7"),
        ("http://bücher.example", "xn--bcher-kva.example"),
        ("//bad.example/x", "bad.example"),
        ("bad.example", "bad.example"),
        ("www.bad.example:8080/index.html", "www.bad.example"),
        ("https://r.example/?a=1&url=https%3A%2F%2Fbad.example%2F", "r.example bad.example"),
        ("https://r.example/?u=www.bad.example/x", "r.example www.bad.example"),
        ("https://r.example/1/*http://bad.example", "r.example bad.example"),
        ("https://r.example/?to=someone@a.example&v=1.2", "r.example"),
        *[(url, "") for url in ("index.html", "#top", "/a.b", "mailto:a@b.example", "http://")],
    ],
)
def test_hosts(url, hosts):
    assert link_hosts([url]) == hosts.split()


@given(st.lists(st.text("abc", min_size=1).map("{}.example".format), min_size=1, max_size=4))
def test_redirectors_may_be_chained(hosts):
    url = ""
    for host in reversed(hosts):
        url = f"https://{host}/?next={quote(url, safe='')}"
    assert link_hosts([url]) == list(dict.fromkeys(hosts))


def test_a_relative_link_leads_to_the_base():
    mail = b"Content-Type: text/html\n\n<base href=https://bad.example/><a href=x.html>open"
    assert mail_text(mail) == "open bad.example"


def test_plain_text_gains_only_the_hosts_that_it_disguises():
    text = "See https://a.example/%20 or https://r.example/?url=https%3A%2F%2Fbad.example"
    assert mail_text(text) == text + " bad.example"
