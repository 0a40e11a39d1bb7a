"""Builds RUEL's dictionary from page to item: by id where the log gives one, otherwise by title."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from offline.linking.buckets import Buckets
from offline.linking.items import Item
from offline.linking.linker import Linker
from offline.linking.pages import RawPage
from offline.linking.ranker import Ranker
from offline.linking.spill import merged, title_hash
from offline.progress import Advance

SAMPLE = 20_000
"""The distinct titles from which sites are learned."""

COMMONEST = 10


class Dictionary(NamedTuple):
    items: pl.DataFrame
    """`page` and `item`, a place in the catalogue, for the pages that were linked."""
    links: pl.DataFrame
    """`title`, `item` and `score`, most viewed first."""
    unlinked: pl.DataFrame
    """The commonest, as `title` and `views`."""
    pages: int
    with_id: int
    by_id: int


def build_dictionary(
    pages: Buckets, ids: pl.Series, items: Sequence[Item], ranker: Ranker, threshold: float, advance: Advance
) -> Dictionary:
    linker = Linker(items, _sample_titles(pages)) if any(item.names for item in items) else None
    places = ids.to_frame("item_id").with_row_index("item")
    found, links, unlinked = [], [], []
    count = with_id = by_id = 0
    for bucket in pages:
        distinct = merged(bucket)
        # An id that the catalogue lacks is another item's, whatever the title may look like.
        named = distinct.drop_nulls("item_id").join(places, on="item_id", how="left").with_columns(score=1.0)
        titled = _by_title(distinct.filter(pl.col("item_id").is_null()), linker, ranker)
        judged = pl.concat([named, titled], how="diagonal")
        is_linked = pl.col("item").is_not_null() & (pl.col("score") >= threshold)
        linked = judged.filter(is_linked)
        found.append(linked.select("page", "item"))
        links.append(linked.group_by("title", "item").agg(pl.max("score"), pl.sum("views")))
        unlinked.append(_commonest(judged.remove(is_linked).group_by("title").agg(pl.sum("views"))))
        count, with_id, by_id = count + len(distinct), with_id + len(named), by_id + named["item"].count()
        advance()
    ordered = pl.concat(links).sort(-pl.col("views"), "title", "item").drop("views")
    return Dictionary(pl.concat(found), ordered, _commonest(pl.concat(unlinked)), count, with_id, by_id)


def _by_title(pages: pl.DataFrame, linker: Linker | None, ranker: Ranker) -> pl.DataFrame:
    if linker is None:
        return pages
    return pages.hstack(
        linker.link([RawPage(*row) for row in pages.select(RawPage._fields).iter_rows()], ranker)
    )


def _sample_titles(pages: Buckets) -> list[str]:
    """Chosen by hash, so that the order of the log changes nothing."""
    titles = pl.DataFrame(schema={"title": pl.String})
    for bucket in pages:
        titles = pl.concat([titles, bucket.select("title").unique().collect()]).bottom_k(
            SAMPLE, by=title_hash()
        )
    return titles["title"].to_list()


def _commonest(titles: pl.DataFrame) -> pl.DataFrame:
    return titles.sort(-pl.col("views"), "title").head(COMMONEST)
