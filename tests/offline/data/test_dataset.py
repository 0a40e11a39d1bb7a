import numpy as np
import polars as pl
import pytest

from app.visitors import MAX_HISTORY, Visitor
from offline.data.dataset import assemble
from tests.walks import as_read, table


def listed(dataset):
    sequences = dataset.sequences
    runs = zip(dataset.visitors, sequences.starts, sequences.bounds[1:], strict=True)
    return [(visitor, " ".join(dataset.vocabulary.ids(sequences.items[a:b]))) for visitor, a, b in runs]


def catalogue(*ids):
    return pl.DataFrame({"item_id": ids, "title": [id.upper() for id in ids], "attributes": "{}"})


def test_times_that_are_equal_in_float32_still_decide_the_order():
    times = pl.Series("timestamp", [1_700_000_060, 1_700_000_030, 1_700_000_001]) * 1_000_000
    dataset = assemble(as_read(table(ann="c b a").with_columns(times)))
    assert listed(dataset) == [(Visitor("user", "ann"), "a b c")]


@pytest.mark.parametrize("time", [None, 5])
def test_row_order_settles_equal_times_and_gives_the_rows(time):
    events = pl.concat([table(bob="z m"), table(ann="y a"), table(bob="b")])
    dataset = assemble(as_read(events.with_columns(timestamp=pl.lit(time, pl.Int64))))
    assert [items for _, items in listed(dataset)] == ["z m b", "y a"]
    assert dataset.vocabulary.ids(range(5)) == ["z", "m", "b", "y", "a"]


def test_a_session_joins_its_user_unless_it_had_several():
    rows = [
        *((None, "s1", "a"), ("1", "s1", "b"), ("1", None, "c")),
        (None, "1", "d"),
        *((None, "shared", "e"), ("2", "shared", "f"), ("3", "shared", "g")),
    ]
    events = pl.DataFrame(rows, schema=["user_id", "session_id", "item_id"], orient="row")
    assert listed(assemble(as_read(events))) == [
        (Visitor("user", "1"), "a b c"),
        (Visitor("session", "1"), "d"),
        (Visitor("session", "shared"), "e"),
        (Visitor("user", "2"), "f"),
        (Visitor("user", "3"), "g"),
    ]


def test_a_bot_keeps_only_its_latest_events():
    dataset = assemble(as_read(table(bot=" ".join(map(str, range(50_000))), ann="1 2")))
    assert dataset.sequences.lengths.tolist() == [MAX_HISTORY, 2]
    assert listed(dataset)[0][1].endswith("49998 49999")
    assert dataset.notes == ["Dropped 45,000 events: only a visitor's latest 5,000 count."]


def test_browsing_brings_only_the_sites_items_and_no_users():
    dataset = assemble(as_read(table(ann="a b")), catalogue("a", "c", "d"), as_read(table(x="a foreign c")))
    assert [items for _, items in listed(dataset)] == ["a b", "a c"]
    assert (dataset.own_count, len(dataset.histories.user_ids), dataset.sequences.item_count) == (1, 1, 3)
    assert [dataset.catalogue.titles[row] for row in range(4)] == ["A", "", "C", "D"]
    assert dataset.notes == [
        "Items with events that are not in the catalogue, and so have no title: 1.",
        "Browsing rows dropped because neither events nor catalogue has their item: 1.",
    ]


@pytest.mark.parametrize(
    ("session", "times", "kept"),
    [
        ("other", [1, 2, 3], "b"),
        ("s", None, "b"),
        ("ann", None, "b"),
        ("other", None, "a b b"),
        ("other", 1, "a b b"),
    ],
)
def test_browsing_that_copies_the_events_is_dropped_but_not_for_a_chance_likeness(session, times, kept):
    events = table(ann="a b c").with_columns(
        session_id=pl.lit("s"), timestamp=pl.Series(np.broadcast_to(times, 3).tolist(), dtype=pl.Int64)
    )
    browsing = events.with_columns(
        user_id=pl.lit(None, pl.String), session_id=pl.lit(session), item_id=pl.Series(["a", "b", "b"])
    )
    assert listed(assemble(as_read(events), None, as_read(browsing)))[1] == (
        Visitor("session", session),
        kept,
    )


def test_browsing_with_no_known_item_is_dropped_whole():
    dataset = assemble(as_read(table(ann="a b")), None, as_read(table(x="y z")))
    assert len(dataset.sequences) == 1


@pytest.mark.parametrize(("items", "rare"), [("a b c d", True), ("a a b b c", True), ("a b a c", False)])
def test_coming_back_is_a_repeat_and_reloading_is_not(items, rare):
    assert assemble(as_read(table(ann=items, bob="a b"))).repeats_are_rare is rare
