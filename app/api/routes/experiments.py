"""The routes that run experiments and give their verdicts."""

from functools import partial

import orjson
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask

from app.api.context import AdminCaller, DirectRoute, WorkerContext
from app.api.errors import invalid, json_response
from app.api.openapi import CONFLICT
from app.api.schemas.experiments import ExperimentChange, Experiments
from app.bundle.folders import folders_by_version
from app.experiments.definition import Design, Experiment
from app.experiments.report import Report
from app.service import Service

PARQUET = "application/vnd.apache.parquet"

router = APIRouter(route_class=DirectRoute, tags=["Experiments"])


@router.get("/experiments", response_model=Experiments)
async def list_experiments(caller: AdminCaller, context: WorkerContext) -> Response:
    await context.service.documents.fresh()
    return json_response(Experiments(experiments=[*context.service.roster.all.values()]).model_dump())


@router.put("/experiments/{id}", response_model=Experiment, responses=CONFLICT)
async def start_experiment(id: str, body: Design, caller: AdminCaller, context: WorkerContext) -> Response:
    """Start it. The same design again changes only its coverage and description."""
    service = context.service
    await _require_what_it_names(body, service)
    experiment = await service.desk.start(id, body)
    await service.upkeep.follow_experiments()
    return json_response(experiment.model_dump())


@router.patch("/experiments/{id}", response_model=Experiment, responses=CONFLICT)
async def change_experiment(
    id: str, body: ExperimentChange, caller: AdminCaller, context: WorkerContext
) -> Response:
    """Ramp, pause, resume or end it."""
    return json_response((await context.service.desk.change(id, body.status, body.coverage)).model_dump())


@router.get("/experiments/{id}", response_model=Report)
async def report(id: str, caller: AdminCaller, context: WorkerContext) -> Response:
    """Who is ahead and by how much, or how much more traffic is needed. Ask as often as you like."""
    return json_response(orjson.Fragment(await context.service.desk.report(id)))


@router.get(
    "/experiments/{id}/exposures", response_class=Response, responses={200: {"content": {PARQUET: {}}}}
)
async def exposures(id: str, caller: AdminCaller, context: WorkerContext) -> Response:
    """Every list that it served, as a Parquet file."""
    service = context.service
    file = await service.desk.exposures(id, lambda: service.release.tombstones)
    return StreamingResponse(
        iter(partial(file.read, 2**20), b""),
        background=BackgroundTask(file.close),
        media_type=PARQUET,
        headers={"Content-Disposition": 'attachment; filename="exposures.parquet"'},
    )


@router.delete("/experiments/{id}", status_code=204)
async def delete_experiment(id: str, caller: AdminCaller, context: WorkerContext) -> Response:
    """Forget it and its verdict. Its exposures stay in the archive."""
    await context.service.desk.delete(id)
    return Response(status_code=204)


async def _require_what_it_names(design: Design, service: Service) -> None:
    await service.documents.fresh()
    for name in design.scenarios:
        if not service.documents.shelves["scenario"][name]:
            raise invalid(f"scenario: There is no scenario {name!r}")
    if missing := design.versions - folders_by_version(service.settings.model_store).keys():
        raise invalid(f"version: There is no version {min(missing)!r}")
