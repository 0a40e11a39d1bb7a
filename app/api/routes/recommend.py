"""The routes that give lists."""

from fastapi import APIRouter, Response

from app.api.context import AnyCaller, DirectRoute, WorkerContext
from app.api.errors import json_response
from app.api.lists import answer_batch, answer_one
from app.api.schemas.recommend import (
    BatchRequest,
    Recommendation,
    Recommendations,
    RecommendRequest,
    SimilarRequest,
)

router = APIRouter(route_class=DirectRoute, tags=["Lists"])


@router.post("/recommend", response_model=Recommendation)
async def recommend(body: RecommendRequest, caller: AnyCaller, context: WorkerContext) -> Response:
    """What a visitor will want next, from a `history` or from the events of a session or user."""
    return json_response(await answer_one(body, caller, context))


@router.post("/recommend/batch", response_model=Recommendations)
async def recommend_batch(body: BatchRequest, caller: AnyCaller, context: WorkerContext) -> Response:
    """Several requests in one call. If one is refused, all are."""
    return json_response({"results": await answer_batch(body.requests, caller, context)})


@router.post("/similar", response_model=Recommendation)
async def similar(body: SimilarRequest, caller: AnyCaller, context: WorkerContext) -> Response:
    """Items that are like this one, going by what visitors do with them."""
    return json_response(await answer_one(body, caller, context))
