"""The choices that `segue link` leaves to its user."""

from dataclasses import dataclass

from app.errors import SegueError


@dataclass(frozen=True)
class LinkSettings:
    """How pages are linked, and their views cut into sessions."""

    threshold: float = 0.9
    """The least probability at which a page is linked by its title."""
    url_pattern: str | None = None
    """Where a URL holds the catalogue's id: '/product/{item_id}', or a regular expression with one group."""
    cross_encoder: str | None = None
    """Rank with this model from the hub or a folder, such as cross-encoder/ms-marco-MiniLM-L6-v2."""
    gap_hours: float = 4
    """A pause of this length between linked views starts a new session."""
    longer_than: int = 4
    """Keep the sessions that have more linked views than this."""
    max_per_minute: int = 30
    """A visitor who opens pages at more moments than this within a minute is a bot."""
    max_per_day: int = 1_000
    """A visitor with more views than this within 24 hours is a bot."""

    def __post_init__(self) -> None:
        for option, allowed, rule in (
            ("threshold", 0 < self.threshold <= 1, "above 0 and at most 1"),
            ("gap-hours", self.gap_hours > 0, "above 0"),
            ("longer-than", 0 <= self.longer_than <= 10**9, "from 0 to a billion"),
            ("max-per-minute", 0 < self.max_per_minute <= 10**9, "from 1 to a billion"),
            ("max-per-day", 0 < self.max_per_day <= 10**9, "from 1 to a billion"),
        ):
            if not allowed:
                raise SegueError(f"--{option} must be {rule}.")
