"""Keeps several workers running.

uvicorn's own supervisor waits on one worker at a time, so one that is slow or just killed delays every
replacement by its whole timeout. It also stops all workers when one replacement cannot start.
"""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from dataclasses import dataclass
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any

from app.errors import SegueError
from app.workers.process import Worker
from app.workers.server import DRAIN_SECONDS, STOP_SIGNALS
from app.workers.spread import ABSENT, Spread

logger = logging.getLogger(__name__)

TURN_SECONDS = 0.2
"""Waits are counted in turns, not by the clock, so that a machine that was paused finds nobody late."""

HUNG_SECONDS = 60
"""A worker whose event loop stands still for this long is killed. A busy machine never takes so long."""

MAX_RETRY_SECONDS = 30
EXIT_SECONDS = DRAIN_SECONDS + 1.5

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""Forked workers share the libraries' 100 MB, and start at once. On macOS forking is not safe."""

MEMORY_FOLDER = "/dev/shm"
"""Counts are written through maps of sparse files. On a full disk that kills a worker, with SIGBUS."""


def supervise(listener: socket.socket, workers: int) -> None:
    """Returns after SIGTERM or SIGINT, once the workers have drained."""
    stops: list[int] = []
    for stop in STOP_SIGNALS:
        signal.signal(stop, lambda number, _: stops.append(number))
    # Spawned workers begin as `python -c`, which would put the working folder on their import path.
    os.environ["PYTHONSAFEPATH"] = "1"
    parent = MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None
    with TemporaryDirectory(prefix="segue-metrics-", dir=parent) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        if START_METHOD == "fork":
            import_module("app.main")  # For the workers to share.
            gc.freeze()  # Or a worker's collections would write to, and so copy, every shared page.
        supervisor = Supervisor(listener, workers, START_METHOD)
        try:
            while not stops:
                supervisor.turn(TURN_SECONDS)
                time.sleep(TURN_SECONDS)
        finally:
            supervisor.stop()


@dataclass
class _Place:
    spread: Spread
    worker: Worker | None = None
    wait: float = 0
    """Until an empty place is filled."""
    last_wait: float = 0


class Supervisor:
    def __init__(self, listener: socket.socket, workers: int, start_method: str) -> None:
        self._listener, self._start_method = listener, start_method
        counts: Any = multiprocessing.RawArray("i", [ABSENT] * workers)
        self._places = [_Place(Spread(counts, place)) for place in range(workers)]

    @property
    def workers(self) -> list[Worker]:
        return [place.worker for place in self._places if place.worker]

    def turn(self, elapsed: float) -> None:
        for worker in self.workers:
            worker.listen(elapsed)
        for place in self._places:
            place.wait -= elapsed
            if place.worker:
                self._check(place, place.worker)
            if not place.worker and place.wait <= 0:
                self._fill(place)

    def stop(self) -> None:
        # Left open here, the socket would go on queueing connections that no worker will accept.
        self._listener.close()
        for worker in self.workers:
            worker.process.terminate()
        deadline = time.monotonic() + EXIT_SECONDS
        for worker in self.workers:
            worker.process.join(max(0, deadline - time.monotonic()))
            worker.process.kill()
            worker.process.join()

    def _check(self, place: _Place, worker: Worker) -> None:
        pid, status = worker.process.pid, worker.process.exitcode
        if status is None:
            if worker.silence > HUNG_SECONDS:
                logger.error("Worker %d has stood still for %d s, and is killed.", pid, HUNG_SECONDS)
                worker.process.kill()
                worker.silence = 0
        elif worker.failed_to_start:
            self._retry_later(place)
        else:
            logger.warning("Worker %d ended with status %d, and is replaced.", pid, status)
            place.worker, place.last_wait = None, 0
            place.spread.set_accepting(False)

    def _fill(self, place: _Place) -> None:
        try:
            place.worker = Worker(self._listener, place.spread, self._start_method)
        except OSError:
            logger.exception("No process could be created.")
            self._retry_later(place)

    def _retry_later(self, place: _Place) -> None:
        if not any(worker.is_serving for worker in self.workers):
            raise SegueError("A worker could not start, and none is serving. Its reason is above.")
        place.worker = None
        place.wait = place.last_wait = min(2 * place.last_wait or 1, MAX_RETRY_SECONDS)
        logger.error("A worker could not start. The others go on, and it is tried again in %d s.", place.wait)
