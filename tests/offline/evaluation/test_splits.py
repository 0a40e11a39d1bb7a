import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.visitors import Visitor
from offline.data.dataset import assemble
from offline.evaluation import cases
from offline.evaluation.splits import SPLITS, by_time, issr, leave_one_out, usual_split
from tests.walks import as_read, table


def numbered(users, **columns):
    """Each event has an item of its own: its row number."""
    return as_read(pl.DataFrame({"user_id": users, "item_id": map(str, range(len(users))), **columns}))


def parts(split):
    training, validation = (split.known.filter(validates=flag) for flag in (False, True))
    return [" ".join(part["item_id"]) for part in (training, validation, split.test)]


@pytest.mark.parametrize("name", SPLITS)
@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from("uvw"), st.integers(0, 5)), min_size=20, max_size=60))
def test_each_visitor_trains_then_validates_then_tests(name, rows):
    events = numbered([user for user, _ in rows], timestamp=[time for _, time in rows])
    split = SPLITS[name](events, 0)
    training, validation, test = (part.split() for part in parts(split))
    dataset = assemble(split.known)
    tails = dict(zip(dataset.visitors, dataset.validation_tails, strict=True))

    for user in events["user_id"].unique():
        own = [str(row) for row in sorted(range(len(rows)), key=lambda r: rows[r][1]) if rows[row][0] == user]
        assert [item for item in training + validation + test if item in own] == own
        assert tails.get(Visitor("user", user), 0) == len(set(own) & set(validation))
        for case in (case for case in split.cases if case.visitors == [Visitor("user", user)]):
            assert [*case.history, *case.targets] == own[: len(case.history) + len(case.targets)]
            assert case.history and set(case.targets) <= set(test)
    assert set(dataset.vocabulary.ids(range(len(dataset.vocabulary)))).isdisjoint(test)


def test_leave_one_out_takes_from_everyone_who_has_a_history():
    split = leave_one_out(as_read(table(ann="a b c d", bob="e f g", cy="h i", di="j")), 0)
    assert parts(split) == ["a b e h j", "c f", "d g i"]
    assert [case.targets for case in split.cases] == [["d"], ["g"], ["i"]]


@pytest.mark.parametrize("n", [4, 5, 10, 23, 30])
def test_issr_rounds_training_up_and_the_test_down(n):
    split = issr(numbered(["ann"] * n), 0)
    training, _, test = (part.split() for part in parts(split))
    assert (len(training), len(test)) == (math.ceil(7 * n / 10), n // 5)
    assert [case.targets for case in split.cases] == ([test] if test else [])


@pytest.mark.parametrize(
    ("times", "validation", "test"), [([None] * 40, "36 37", "38 39"), (range(40, 0, -1), "3 2", "1 0")]
)
def test_time_cuts_the_whole_file_and_falls_back_on_row_order(times, validation, test):
    events = numbered(list("uv") * 20, timestamp=pl.Series(times, dtype=pl.Int64))
    assert parts(by_time(events, 0))[1:] == [validation, test]
    assert usual_split(events) == ("time" if times[0] else "leave-one-out")


def test_where_sessions_are_many_each_gives_one_random_prefix(monkeypatch):
    monkeypatch.setattr(cases, "WANTED_CASES", 30)
    events = numbered([f"u{k // 10}" for k in range(2000)], session_id=[f"s{k // 5}" for k in range(2000)])
    drawn = by_time(events, 0).cases
    assert [int(case.targets[0]) // 5 for case in drawn] == list(range(380, 400))
    assert len({len(case.history) for case in drawn}) > 4
    assert by_time(events, 0).cases == drawn != by_time(events, 1).cases


def test_a_login_in_the_test_part_changes_nothing_known_yet_owns_the_session():
    split = leave_one_out(numbered([None, None, "ann"], session_id=["s"] * 3), 0)
    assert assemble(split.known).visitors == [Visitor("session", "s")]
    assert split.cases[0].visitors == [Visitor("user", "ann"), Visitor("session", "s")]


def test_browsing_brings_nothing_from_the_test():
    events = numbered(["ann"] * 40, timestamp=range(40))
    browsing = numbered(["x"] * 3, timestamp=[37, 38, 50])
    assert by_time(events, 0).permitted(browsing)["timestamp"].to_list() == [37]
    assert by_time(events, 0).permitted(as_read(table(x="a b")))["item_id"].to_list() == ["a", "b"]
    last_step = events.tail(2).with_columns(user_id=pl.lit("anonymous"))
    assert leave_one_out(events, 0).permitted(last_step).is_empty()
