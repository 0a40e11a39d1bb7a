"""The way from requests for lists to their answers, through any experiment that they join."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from app.api.answers import Json, answer
from app.api.auth import Caller
from app.api.context import Context
from app.api.cursors import shown_before
from app.api.enrolment import Enrolment, enrol
from app.api.errors import ApiError
from app.api.queries import query_of
from app.api.schemas.recommend import RecommendRequest, SimilarRequest
from app.engine.query import Query
from app.experiments.exposures import Exposure
from app.experiments.mixing import mixed
from app.service import Outcome, Service
from app.store.events import now
from app.store.history import Entry
from app.waiting_line import cost

Body = RecommendRequest | SimilarRequest


class Asked(NamedTuple):
    body: Body
    shown: list[str]
    """On earlier pages."""
    history: list[Entry] | None
    enrolment: Enrolment | None
    queries: list[Query]
    """One, or two to interleave."""


async def answer_one(body: Body, caller: Caller, context: Context) -> Json:
    started = time.perf_counter()
    context.service.line.require_room()
    asked = await _ask(body, caller, context.service)
    return (await _ranked([asked], started, caller, context))[0]


async def answer_batch(bodies: Sequence[Body], caller: Caller, context: Context) -> list[Json]:
    started = time.perf_counter()
    context.service.line.require_room()
    asked = await _ask_together(bodies, caller, context.service)
    return await _ranked(asked, started, caller, context)


async def _ranked(asked: list[Asked], started: float, caller: Caller, context: Context) -> list[Json]:
    # Admission has already paid for one.
    context.gate.charge(caller, max(0, sum(cost(each.queries[0]) for each in asked) - 1))
    queries = [(query, each.history) for each in asked for query in each.queries]
    outcomes = iter(await context.service.rank(queries))
    return [
        _answer(each, list(islice(outcomes, len(each.queries))), started, caller, context) for each in asked
    ]


async def _ask_together(bodies: Sequence[Body], caller: Caller, service: Service) -> list[Asked]:
    """So that their histories share round trips to the store. Of several refusals the first counts."""
    asked = []
    results = await asyncio.gather(*(_ask(body, caller, service) for body in bodies), return_exceptions=True)
    for index, result in enumerate(results):
        if isinstance(result, BaseException):
            raise result.at(f"requests.{index}") if isinstance(result, ApiError) else result
        asked.append(result)
    return asked


async def _ask(body: Body, caller: Caller, service: Service) -> Asked:
    caller.require(body.visitors)
    history, shown = (
        await service.history(body.visitors if body.is_looked_up else ()),
        shown_before(body.cursor),
    )
    if not (isinstance(body, RecommendRequest) and (enrolment := enrol(body, caller, service))):
        return Asked(body, shown, history, None, [await query_of(body, shown, caller, service)])
    queries = [await query_of(body, shown, caller, service, arm) for arm in enrolment.arms]
    return Asked(body, shown, history, enrolment, queries)


def _answer(asked: Asked, outcomes: list[Outcome], started: float, caller: Caller, context: Context) -> Json:
    outcome, teams, enrolment, id = outcomes[0], None, asked.enrolment, secrets.token_hex(16)
    if enrolment and enrolment.experiment.interleave:
        queries, rankings, fallbacks = map(list, zip(*outcomes, strict=True))
        ranking, teams = mixed(context.service.release.engine, queries, rankings, enrolment.unit.id)
        outcome = Outcome(queries[0], ranking, fallbacks[0] or fallbacks[1])
    context.metrics.count_list(outcome)
    body = answer(id, outcome, asked.shown, caller.role == "admin")
    if not enrolment:
        return body
    exposure = Exposure(
        experiment_id=enrolment.experiment.id,
        recommendation_id=id,
        timestamp=now(),
        session_id=asked.body.session_id,
        user_id=asked.body.user_id,
        assigned_by=enrolment.unit.kind,
        arm=None if enrolment.experiment.interleave else enrolment.arms[0].name,
        items=[item.item_id for item in outcome.ranking.items],
        teams=teams,
        model=outcome.ranking.model,
        model_version=outcome.ranking.version,
        fallback=outcome.fallback,
        milliseconds=1_000 * (time.perf_counter() - started),
    )
    context.service.exposures.add(exposure)
    return body | {"experiment": enrolment.experiment.name, "variant": exposure.arm}
