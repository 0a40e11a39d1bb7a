"""What a version says about itself, in `manifest.json`."""

from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from app.visitors import Visitor

FORMAT = 2
"""It only adds to format 1: `reach`, an encoder's optional parts, graph columns and features of the head."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Reach(NamedTuple):
    """How many items the selector reads on each side of a match."""

    before: int = 3
    after: int = 6

    @property
    def offsets(self) -> np.ndarray:
        return np.arange(-self.before, self.after + 1)


class Serving(Section):
    """The settings that the engine ranks by."""

    ruel_window: int
    issr_window: int
    neighbours: int
    """How many similar sequences are retrieved: RUEL's k."""
    reach: Reach = Reach()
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
    encoder_id: str
    """Equal in versions whose remembered states can be compared with each other."""
    log_position: int
    """The last entry of the event log that this version includes; 0 for none."""
    latest_time: int | None
    """Of anything that it includes, in microseconds since the epoch. None if its events had no times."""
    salt: str
    serving: Serving
    training: dict[str, Any]
    """A record of the recipe and seed. The service does not read it."""
    validation: Validation
    checksums: dict[str, str] = {}


def owner_hash(salt: str, visitor: Visitor) -> int:
    """What a remembered row carries in place of its visitor's id."""
    digest = blake2b(f"{visitor.kind}:{visitor.id}".encode(), digest_size=8, key=bytes.fromhex(salt))
    return int.from_bytes(digest.digest(), signed=True)
