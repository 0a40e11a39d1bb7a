import polars as pl
import pytest

from offline.evaluation.splits import shuffled
from offline.inputs import Tables
from tests.walks import ITEMS, as_read, titles, walks


def anonymous(events):
    return as_read(events.rename({"user_id": "session_id"}).with_columns(pl.col("timestamp") + 1))


SAME = anonymous(walks(seed=1, prefix="s"))


@pytest.mark.parametrize(
    ("users", "browsing", "is_kept"),
    [
        (200, SAME, True),
        (200, shuffled(SAME, 0), False),
        (
            200,
            SAME.with_columns(item_id="i" + (pl.col("item_id").str.slice(1).cast(int) * 7 % ITEMS).cast(str)),
            False,
        ),
        (200, SAME.with_columns(item_id=pl.col("item_id") + "00").remove(item_id="i000"), True),
        (10, shuffled(SAME, 0), True),
    ],
    ids=["alike", "noise", "other ids", "other items", "too few events to judge by"],
)
def test_browsing_is_left_out_only_if_it_points_the_wrong_way(users, browsing, is_kept, capsys):
    catalogue = titles(100 * ITEMS).with_columns(attributes=pl.lit("{}"))
    dataset = Tables(as_read(walks(users)), catalogue, browsing).dataset()
    assert (len(dataset.sequences) > users) == is_kept
    assert ("browsing is left out" in capsys.readouterr().out) != is_kept
