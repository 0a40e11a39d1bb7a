"""How attribute values compare, whether they came as JSON or as the text of a file's cells."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

Scalar = str | bool | int | float

MAX_NAME = 200
MAX_TEXT = 10_000
SEPARATOR = "|"
DECIMAL = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)")
"""With a leading zero it would be a code."""
DATE = re.compile(r"\d{4}-\d\d-\d\d")


@lru_cache(maxsize=4_096)
def plain(text: str) -> str:
    """Names and texts compare without letter case or outer spaces."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def is_scalar(value: Any) -> bool:
    """Whether it is one value, and of a size that can be stored."""
    if isinstance(value, str):
        return len(value) <= MAX_TEXT
    return abs(value) < 2**63 if isinstance(value, int) else isinstance(value, float) and math.isfinite(value)


def members(value: Any) -> list[Scalar]:
    """The values that an attribute holds: none, one or several."""
    if isinstance(value, list):
        return [member for each in value for member in members(each)]
    if isinstance(value, str):
        parts = [value, *value.split(SEPARATOR)] if SEPARATOR in value else [value]
        return [part for part in parts if part.strip()]
    return [] if value is None or isinstance(value, dict) else [value]


def text_of(value: Scalar) -> str:
    return plain(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def number_of(value: Scalar) -> float:
    """Its place in a range: a number, or a time in seconds since 1970. Anything else is NaN."""
    with suppress(ValueError, OverflowError):
        if not isinstance(value, str):
            return math.nan if isinstance(value, bool) else float(value)
        if DECIMAL.fullmatch(value := value.strip()):
            return float(value)
        if DATE.match(value):
            time = datetime.fromisoformat(value)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return math.nan
