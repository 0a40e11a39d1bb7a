"""Takes the busiest routes past FastAPI's middleware and router, which cost as much as the rest of HTTP."""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.context import DirectRoute
from app.api.errors import HANDLERS


class Shortcut:
    """The app has these routes too, for its document and for what it says of a wrong method."""

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        self._routes = {
            (method, route.path): (route, route.get_route_handler())
            for router in routers
            for route in router.routes
            if isinstance(route, DirectRoute) and not route.param_convertors
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (found := self._routes.get((scope["method"], scope["path"]))):
            await self._app(scope, receive, send)
            return
        scope["route"], handle = found
        request = Request(scope, receive)
        try:
            response = await handle(request)
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind in HANDLERS)
            await (await HANDLERS[kind](request, error))(scope, receive, send)
            if kind is Exception:  # As in Starlette, a crash is answered and then raised.
                raise
        else:
            await response(scope, receive, send)
