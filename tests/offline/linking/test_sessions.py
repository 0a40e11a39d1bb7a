from itertools import groupby

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.linking import sessions as module
from offline.linking.sessions import HOUR, cut_sessions, numbered
from offline.linking.settings import LinkSettings

ITEMS = pl.DataFrame({"page": [0, 1, 2], "item": [0, 1, 2]})
IDS = pl.Series(["a", "b", "c"])
SECOND = HOUR // 3_600


def cut(views, buckets=1, **options):
    """Views are (visitor, timestamp, page). Page 3 is not linked."""
    schema = dict.fromkeys(("visitor", "timestamp", "page"), pl.Int64)
    frame = pl.LazyFrame(views, schema, orient="row").with_columns(is_bot=False)
    parts = [frame.filter(pl.col("visitor") % buckets == bucket) for bucket in range(buckets)]
    return cut_sessions(parts, ITEMS, LinkSettings(**options))


logs = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 20).map(HOUR.__mul__), st.integers(0, 3)),
    min_size=5,
    max_size=40,
    unique_by=lambda view: view[:2],
)


@settings(max_examples=40)
@given(logs, st.integers(1, 3), st.integers(0, 2))
def test_sessions_are_those_of_a_plain_loop(views, buckets, longer_than):
    expected = []
    for _, own in groupby(sorted(view for view in views if view[2] != 3), key=lambda view: view[0]):
        last = None
        for _, time, page in own:
            if last is None or time - last >= 4 * HOUR:
                expected.append(([], []))
            expected[-1][0].append(page)
            expected[-1][1].append(last := time)
    found, _ = cut(views, buckets, longer_than=longer_than)
    assert sorted(found.rows()) == sorted(each for each in expected if len(each[0]) > longer_than)


@settings(max_examples=30)
@given(logs, st.permutations(range(4)))
def test_the_output_is_the_same_whoever_made_each_session(views, renamed):
    views = [*views, (0, 99 * HOUR, 0)]
    swapped = [(renamed[visitor], time, page) for visitor, time, page in reversed(views)]
    first, second = (pl.concat(numbered(cut(log, 2, longer_than=0)[0], IDS)) for log in (views, swapped))
    assert first.equals(second)


def test_parts_join_into_one_table(monkeypatch):
    sessions, _ = cut(
        [(visitor, visitor + step, step) for visitor in range(9) for step in range(3)], longer_than=0
    )
    whole = pl.concat(numbered(sessions, IDS))
    monkeypatch.setattr(module, "VIEWS_A_PART", 7)
    assert pl.concat(numbered(sessions, IDS)).equals(whole)
    assert whole["item_id"].to_list() == ["a", "b", "c"] * 9


def test_fast_and_tireless_visitors_are_bots_but_a_log_of_dates_is_not():
    fast = [(0, step * SECOND, step % 4) for step in range(31)]
    tireless = [(1, step * 80 * SECOND, step % 4) for step in range(1_001)]
    dated = [(2, 0, step % 3) for step in range(50)]
    brisk = [(3, step * 2 * SECOND, step % 3) for step in range(40)]
    sessions, counts = cut(fast + tireless + dated + brisk)
    assert sorted(sessions["item"].list.len()) == [40, 50]
    assert (counts["visitors"], counts["human_visitors"]) == (4, 2)


def test_a_view_that_was_logged_twice_counts_once_but_a_reload_stays():
    sessions, _ = cut([(0, 1, 0), (0, 1, 0), (0, 2, 0), (0, 2, 1)], longer_than=0)
    assert sessions.rows() == [([0, 0, 1], [1, 2, 2])]
