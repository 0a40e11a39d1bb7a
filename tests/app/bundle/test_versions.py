import json
import re
import shutil
import stat
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import faiss
import numpy as np
import pytest

from app import models
from app.bundle import files
from app.bundle.parts import NOBODY
from app.bundle.versions import ModelStore
from app.engine.engine import Engine
from app.engine.query import MODELS, Query
from app.errors import SegueError

DEFAULT_FILES = """
    catalogue/attributes/{bounds,data} catalogue/titles/{bounds,data}
    graph/{bounds,counts,neighbours,popularity,totals} head.onnx
    histories/{bounds,items,timestamps,types} histories/type_names/{bounds,data}
    histories/user_ids/{bounds,data} issr/graph.onnx issr/vectors.npy
    memory/index.faiss memory/{items,owners,states,timestamps} ruel/graph.onnx ruel/vectors.npy
    memory/tested/{ndcg,rows} standing/{biases,is_blank,is_borrowed,is_unlisted}
    selector.onnx vocabulary/{hash_rows,hashes} vocabulary/texts/{bounds,data}
"""


def renamed(bundle, version):
    return replace(bundle, manifest=bundle.manifest.model_copy(update={"version": version}))


def contents(store):
    return {path: path.is_file() and path.read_bytes() for path in store.path.rglob("*")}


def test_a_default_version_has_these_files_and_no_others(bundle, model_store):
    expected = set()
    for entry in DEFAULT_FILES.split():
        folder, _, arrays = entry.rstrip("}").partition("{")
        expected |= {f"{folder}{name}.npy" for name in arrays.split(",")} if arrays else {entry}
    folder = model_store / bundle.manifest.version
    stored = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}
    assert bundle.manifest.format == 5
    assert stored - {"manifest.json"} == set(bundle.manifest.checksums) == expected


