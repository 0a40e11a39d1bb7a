"""The faults. Each yields while it lasts, and mends what an operator or a restart policy would."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from benchmarks.faults.disk import full
from benchmarks.faults.rig import Rig
from benchmarks.faults.versions import mapped_versions, publish, publish_corrupt
from tests.servers import eventually

VERSIONS = 20
KILLS = 3
SCRAPES = 10

Strike = Callable[[Rig], AbstractContextManager[None]]


class Fault(NamedTuple):
    name: str
    strike: Strike
    outcomes: frozenset[str] = frozenset()
    """How calls must fail under it, and the only ways in which they may."""
    kills_workers: bool = False
    """All of them, once it has been felt."""
    chances: frozenset[str] = frozenset()
    """How calls may also fail, if a race goes badly."""


@contextmanager
def workers_killed(rig: Rig) -> Iterator[None]:
    for _ in range(KILLS):
        rig.kill_workers(1)
    yield


@contextmanager
def redis_killed(rig: Rig) -> Iterator[None]:
    rig.redis.kill()
    yield
    rig.redis.start()


@contextmanager
def redis_stopped(rig: Rig) -> Iterator[None]:
    rig.redis.stop()
    yield
    rig.redis.start()


@contextmanager
def redis_paused(rig: Rig) -> Iterator[None]:
    with rig.redis.paused():
        yield


@contextmanager
def redis_out_of_memory(rig: Rig) -> Iterator[None]:
    rig.redis.client.config_set("maxmemory", 1)
    yield
    rig.redis.client.config_set("maxmemory", 0)


@contextmanager
def redis_disk_full(rig: Rig) -> Iterator[None]:
    with full(rig.redis_folder):
        # With `appendfsync always`, Redis exits at the first write that fails.
        eventually(lambda: rig.redis.process.poll() is not None)
        yield
    rig.redis.start()


@contextmanager
def data_disk_full(rig: Rig) -> Iterator[None]:
    with full(rig.settings.data_dir):
        eventually(lambda: rig.server.gauge("archive_failing"))
        yield


@contextmanager
def versions_swapped(rig: Rig) -> Iterator[None]:
    for _ in range(VERSIONS // 2):
        _await_served(rig, publish(rig.versions, refreshed=False))
        _await_served(rig, publish(rig.versions, refreshed=True))
        _await_served(rig, rig.versions.roll_back())
    yield


@contextmanager
def version_corrupt(rig: Rig) -> Iterator[None]:
    sound = rig.versions.require_current()
    rig.await_workers(that_logged=f"{publish_corrupt(rig.versions)} cannot be opened")
    yield
    assert rig.server.recommend(history=[])["model_version"] == sound and rig.server.gauge("version_refused")
    rig.versions.roll_back()
    eventually(lambda: not any(rig.server.gauge("version_refused") for _ in range(SCRAPES)))


def _await_served(rig: Rig, version: str) -> None:
    """Until it answers, and every worker has let go of all others."""
    eventually(lambda: rig.server.recommend(history=[])["model_version"] == version)
    eventually(lambda: all(mapped_versions(rig.versions, pid) == {version} for pid in rig.workers()))


UNWRITABLE = frozenset({"store_unavailable"})
AWAY = UNWRITABLE | {"degraded"}

REDIS_FAULTS = [
    Fault("Redis killed", redis_killed, AWAY),
    Fault("Redis paused", redis_paused, AWAY),
    Fault("Redis restarted", redis_stopped, AWAY),
    Fault("Redis killed, then workers killed", redis_killed, AWAY, kills_workers=True),
    Fault("Redis paused, then workers killed", redis_paused, AWAY, kills_workers=True),
    Fault("Redis out of memory, then workers killed", redis_out_of_memory, UNWRITABLE, kills_workers=True),
    Fault("Redis's disk full", redis_disk_full, AWAY),
]


def faults_of(store: str) -> list[Fault]:
    on_full_disk = UNWRITABLE if store == "sqlite" else frozenset()
    return [
        # First, as each swap fills a live memory with all events so far.
        Fault(f"{VERSIONS} versions, {VERSIONS // 2} rollbacks", versions_swapped),
        Fault(f"One worker killed, {KILLS} times", workers_killed, frozenset({"broken"})),
        *(() if store == "sqlite" else REDIS_FAULTS),
        Fault("Data disk full", data_disk_full, on_full_disk),
        Fault(
            "Data disk full, then workers killed",
            data_disk_full,
            on_full_disk,
            kills_workers=True,
            chances=AWAY if store == "sqlite" else frozenset(),
        ),
        Fault("A corrupt version", version_corrupt),
        Fault("A corrupt version, then workers killed", version_corrupt, kills_workers=True),
    ]
