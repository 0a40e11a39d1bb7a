"""The routes that only the console calls. They change with it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.context import AdminCaller, DirectRoute, WorkerContext
from app.api.errors import shaped_response
from app.api.openapi import CONFLICT
from app.api.schemas.console import (
    Health,
    LatestEvent,
    LatestEvents,
    SearchQuery,
    Titled,
    Titles,
    TitlesRequest,
)
from app.bundle.vocabulary import UNKNOWN
from app.catalogue.live import LiveCatalogue
from app.console.health import health_of
from app.console.search import search
from app.store.events import Event, datetime_of
from app.weights import Weights

LATEST_EVENTS = 50

router = APIRouter(route_class=DirectRoute, tags=["Console"])


@router.get("/console/data/search", response_model=Titles)
async def search_catalogue(
    query: Annotated[SearchQuery, Query()], caller: AdminCaller, context: WorkerContext
) -> Response:
    """Items by their id or by words of their title, the most popular first."""
    service = context.service
    await service.documents.fresh()
    engine = service.release.engine
    entries = await search(engine, service.documents.shelves["item"], query.text, query.count)
    return _titles(engine.catalogue, list(map(engine.catalogue.id, entries)))


@router.post("/console/data/titles", response_model=Titles)
async def titles(body: TitlesRequest, caller: AdminCaller, context: WorkerContext) -> Response:
    await context.service.documents.fresh()
    return _titles(context.service.release.engine.catalogue, body.items)


@router.get("/console/data/health", response_model=Health)
async def console_health(caller: AdminCaller, context: WorkerContext) -> Response:
    return shaped_response(health_of(context))


@router.get("/console/data/events", response_model=LatestEvents, responses=CONFLICT)
async def latest_events(caller: AdminCaller, context: WorkerContext) -> Response:
    """The events that arrived last, less those of deleted visitors."""
    service = context.service
    events = await service.latest_events(LATEST_EVENTS)
    catalogue, weights = service.release.engine.catalogue, service.settings.weights
    return shaped_response(
        LatestEvents(events=[_shown(*logged, catalogue, weights) for logged in events.items()])
    )


def _titles(catalogue: LiveCatalogue, ids: list[str]) -> Response:
    items = [
        Titled(item_id=id, title=None if entry == UNKNOWN else catalogue.title(entry))
        for id, entry in zip(ids, catalogue.entries(ids).tolist(), strict=True)
    ]
    return shaped_response(Titles(items=items))


def _shown(position: int, event: Event, catalogue: LiveCatalogue, weights: Weights) -> LatestEvent:
    (entry,) = catalogue.entries([event.item_id]).tolist()
    is_known = catalogue.has(entry)
    return LatestEvent(
        received=datetime_of(position),
        timestamp=datetime_of(event.timestamp),
        type=event.type,
        weight=weights(event.type),
        item_id=event.item_id,
        title=catalogue.title(entry) if is_known else None,
        unknown_item=bool(event.item_id) and not is_known,
        session_id=event.session_id,
        user_id=event.user_id,
        event_id=event.event_id,
        value=event.value,
        recommendation_id=event.recommendation_id,
        trusted=event.trusted,
    )
