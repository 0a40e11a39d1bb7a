"""Starts the services that some rows need. They all stay up, so that their turns can alternate."""

from collections.abc import Sequence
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


@dataclass
class Field:
    stack: ExitStack
    rectools: Path | None
    length: int
    sessions: int
    live_events: int
    contenders: list[Contender] = field(default_factory=list)
    shops: list[Shop] = field(default_factory=list)

    def enter(self, store: Path, names: Sequence[Name]) -> None:
        rows = [ROWS[name] for name in names if name != "rectools" or self.rectools]
        histories, services = Histories(store, self.length), {}
        # Segue's come first, so that they encode their events while the others start.
        for name in sorted({row.service for row in rows}, reverse=True):
            by_session = any(row.by_session for row in rows if row.service == name)
            services[name] = Service(self._start(name, store, histories, by_session), histories)
        self.contenders += [Contender(row, services[row.service]) for row in rows]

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
