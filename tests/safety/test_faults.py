"""Disks, files and clocks that misbehave. Each fault is named while it lasts, and costs nothing once it is over."""

import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from random import Random

import pytest

from holdover.worker import client
from plugin_core.home import Home
from plugin_core.search.models.downloads import Repository
from plugin_core.search.models.local import _load
from tests.support.conversation import Conversation
from tests.support.made_up_hosts import ClaudeCode, Hermes, OpenCode
from tests.support.processes import linux_only

SAID = ["Which queue do we use?", "The one in Postgres.", "And for mail?", "The same queue."]
HOLDOVER = f"{shlex.quote(sys.executable)} -I -m holdover"


def texts(product):
    return [row["text"] for row in product.messages()]


def with_own_mounts(product, script):
    """What a shell script prints. Its mounts are seen by nothing else, and end with it."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    probe = [*unshare, "mount", "-t", "tmpfs", "tmpfs", product.project]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this system does not allow a private mount namespace")
    command = [*unshare, "sh", "-c", f"exec 2>&1; {script}\n{HOLDOVER} worker stop > /dev/null"]
    done = subprocess.run(command, cwd=product.root, env=product.env, capture_output=True, text=True, timeout=600)
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def test_a_full_disk_is_named_and_what_was_said_meanwhile_is_made_up(holdover):
    agent = ClaudeCode(holdover)
    agent.record(*SAID[:2])
    agent.record(SAID[2], "Long. " * 5_000)
    output = with_own_mounts(
        holdover,
        f"""mkdir small; mount -t tmpfs -o size=8m tmpfs small; export HOLDOVER_HOME="$PWD/small" HOLDOVER_MODEL=none
        cat /dev/zero > small/filler 2> /dev/null; truncate -s -40K small/filler
        {HOLDOVER} sweep; echo "full: $?"
        echo '{{}}' | {HOLDOVER}.hook claude-code; echo "hook: $?"
        rm small/filler
        {HOLDOVER} sweep; echo "with room: $?"; cp -r small/vault .""",
    )
    assert all(line in output for line in ("full: 1", "hook: 0", "with room: 0")), output
    assert "disk" in output or "No space" in output
    assert texts(holdover) == [*SAID[:3], ("Long. " * 5_000).strip()]


def test_a_read_only_vault_is_still_searched_and_says_why_it_takes_nothing(core):
    chat = Conversation(core).exchange(*SAID[:2])
    chat.user(SAID[2]).assistant(SAID[3])
    output = with_own_mounts(
        core,
        f"""mount --bind vault vault; mount -o remount,bind,ro vault; export HOLDOVER_MODEL=none
        {HOLDOVER} remember "A note"; echo "remember: $?"
        {HOLDOVER} recall postgres --all-projects""",
    )
    assert all(line in output for line in ("Read-only file system", "remember: 1", SAID[1])), output
    core.sweep()
    assert texts(core) == SAID


def test_damage_inside_any_derived_file_heals(holdover):
    agent = ClaudeCode(holdover)
    agent.record(*SAID[:2])
    holdover.run("sweep")
    for pattern, kept in (("state.db", 4096), ("index/catalog.db", 4096), ("index/*/**/*", 8)):
        holdover.stop()
        with closing(sqlite3.connect(holdover.root / "index/catalog.db")) as catalog:
            catalog.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        for path in filter(os.path.isfile, holdover.root.glob(pattern)):
            data = path.read_bytes()
            path.write_bytes(data[:kept] + Random(0).randbytes(max(len(data) - kept, 0)))
        holdover.run("sweep", check=False)  # The call that meets the damage may fail, but not with a traceback.
        assert holdover.json("sweep")["problems"] == [], pattern
        assert SAID[1] in holdover.found("Postgres"), pattern
        assert texts(holdover) == SAID[:2]


def test_a_model_that_was_cut_short_is_fetched_again(tmp_path, monkeypatch):
    def fetch(self, models, show_progress=False, content="whole"):
        (folder := self.folder(models) / "snapshots/1").mkdir(parents=True, exist_ok=True)
        for name in ("model.onnx", "config.json", "tokenizer.json", "tokenizer_config.json"):
            (folder / name).write_text(content if name.endswith(".onnx") else "{}")
        return folder

    def build(folder):
        return {"whole": "loaded"}[(folder / "model.onnx").read_text()]

    monkeypatch.setattr(Repository, "_fetch", fetch)
    repository = Repository("acme/model", ("model.onnx",))
    fetch(repository, tmp_path, content="")
    assert _load(repository, tmp_path, build, lambda: None) == "loaded"
    (fetch(repository, tmp_path) / "model.onnx").unlink()
    assert _load(repository, tmp_path, build, lambda: None) == "loaded"


def test_a_truncated_transcript_takes_nothing_away(core):
    chat = Conversation(core).exchange(*SAID[:2])
    chat.transcript.write_bytes(b"")
    chat.stop()
    chat.exchange(*SAID[2:])
    assert texts(core) == SAID


@pytest.mark.parametrize("kind", [OpenCode, Hermes])
def test_a_locked_host_database_is_read_later(kind, core):
    agent = kind(core)
    agent.record(*SAID[:2])
    with closing(sqlite3.connect(agent.path)) as host:
        host.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(Exception, match="locked by another program"):
            core.hook(agent.host, agent.stopped(SAID[1]))
    agent.turn(*SAID[2:])
    assert texts(core) == SAID


@pytest.mark.parametrize("days", [-3650, 3650])
def test_a_clock_that_jumps_loses_and_doubles_nothing(days, core, monkeypatch):
    chat = Conversation(core).exchange(*SAID[:2])
    then = time.time() + days * 86_400
    monkeypatch.setattr(time, "time", lambda: then)
    core.store.state.prune()
    chat.exchange(*SAID[2:])
    core.sweep()
    assert texts(core) == SAID
    assert SAID[2] in Conversation(core).start()


@linux_only
def test_a_back_off_dated_in_the_future_does_not_keep_the_worker_down(holdover):
    (holdover.root / "run").mkdir()
    (starts := holdover.root / "run/starts").write_text("." * 10)
    os.utime(starts, (time.time() + 86_400,) * 2)
    assert client.start(Home(holdover.root), for_hook=True)
    assert holdover.ask("where")["project"]
