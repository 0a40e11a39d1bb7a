"""A replica's own copies of the shared versions."""

import shutil

import pytest

from app.engine.engine import Engine
from app.errors import SegueError
from app.local_versions import LocalVersions
from tests.posting import top


@pytest.fixture
def versions(model_store, tmp_path):
    return LocalVersions(shutil.copytree(model_store, tmp_path / "shared"), tmp_path / "copies")


def copies(versions):
    return [path.name for path in versions.copies.iterdir() if path.is_dir()]


def blank(folder):
    """In place, so that a map of these files loses its content, as one does on NFS when they are deleted."""
    for file in folder.rglob("*.npy"):
        with file.open("r+b") as opened:
            opened.write(bytes(file.stat().st_size))


def test_an_open_version_needs_nothing_of_the_shared_folder(versions, engine):
    served = Engine(versions.current())
    blank(versions.path)
    assert top(served, "i4 i5") == top(engine, "i4 i5")


def test_a_damaged_copy_is_made_again_and_a_damaged_original_is_named(versions, caplog):
    versions.current()
    blank(versions.copies)
    versions.current()
    assert not caplog.records
    blank(versions.copies)
    blank(versions.path)
    with pytest.raises(SegueError, match=str(versions.path)):
        versions.current()


def test_with_no_room_for_a_copy_the_original_is_served(versions, caplog):
    versions.copies.touch()
    assert versions.current().manifest.version == versions.current_version()
    assert "with no copy" in caplog.text


def test_a_purged_or_unwanted_version_leaves_no_copy_and_goes_on_serving(versions, engine):
    name, bundle = versions.current_version(), versions.current()
    versions.republish(bundle)
    versions.current()
    versions.drop_copies(but=[name])
    assert copies(versions) == [f"{name}+1"]
    versions.drop_copies(but=[])
    assert copies(versions) == []
    assert top(Engine(bundle), "i4 i5") == top(engine, "i4 i5")
