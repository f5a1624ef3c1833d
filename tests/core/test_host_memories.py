"""Copies of a host's own memory files, as those files change."""

import pytest

from holdover.sweep import sweep
from plugin_core.store.standing import current


@pytest.fixture
def file(chat):
    folder = chat.user("Hello.").transcript.parent / "memory"
    folder.mkdir()
    return folder / "MEMORY.md"


def holding(core, host="claude-code", **environment):
    assert sweep(core.store, core.settings, core.env | environment, [host], iter).problems == []
    notes = core.notes()
    return [note.text for note in notes if note.id in current(core.store.catalog, notes)]


def test_a_memory_that_changes_back_holds_again(core, file):
    for text in ("We use npm.", "We use pnpm.", "We use npm."):
        file.write_text(text)
        assert holding(core) == [text]


def test_one_that_its_owner_ended_stays_ended(core, file):
    file.write_text("We use npm.")
    holding(core)
    core.store.edit_note(core.notes()[0].id, {"valid_until": 1e9})
    assert holding(core) == []


def test_the_last_memory_ends_when_its_file_is_deleted(core, file):
    file.write_text("We use npm.")
    assert holding(core) == ["We use npm."]
    file.unlink()
    assert holding(core) == []


@pytest.mark.parametrize("host", ["codex", "hermes"])
def test_or_emptied(host, core, home):
    (file := home / f".{host}" / "memories" / "MEMORY.md").parent.mkdir(parents=True)
    file.write_text("We use npm.")
    assert holding(core, host) == ["We use npm."]
    file.write_text("")
    assert holding(core, host) == []


def test_sweeping_another_profile_ends_nothing(core, file, home):
    file.write_text("We use npm.")
    holding(core)
    (other := home / "work" / "projects" / "shop" / "memory").mkdir(parents=True)
    (other / "MEMORY.md").write_text("Deploys are on Tuesday.")
    assert holding(core, CLAUDE_CONFIG_DIR=str(home / "work")) == ["We use npm.", "Deploys are on Tuesday."]


def test_a_forgotten_copy_does_not_return_when_the_file_gains_a_line(core, file):
    for text in ("- The merger is on Friday.\n", "- The merger is on Friday.\n- We use npm.\n"):
        file.write_text(text)
        holding(core)
    assert core.ask("forget", ids=[note.id for note in core.notes() if "npm" in note.text])["total_count"] == 2
    file.write_text("* The merger is on Friday\n* We use npm\n* Prices are in cents\n")
    assert holding(core) == ["* Prices are in cents"]
    assert core.files_holding("merger") == []


def test_what_the_host_noted_during_a_pause_is_not_copied(core, file):
    file.write_text("We use npm.")
    holding(core)
    core.run("pause")
    file.write_text("We use npm.\nThe merger is on Friday.")
    core.run("unpause")
    assert holding(core) == ["We use npm."]
    assert core.files_holding("merger") == []


def test_forgetting_an_old_copy_bans_only_its_own_lines_and_only_in_its_own_file(core, file):
    file.write_text("We use npm.")
    file = file.with_name("deals.md")
    for text in ("## The merger\nWe use npm.", "## The merger\nWe use npm.\nPrices are in cents."):
        file.write_text(text)
        holding(core)
    core.ask("forget", ids=[next(note.id for note in core.notes() if note.text == "## The merger\nWe use npm.")])
    assert holding(core) == ["We use npm.", "Prices are in cents."]


@pytest.mark.parametrize("how", ["revise", "editor", "supersede", "mute"])
def test_what_its_owner_did_to_a_copy_holds_when_the_host_changes_the_file(how, core, file):
    file.write_text(old := "The staging database listens on port 5433.")
    holding(core)
    id, new = core.notes()[0].id, old.replace("5433", "6543")
    if how == "editor":
        [path] = core.vault.glob("notes/*")
        path.write_text(path.read_text().replace(old, new))
    elif how == "mute":
        core.ask("mute", ids=[id])
    else:
        core.ask("revise", id=id, text=new) if how == "revise" else core.ask("remember", text=new, supersedes=id)
    for line in ("Backups run at night.", "Backups run at noon."):
        file.write_text(f"{old}\n{line}")
        assert sorted(holding(core)) == [line, old if how == "mute" else new]
    if how == "revise":
        core.ask("forget", ids=[id])
        assert holding(core) == ["Backups run at noon."]
