"""`holdover sync` as a process that is killed."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from plugin_core.sync.repository import Repository
from tests.support.repositories import git
from tests.sync.conftest import Machine

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses sh and process groups")

# A fetch or a push has a session of its own, so it outlives the kill.
NOTING_GIT = """#!/bin/sh
echo " $* " >> "{log}"
case " $* " in
*" fetch "* | *" push "*) echo away >> "{log}"; "{git}" "$@"; status=$?; echo back >> "{log}"; exit $status ;;
*) exec "{git}" "$@" ;;
esac
"""
STEPS = {"init": 1, "fetch": 1, "cat-file": 4, "update-index": 2, "update-ref": 2, "push": 1}
"""Git commands from the start of a sync to its end, and how often it runs each."""


def kill_a_sync(holdover, remote, folder, step, chance):
    """Soon after that git command began, which is inside the sync however slow the machine is."""
    runs, seconds = chance.randint(1, STEPS[step]), chance.uniform(0, 0.008)
    log = folder / "log"
    folder.mkdir()
    log.touch()
    (folder / "git").write_text(NOTING_GIT.format(log=log, git=shutil.which("git")))
    (folder / "git").chmod(0o755)
    env = holdover.env | {"PATH": f"{folder}{os.pathsep}{holdover.env['PATH']}", "HOLDOVER_MODEL": "none"}
    command = [holdover.python, "-I", "-m", "holdover", "sync", str(remote)]
    with subprocess.Popen(command, env=env, start_new_session=True) as process:
        while log.read_text().count(f" {step} ") < runs:
            assert process.poll() is None, "it ended before it could be killed"
            time.sleep(0.001)
        time.sleep(seconds)
        os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while (noted := log.read_text()).count("away\n") > noted.count("back\n") and time.monotonic() < deadline:
        time.sleep(0.01)


@pytest.mark.slow
def test_a_sync_that_is_killed_is_finished_by_the_next(holdover, desktop, remote, tmp_path):
    chance, laptop = random.Random(0), Machine(holdover.root, remote)
    both, texts = [], []
    for round, step in enumerate(STEPS):
        for id in both[-1:]:
            laptop.store.edit_note(id, {}, f"Reworded on the laptop {round}.")
            desktop.store.edit_note(id, {}, f"Reworded on the desktop {round}.")
            texts += [f"Reworded on the {name} {round}." for name in ("laptop", "desktop")]
        both.append(desktop.note(f"Draft {round}."))
        for name, machine in (("laptop", laptop), ("desktop", desktop)):
            machine.capture(f"Said on the {name} {round}.")
            texts.append(f"Said on the {name} {round}.")
        desktop.sync()

        kill_a_sync(holdover, remote, tmp_path / step, step, chance)

        laptop.sync()
        desktop.sync()
        assert laptop.files() == desktop.files()
        assert sorted(laptop.items().values()) == sorted([*texts, f"Draft {round}."])
        assert list(Repository(laptop.store.vault).folder.rglob("*.lock")) == []


def test_whatever_a_killed_sync_leaves_is_cleared_away(laptop):
    laptop.note("One.")
    laptop.sync()
    folder = Repository(laptop.store.vault).folder
    locks = ["index.lock", "config.lock", "refs/fetched/main.lock", "objects/info/commit-graph.lock", "packed-refs.new"]
    leftovers = [folder / name for name in (*locks, "merging/ours", "../notes/.holdover-half.tmp")]
    for path in leftovers:
        path.parent.mkdir(exist_ok=True)
        path.write_text("What may have been forgotten since.")
    laptop.note("Two.")
    assert laptop.sync().sent == 1
    assert [path for path in leftovers if path.exists()] == []
    git(folder, "--git-dir=.", "gc", "--quiet")
