"""What a version says about itself, in `manifest.json`."""

import secrets
from datetime import datetime
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from app.visitors import Visitor

FORMAT = 5
"""Each format only adds to the one before: fields with defaults, optional parts, columns and features."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Reach(NamedTuple):
    """How many items the selector reads on each side of a match."""

    before: int = 3
    after: int = 6

    @property
    def offsets(self) -> np.ndarray:
        return np.arange(-self.before, self.after + 1)


class Proposals(NamedTuple):
    """How many candidates each part gives `blend`. They overlap."""

    ruel: int = 60
    issr: int = 60
    votes: int = 60
    edges: int = 60


class Serving(Section):
    """The settings that the engine ranks by."""

    ruel_window: int
    issr_window: int
    issr_glance: int | None = None
    """How much of that window the GRU reads for `blend`, if not all."""
    neighbours: int
    """How many similar sequences are retrieved: RUEL's k."""
    reach: Reach = Reach()
    proposals: Proposals = Proposals()
    exclude_seen: bool
    """Whether repeats are so rare in the training data that every seen item is excluded by default."""


class Accuracy(Section):
    hit_rate: float
    ndcg: float


class Validation(Section):
    """Accuracy at 10 on events that nothing was fitted to. It is empty if the data could spare none."""

    cases: int
    models: dict[str, Accuracy]
    index_recall: float
    """The share of the exact nearest rows that the index finds."""


class Manifest(Section):
    format: int = FORMAT
    version: str
    created: datetime
    """When it was trained."""
    refreshed: datetime | None = None
    """When `segue refresh` made it from another version."""
    trained_as: str | None = None
    """The version that it goes back to, if it was refreshed."""
    scheduled: bool = False
    """Whether it was trained by a schedule, rather than by hand."""
    demo: bool = False
    """Whether it was trained on the demo's ratings, so that it sets no standard for a site's own."""
    objection: str | None = None
    """How its training scored clearly below the version that was current then, if it did."""
    encoder_id: str
    """Equal in versions whose remembered states can be compared with each other."""
    log_position: int
    """The last entry of the event log that this version includes; 0 if it was made from files alone."""
    latest_time: int | None
    """Of anything that it includes, in microseconds since the epoch. None if its events had no times."""
    salt: str
    serving: Serving
    training: dict[str, Any]
    """A record of the recipe and seed. The service does not read it."""
    validation: Validation
    checksums: dict[str, str] = {}

    @property
    def published(self) -> datetime:
        return self.refreshed or self.created

    @property
    def origin(self) -> Literal["train", "schedule", "refresh"]:
        return "refresh" if self.refreshed else "schedule" if self.scheduled else "train"

    @property
    def withheld(self) -> str | None:
        """Why it is not to be served unless forced. A refresh is made of a version that was being served."""
        return None if self.refreshed else self.objection

    @property
    def live_start(self) -> int:
        """The log position after which events are news. A file may hold any that were posted in its time."""
        created = round(self.created.timestamp() * 1e6)
        return self.log_position or min(created, self.latest_time or created)


def version_name(time: datetime) -> str:
    return f"{time:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def owner_hash(salt: str, visitor: Visitor) -> int:
    """What a remembered row carries in place of its visitor's id."""
    digest = blake2b(f"{visitor.kind}:{visitor.id}".encode(), digest_size=8, key=bytes.fromhex(salt))
    return int.from_bytes(digest.digest(), signed=True)
