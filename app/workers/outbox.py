"""Sends an answer's head and body together. uvicorn writes them apart, and a write is its main cost."""

import asyncio


class Outbox:
    """What uvicorn needs of a transport to answer. No route streams, so an answer is held until whole."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self.is_closing = transport, transport.is_closing
        self._held = b""

    def write(self, data: bytes) -> None:
        self._held += data
        if data.startswith(b"HTTP/1.1 100 "):  # The caller is waiting for this before it sends its body.
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)

    def close(self) -> None:
        self.flush()
        self._transport.close()
