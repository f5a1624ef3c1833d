"""The rules of macOS, Windows and older Linux that can be checked anywhere."""

import os
import re
import sqlite3
import subprocess
import unicodedata

import pytest

from holdover.worker.launch import start_detached
from plugin_core.errors import HoldoverError
from plugin_core.records import Message, Note
from plugin_core.store.state import State
from plugin_core.util.files import replace_file
from plugin_core.vault import history, notes
from plugin_core.vault.layout import Vault
from tests.support.environment import CHECKOUT

NAMES = ["CON", "nul.txt", 'a<b>:"c|?*', "C:\\Users\\me", "dot.", "space ", "語" * 300, "Shop", "shop", "é", "e\u0301"]


@pytest.mark.parametrize("kind", ["history", "notes"])
def test_a_vaults_file_names_are_legal_and_distinct_on_every_system(kind, tmp_path):
    if kind == "history":
        vault = Vault(tmp_path, "0123abcd")
        files = [history.file_for(vault, Message("m", name, "codex", name, "user", "", 0)) for name in NAMES]
    else:
        files = [notes.file_for(Note(f"n{number:a>12}", name, 0)) for number, name in enumerate(NAMES)]
    assert len({unicodedata.normalize("NFD", file).casefold() for file in files}) == len(NAMES)
    assert max(map(len, files)) < 160  # Windows allows 260, the vault's own path included.
    for part in (part for file in files for part in file.split("/")):
        assert not re.search(r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|nul|prn|aux|com\d|lpt\d)(\.|$)', part, re.IGNORECASE)


@pytest.mark.parametrize("may_leave_job", [True, False])
def test_the_worker_gets_no_window_and_does_not_end_with_the_host(may_leave_job, monkeypatch):
    no_window, new_process_group, break_away_from_job = 0x08000000, 0x200, 0x01000000

    def create_process(command, **options):
        if options.get("creationflags", 0) & break_away_from_job and not may_leave_job:
            raise PermissionError("[WinError 5] Access is denied")
        return options

    monkeypatch.setattr(subprocess, "Popen", create_process)
    flags = start_detached(["worker"], "C:\\", "win32")["creationflags"]
    assert flags == no_window | new_process_group | (break_away_from_job if may_leave_job else 0)
    assert start_detached(["worker"], "/", "darwin")["start_new_session"]


def test_a_file_that_another_program_has_open_is_replaced_when_it_lets_go(tmp_path, monkeypatch):
    path, really_replace, refusals = tmp_path / "notes" / "a.md", os.replace, [3]

    def replace_as_on_windows(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError("[WinError 5] Access is denied")
        really_replace(source, target)

    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    replace_file(path, b"first")
    refusals[0] = 1_000
    with pytest.raises(PermissionError):
        replace_file(path, b"second")
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"first"]


def test_no_sql_is_too_new_for_sqlite_3_34():
    newer = re.compile(r".*(?:RETURNING \w+(?:,|\"|$)|ON CONFLICT\s+DO UPDATE|->>|AS MATERIALIZED|DROP COLUMN).*", re.M)
    paths = [*CHECKOUT.glob("plugin_core/store/*.py"), *CHECKOUT.glob("plugin_core/rules/*.py")]
    assert [line for path in paths for line in newer.findall(path.read_text("utf-8"))] == []


def test_an_older_sqlite_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(HoldoverError, match=r"needs SQLite 3\.34 or later"):
        State(tmp_path / "state.db")
