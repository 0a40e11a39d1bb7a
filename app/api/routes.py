"""The routes that a site calls."""

from typing import Any

from fastapi import APIRouter, Response

from app.api.answers import answer
from app.api.context import AdmittedCaller, DirectRoute, WorkerContext
from app.api.errors import json_response
from app.api.intake import sift
from app.api.schemas import EventsRequest, Failure, Receipt, Recommendation, RecommendRequest
from app.engine.explain import TRIED_ITEMS

FAILURES: dict[int | str, dict[str, Any]] = {
    401: {"model": Failure, "description": "The key or token is missing or not valid"},
    403: {"model": Failure, "description": "The token is for another visitor"},
    413: {"model": Failure, "description": "The body is too large"},
    422: {"model": Failure, "description": "The body is not valid"},
    429: {"model": Failure, "description": "Too many requests without the server key"},
}

router = APIRouter(route_class=DirectRoute, responses=FAILURES)


@router.post("/recommend", response_model=Recommendation)
async def recommend(body: RecommendRequest, caller: AdmittedCaller, context: WorkerContext) -> Response:
    """What a visitor will want next, from a `history` or from the events of a session or user."""
    query = body.query(caller.trusted)
    caller.require(query.visitors)
    if query.explain:
        context.gate.charge(caller, TRIED_ITEMS)
    ranking, fallback = await context.service.recommend(query, look_up=body.history is None)
    context.metrics.recommendations(ranking.model, fallback or "none").inc()
    return json_response(answer(ranking, fallback, query.explain, caller.role == "admin"))


@router.post(
    "/events",
    response_model=Receipt,
    responses={503: {"model": Failure, "description": "The events may not have been stored"}},
)
async def events(body: EventsRequest, caller: AdmittedCaller, context: WorkerContext) -> Response:
    """Record what visitors did. Once this answers, the events are on disk and count in the next request."""
    # Admission has already paid for the first.
    context.gate.charge(caller, len(body.events[1:]))
    sound, rejected = sift(body.events, caller)
    accepted = await context.service.record(sound)
    receipt = Receipt(accepted=accepted, duplicates=len(sound) - accepted, rejected=rejected)
    context.metrics.events("accepted").inc(accepted)
    context.metrics.events("duplicate").inc(receipt.duplicates)
    context.metrics.events("rejected").inc(len(rejected))
    return json_response(receipt.model_dump())
