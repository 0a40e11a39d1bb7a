"""The one format in which every request fails."""

from collections.abc import Callable, Coroutine, Mapping
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from app.errors import NotFoundError, SegueError
from app.store.interface import StoreUnavailableError
from app.waiting_line import OverloadedError
from app.workers.pacing import RETRY_SECONDS, SHED

RETRY = {"Retry-After": str(RETRY_SECONDS)}


class ApiError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers

    def at(self, place: str) -> "ApiError":
        return ApiError(self.status, self.code, f"{place}: {self}", self.headers)

    def response(self) -> Response:
        return json_response({"error": {"code": self.code, "message": str(self)}}, self.status, self.headers)


def invalid(message: str) -> ApiError:
    return ApiError(422, "invalid_request", message)


def json_response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, media_type="application/json")


def shaped_response(shape: BaseModel) -> Response:
    return json_response(shape.model_dump(mode="json"))


async def _refused(_: Request, error: ApiError) -> Response:
    return error.response()


async def _unrouted(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    message = f"{status.phrase}. /docs lists the routes and their methods."
    # Starlette would name the methods of only the first route that has this path.
    allow = {"Allow": ", ".join(_methods(request))} if status == HTTPStatus.METHOD_NOT_ALLOWED else None
    return ApiError(status, status.name.lower(), message, allow).response()


def _methods(request: Request) -> list[str]:
    routes, path = iter_route_contexts(request.app.routes), request.scope["path"]
    return sorted({name for route in routes if route.path_regex.match(path) for name in route.methods or ()})


async def _unstored(_: Request, error: StoreUnavailableError) -> Response:
    message = "The store is unavailable, so this may or may not have been done. Send it again."
    return ApiError(503, "store_unavailable", message, RETRY).response()


async def _shed(request: Request, error: OverloadedError) -> Response:
    request.scope[SHED] = True
    return ApiError(503, "overloaded", "Segue has too much to do, and did none of this.", RETRY).response()


async def _hindered(_: Request, error: SegueError) -> Response:
    status, code = (404, "not_found") if isinstance(error, NotFoundError) else (409, "conflict")
    return ApiError(status, code, str(error)).response()


async def _failed(_: Request, error: Exception) -> Response:
    return ApiError(500, "internal_error", "Segue failed. Its log has the cause.").response()


HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    ApiError: _refused,
    HTTPException: _unrouted,
    StoreUnavailableError: _unstored,
    OverloadedError: _shed,
    SegueError: _hindered,
    Exception: _failed,
}
