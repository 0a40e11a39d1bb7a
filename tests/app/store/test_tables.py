"""A stream's rows, read a few files at a time."""

from contextlib import aclosing

import orjson
import polars as pl
import pytest

from app.errors import SegueError
from app.experiments.definition import Experiment
from app.experiments.results import exposures_file
from app.privacy.tombstones import Tombstones
from app.settings import Settings
from app.store import archive_files
from app.store.archive import Archiver
from app.store.archive_files import all_files, cut_down, read_columns
from app.store.backends import open_store
from app.store.tables import open_table, read_table

pytestmark = pytest.mark.anyio


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path)


@pytest.fixture
def folder(settings):
    return settings.archive_of("exposures")


@pytest.fixture
async def store(settings, folder, monkeypatch):
    """Three files, whose rows the log has too, and one row that only the log has."""
    monkeypatch.setattr(archive_files, "FILES_A_SCAN", 2)
    async with aclosing(open_store(settings)) as store:
        archiver = Archiver(store, folder, stream="exposures")
        for ids in ("aab", "c", "bd", "ae"):
            await archiver.run(60)
            rows = ({"experiment_id": "1", "recommendation_id": id, "timestamp": 1} for id in ids)
            await store.append_exposures(list(map(orjson.dumps, rows)))
        yield store


async def trim(store, folder):
    await store.trim_log(read_columns(all_files(folder)[-1])["position"].max(), "exposures")


async def test_a_row_comes_once_whether_or_not_the_log_still_has_it(store, folder):
    for _ in range(2):
        table = await read_table(store, "exposures", folder, pl.col("recommendation_id") != "c")
        assert "".join(table["recommendation_id"]) == "aabbdae"
        await trim(store, folder)


async def test_a_purge_or_an_expiry_under_way_does_not_upset_a_reader(store, folder):
    await trim(store, folder)
    first, _, last = all_files(folder)
    with (await open_table(store, "exposures", folder, pl.lit(True))).parts() as parts:
        part = next(parts)
        cut_down(first, read_columns(first).clear())
        last.unlink()
        assert "".join(part.collect()["recommendation_id"]) == "aabc"
        assert ["".join(each.collect()["recommendation_id"]) for each in parts] == ["ae"]


async def test_a_file_that_is_damaged_inside_is_named(store, folder):
    await trim(store, folder)
    damaged = all_files(folder)[1]
    with damaged.open("r+b") as file:
        file.write(b"PAR1" + 60 * b"\xff")
    with pytest.raises(SegueError, match=f"{damaged.name} cannot be read"):
        await read_table(store, "exposures", folder, pl.lit(True))


async def test_a_download_has_an_exposure_once_wherever_its_copies_are(store, settings, folder):
    await trim(store, folder)
    arms = [{"name": name, "weight": 1} for name in "ab"]
    experiment = Experiment(name="test", id="1", started="2020-01-01T00:00Z", arms=arms)
    with await exposures_file(experiment, store, settings, Tombstones()) as file:
        assert "".join(pl.read_parquet(file)["recommendation_id"]) == "abcde"
