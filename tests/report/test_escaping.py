import re
import string
from html import unescape

from hypothesis import given
from hypothesis import strategies as st

from fsel.report import escaping


@given(st.text(string.printable + "é…"))
def test_markdown_keeps_the_words_and_leaves_no_punctuation_active(text):
    escaped = escaping.markdown(text).replace("\u2060", "")
    assert re.sub(r"\\(.)", r"\1", escaped) == " ".join(text.split())
    assert not set(re.sub(r"\\.", "", escaped)) & set(string.punctuation)


def test_markdown_breaks_up_what_streamlit_rewrites_after_unescaping():
    shown = escaping.markdown("http://a.b www.a.b a@b.c :smile: a -> b").replace("\\", "")
    assert not re.search(r"://|www\.|@b|:smile:|->", shown)


@given(st.text("<>&$%{}\"'ab;#"))
def test_plotly_and_html_read_back_as_the_same_text(text):
    assert unescape(escaping.plotly(text)) == unescape(escaping.html(text)) == text
    assert not re.search(r"[<>$]|%\{", escaping.plotly(text))
    assert not re.search("[<>\"']", escaping.html(text))


def test_a_long_name_is_cut_before_it_is_escaped():
    assert escaping.plotly("a&b&c", 3) == "a&amp;…"
