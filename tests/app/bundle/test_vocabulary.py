from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.bundle.vocabulary import MOST_LISTED, UNKNOWN, Vocabulary


@pytest.mark.parametrize("most_listed", [0, MOST_LISTED])
@given(ids=st.lists(st.text(), min_size=1, unique=True), others=st.lists(st.text()))
@example(ids=["7", "007", "0", "NA", "9007199254740993", "a/b", "é", "a", "a\0"], others=["07", "e\u0301"])
def test_it_acts_as_a_list_of_ids(most_listed, ids, others):
    vocabulary = Vocabulary.of(ids)
    assert vocabulary.ids(range(len(vocabulary))) == ids
    expected = [ids.index(id) if id in ids else UNKNOWN for id in ids + others]
    with patch("app.bundle.vocabulary.MOST_LISTED", most_listed):
        assert vocabulary.rows(ids + others).tolist() == expected
