import polars as pl

from benchmarks.synthetic import generate, write
from offline.reading.catalogue import read_catalogue
from offline.reading.events import read_events


def test_the_seed_decides_the_shop():
    one, same, other = (generate(2_000, 300, seed) for seed in (1, 1, 2))
    assert one.events.equals(same.events) and one.catalogue.equals(same.catalogue)
    assert not one.events.equals(other.events)


def test_the_files_are_read_whole_and_every_item_occurs(tmp_path):
    write(tmp_path, events=2_000, items=1_500)
    events = read_events(tmp_path / "events.parquet").frame
    catalogue = read_catalogue(tmp_path / "items.parquet").frame
    assert len(events) == 2_000 and events["timestamp"].is_sorted()
    assert set(events["item_id"]) == set(catalogue["item_id"]) == set(map(str, range(1_500)))
    assert 0 < events["user_id"].null_count() < len(events)


def test_popularity_has_a_long_tail_and_sessions_keep_to_a_category():
    events, catalogue = generate(50_000, 2_500)
    counts = events["item_id"].value_counts(sort=True)["count"]
    assert counts.head(250).sum() > 0.4 * len(events)
    stays = pl.col("category") == pl.col("category").shift().over("session_id")
    assert events.join(catalogue, on="item_id", maintain_order="left").select(stays.mean()).item() > 0.7
