import faiss
import numpy as np
import pytest

from app.bundle.parts import STATE_SCALE
from app.engine.retrieval import unit
from app.learning.index import MOST_EXACT_ROWS, WANTED_RECALL, fill_index, keys_of, train_index

ROWS = np.arange(2 * MOST_EXACT_ROWS)
QUERIES = ROWS[::200]


def states_around(themes, noise):
    generator = np.random.default_rng(0)
    centres = generator.normal(size=(themes, 16))[generator.integers(themes, size=len(ROWS))]
    return (unit(generator.normal(centres, noise)) * STATE_SCALE).round().astype(np.int8)


def test_the_lists_find_as_many_of_the_nearest_rows_as_is_reported():
    states = states_around(50, 0.5)
    index = train_index(states, ROWS)
    reported = fill_index(index, states, ROWS, QUERIES)
    similarity = keys_of(states, QUERIES) @ keys_of(states, ROWS).T
    found_similarity, found = index.search(keys_of(states, QUERIES), 50)
    recall = np.mean([np.isin(*pair) for pair in zip(found, similarity.argsort()[:, -50:], strict=True)])
    assert isinstance(index, faiss.IndexIVF)
    assert WANTED_RECALL <= reported == pytest.approx(recall, abs=0.01)
    assert found_similarity == pytest.approx(np.take_along_axis(similarity, found, 1), abs=0.01)


@pytest.mark.parametrize("themes", [1, 3])
def test_no_row_is_lost_where_nearly_all_are_equal(themes):
    states = states_around(themes, 0)
    index = train_index(states, ROWS)
    assert fill_index(index, states, ROWS, QUERIES) == 1
    assert index.invlists.compute_ntotal() == len(ROWS)


@pytest.mark.parametrize("is_of_format_4", [False, True])
def test_an_index_made_like_a_mapped_one_finds_what_that_does(tmp_path, is_of_format_4):
    states = states_around(50, 0.5)
    if is_of_format_4:
        index = faiss.index_factory(16, "IVF300,SQ8", faiss.METRIC_INNER_PRODUCT)
        index.train(keys_of(states, ROWS))
    else:
        index = train_index(states, ROWS)
    fill_index(index, states, ROWS, QUERIES)
    faiss.write_index(index, str(tmp_path / "index"))
    mapped = faiss.read_index(str(tmp_path / "index"), faiss.IO_FLAG_MMAP_IFC)

    copy = train_index(states, ROWS[:0], like=mapped)
    assert copy.ntotal == 0
    copy.add_with_ids(keys_of(states, ROWS), ROWS)
    queries = keys_of(states, QUERIES)
    assert np.array_equal(copy.search(queries, 10), mapped.search(queries, 10))


def test_a_copy_of_the_lists_forgets_the_rows_that_a_purge_removes():
    states = states_around(50, 0.5)
    index = train_index(states, ROWS)
    fill_index(index, states, ROWS, QUERIES)
    copy = faiss.deserialize_index(faiss.serialize_index(index))
    copy.remove_ids(faiss.IDSelectorBatch(QUERIES))
    before, after = (each.search(keys_of(states, QUERIES), 10)[1] for each in (index, copy))
    assert np.isin(QUERIES, before).all() and not np.isin(QUERIES, after).any()
