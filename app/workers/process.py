"""A worker's process, as its supervisor sees it. No look at it ever waits."""

import logging
import multiprocessing
import signal
import socket
from contextlib import suppress
from multiprocessing.connection import Connection

from app.logs import configure_logs
from app.workers.server import Server
from app.workers.spread import Spread

logger = logging.getLogger(__name__)

_STOPPED_FROM_OUTSIDE = (0, -signal.SIGTERM, -signal.SIGKILL)


class Worker:
    def __init__(self, listener: socket.socket, spread: Spread) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._beats, beats = spawn.Pipe(duplex=False)
        self.process = spawn.Process(target=_work, args=(listener, beats, spread))
        with beats:
            self.process.start()
        self.has_served = False
        self.silence = 0.0
        """Seconds since its last heartbeat. Starting may take any time, and does not count."""

    @property
    def is_serving(self) -> bool:
        return self.has_served and self.process.is_alive()

    @property
    def failed_to_start(self) -> bool:
        return not self.has_served and self.process.exitcode not in (None, *_STOPPED_FROM_OUTSIDE)

    def listen(self, elapsed: float) -> None:
        if self.has_served:
            self.silence += elapsed
        with suppress(EOFError):
            while self._beats.poll():
                self._beats.recv_bytes()
                self.has_served, self.silence = True, 0


def _work(listener: socket.socket, beats: Connection, spread: Spread) -> None:
    configure_logs()
    try:
        Server(lambda: beats.send_bytes(b"."), spread).work(listener)
    except Exception:
        # multiprocessing would print it past the log.
        logger.exception("The worker failed.")
        raise SystemExit(1) from None
