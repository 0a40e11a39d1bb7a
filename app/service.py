"""What one worker does for its callers, apart from HTTP: it ranks for visitors and records their events."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal

from app.bundle.versions import ModelStore
from app.engine.engine import Engine
from app.engine.query import Fallback, Query, Ranking
from app.settings import Settings
from app.store.backends import open_store
from app.store.events import Event
from app.store.history import read_history
from app.store.interface import Store, StoreUnavailableError
from app.upkeep import Upkeep

Reason = Fallback | Literal["store_unavailable"]


@dataclass(frozen=True)
class Service:
    version: str
    engine: Engine
    store: Store
    upkeep: Upkeep

    async def recommend(self, query: Query, *, look_up: bool) -> tuple[Ranking, Reason | None]:
        """Ranks for the query's history or, with `look_up`, its visitors'. Also says why it fell back."""
        if look_up and query.visitors:
            try:
                history = await read_history(self._ready_store(), query.visitors, self.version)
            except StoreUnavailableError:
                return self.engine.rank([query])[0], "store_unavailable"
            query = replace(query, history=history)
        ranking = self.engine.rank([query])[0]
        return ranking, ranking.fallback

    async def record(self, events: Sequence[Event]) -> int:
        """Returns the number of new events, once they are safely stored."""
        return await self._ready_store().append(events) if events else 0

    def _ready_store(self) -> Store:
        if not self.upkeep.ready:
            raise StoreUnavailableError(self.upkeep.fault)
        return self.store


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[Service]:
    bundle = ModelStore(settings.model_store).current()
    engine = Engine(bundle)
    engine.warm_up()
    async with aclosing(open_store(settings)) as store:
        upkeep = Upkeep(settings, bundle, store)
        async with upkeep.running():
            yield Service(bundle.manifest.version, engine, store, upkeep)
