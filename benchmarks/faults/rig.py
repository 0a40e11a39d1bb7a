"""A service with two workers, and the means to watch and harm them. It needs Linux."""

import json
import os
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from app.bundle.versions import ModelStore
from app.settings import Settings
from tests.servers import RedisServer, SegueServer, eventually

WORKERS = 2
SETTINGS = {"workers": WORKERS, "archive_seconds": 2, "live_events": 10_000}
"""Every new worker and version fills its live memory first, so a small one keeps the run short."""


@dataclass
class Rig:
    server: SegueServer
    settings: Settings
    redis: RedisServer
    """It is never started for SQLite."""
    redis_folder: Path
    withdrawn: dict[str, float] = field(default_factory=dict)
    """Items, and since when they have been unavailable."""

    @property
    def versions(self) -> ModelStore:
        return ModelStore(self.settings.model_store)

    def workers(self, that_logged: str = "Application startup complete") -> list[int]:
        """Of those that are alive, oldest first."""
        pid = self.server.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        lines = (line for line in self.server.output.splitlines() if that_logged in line)
        pids = {json.loads(line)["pid"] for line in lines}
        return [child for child in map(int, children) if child in pids]

    def await_workers(self, that_logged: str = "Application startup complete") -> None:
        eventually(
            lambda: self.server.process.poll() is not None or len(self.workers(that_logged)) == WORKERS
        )
        assert self.server.process.poll() is None, "the service has ended"

    def kill_workers(self, count: int = WORKERS) -> None:
        """Returns once they have been replaced. With all of them new, every answer is a newcomer's."""
        victims = self.workers()[:count]
        for victim in victims:
            os.kill(victim, signal.SIGKILL)
        eventually(lambda: not set(victims) & set(self.workers()))
        self.await_workers()

    def withdraw_an_item(self) -> None:
        """The most popular, which every fallback would otherwise begin with."""
        item = self.server.recommend(history=[])["items"][0]["item_id"]
        change = {"items": [{"item_id": item, "available": False}]}
        self.server.admin.put("/items", json=change).raise_for_status()
        self.withdrawn[item] = time.monotonic()


@contextmanager
def open_rig(
    model_store: Path, store: str, data: Path | None = None, redis_folder: Path | None = None
) -> Iterator[Rig]:
    """Serves a copy of the model store. Logs stay off the disks that are given."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        redis, redis_folder = RedisServer(folder), redis_folder or folder
        redis.command += ["--dir", str(redis_folder)]
        if store == "forgetful-redis":
            redis.command += ["--appendonly", "no"]
        places = {
            "model_store": shutil.copytree(model_store, folder / "model_store"),
            "data_dir": data or folder / "data",
            "redis_url": None if store == "sqlite" else stack.enter_context(redis).url,
        }
        server = SegueServer(folder=folder, **SETTINGS, **places)
        rig = Rig(stack.enter_context(server), Settings(**places), redis, redis_folder)
        try:
            rig.await_workers()
            yield rig
        except AssertionError:
            print(*server.output.splitlines()[-20:], sep="\n")
            raise
