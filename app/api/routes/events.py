"""The route that takes in what visitors do."""

from fastapi import APIRouter, Response

from app.api.context import AnyCaller, DirectRoute, WorkerContext
from app.api.errors import json_response
from app.api.intake import sift
from app.api.schemas.events import EventsRequest, Receipt

router = APIRouter(route_class=DirectRoute, tags=["Visitors"])


@router.post("/events", response_model=Receipt)
async def events(body: EventsRequest, caller: AnyCaller, context: WorkerContext) -> Response:
    """Record what visitors did. Once this answers, the events are on disk and count in the next request."""
    service = context.service
    async with service.room_for_events(len(body.events)):
        # Admission has already paid for the first.
        context.gate.charge(caller, len(body.events[1:]))
        sound, rejected = sift(body, caller, service.release.tombstones)
        accepted = await service.record(sound)
    receipt = Receipt(accepted=accepted, duplicates=len(sound) - accepted, rejected=rejected)
    context.metrics.count_events(accepted=accepted, duplicate=receipt.duplicates, rejected=len(rejected))
    return json_response(receipt.model_dump())
