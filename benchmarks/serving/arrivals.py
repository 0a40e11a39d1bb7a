"""Posts at a fixed mean rate whether or not the service keeps up, as independent visitors would.

A latency runs from when its request was due, so a stall counts against every request that it delays.
"""

import socket
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing
from select import select
from urllib.parse import urlsplit

import numpy as np
import orjson
from httptools import HttpResponseParser

from tests.servers import PATIENCE_SECONDS, SERVER_KEY

CONNECTIONS = 64
"""A request that finds them all busy waits for one, as it would in a proxy."""


class _Connection:
    def __init__(self, address: tuple[str | None, int]) -> None:
        self._address = address
        self._open()

    def _open(self) -> None:
        self._socket, self._parser = socket.create_connection(self._address), HttpResponseParser(self)
        self.fileno, self._is_kept = self._socket.fileno, True

    def close(self) -> None:
        self._socket.close()

    def send(self, request: bytes, due: float) -> None:
        self.due, self._is_answered = due, False
        self._socket.sendall(request)

    def receive(self) -> bool:
        """Whether the answer is whole now."""
        if not (data := self._socket.recv(2**16)):
            raise ConnectionError("The service closed a connection.")
        self._parser.feed_data(data)
        if not self._is_kept:  # The answer said `Connection: close`.
            self.close()
            self._open()
        return self._is_answered

    def on_message_complete(self) -> None:
        if (status := self._parser.get_status_code()) != 200:
            raise ConnectionError(f"The service answered {status}.")
        self._is_answered, self._is_kept = True, self._parser.should_keep_alive()


def post(url: str, bodies: Sequence[object], rate: float) -> np.ndarray:
    """Each body once, in a Poisson process. Returns the milliseconds that each took."""
    address = urlsplit(url)
    head = f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {SERVER_KEY}\r\n"
    form = f"{head}Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b".encode()
    requests = [form % (len(body), body) for body in map(orjson.dumps, bodies)]
    with ExitStack() as stack:
        free: deque[_Connection] = deque()
        for _ in range(CONNECTIONS):
            free.append(stack.enter_context(closing(_Connection((address.hostname, address.port or 80)))))
            time.sleep(0.002)  # Opened all at once, they would go to whichever worker woke first.
        gaps = np.random.default_rng(0).exponential(1 / rate, len(requests))
        schedule = deque(zip(requests, (time.perf_counter() + gaps.cumsum()).tolist(), strict=True))
        return 1_000 * np.array(_follow(schedule, free))


def _follow(schedule: deque[tuple[bytes, float]], free: deque[_Connection]) -> list[float]:
    """It waits in `select`, as an event loop's timers are no finer than a millisecond."""
    busy: list[_Connection] = []
    seconds = []
    while schedule or busy:
        wait = schedule[0][1] - time.perf_counter() if schedule and free else PATIENCE_SECONDS
        if wait <= 0:
            busy.append(free.popleft())
            busy[-1].send(*schedule.popleft())
            continue
        readable = select(busy, [], [], wait)[0]
        if not readable and wait == PATIENCE_SECONDS:
            raise TimeoutError("The service stopped answering.")
        for connection in filter(_Connection.receive, readable):
            seconds.append(time.perf_counter() - connection.due)
            busy.remove(connection)
            free.append(connection)
    return seconds
