"""Puts the HTTP application together. `segue serve` runs it, and so can `uvicorn app.main:app`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from app.api import health, routes
from app.api.auth import Gate
from app.api.context import Context
from app.api.errors import HANDLERS
from app.api.metrics import Metrics, RequestTimer
from app.api.openapi import DESCRIPTION, complete_openapi
from app.keys import prepare_data_dir
from app.service import open_service
from app.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    metrics = Metrics()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Context]]:
        gate = Gate(prepare_data_dir(settings), settings)
        async with open_service(settings) as service:
            complete_openapi(app.openapi(), service.release.engine.example_history())
            yield {"context": Context(service, gate, metrics)}

    app = FastAPI(
        title="Segue",
        version=version("segue"),
        description=DESCRIPTION,
        exception_handlers=HANDLERS,
        lifespan=lifespan,
        redoc_url=None,
    )
    app.include_router(routes.router)
    app.include_router(health.router)
    app.add_middleware(RequestTimer, metrics=metrics)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    return app


app = create_app(Settings())
