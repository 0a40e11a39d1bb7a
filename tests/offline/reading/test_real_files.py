"""Published data sets, read as they stand from the folder that SEGUE_TEST_DATA names."""

import os
from pathlib import Path

import pytest

from offline.reading.catalogue import read_catalogue
from offline.reading.events import read_events

DATA = Path(os.environ.get("SEGUE_TEST_DATA", ""))
pytestmark = pytest.mark.skipif(not os.environ.get("SEGUE_TEST_DATA"), reason="SEGUE_TEST_DATA is not set")


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("ml-1m/events.csv.gz", 999_611, ("1", None, "3186", None)),
        ("lastfm/events.csv.gz", 52_551, ("1", None, "1", None)),
        ("beauty/events.csv.gz", 198_502, ("1", None, "1", None)),
        ("sports/events.csv.gz", 296_337, ("1", None, "1", None)),
        ("retailrocket/events.csv.gz", 685_984, (None, "1", "1", None)),
        ("ml-latest-small/ratings.csv", 100_836, ("1", None, "1", 964982703_000000)),
        ("movietweetings/ratings.dat", 141_695, ("1", None, "0054890", 1381945744_000000)),
        ("formats/ml-100k.u.data", 100_000, ("196", None, "242", 881250949_000000)),
        ("formats/diginetica-views.csv", 12_391, (None, "1", "81766", 1462752526_309000)),
    ],
)
def test_events(name, count, first):
    frame = read_events(DATA / name).frame
    assert (frame.height, frame.row(0)[:4]) == (count, first)


@pytest.mark.parametrize(
    ("name", "count", "item_id", "title"),
    [
        ("ml-1m/movies.dat", 3_883, "73", "Misérables, Les (1995)"),
        ("ml-latest-small/movies.csv", 9_742, "73", "Misérables, Les (1995)"),
        ("movietweetings/movies.dat", 12_611, "0002844", "Fantômas - À l'ombre de la guillotine (1913)"),
    ],
)
def test_catalogues(name, count, item_id, title):
    frame = read_catalogue(DATA / name).frame
    assert (frame.height, frame.filter(item_id=item_id)["title"].item()) == (count, title)
