"""A memory in the background must not keep prompts waiting, burn the processor, fill the disk, or outstay its use."""

import json
import os
import sqlite3
import time
import tomllib
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest

from holdover.sweep import sweep
from holdover.worker import client
from plugin_core.calls.call import Call
from plugin_core.home import Home
from plugin_core.operations.status import settle
from plugin_core.records import Message
from plugin_core.search.engine import Engine
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store import chunks, database
from plugin_core.store.faults import report_fault
from tests.support.environment import CHECKOUT
from tests.support.processes import eventually, linux_only


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def niceness(thread):
    try:
        return os.getpriority(os.PRIO_PROCESS, thread)
    except ProcessLookupError:
        return 0


@linux_only
def test_a_worker_rests_reads_past_writers_and_goes_with_the_last_host(core):
    core.run("install", "claude-code", "--no-import")
    core.note("A heron.")
    core.settle()

    with core.store.locked():
        assert core.found("heron")

    def rests():
        before = processor_seconds(pid)
        time.sleep(1)
        return processor_seconds(pid) - before < 0.03

    pid = int((core.root / "run/pid").read_text())
    assert eventually(rests)
    threads = (int(task.name) for task in Path(f"/proc/{pid}/task").iterdir())
    assert any(niceness(thread) >= 5 for thread in threads), "embedding gives way to the user's own work"

    core.run("uninstall", "claude-code")
    assert not client.is_running(Home(core.root))


def test_a_busy_database_is_not_taken_for_a_broken_one(core, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    store = core.store
    with closing(sqlite3.connect(store.home.catalog)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(sqlite3.OperationalError) as busy:
            store.catalog.set_mark("test", 1)
        report_fault(store, "test", busy.value)
    assert not store.catalog.db.was_replaced()
    assert "locked" in core.faults()[0]


def test_no_dependency_can_jump_a_major_version():
    dependencies = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [each for each in dependencies if "<" not in each] == []


def test_a_command_waits_for_its_own_writes_and_not_for_later_ones(core):
    """The index is made to look as it does while busy sessions never let it rest."""
    store = core.store
    memory = Mock(store=store)
    memory.engine.return_value = engine = Engine(store, Meaning(store, print), print)
    engine.meaning.embedder, engine.wait = Mock(), lambda seconds: False
    call = Call(memory, core.settings, "")
    core.note("Ours.")
    ours = settle(call)["newest"]
    core.note("A later one.")
    assert not settle(call, through=ours)["settled"]
    store.catalog.db.run("DELETE FROM unembedded WHERE key <= ?", ours)
    assert settle(call, through=ours)["settled"]


def test_a_stream_of_newer_messages_does_not_starve_what_a_command_waits_for(core):
    def say(numbers):
        core.store.add_messages(
            [Message(f"m{n}", "shop", "codex", "one", "user", f"Heron {n}.", 1e9 + n) for n in numbers]
        )

    meaning = Meaning(core.store, print)
    meaning.may_embed = Mock(side_effect=[True, False])  # One batch.
    say(range(8))
    meaning.awaited = chunks.newest_key(catalog := core.store.catalog)
    say(range(8, 300))
    meaning.use(load_embedder(Settings.model, core.root / "models", lambda: None))
    assert meaning.wait(60) and meaning.awaited < chunks.oldest_unembedded(catalog) < 300
    assert catalog.db.value("SELECT max(key) FROM unembedded") < chunks.newest_key(catalog)


def test_a_long_import_wakes_the_index_while_it_still_reads(core):
    folder = Path(core.env["HOME"]) / ".claude/projects/shop"
    folder.mkdir(parents=True)
    for session in range(5):
        rows = ({"type": "user", "uuid": f"{session}-{n}", "message": {"content": f"Heron {n}."}} for n in range(300))
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    stored = []

    def wake_index():
        stored.append(core.store.catalog.db.value("SELECT count(*) FROM items"))

    sweep(core.store, core.settings, core.env, ["claude-code"], wake_index=wake_index)
    assert stored == [600, 1200]
