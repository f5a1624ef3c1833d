"""A long history is searched through LanceDB, in processes that come and go. The newest chunks are read directly."""

import os
import signal
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from plugin_core.errors import HoldoverError
from plugin_core.forgetting.erase import erase
from plugin_core.records import Message, derived_id
from plugin_core.search.engine import Engine
from plugin_core.search.index import process
from plugin_core.search.index.index import Storage
from plugin_core.search.index.lance import Lance
from plugin_core.search.index.process import CannotStart, LanceProcess
from plugin_core.search.index.tables import MOST_READ
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.local import load_embedder
from plugin_core.search.query import Query
from plugin_core.settings import Settings
from plugin_core.store.queries import Filter
from tests.support.long_history import add_filler
from tests.support.models import ensure_model
from tests.support.processes import eventually, linux_only

SECRET = "The quokka merger is in May."


def settled(store, lance=None, by_meaning=False):
    """LanceDB runs in this process, unless another is given."""
    faults, lance = [], lance or Lance()
    meaning = Meaning(store, report := lambda place, error: faults.append(error))
    engine = Engine(store, meaning, report, Storage(lance, lance))
    if by_meaning:
        meaning.use(load_embedder(Settings.model, ensure_model(), lambda: None))
    engine.faults = faults
    return settle(engine)


def settle(engine):
    engine.wake()
    assert engine.wait(120)
    return engine


def matching(engine, text, **limits):
    return [each.id for each in engine.search(Query(text, Filter(**limits))).candidates if each.matches]


def holds_a_trace(core):
    return any(b"quokka" in path.read_bytes() for path in core.root.glob("index/**/*") if path.is_file())


def test_a_short_history_never_starts_lancedb(core):
    note, lance = core.note(SECRET), Mock()
    engine = settled(core.store, lance, by_meaning=True)
    assert matching(engine, "merger") == [note.id]
    erase(engine.store, [note])
    assert engine.await_purge(60) and not holds_a_trace(core) and not lance.mock_calls


def test_old_and_new_chunks_are_found_and_filtered_alike(core):
    def say(id, project, host, time):
        store.add_messages([Message(id, project, host, id, "user", "Physicians sign each prescription.", time)])

    def check():
        for limits, expected in (
            ({}, {"m1", "m2", "m3"}),
            ({"projects": ("it's a blog",)}, {"m2"}),
            ({"hosts": ("codex",), "since": 2}, {"m3"}),
            ({"kinds": ("fact",)}, set()),
            ({"chunk_keys": frozenset([1])}, {"m1"}),
        ):
            assert set(matching(engine, "prescription", **limits)) == expected
            by_meaning = engine.search(Query("doctor medication approval", Filter(**limits))).candidates
            assert {each.id for each in by_meaning if (each.similarity or 0) > 0.3} == expected

    store = core.store
    say("m1", "shop", "codex", 1.0)
    say("m2", "it's a blog", "hermes", 5.0)
    add_filler(store)
    engine = settled(store, by_meaning=True)
    assert all(table.through for table in engine.index.tables)
    say("m3", "shop", "codex", 9.0)
    check()
    add_filler(store)
    assert not any(table.lacks_over(0) for table in settle(engine).index.tables)
    check()
    assert not engine.faults


def test_rows_that_a_crash_left_are_not_added_twice(core):
    add_filler(store := core.store)
    engine = settled(store)
    before = engine.index.texts.through
    add_filler(store)
    settle(engine).index.texts.publish(before)
    found = engine.index.ask(settle(engine).index.texts, "new noth", Filter(), 2 * before)
    assert len(found) == 2 * before


@pytest.mark.parametrize("can_rewrite", [True, False])
def test_a_purge_happens_whether_or_not_lancedb_works(core, can_rewrite):
    note, kept = core.note(SECRET), core.note("Staging runs on walrus.")
    add_filler(core.store, MOST_READ + 10)
    engine = settled(core.store, lance := Mock(wraps=Lance()), by_meaning=True)
    assert any(b"quokka" in path.read_bytes() for path in core.root.glob("index/tables/**/*.lance") if path.is_file())
    lance.reset_mock()
    if not can_rewrite:
        lance.delete.side_effect = CannotStart("No.")
    erase(engine.store, [note])
    assert engine.await_purge(120) and settle(engine) and not holds_a_trace(core)
    assert lance.append.called != can_rewrite and matching(engine, "walrus") == [kept.id]


