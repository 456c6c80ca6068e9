import sys

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spamweir.features.tokens import MEASURE_MARK, OPENING_MARK, TRIGRAM_MARK
from spamweir.features.vectorizer import VECTORIZER
from spamweir.text.buffers import SECTION
from spamweir.text.characters import FILLERS, kind, plain
from spamweir.text.glyphs import without_padding
from tests.samples import ANY_TEXT


def row(text):
    return VECTORIZER.transform([text]).indices.tolist()


@pytest.mark.parametrize(
    ("disguised", "clean"),
    [
        ("f\u200br\xade\u2062e\ufe0f\U000e0041", "free"),
        ("frее РRIZЕ ρrιzε", "free PRIZE prize"),
        ("ｆｒｅｅ 𝐟𝐫𝐞𝐞 ⓕⓡⓔⓔ ꜰʀᴇᴇ 🅵🆁🅴🅴 🄵🅁🄴🄴", "free free free free free free"),
        ("🇫\u200b🇷\u200b🇪\u200b🇪 🇫🇷🇪🇪 ⒡⒭⒠⒠", "free free free"),
        ("ᖴᖇᗴᗴ ꎇꋪꍟꍟ ᎦᏒᏋᏋ ꓝꓣꓰꓰ ƒʀɛɛ", "free free free free free"),
        *((f"win{filler}a{filler}free{filler}car", "win a free car") for filler in FILLERS),
        ("w\u3164i\u3164n c\u3164a\u3164s\u3164h", "win cash"),
        ("get \u202ehsac eerf\u202c now", "get free cash now"),
        ("fr||ee|| c**as**h pr~~ize~~ n`ow`", "free cash prize now"),
        ("fr*ee* _ca_sh pr**__ize__** n****ow", "free cash prize now"),
        ("fr<b>ee</b> ca[I]sh[/I]", "free cash"),
        ("fr<strong>ee</strong> ca<em>sh</em> a<br>b<br>c", "free cash a<br>b<br>c"),
        ("w**in** a c**ar**", "win a car"),
        ("免||费领||取", "免费领取"),
        ("f*r*e*e c*a*s*h", "free cash"),
        ("t. o w. i. n c. a. s. h.", "to win cash."),
        ("a, b, c for f. r. e. e", "abc for free"),
        ("f - r - e - e c - a - s - h", "free cash"),
        ("剛纔電腦又壞了，爲什麼", "刚才电脑又坏了，为什么"),
        ("為什麼在裡面看著 衞生", "为什么在里面看着 卫生"),
        ("f\u0336r\u0364\u0301é\u20dde\u0489", "free"),
        ("пpивeт", "привет"),
        ("it’s “free” – oﬃce…", 'it\'s "free" - office...'),
        ("call ⓿❶٢３", "call 0123"),
        (" \t free\r\n\u3000 prize\n", "free prize"),
        ("get f.r.e.e cash", "get free cash"),
        ("get f.r-e*e cash", "get free cash"),
        ("w.i.n a c.a.r t.o g.o", "win a car to go"),
        ("get f r e e cash", "get free cash"),
        ("f r e e  c a s h", "free cash"),
        ("免*费*领*取", "免费领取"),
        ("免 费 领 取", "免费领取"),
        ("fr33 c4sh W1N", "free cash WIN"),
    ],
)
def test_a_disguise_folds_to_the_clean_text(disguised, clean):
    assert row(disguised) == row(clean)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("it is a good day", "it isagood day"),
        ("e.g", "eg"),
        ("好的，明天见", "好的明天见"),
        ("150p", "isop"),
        ("call 0123", "call 0124"),
        ("FREE", "free"),
        ("काम", "कम"),
        ("a **bold** word", "a bold word"),
        ("first_name", "firstname"),
        ("well, I, too", "wellItoo"),
        ("什么", "什幺"),
    ],
)
def test_what_is_no_disguise_is_kept(one, other):
    assert row(one) != row(other)


@given(ANY_TEXT, st.sampled_from("\u200b\u200a\u3164\xad\u2062\u0301"))
def test_invisible_characters_change_nothing(text, invisible):
    assume(set(text).isdisjoint(FILLERS))  # Their neighbours decide what they are.
    assert row(invisible.join(text)) == row(text)


def test_invisible_characters_do_not_use_up_a_section():
    assert row(("\u200b" * SECTION).join("free")) == row("free")


def test_every_character_folds_to_something_that_has_a_kind_and_is_no_mark():
    folded = set("".join(plain(chr(code)) for code in range(sys.maxunicode + 1)))

    assert folded.isdisjoint(map(chr, (OPENING_MARK, TRIGRAM_MARK, MEASURE_MARK)))
    assert {c for c in folded if kind(c).name == "DIGIT"} == set("0123456789")


@given(ANY_TEXT)
def test_taking_the_padding_off_changes_no_feature(text):
    rows = VECTORIZER.transform([text, without_padding(text)])
    assert rows[0].indices.tolist() == rows[1].indices.tolist()


@given(ANY_TEXT, ANY_TEXT)
def test_what_an_earlier_text_left_in_the_buffers_changes_nothing(earlier, text):
    rows = VECTORIZER.transform(["x" * 1000, text, earlier, text])
    assert rows[1].indices.tolist() == rows[3].indices.tolist()
