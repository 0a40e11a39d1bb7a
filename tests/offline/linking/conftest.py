import orjson
import polars as pl
import pytest

from offline.linking.items import parse_items
from offline.linking.linker import Linker
from offline.linking.pages import RawPage
from offline.linking.ranker import LinearRanker
from offline.linking.settings import LinkSettings


@pytest.fixture(scope="session")
def linked():
    """The id that a page is linked to. The catalogue maps an id to a title, or a title and attributes."""

    def linked(catalogue, page, log=()):
        entries = [(entry, {}) if isinstance(entry, str) else entry for entry in catalogue.values()]
        rows = [(title, orjson.dumps(attributes).decode()) for title, attributes in entries]
        linker = Linker(parse_items(pl.DataFrame(rows, ["title", "attributes"], orient="row")), log)
        item, score = linker.link([RawPage(page) if isinstance(page, str) else page], LinearRanker()).row(0)
        assert 0 <= score <= 1
        return list(catalogue)[item] if score >= LinkSettings().threshold else None

    return linked
