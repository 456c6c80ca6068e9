import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.text.direction import Reach, display_order
from spamweir.text.glyphs import code_points

# Written as < and > for the overrides, = for an embedding, ) for their end, and [ ] for an isolate.
CONTROLS = str.maketrans("<>=)[]", "\u202e\u202d\u202b\u202c\u2067\u2069")


def drawn(text, reach=Reach.LINE):
    order = display_order(code_points(text.translate(CONTROLS)), reach)
    return "".join(text[place] for place in order if text[place] not in "<>=)[]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a<cb)d", "abcd"),
        ("a<dcb", "abcd"),
        ("<d>bc)a)", "abcd"),
        ("<d=bc)a)", "abcd"),
        ("<d<cb)a)", "abcd"),
        ("a[<cb]d", "abcd"),
        ("<d]cba", "abcd"),
        ("<d[b)c]a", "abcd"),
        ("))]ab<)cd<", "abcd"),
        ("<ba\ncd)", "ab\ncd"),
        (">+1 555) שלום", "+1 555 שלום"),
        (f"a>{'فزت بجائزة!'[::-1]})b", "aفزت بجائزة!b"),
    ],
)
def test_the_order_is_that_in_which_a_client_draws(text, expected):
    assert drawn(text) == expected


def test_clients_differ_in_how_far_an_override_reaches():
    assert [drawn("<ab\ncd)e", reach) for reach in Reach] == ["ba\ncde", "dc\nbae", "ab\ncde"]


@given(st.text("<>=)[]\nab"), st.sampled_from(Reach))
def test_every_character_is_drawn_once(text, reach):
    order = display_order(code_points(text.translate(CONTROLS)), reach)
    assert sorted(order) == list(range(len(text)))
