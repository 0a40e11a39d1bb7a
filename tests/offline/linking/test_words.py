import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.linking.words import article_first, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Æon Flux", "aeon flux"),
        ("Das weiße Band", "DAS WEISSE BAND"),
        ("Rocky II", "Rocky Part Two"),
        ("Naked Gun 2½", "Naked Gun 2 1/2"),
        ("L.A. Story", "LA Story"),
        ("Tom & Jerry’s", "Tom and Jerry's"),
        ("ＷＨ－１０００", "wh1000"),
        ("Lego™ City", "LEGO City"),
    ],
)
def test_spellings_of_one_title(one, other):
    assert words(one) == words(other)


@pytest.mark.parametrize(
    ("one", "other"), [("C++", "C#"), ("S21", "S21+"), ("ガラス", "カラス"), ("दिल", "दाल")]
)
def test_marks_that_make_another_title(one, other):
    assert words(one) != words(other)


@pytest.mark.parametrize(
    ("listed", "spoken"),
    [
        ("Godfather, The", "The Godfather"),
        ("Crow, The: Wicked Prayer", "The Crow: Wicked Prayer"),
        ("Ours, L'", "L'Ours"),
        ("Good, the Bad and the Ugly, The", "The Good, the Bad and the Ugly"),
        ("I, Robot", "I, Robot"),
    ],
)
def test_articles(listed, spoken):
    assert article_first(listed) == spoken


@given(st.text(st.characters(max_codepoint=0x52F), max_size=20))
def test_composed_and_decomposed_text_are_alike(text):
    assert words(unicodedata.normalize("NFC", text)) == words(unicodedata.normalize("NFD", text))
