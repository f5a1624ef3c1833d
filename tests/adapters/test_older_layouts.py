"""Layouts of the hosts' older releases are either read or named."""

import os
import shutil
from pathlib import Path

import pytest

from hosts.unread import unread_notice
from tests.support.hermes_store import HermesStore

FIXTURES = Path(__file__).parent / "fixtures/older_layouts"


def test_a_sweep_reads_or_names_each_and_so_does_doctor(holdover, home):
    for folder in FIXTURES.iterdir():
        shutil.copytree(folder, home / f".{folder.name}")
    [notice] = holdover.json("sweep")["problems"]
    assert notice.startswith("hermes: Not read: 1 session file") and "session_1.json" in notice
    assert {each["text"] for each in holdover.messages()} == {
        "Prices are stored in cents",
        "Stock is counted on Sundays",
    }
    assert "session_1.json" in str(holdover.json("doctor"))


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [
        ("vscode", ".copilot/history-session-state/session_a_17.json", ".copilot/session-state/a.jsonl"),
        ("cursor", ".cursor/projects/p/agent-transcripts/a.txt", ".cursor/projects/p/agent-transcripts/a/a.jsonl"),
        (
            "antigravity",
            ".gemini/antigravity/conversations/a.pb",
            ".gemini/antigravity/brain/a/.system_generated/logs/transcript.jsonl",
        ),
    ],
)
def test_a_file_is_named_until_its_session_can_be_read(host, old, new, home):
    for name, is_named in ((old, True), (new, False)):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
        assert (str(home / old) in unread_notice(host, os.environ)) == is_named


def test_a_hermes_file_whose_session_is_in_the_database_is_not_named(home):
    shutil.copytree(FIXTURES / "hermes", home / ".hermes")
    store = HermesStore(home / ".hermes")
    store.open("1")
    store.add("user", "Refunds go to the original card")
    store.db.close()
    assert unread_notice("hermes", os.environ) == ""
