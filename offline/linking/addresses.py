"""Reads what a page's URL says of its item."""

import re
from urllib.parse import unquote

import polars as pl

from app.errors import SegueError

_PLACEHOLDER = re.compile(r"\{(?:item_)?id\}")


def id_pattern(given: str) -> str:
    """The regular expression for `--url-pattern`, which is one already or has `{item_id}` in it."""
    first, *rest = map(pl.escape_regex, _PLACEHOLDER.split(given))
    pattern = "([^/?&#]+)".join([first, *rest]) if rest else given
    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError:
        groups = []
    if len(groups) != 1:
        raise SegueError(
            f"--url-pattern {given!r} does not mark one id. Write it like '/product/{{item_id}}', "
            r"or as a regular expression with one group and no look-around, like '/p/(\d+)'."
        )
    return pattern


def ids_in(urls: pl.Series, pattern: str) -> pl.Series:
    ids = urls.str.extract(pattern)
    escaped = ids.filter(ids.str.contains("%", literal=True)).unique().to_list()
    return ids.replace(escaped, [unquote(each) for each in escaped]) if escaped else ids


def slug(url: pl.Expr) -> pl.Expr:
    """The last part of the path. The query is left out, since tracking codes make every view's differ."""
    path = url.str.replace(r"(?s)[?#].*", "").str.replace(r"^\w+://[^/]*", "").str.strip_chars_end("/")
    return path.str.replace(r"^.*/", "").str.replace(r"\.(s?html?|php|aspx?)$", "")
