"""Reading an experiment's exposures and their outcomes. It is imported late, as it needs polars."""

import asyncio
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from app.experiments.analysis import analyse
from app.experiments.attribution import LIST
from app.experiments.definition import Experiment
from app.experiments.report import Report
from app.heap import give_back_memory
from app.privacy.rows import is_covered
from app.privacy.tombstones import Tombstones
from app.settings import Settings
from app.store.events import SECOND, microseconds, now
from app.store.interface import Store
from app.store.tables import Table, open_table

CLOCK_GAP = 600 * SECOND
"""How far the store's clock, which gives positions, may be behind a worker's."""

UNIT = (
    pl.when(pl.col("assigned_by") == "user")
    .then("user:" + pl.col("user_id"))
    .otherwise("session:" + pl.col("session_id"))
)


async def report_on(experiment: Experiment, store: Store, settings: Settings) -> Report:
    # In this order, every outcome's exposure is read too.
    is_outcome = pl.col("recommendation_id").is_not_null()
    outcomes = await open_table(store, "events", settings.archive, is_outcome, _start(experiment))
    exposures = await _exposures(experiment, store, settings)

    def work_out() -> Report:
        with outcomes.parts() as events, exposures.parts() as parts:
            lists = (part.with_columns(unit=UNIT) for part in parts)
            report = analyse(experiment, lists, events, now(), settings.data_dir)
        give_back_memory()
        return report

    return await asyncio.to_thread(work_out)


async def exposures_file(
    experiment: Experiment, store: Store, settings: Settings, tombstones: Tombstones
) -> IO[bytes]:
    """As Parquet, without the deleted visitors whom the purge has yet to reach. Closing it removes it."""
    exposures = await _exposures(experiment, store, settings)

    def write() -> IO[bytes]:
        file = TemporaryFile(dir=settings.data_dir)  # noqa: SIM115
        kept = (rows.filter(~is_covered(rows, tombstones)).drop("position") for rows in _distinct(exposures))
        schema = exposures.logged.drop("position").schema
        register_io_source(lambda *_: kept, schema=schema).sink_parquet(file)
        file.seek(0)
        return file

    return await asyncio.to_thread(write)


def _distinct(exposures: Table) -> Iterator[pl.DataFrame]:
    """Without the second copy of one that was stored twice."""
    with exposures.parts() as parts:
        hashes = np.concatenate([part.select(LIST).collect().to_series().to_numpy() for part in parts])
    hashes.sort()
    repeated = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]])
    del hashes
    ids, seen = pl.col("recommendation_id"), pl.Series(dtype=pl.String)
    with exposures.parts() as parts:
        for part in parts:
            rows = part.collect().filter(ids.is_first_distinct(), ~ids.is_in(seen.implode()))
            seen.append(rows.filter(LIST.is_in(repeated.implode()))["recommendation_id"])
            yield rows


async def _exposures(experiment: Experiment, store: Store, settings: Settings) -> Table:
    wanted = pl.col("experiment_id") == experiment.id
    return await open_table(store, "exposures", settings.archive_of("exposures"), wanted, _start(experiment))


def _start(experiment: Experiment) -> int:
    return microseconds(experiment.started) - CLOCK_GAP
