"""What a route is given: its worker's context, its caller and its parsed body."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from app.api.auth import Caller, Gate
from app.api.errors import ApiError, describe
from app.api.metrics import Metrics
from app.service import Service

MAX_BODY_BYTES = 4 * 2**20
"""Room for the longest history of the longest ids."""


@dataclass(frozen=True)
class Context:
    service: Service
    gate: Gate
    metrics: Metrics


async def _context(request: Request) -> Context:
    return request.scope["state"]["context"]


async def _caller(request: Request) -> Caller:
    return (await _context(request)).gate.admit(request)


WorkerContext = Annotated[Context, Depends(_context)]
AdmittedCaller = Annotated[Caller, Depends(_caller)]


class DirectRoute(APIRoute):
    """Calls an endpoint of `(body, caller, context)` without FastAPI's general, and slower, machinery.

    The caller is admitted before the body is read. The body is JSON whatever its Content-Type says, since
    neither `curl -d` nor `navigator.sendBeacon` says so.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        schema = get_type_hints(self.endpoint)["body"]

        async def handle(request: Request) -> Response:
            caller = await _caller(request)
            try:
                body = schema.model_validate_json(await _read(request))
            except ValidationError as error:
                raise ApiError(422, "invalid_request", describe(error)) from None
            return await self.endpoint(body, caller, await _context(request))

        return handle


async def _read(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise ApiError(413, "body_too_large", f"A body may have at most {MAX_BODY_BYTES:,} bytes.")
    except ClientDisconnect:
        raise ApiError(400, "incomplete_body", "The connection closed before the body ended.") from None
    return body
