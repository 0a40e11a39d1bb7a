"""`segue items import`."""

import asyncio

import pytest

from app.catalogue.items import DELETED, Change, Item
from app.catalogue.live import LiveCatalogue
from app.errors import SegueError
from app.item_edits import edits
from app.settings import Settings
from app.store.backends import open_documents, read_documents
from offline.items import command
from offline.items.command import import_items
from tests.posting import record
from tests.servers import SegueServer, free_port
from tests.walks import titles


@pytest.fixture
def load(model_store, tmp_path, monkeypatch, capsys):
    """Imports the text of a file into an empty store, and returns what the command said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "MAX_ITEMS", 2)
    record(Settings(), [])

    def load(text, **options):
        (tmp_path / "items").write_text(text)
        import_items(tmp_path / "items", store=model_store, **options)
        return capsys.readouterr().out

    return load


def stored():
    return read_documents(Settings()).shelves["item"].since()


def served(bundle, *ids):
    catalogue = LiveCatalogue(bundle)
    catalogue.update(stored())
    return [catalogue.item(entry) for entry in catalogue.entries(ids).tolist()]


def put(id, change):
    async def run():
        async with open_documents(Settings()) as documents:
            await documents.change("item", edits([(id, change)]))

    asyncio.run(run())


def test_a_running_service_obeys_at_once(load, model_store, tmp_path):
    with SegueServer(model_store, tmp_path, live_events="0") as server:
        load("id,price,in_stock\ni1,5,yes\ni2,6,no\ni3,50,yes\nnew,7,yes\n")
        answer = server.recommend(history=["i0"], filter={"price": {"lt": 10}})
    assert [item["item_id"] for item in answer["items"]] == ["i1", "new"]


def test_only_what_differs_is_written(load):
    text = "id,title,price\ni1,Item 1,\ni2,Item 2,5\nnew,New,\n"
    assert "added: 1. Changed: 1. Unchanged: 1." in load(text)
    assert stored() == {"new": Change("New").encode(), "i2": Change(attributes={"price": 5}).encode()}
    revision = read_documents(Settings()).revision
    assert "added: 0. Changed: 0. Unchanged: 3." in load(text)
    assert read_documents(Settings()).revision == revision


def test_an_empty_cell_removes_and_a_missing_column_keeps(load, bundle):
    load("id,price,brand,sale,available\ni1,5,Acme,2,no\ni2,6,Apex,1,yes\n")
    load("id,Price,sale\ni1,,false\ni2,7,true\n")
    items = served(bundle, "i1", "i2")
    assert items == [
        Item("Item 1", False, {"brand": "Acme", "sale": False}),
        Item("Item 2", True, {"brand": "Apex", "Price": 7, "sale": True}),
    ]
    assert items[1].attributes["sale"] is True


def test_a_deleted_item_starts_afresh(load, bundle):
    put("i1", DELETED)
    assert "added: 1." in load("id,price\ni1,5\n")
    assert served(bundle, "i1") == [Item(None, True, {"price": 5})]


def test_a_later_file_brings_back_only_what_complete_hid(load, bundle):
    def available():
        return [item.available for item in served(bundle, "i55", "i56", "i57", "i58", "i59")]

    put("i59", Change(available=False))
    assert "left as they are: 3." in load(titles(56).write_csv())
    assert "now unavailable: 3." in load(titles(56).write_csv(), complete=True)
    assert available() == [True, False, False, False, False]
    put("i58", Change(available=False))
    load("id,available\ni57,no\n")
    load(titles().write_csv())
    assert available() == [True, True, False, False, False]


def test_hiding_most_items_needs_force(load, monkeypatch):
    monkeypatch.setattr(command, "MAX_ITEMS", 100)
    text = titles(29).write_csv() + "".join(f"new{k},New\n" for k in range(60))
    with pytest.raises(SegueError, match="hide 31 of the 60"):
        load(text, complete=True)
    assert not stored()
    assert "now unavailable: 31." in load(text, complete=True, force=True)


def test_one_item_beyond_the_limits_stops_all(load):
    with pytest.raises(SegueError, match=r"item 'i4'\. attributes\.text: .*10,000 characters"):
        load(f"id,text\ni1,a\ni2,b\ni3,c\ni4,{'d' * 10_001}\n")
    assert not stored()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("DATA_DIR", "elsewhere", "No service"), ("REDIS_URL", "redis://127.0.0.1:{port}/0", "Run this again")],
)
def test_it_needs_the_services_store(load, monkeypatch, name, value, message):
    monkeypatch.setenv(f"SEGUE_{name}", value.format(port=free_port()))
    with pytest.raises(SegueError, match=message):
        load("id,price\ni1,5\n")
