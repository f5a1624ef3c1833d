"""The history files: append-only, mergeable, and tolerant of damage."""

import shutil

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


def test_lines_that_the_owner_changes_or_deletes_are_followed(core, chat):
    chat.exchange("The code is 4711.", "First.").exchange("Two.", "Second.")
    path = history_file(core)
    path.write_text(path.read_text().replace("is 4711", "is XXXX"))
    assert "The code is XXXX." in catalogued(core)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[1:]))
    assert catalogued(core) == ["First.", "Two.", "Second."]
    path.unlink()
    assert catalogued(core) == []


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
