from hypothesis import example, given
from hypothesis import strategies as st

from app.bundle.vocabulary import UNKNOWN, Vocabulary


@given(st.lists(st.text(), min_size=1, unique=True), st.lists(st.text()))
@example(["7", "007", "0", "NA", "9007199254740993", "a/b", "é", "a", "a\0"], ["07", "e\u0301"])
def test_it_acts_as_a_list_of_ids(ids, others):
    vocabulary = Vocabulary.of(ids)
    assert vocabulary.ids(range(len(vocabulary))) == ids
    expected = [ids.index(id) if id in ids else UNKNOWN for id in ids + others]
    assert vocabulary.rows(ids + others).tolist() == expected
