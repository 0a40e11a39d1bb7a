"""What one worker does for its callers, apart from HTTP: it ranks for visitors and records their events."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, Literal, NamedTuple

from app.engine.engine import use_one_core
from app.engine.query import Fallback, Query, Ranking
from app.experiments.desk import Desk
from app.experiments.exposures import ExposureBuffer
from app.experiments.roster import Roster
from app.interests import with_history
from app.privacy.deletion import delete_visitor
from app.privacy.export import export_visitor
from app.release import Release
from app.settings import Settings
from app.store.backends import open_store
from app.store.documents import Documents, Edit, Kind
from app.store.events import Event
from app.store.history import Entry
from app.store.interface import Store, StoreUnavailableError
from app.store.latest import latest_events
from app.turnstile import Turnstile
from app.upkeep import Upkeep
from app.visitors import Visitor
from app.waiting_line import OverloadedError, WaitingLine

SWITCH_SECONDS = 0.0002
"""A request hands the interpreter to live memory's thread at each library call. By default it would then wait
5 ms to get it back."""

MOST_UNSTORED = 4_000
"""Events that one worker lets wait for the store."""

EVENTS_A_BATCH = 10
"""What a request costs besides its events."""

EVENTS_A_TURN = 100
"""Of the loop. A list needs several turns, and so does each page of the log that live memory reads."""

Reason = Fallback | Literal["store_unavailable", "version_unavailable"]
Timer = Callable[[str, float], None]
"""Is told how many seconds a stage took."""


class Outcome(NamedTuple):
    query: Query
    """With its history, if that was looked up."""
    ranking: Ranking
    fallback: Reason | None


class Service:
    def __init__(self, settings: Settings, store: Store, timer: Timer, version: str | None = None) -> None:
        self.settings, self._store, self._timer = settings, store, timer
        self._weights = settings.weights
        self.documents = Documents(store)
        self.roster = Roster(self.documents.shelves["experiment"])
        self.exposures = ExposureBuffer(store)
        self._desk = Desk(settings, store, self.documents, self.roster)
        self.upkeep = Upkeep(settings, store, self.documents, self.roster, version)
        self.line = WaitingLine(self._rank_now)
        self._unstored, self._intake = 0, Turnstile(EVENTS_A_TURN)

    @property
    def release(self) -> Release:
        """Up to date with this worker's copy of the documents."""
        self.upkeep.release.keep_up()
        return self.upkeep.release

    @property
    def desk(self) -> Desk:
        self._require_store()
        return self._desk

    def can_serve(self, version: str) -> bool:
        return version == self.upkeep.release.version or version in self.upkeep.side

    async def history(self, visitors: Sequence[Visitor]) -> list[Entry] | None:
        """None if the store is away. Meanwhile the documents are brought up to date, in the same wait."""
        asked = self.documents.freshen()
        if not (visitors or self.documents.is_stale(asked)):
            return []
        with self.line.keeping_a_place():
            history = await self._read_history(visitors) if visitors else []
            await self.documents.fresh(asked)
        return history and self.release.without_deleted(visitors, history)

    async def rank(self, asked: Sequence[tuple[Query, list[Entry] | None]]) -> list[Outcome]:
        """Each query comes with what `history` gave for it."""
        self.line.require_room()
        waiting, outcomes = [], []
        for query, history in asked:
            query = with_history(query, history, self._weights) if history else query
            waiting.append((query, history, self.line.join(query)))
        for query, history, served in waiting:
            ranking, waited, took = await served
            self._timer("queue", waited)
            self._timer("rank", took)
            outcomes.append(Outcome(query, ranking, _reason(query, history, ranking)))
        return outcomes

    async def index(self, attributes: set[str]) -> None:
        """So that an attribute's first use holds up no other request."""
        catalogue = self.release.engine.catalogue
        if not attributes.issubset(catalogue.indexed):
            await asyncio.to_thread(catalogue.index, attributes)

    @asynccontextmanager
    async def room_for_events(self, count: int) -> AsyncIterator[None]:
        if self._unstored >= MOST_UNSTORED:
            raise OverloadedError
        self._unstored += (cost := count + EVENTS_A_BATCH)
        try:
            await self.documents.fresh()
            await self._intake.wait(cost)
            yield
        finally:
            self._unstored -= cost

    async def record(self, events: Sequence[Event]) -> int:
        """Returns the number of new events, once they are safely stored."""
        if not events:
            return 0
        self._require_store()
        started = time.perf_counter()
        try:
            return await self._store.append(events)
        finally:
            self._timer("append", time.perf_counter() - started)

    async def latest_events(self, count: int) -> dict[int, Event]:
        """By position, newest first, less those of deleted visitors."""
        self._require_store()
        events = await latest_events(self._store, self.settings.archive, count)
        await self.documents.catch_up()
        tombstones = self.release.tombstones
        return {position: event for position, event in events.items() if not tombstones.cover(event)}

    async def change(self, kind: Kind, edit: Edit) -> None:
        self._require_store()
        await self.documents.change(kind, edit)

    async def export(self, visitor: Visitor) -> dict[str, Any]:
        self._require_store()
        await self.documents.catch_up()
        return await export_visitor(visitor, self._store, self.release, self.settings)

    async def delete(self, visitor: Visitor) -> None:
        self._require_store()
        await delete_visitor(visitor, self._store, self.documents, self.settings, self.release.manifest)

    def _rank_now(self, queries: Sequence[Query]) -> list[Ranking]:
        answers = {}
        for version in {query.version for query in queries}:
            release = (version and self.upkeep.side.get(version)) or self.upkeep.release
            release.keep_up()
            answers[version] = iter(
                release.engine.rank([query for query in queries if query.version == version])
            )
        return [next(answers[query.version]) for query in queries]

    def _require_store(self) -> None:
        if not self.upkeep.ready:
            raise StoreUnavailableError(self.upkeep.fault)

    async def _read_history(self, visitors: Sequence[Visitor]) -> list[Entry] | None:
        started = time.perf_counter()
        try:
            return await self.release.read_history(visitors) if self.upkeep.ready else None
        except StoreUnavailableError:
            return None
        finally:
            self._timer("history", time.perf_counter() - started)


def _reason(query: Query, history: list[Entry] | None, ranking: Ranking) -> Reason | None:
    if history is None:
        return "store_unavailable"
    return "version_unavailable" if query.version not in (None, ranking.version) else ranking.fallback


@asynccontextmanager
async def open_service(settings: Settings, timer: Timer) -> AsyncIterator[Service]:
    use_one_core()
    sys.setswitchinterval(SWITCH_SECONDS)
    async with aclosing(open_store(settings)) as store:
        service = Service(settings, store, timer)
        async with service.upkeep.running(), service.exposures.flushing():
            yield service
