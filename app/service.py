"""What one worker does for its callers, apart from HTTP: it ranks for visitors and records their events."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Literal

from app.engine.engine import use_one_core
from app.engine.query import Fallback, Query, Ranking
from app.release import Release
from app.settings import Settings
from app.store.backends import open_store
from app.store.events import Event
from app.store.history import read_history
from app.store.interface import Store, StoreUnavailableError
from app.upkeep import Upkeep

SWITCH_SECONDS = 0.0002
"""A request hands the interpreter to live memory's thread at each library call. By default it would then wait
5 ms to get it back."""

Reason = Fallback | Literal["store_unavailable"]


@dataclass(frozen=True)
class Service:
    store: Store
    upkeep: Upkeep

    @property
    def release(self) -> Release:
        return self.upkeep.release

    async def recommend(self, query: Query, *, look_up: bool) -> tuple[Ranking, Reason | None]:
        """Ranks for the query's history or, with `look_up`, its visitors'. Also says why it fell back."""
        release = self.upkeep.release
        if look_up and query.visitors:
            try:
                history = await read_history(self._ready_store(), query.visitors, release.users)
            except StoreUnavailableError:
                return release.engine.rank([query])[0], "store_unavailable"
            query = replace(query, history=history)
        ranking = release.engine.rank([query])[0]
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
    use_one_core()
    sys.setswitchinterval(SWITCH_SECONDS)
    async with aclosing(open_store(settings)) as store:
        upkeep = Upkeep(settings, store)
        async with upkeep.running():
            yield Service(store, upkeep)