@pytest.mark.parametrize(("files", "content"), [("*.manifest", b""), ("*.manifest", b"x" * 999), ("data/*", None)])
def test_a_damaged_table_is_made_anew(core, files, content):
    note = core.note("Staging runs on walrus.")
    add_filler(core.store, MOST_READ + 10)
    engine = settled(core.store)
    for path in engine.index.texts.folder.rglob(files):
        path.unlink() if content is None else path.write_bytes(content)
    matching(engine, "walrus")
    engine.await_texts(60)
    assert matching(engine, "walrus") == [note.id]


@pytest.mark.parametrize("error", [OSError(24, "Too many open files"), RuntimeError("Permission denied (os error 13)")])
def test_a_table_outlasts_an_error_that_is_not_damage(core, error):
    add_filler(core.store)
    engine = settled(core.store, lance := Mock(wraps=Lance()))
    lance.reset_mock()
    lance.search.side_effect = error
    with pytest.raises(HoldoverError, match="doctor"):
        matching(engine, "nothing new")
    assert settle(engine).index.texts.through and not lance.append.called and engine.faults == [error]


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.2, damaged"])
def test_the_vectors_of_an_earlier_release_are_taken_over(core, release):
    core.note(SECRET)
    (store := core.store).catalog.set_mark("generation", "abc")
    name = derived_id("", "abc", Settings.model) if release == "0.1" else f"{derived_id('', Settings.model)}-abc"
    folder, stored = store.home.index / f"vectors-{name}", np.eye(1, 384, dtype=np.float16)
    Lance().append(str(folder), 0, {"key": [1], "vector": stored})
    for path in folder.rglob("*.manifest") if "damaged" in release else ():
        path.write_bytes(b"")
    [vector] = settled(store, by_meaning=True).meaning.of_chunks([1]).values()
    assert np.array_equal(vector, stored[0]) == ("damaged" not in release) and not folder.exists()


@linux_only
def test_lancedb_comes_back_after_a_crash_and_goes_after_a_rest(tmp_path):
    lance = LanceProcess(idle_seconds=1, longest_seconds=60)
    with pytest.raises(HoldoverError, match="still starting"):
        lance.start(0)
    with pytest.raises(RuntimeError, match="was not found"):
        lance.delete(str(tmp_path), [1])
    (first := lance._child).kill()
    first.wait()
    lance.check(str(tmp_path))
    assert lance._child is not first
    eventually(lambda: not Path(f"/proc/{lance._child.pid}").exists())


@linux_only
def test_a_processor_that_lancedb_cannot_use_is_named_and_the_newest_history_is_still_found(core, monkeypatch):
    crash = f"import os, resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0)); os.kill(os.getpid(), {signal.SIGILL})"
    monkeypatch.setattr(process, "_PROGRAM", crash)
    add_filler(core.store)
    note = core.note(SECRET)
    engine = settled(core.store, LanceProcess(idle_seconds=1, longest_seconds=60))
    engine.await_texts(60)
    assert "AVX2" in engine.failure and matching(engine, "merger") == [note.id]
    add_filler(core.store, MOST_READ)
    with pytest.raises(HoldoverError, match="AVX2"):
        engine.await_texts(60)


@linux_only
def test_lancedb_stays_out_of_the_worker_and_ends_with_it(core):
    def is_alive(pid):
        return (path := Path(f"/proc/{pid}/cmdline")).exists() and path.read_bytes()

    core.configure('model = "none"')
    core.note(SECRET)
    add_filler(core.store)
    core.settle()
    assert core.found("merger") == [SECRET]
    worker = Path("/proc", (core.root / "run/pid").read_text())
    children = [pid for task in worker.glob("task/*") for pid in (task / "children").read_text().split()]
    assert children and "/lancedb/" not in (worker / "maps").read_text()
    os.kill(int(worker.name), signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, children)))
