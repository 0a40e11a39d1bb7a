import asyncio

import pytest

from app.catalogue.items import DELETED, Change
from app.console import search as searching
from app.engine.engine import Engine
from app.store.documents import Shelf
from tests.walks import ITEMS

pytestmark = pytest.mark.anyio


class Shop:
    def __init__(self, bundle):
        self.engine, self.shelf = Engine(bundle), Shelf()

    def change(self, **changes):
        for id, change in changes.items():
            self.shelf.put(id, change.encode())
        self.engine.catalogue.update(self.shelf.since())

    async def find(self, text, count=100):
        entries = await searching.search(self.engine, self.shelf, text, count)
        return list(map(self.engine.catalogue.id, entries))


@pytest.fixture
def shop(bundle, monkeypatch):
    monkeypatch.setattr(searching, "BLOCK", 7)
    return Shop(bundle)


async def test_every_word_must_be_there_whatever_its_case_accents_and_order(shop):
    shop.change(a=Change("Amélie Poulain"), b=Change("AMELIE"), c=Change("Große\nFreiheit (7)"))
    assert await shop.find("amelie") == ["a", "b"]
    assert await shop.find(" poul  AMÉL ") == ["a"]
    assert await shop.find("grosse (7") == ["c"]
    assert await shop.find("amelie freiheit") == []


async def test_an_exact_id_comes_first_and_then_the_most_popular(shop, bundle):
    popularity = dict(zip(bundle.vocabulary.ids(range(ITEMS)), bundle.graph.popularity[:, 0], strict=True))
    shop.change(i=Change("Never seen"))
    (exact, *others), everything = await shop.find("i"), await shop.find("")
    assert exact == everything[-1] == "i"
    assert [popularity[id] for id in others] == sorted(popularity.values(), reverse=True)
    assert await shop.find("", count=5) == others[:5]


async def test_it_follows_changes_made_after_the_first_search(shop):
    assert await shop.find("item 41") == ["i41"]
    shop.change(i41=Change("Teapot"), i42=DELETED, new=Change("Teacup"))
    assert await shop.find("tea") == ["i41", "new"]
    assert await shop.find("item 41") == await shop.find("i42") == []


async def test_first_searches_at_once_agree_and_let_other_work_run(shop):
    searches = asyncio.gather(shop.find("item 59"), shop.find("item 59"))
    await asyncio.sleep(0)
    assert 0 < len(searching._indexes[shop.engine.catalogue].blocks) < ITEMS // searching.BLOCK
    assert await searches == [["i59"], ["i59"]]
