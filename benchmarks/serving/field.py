"""Starts the services that some rows need. They all stay up, so that their turns can alternate."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.serving import rivals
from benchmarks.serving.contender import Contender
from benchmarks.serving.histories import Histories
from benchmarks.serving.rivals import Rival, TorchServer
from benchmarks.serving.rows import ROWS, Name, ServiceName
from benchmarks.serving.service import Service
from benchmarks.serving.shop import Shop
from tests.servers import RedisServer

AT_ONCE = 3


@dataclass
class Field:
    stack: ExitStack
    rectools: Path | None
    length: int
    sessions: int
    live_events: int
    contenders: list[Contender] = field(default_factory=list)
    shops: list[Shop] = field(default_factory=list)

    def enter(self, entries: Sequence[tuple[Path, Sequence[Name]]]) -> None:
        """For each store, these rows."""
        rows = [
            (store, ROWS[name])
            for store, names in entries
            for name in names
            if name != "rectools" or self.rectools
        ]
        histories = {store: Histories(store, self.length) for store, _ in entries}
        with_sessions = {(store, row.service) for store, row in rows if row.by_session}

        def start(store: Path, name: ServiceName) -> Service:
            server = self._start(name, store, histories[store], (store, name) in with_sessions)
            return Service(server, histories[store])

        # Segue's come first, so that they encode their events while the others start.
        needed = sorted({(row.service, store) for store, row in rows}, reverse=True)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            starting = {(store, name): pool.submit(start, store, name) for name, store in needed}
        self.contenders += [Contender(row, starting[store, row.service].result()) for store, row in rows]

    def _start(self, name: ServiceName, store: Path, histories: Histories, by_session: bool) -> Rival | Shop:
        enter, items = self.stack.enter_context, len(histories.ids)
        folder = Path(enter(TemporaryDirectory()))
        match name:
            case "pytorch":
                return enter(TorchServer(folder, items))
            case "empty":
                return enter(Rival(rivals.EMPTY, folder, items))
            case "rectools":
                return enter(Rival(rivals.RECTOOLS, folder, items, self.rectools))
        shop = Shop(store, folder, histories, None if name == "segue" else enter(RedisServer(folder)).url)
        if by_session:
            shop.store_sessions(self.sessions)
        enter(shop).stock(self.live_events)
        self.shops.append(shop)
        return shop
