"""A worker's upkeep, when its disk is full, its version is damaged or another replica is set up wrongly."""

import gc
import resource
import shutil
import weakref
from contextlib import AsyncExitStack, aclosing, contextmanager

import pytest

from app import upkeep
from app.bundle.versions import ModelStore
from app.engine.query import Query
from app.service import Service
from app.settings import Settings
from app.store import sqlite
from app.store.backends import open_store
from app.visitors import Visitor
from benchmarks.faults.versions import publish
from tests.posting import visit
from tests.servers import RedisServer, SegueServer, until

pytestmark = pytest.mark.anyio


@pytest.fixture
def settings(model_store, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(upkeep, "REFUSAL_SECONDS", 0.05)
    return Settings(model_store=shutil.copytree(model_store, tmp_path / "models"), data_dir=tmp_path)


def service_on(store, settings):
    return Service(settings, store, lambda *_: None)


def damage_a_new_version(settings):
    """Returns the way to restore it."""
    versions = ModelStore(settings.model_store)
    file = next(versions.folder(publish(versions, refreshed=True)).rglob("*.npy"))
    hidden = file.rename(settings.data_dir / file.name)
    return lambda: hidden.rename(file)


async def test_a_worker_that_cannot_write_to_sqlite_serves_histories_and_recovers(settings, monkeypatch):
    async with aclosing(open_store(settings)) as store, service_on(store, settings).upkeep.running():
        pass
    monkeypatch.setattr(sqlite, "RENEWAL_SHARE", 1)
    async with aclosing(open_store(settings)) as store:
        writer, service = store._writer._connection, service_on(store, settings)
        writer.execute("PRAGMA query_only = ON")
        async with service.upkeep.running():
            await until(lambda: service.upkeep.fault)
            assert await service.history([Visitor("user", "u7")])
            writer.execute("PRAGMA query_only = OFF")
            await until(lambda: not service.upkeep.fault)


@contextmanager
def no_file_can_grow():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_096, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("is_new", [False, True])
async def test_a_worker_with_no_room_to_open_sqlite_serves_and_recovers(settings, is_new):
    if not is_new:
        await open_store(settings).aclose()
    async with AsyncExitStack() as stack:
        with no_file_can_grow():
            service = service_on(await stack.enter_async_context(aclosing(open_store(settings))), settings)
            await stack.enter_async_context(service.upkeep.running())
            assert await service.history([Visitor("user", "u7")]) is None
            [outcome] = await service.rank([(Query(["i1"]), [])])
            assert outcome.ranking.items and not outcome.fallback and service.upkeep.fault
        await until(lambda: not service.upkeep.fault)
        assert await service.record(visit("i1")) == 1
        assert await service.history([Visitor("user", "u7")])


async def test_the_watch_on_the_store_outlives_an_unforeseen_failure(settings, monkeypatch, caplog):
    looks = []
    async with aclosing(open_store(settings)) as store, service_on(store, settings).upkeep.running():
        monkeypatch.setattr(store, "check", lambda: looks.append(None))  # It cannot be awaited.
        await until(lambda: len(looks) > 2)
    assert caplog.text.count("The look at the store") == 1


async def test_a_restored_version_is_taken_up_and_the_old_one_freed_at_once(settings, request):
    restore = damage_a_new_version(settings)
    request.addfinalizer(gc.enable)
    gc.disable()
    async with aclosing(open_store(settings)) as store:
        service = service_on(store, settings)
        async with service.upkeep.running():
            old = weakref.ref(service.release.engine.catalogue)
            assert service.upkeep.version_refused
            restore()
            await until(lambda: not service.upkeep.version_refused and old() is None)
            assert service.release.version == ModelStore(settings.model_store).current_version()


async def test_a_replica_with_a_data_folder_of_its_own_is_warned_once(settings, tmp_path, caplog):
    async def run_in(folder):
        own = Settings(model_store=settings.model_store, data_dir=folder, redis_url=redis.url, live_events=0)
        async with aclosing(open_store(own)) as store:
            upkept = service_on(store, own).upkeep
            for _ in range(2):
                await upkept._compare_folders()
        return caplog.text.count("Share SEGUE_DATA_DIR")

    (tmp_path / "mounted elsewhere").symlink_to(tmp_path)
    (tmp_path / "own").mkdir()
    with RedisServer(tmp_path) as redis:
        assert [await run_in(tmp_path / name) for name in (".", "mounted elsewhere", "own")] == [0, 0, 1]


def test_the_service_starts_on_the_version_before_a_damaged_one(settings, bundle):
    damage_a_new_version(settings)
    with SegueServer(settings.model_store, settings.data_dir) as server:
        assert server.recommend(history=["i1"])["model_version"] == bundle.manifest.version
