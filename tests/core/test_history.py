"""The history files: append-only, mergeable, and tolerant of damage."""

import shutil
from pathlib import Path

import pytest

from tests.support.conversation import Conversation
from tests.support.in_process import InProcess


def history_file(core):
    [path] = core.vault.glob("history/*/*.jsonl")
    return path


def catalogued(core):
    store = core.store
    store.refresh()
    return [message.text for message in store.catalog.messages("kind = 'message' ORDER BY key")]


def test_a_capture_only_appends_and_outlives_the_hosts_transcript(core, chat):
    chat.exchange("One\u2028line, 日本語.", "First.")
    before = history_file(core).read_bytes()
    chat.exchange("Two.", "Second.")
    assert history_file(core).read_bytes().startswith(before)
    assert "日本語".encode() in before

    chat.transcript.unlink()
    shutil.rmtree(core.root / "index")
    assert catalogued(core) == ["One\u2028line, 日本語.", "First.", "Two.", "Second."]


def test_a_line_torn_by_a_crash_costs_no_other(core, chat):
    chat.exchange("One.", "First.")
    with history_file(core).open("ab") as file:
        file.write(b'{"id": "mabc", "te')
    chat.exchange("Two.", "Second.")
    assert catalogued(core) == ["One.", "First.", "Two.", "Second."]
    assert "damaged lines" in core.store.mirror.problems()[0]


def test_a_line_that_the_owner_changes_is_followed(core, chat):
    chat.exchange("The code is 4711.", "First.").exchange("Two.", "Second.")
    path = history_file(core)
    path.write_text(path.read_text().replace("is 4711", "is XXXX"))
    assert "The code is XXXX." in catalogued(core)


def cut_short(path):
    path.write_text(path.read_text().splitlines(keepends=True)[0])


def cut_within_a_line(path):
    path.write_text(path.read_text()[:20])


def emptied(path):
    path.write_text("")


def without_its_folder(path):
    shutil.rmtree(path.parents[1])


@pytest.mark.parametrize("lose", [cut_short, cut_within_a_line, emptied, Path.unlink, without_its_folder])
def test_messages_that_leave_their_file_without_a_tombstone_are_put_back(lose, core, chat):
    chat.exchange("One.", "First.").exchange("Two.", "Second.")
    lose(history_file(core))
    chat.exchange("Three.", "Third.")
    assert catalogued(core) == core.texts() == ["One.", "First.", "Two.", "Second.", "Three.", "Third."]
    assert "now put back" in core.faults()[0]


def test_reindex_first_puts_back_what_only_the_index_has(holdover):
    Conversation(holdover).exchange("One.", "First.")
    holdover.settle()
    holdover.stop()
    history_file(holdover).unlink()
    assert holdover.json("reindex") == {"chunks": 2}


@pytest.mark.parametrize("name", ["{} (laptop's conflicted copy 2026-03-01).jsonl", "a.jsonl", "z.jsonl"])
def test_deleting_a_copy_of_a_file_loses_and_doubles_nothing(name, core, chat):
    chat.exchange("One.", "First.")
    original = history_file(core)
    copy = Path(shutil.copy(original, original.with_name(name.format(original.stem))))
    assert catalogued(core) == ["One.", "First."]
    copy.unlink()
    assert catalogued(core) == core.texts() == ["One.", "First."]
    assert core.faults() == []


def test_a_folder_of_history_may_be_renamed(core, chat):
    chat.exchange("One.", "First.")
    history_file(core).parent.rename(core.vault / "history" / "old")
    assert catalogued(core) == core.texts() == ["One.", "First."]


def test_choosing_another_vault_copies_no_history_into_it(core, chat, home):
    chat.exchange("One.", "First.")
    core.configure('vault = "other"')
    assert catalogued(core) == []
    assert not (core.root / "other").exists()


def test_two_machines_never_write_the_same_file_and_merge_without_doubles(core, chat, tmp_path):
    (tmp_path / "laptop").mkdir()
    laptop = InProcess(tmp_path / "laptop")
    chat.exchange("On both.", "First.")
    chat.product = laptop
    chat.exchange("On the laptop.", "Second.")
    assert history_file(core).name != history_file(laptop).name

    shutil.copytree(laptop.vault, core.vault, dirs_exist_ok=True)
    assert sorted(catalogued(core)) == ["First.", "On both.", "On the laptop.", "Second."]


def test_a_session_id_cannot_choose_where_its_file_goes(core):
    chat = Conversation(core)
    chat.id = "../../" + "x" * 500
    chat.exchange("Hello.")
    assert history_file(core).stat().st_size
