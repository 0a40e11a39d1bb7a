"""Who is calling, and for which visitors they may speak."""

import hmac
import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import jwt
from fastapi import Request

from app.api.errors import ApiError
from app.api.limits import RateLimiter, client_address, is_trusted
from app.keys import Keys
from app.settings import Settings
from app.visitors import Visitor

logger = logging.getLogger(__name__)

RANDOM_UUID = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}", re.IGNORECASE
)
PROXY_HEADERS = ("x-forwarded-for", "forwarded", "x-real-ip")
HOW = "`Authorization: Bearer KEY`"

Role = Literal["keyless", "token", "server", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that the one before it may."""

RATE_LIMITED = (
    "Too many requests without the server key. If they come from many visitors through one proxy, "
    "have it send X-Forwarded-For and add it to SEGUE_TRUSTED_PROXIES."
)
UNDECLARED_PROXY = (
    "Requests come through a proxy at {peer} that is not in SEGUE_TRUSTED_PROXIES, so all visitors behind it "
    "share one rate limit. Add it there, and have it send X-Forwarded-For."
)


@dataclass(frozen=True, slots=True)
class Caller:
    role: Role
    sender: str | None = None
    """A keyed hash of a keyless caller's address, or of a token's user."""
    visitors: tuple[Visitor, ...] = ()
    """Those whom a token names."""

    @property
    def trusted(self) -> bool:
        """A token is not: it is in a visitor's hands, and proves only who they are."""
        return self.role in ("admin", "server")

    def require(self, visitors: Sequence[Visitor]) -> None:
        if self.trusted:
            return
        for visitor in visitors:
            if visitor in self.visitors or (visitor.kind == "session" and RANDOM_UUID.fullmatch(visitor.id)):
                continue
            what = (
                "A user_id"
                if visitor.kind == "user"
                else "A session_id that is not a random (version 4) UUID"
            )
            raise self.refusal(f"{what} needs the server key, or a token that names it, as {HOW}.")

    def require_role(self, least: Role) -> None:
        if ROLES.index(self.role) < ROLES.index(least):
            raise self.refusal(f"This needs the {least} key, as {HOW}.")

    def refusal(self, message: str) -> ApiError:
        if self.role == "keyless":
            return _unauthorised("key_required", message)
        return ApiError(403, "forbidden", message)


SERVER, ADMIN = Caller("server"), Caller("admin")


class Gate:
    """Identifies each caller, and holds all but the site's own back end to the rate limit."""

    def __init__(self, keys: Keys, settings: Settings) -> None:
        self._keys, self._token_key = keys, jwt.Key.from_secret(keys.server, "HS256")
        self._proxies = settings.trusted_proxies
        self._limiter = RateLimiter(settings.keyless_rate)
        self.proxy_advice: str | None = None
        """Set once a request has come through a proxy that is not declared."""

    def admit(self, request: Request) -> Caller:
        authorization = request.headers.get("authorization")
        if authorization is None:
            caller, advice = self._keyless(request)
        else:
            caller, advice = self._identify(authorization), None
        if caller.sender and (wait := self._limiter.wait(caller.sender, time.monotonic())):
            code = "undeclared_proxy" if advice else "rate_limited"
            raise ApiError(429, code, advice or RATE_LIMITED, {"Retry-After": str(wait)})
        self.charge(caller, 1)
        return caller

    def charge(self, caller: Caller, cost: int) -> None:
        if caller.sender and cost:
            self._limiter.charge(caller.sender, cost, time.monotonic())

    def _keyless(self, request: Request) -> tuple[Caller, str | None]:
        """The caller, and what to tell it if it came through a proxy that has not been declared."""
        peer = request.client.host if request.client else ""
        advice = None
        if any(name in request.headers for name in PROXY_HEADERS) and not is_trusted(peer, self._proxies):
            advice = UNDECLARED_PROXY.format(peer=peer)
            if not self.proxy_advice:
                self.proxy_advice = advice
                logger.warning(advice)
        address = client_address(peer, request.headers.getlist("x-forwarded-for"), self._proxies)
        return Caller("keyless", self._hash(f"address:{address}")), advice

    def _identify(self, authorization: str) -> Caller:
        scheme, _, credential = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorised("invalid_key", f"Send a key or token as {HOW}.")
        key = credential.strip().encode()
        if hmac.compare_digest(key, self._keys.server):
            return SERVER
        if hmac.compare_digest(key, self._keys.admin):
            return ADMIN
        if key.count(b".") != 2:
            raise _unauthorised("invalid_key", "This is neither the server key, the admin key nor a token.")
        return self._read_token(key)

    def _read_token(self, token: bytes) -> Caller:
        try:
            # `iat` is not checked: a back end whose clock is a second ahead would sign useless tokens.
            claims = jwt.decode(
                token, self._token_key, ["HS256"], options={"require": ["exp", "sub"], "verify_iat": False}
            )
        except jwt.ExpiredSignatureError:
            raise _unauthorised("token_expired", "The token has expired. Get a new one.") from None
        except jwt.PyJWTError as error:
            raise _unauthorised("invalid_token", f"The token is not valid: {error}") from None
        visitors = [Visitor("user", claims["sub"])]
        if claims.get("sid") is not None:
            visitors.append(Visitor("session", str(claims["sid"])))
        return Caller("token", self._hash(f"user:{claims['sub']}"), tuple(visitors))

    def _hash(self, sender: str) -> str:
        return hmac.digest(self._keys.admin, sender.encode(errors="replace"), "sha256")[:8].hex()


def _unauthorised(code: str, message: str) -> ApiError:
    return ApiError(401, code, message, {"WWW-Authenticate": "Bearer"})