def test_a_published_version_becomes_current_and_ranks_the_same(store, bundle, engine):
    store.publish(renamed(bundle, "next"))
    queries = [Query(["i1", "i2"], model=model) for model in MODELS]
    assert store.current().manifest.version == "next"
    assert [r.items for r in Engine(store.current()).rank(queries)] == [r.items for r in engine.rank(queries)]
    assert (store.path / bundle.manifest.version).is_dir()
    assert not (store.path / "next").stat().st_mode & stat.S_IRWXO


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("kind", ["IDMap,Flat", "IVF4,SQ8"])
def test_arrays_and_index_are_mapped_from_disk(store, bundle, kind):
    keys = bundle.memory.states.astype(np.float32)
    index = faiss.index_factory(keys.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.train(keys)
    index.add_with_ids(keys, np.arange(len(keys)))
    store.publish(replace(renamed(bundle, "mapped"), memory=replace(bundle.memory, index=index)))

    opened = store.current()
    maps = Path("/proc/self/maps").read_text()
    for name in ("memory/index.faiss", "memory/states.npy", "ruel/vectors.npy", "vocabulary/hashes.npy"):
        assert str(store.path / "mapped" / name) in maps
    assert (opened.memory.index.search(keys[:5], 3)[1] == index.search(keys[:5], 3)[1]).all()


@pytest.mark.parametrize(("fault", "raised"), [(KeyboardInterrupt,) * 2, (OSError(28, "Full"), SegueError)])
def test_an_interrupted_publication_leaves_the_store_as_it_was(store, bundle, monkeypatch, fault, raised):
    def fail(path):
        raise fault

    before = contents(store)
    monkeypatch.setattr(files, "_checksum", fail)
    with pytest.raises(raised):
        store.publish(renamed(bundle, "next"))
    assert contents(store) == before


def test_what_a_killed_run_left_is_ignored_and_then_cleared(store, bundle):
    (store.path / ".staging" / "half").mkdir(parents=True)
    assert store.current().manifest == bundle.manifest
    store.publish(renamed(bundle, "next"))
    assert not (store.path / ".staging").exists()


@pytest.mark.parametrize("name", ["memory/states.npy", "head.onnx", "manifest.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_file_is_named(store, name, damage):
    damage(store.path / store.current_version() / name)
    with pytest.raises(SegueError, match=name):
        store.current()


def test_a_newer_format_is_refused(store):
    manifest = store.path / store.current_version() / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(SegueError, match="format 99, which needs a newer release"):
        store.current()


def test_the_salt_belongs_to_the_store(store, bundle, tmp_path):
    assert store.salt() == bundle.manifest.salt != ModelStore(tmp_path / "other").salt()


def later(store, version, **changes):
    bundle = store.current()
    changes |= {"version": version, "created": datetime.now(UTC)}
    store.publish(replace(bundle, manifest=bundle.manifest.model_copy(update=changes)))


def test_a_rollback_passes_over_versions_that_were_rolled_back_from(store):
    first = store.current_version()
    with pytest.raises(SegueError, match="no version to go back to"):
        store.roll_back()
    later(store, "bad")
    assert (store.hold(), store.roll_back()) == (None, first)
    assert "segue models promote bad" in store.hold()
    later(store, "also bad")
    assert (store.hold(), store.roll_back()) == (None, first)


@pytest.mark.parametrize("name", ["nothing", "..", "next"])
def test_only_a_whole_version_of_this_store_can_be_promoted(store, name):
    later(store, "next")
    first = store.roll_back()
    (store.path / "next" / "head.onnx").unlink()
    with pytest.raises(SegueError, match=r"no version|head\.onnx"):
        store.promote(name)
    assert store.current_version() == first


def test_what_a_schedule_made_is_pruned_but_never_the_version_to_go_back_to(store):
    first = store.current_version()
    for name in "abcd":
        later(store, name, scheduled=True)
    assert [m.version for m in store.manifests()] == [first, "b", "c", "d"]
    assert [store.roll_back(), store.roll_back()] == ["c", "b"]
    with pytest.raises(SegueError, match="publish nothing"):
        later(store, "e", scheduled=True)
    later(store, "by hand", scheduled=False)
    later(store, "e", scheduled=True)
    assert store.roll_back() == "by hand"
    assert store.roll_back() == "b"


def with_owners(bundle, owner):
    return replace(bundle, memory=replace(bundle.memory, owners=np.full_like(bundle.memory.owners, owner)))


def folders(store):
    return {path.name for path in store.path.iterdir() if path.is_dir()}


def test_a_republished_version_keeps_its_name_order_and_marks_and_only_the_current_is_reopened(store):
    first, salt = store.current_version(), store.salt()
    later(store, "bad")
    store.roll_back()
    store.keep("bad", "someone")

    def states():
        return [(entry.version, *entry[1:]) for entry in store.lineage().entries.values()]

    before, change = states(), store.last_change()
    for owner in range(1, 12):
        store.republish(with_owners(store.open("bad"), owner))
    assert (set(store.open("bad").memory.owners), store.last_change()) == ({11}, change)
    store.republish(with_owners(store.current(), NOBODY))
    assert store.last_change() != change
    assert (states(), store.salt(), store.current().memory.owners.any()) == (before, salt, False)
    store.republish(renamed(store.current(), "pruned"))
    assert folders(store) == {f"{first}+1", "bad+11"}


@pytest.mark.parametrize("during", ["read_manifest", "_checksum", "_read"])
def test_a_reader_gets_the_whole_of_a_version_that_is_republished_under_it(store, monkeypatch, during):
    purged, original = with_owners(store.current(), NOBODY), getattr(files, during)

    def interrupt(*arguments, **options):
        monkeypatch.undo()
        store.republish(purged)
        return original(*arguments, **options)

    monkeypatch.setattr(files, during, interrupt)
    assert not store.current().memory.owners.any()


def test_a_republication_that_was_killed_is_served_and_then_finished(store, monkeypatch):
    version, change = store.current_version(), store.last_change()
    with monkeypatch.context() as killed:
        killed.setattr(ModelStore, "_delete_replaced", lambda self: None)
        store.republish(with_owners(store.current(), NOBODY))
    assert (len(store.manifests()), store.current().memory.owners.any()) == (1, False)
    store.tidy()
    assert folders(store) == {f"{version}+1"}
    assert store.last_change() != change


def test_a_damaged_current_version_gives_way_to_the_nearest_that_was_fit_to_serve(store):
    first = store.current_version()
    assert store.serviceable().fault is None
    later(store, "rejected")
    store.roll_back()
    later(store, "withheld", objection="It is worse.")
    for name in ("damaged", "current"):
        later(store, name)
    for name in ("damaged", "current"):
        (store.folder(name) / "head.onnx").unlink()
    bundle, fault = store.serviceable()
    assert (bundle.manifest.version, "current/head.onnx" in fault) == (first, True)
    (store.path / "CURRENT").write_bytes(b"\xff\0")
    assert store.serviceable().bundle.manifest.version == first
    (store.path / "CURRENT").write_text("lost")
    shutil.rmtree(store.folder(first))
    with pytest.raises(SegueError, match="no version lost"):
        store.serviceable()


def refresh(store, version):
    later(store, version, refreshed=datetime.now(UTC), trained_as=store.current_version())


def test_a_withheld_version_holds_nothing_up_and_once_forced_is_like_any_other(store):
    later(store, "worse", objection="It is worse.")
    assert store.hold() is None
    refresh(store, "meanwhile")
    with pytest.raises(SegueError, match=r"It is worse\. Add --force"):
        models.promote("worse", store=store.path)
    models.promote("worse", force=True, store=store.path)
    refresh(store, "since")
    assert store.current_version() == "since"
    assert [store.roll_back(), store.roll_back()] == ["worse", "meanwhile"]
    store.promote("worse")


def test_a_version_is_kept_until_its_last_holder_lets_go(store):
    holders = ["../x", "a\nb", "", "\ud800"]
    later(store, "a", scheduled=True)
    for holder in holders:
        store.keep("a", holder)
    for name in "bcd":
        later(store, name)
    for holder in holders:
        assert holder in store.entry("a").holders
        store.let_go("a", holder)
        later(store, f"after {holders.index(holder)}")
    assert "a" not in folders(store)
    store.let_go("a", "again")
    with pytest.raises(SegueError, match="no version a "):
        store.keep("a", "late")


def test_the_list_shows_what_is_kept_rejected_and_withheld(store, capsys):
    def listed():
        models.show(store=store.path)
        return capsys.readouterr().out

    later(store, "bad")
    store.roll_back()
    later(store, "worse", objection="It is worse.")
    models.keep("bad", store=store.path)
    store.keep("bad", "[red]test")
    output = listed()
    assert re.search(r"bad .* kept rejected *\n +worse .* withheld", output)
    assert "Version bad is kept: '[red]test', 'by hand'.\nVersion worse is withheld. It is worse." in output
    models.keep("bad", off=True, store=store.path)
    assert "by hand" not in listed()
    with pytest.raises(SegueError, match="no version mistyped"):
        models.keep("mistyped", off=True, store=store.path)
