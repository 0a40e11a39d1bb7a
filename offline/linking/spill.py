"""One pass over a log, which leaves its views on disk by visitor and its pages by title."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from offline.linking.addresses import ids_in, slug
from offline.linking.buckets import Buckets
from offline.linking.items import MAX_TITLE
from offline.linking.pages import MAX_TEXT
from offline.reading.page_log import PageLog

BYTES_A_BUCKET, MOST_BUCKETS = 4_000_000, 64
"""Of the log's file, which may be compressed tenfold."""

BOT_AGENT = (
    r"(?i)bot(/|-|;|\)|$)|crawl|spider|slurp|scrap|headless|phantomjs|lighthouse|externalhit|\+https?:"
    r"|^(curl|wget|python|go-http|java/|libwww)"
)

PAGE = ("title", "text", "slug", "item_id")
"""What makes one page differ from another. `item_id` is the id that the log or the URL gives, if any."""


class Spill(NamedTuple):
    views: Buckets
    """`visitor` and `page` as 64-bit hashes, `timestamp`, and whether the agent `is_bot`."""
    pages: Buckets
    """`page`, the PAGE columns and `views`. A page comes once for each batch that has it."""


def spill(log: PageLog, id_pattern: str | None, folder: Path) -> Spill:
    count = min(log.path.stat().st_size // BYTES_A_BUCKET + 1, MOST_BUCKETS)
    views, pages = Buckets(folder / "views", count), Buckets(folder / "pages", count)
    for batch in log.batches():
        given = batch["item"].fill_null(ids_in(batch["url"], id_pattern)) if id_pattern else batch["item"]
        rows = batch.select(
            "timestamp",
            visitor=pl.col("visitor").hash(),
            is_bot=pl.col("agent").str.contains(BOT_AGENT).fill_null(False),
            title=_opening(pl.col("title"), MAX_TITLE),
            text=_opening(pl.col("text"), MAX_TEXT),
            slug=_opening(slug(pl.col("url")), MAX_TITLE),
            item_id=given,
        ).with_columns(page=pl.struct(PAGE).hash())
        views.add(rows.select("visitor", "page", "timestamp", "is_bot"), pl.col("visitor"))
        pages.add(merged(rows.lazy().with_columns(views=pl.lit(1, pl.Int64))), title_hash())
    return Spill(views, pages)


def merged(pages: pl.LazyFrame) -> pl.DataFrame:
    """One row for each distinct page."""
    return pages.group_by("page").agg(pl.first(*PAGE), pl.sum("views")).collect()


def title_hash() -> pl.Expr:
    return pl.col("title").hash()


def _opening(text: pl.Expr, length: int) -> pl.Expr:
    return text.str.strip_chars().str.head(length).fill_null("")
