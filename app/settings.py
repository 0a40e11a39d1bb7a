"""The `SEGUE_*` environment variables, checked before anything starts."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.errors import SegueError
from app.weights import MOST_WEIGHT, Weights

PREFIX = "SEGUE_"

# Compose and the tests read the first few. Kubernetes sets the rest for any service named "segue...".
FOREIGN_VARIABLES = re.compile(
    r"SEGUE_(EVENTS|ITEMS|BROWSING|TEST_\w+|(\w+_)?(SERVICE_HOST|SERVICE_PORT\w*|PORT|PORT_\d+_\w+))"
)


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _names(value: Any) -> Any:
    """Between commas only, as a name may hold spaces."""
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if any(pair.count("=") != 1 for pair in _names(value)):
        raise ValueError("write it like purchase=3,view=1,dislike=-1")
    return dict(pair.split("=") for pair in _names(value))


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        if not re.fullmatch(pattern, value if isinstance(value, str) else value.get_secret_value()):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


Key = Annotated[SecretStr, _matching(r"[!-~]+", "use printable ASCII with no spaces")]
RedisUrl = Annotated[SecretStr, _matching(r"(rediss?|unix)://.+", "write it like redis://localhost:6379/0")]
Origin = Annotated[
    str, _matching(r"\*|[a-z-]+://[^/A-Z*]+", "write each origin like https://shop.example, with no path")
]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Weight = Annotated[float, Field(ge=-MOST_WEIGHT, le=MOST_WEIGHT)]


class Settings(BaseSettings):
    """docs/operations.md describes each. An empty variable counts as unset, which suits Compose."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    model_store: Path = Path("model_store")
    data_dir: Path = Path("segue_data")
    local_dir: Path | None = None
    redis_url: RedisUrl | None = None
    admin_key: Key | None = None
    server_key: Key | None = None
    allowed_origins: Annotated[tuple[Origin, ...], NoDecode, BeforeValidator(_split)] = ()
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_split)] = ()
    public_attributes: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_names)] = ()
    keyless_rate: Positive = 100
    event_weights: Annotated[dict[str, Weight], NoDecode, BeforeValidator(_pairs)] = {}
    session_days: Positive = 30
    user_days: Positive = 365
    archive_days: Positive = 400
    archive_seconds: Positive = 300
    purge_minutes: Positive = 60
    live_events: Annotated[int, Field(ge=0, le=10**7)] = 300_000
    live_days: Positive = 14
    log_requests: Literal["failed", "all"] = "failed"

    @property
    def weights(self) -> Weights:
        return Weights(self.event_weights)

    @property
    def database(self) -> Path:
        return self.data_dir / "segue.db"

    @property
    def snapshot(self) -> Path:
        return (self.local_dir or self.data_dir) / "documents.db"

    @property
    def archive(self) -> Path:
        return self.archive_of("events")

    def archive_of(self, stream: str) -> Path:
        return self.data_dir / ("archive" if stream == "events" else stream)

    def __init__(self, **values: Any) -> None:
        _refuse_unknown_variables()
        try:
            super().__init__(**values)
        except ValidationError as error:
            # The value is left out of the message, as it may be a secret.
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            raise SegueError(f"{PREFIX}{str(first['loc'][0]).upper()} is not valid: {reason}.") from None


def _refuse_unknown_variables() -> None:
    known = [name.upper() for name in Settings.model_fields]
    for variable in map(str.upper, os.environ):
        name = variable.removeprefix(PREFIX)
        if variable.startswith(PREFIX) and name not in known and not FOREIGN_VARIABLES.fullmatch(variable):
            close = get_close_matches(name, known, n=1)
            advice = f"Did you mean {PREFIX}{close[0]}?" if close else "docs/operations.md lists them."
            raise SegueError(f"{variable} is not one of Segue's settings. {advice}")
