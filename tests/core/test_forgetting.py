"""What is forgotten stays gone, and nothing else goes with it."""

import shutil

from plugin_core.erasing import erase
from tests.support.conversation import Conversation


def forget(core, text):
    store = core.store
    store.refresh()
    [item] = [each for each in store.catalog.items("true") if each.text == text]
    erase(store, [item])


def test_the_command_leaves_no_trace_and_no_sweep_brings_it_back(holdover):
    chat = Conversation(holdover).user("Remember that the merger is codenamed zanzibar.").assistant("Noted.")
    chat.user("Rename the logo.")
    holdover.run("sweep")
    [note] = holdover.ask("recall", query="zanzibar", kinds=["note"])["hits"]
    assert "zanzibar" in chat.start("compact")

    assert "--yes" in holdover.run("forget", note["id"], check=False).stderr
    assert holdover.run("forget", note["id"], "naaaaaaaaaaaa", "--yes", check=False).returncode == 1
    assert holdover.files_holding("zanzibar")

    holdover.run("forget", note["id"], "--yes")
    assert holdover.files_holding("zanzibar") == []
    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert holdover.files_holding("zanzibar") == []
    assert [each["text"] for each in holdover.messages()] == ["Rename the logo."]


def test_neither_a_fork_nor_a_restored_backup_brings_it_back(core, chat, tmp_path):
    chat.exchange("The merger is on Friday.", "Noted.")
    core.note("The merger is secret.")
    shutil.copytree(core.vault, tmp_path / "backup")
    forget(core, "The merger is on Friday.")
    forget(core, "The merger is secret.")

    chat.fork().stop()
    shutil.copytree(tmp_path / "backup", core.vault, dirs_exist_ok=True)
    assert core.notes() == []
    assert core.texts() == ["Noted."]


def test_a_new_file_may_take_the_name_of_a_forgotten_one(core):
    path = core.vault / "todo.md"
    core.vault.mkdir()
    path.write_text("The old list.")
    forget(core, "The old list.")
    assert not path.exists()
    path.write_text("The new list.")
    assert [note.text for note in core.notes()] == ["The new list."]


def test_a_note_that_began_as_a_copy_outlives_its_original(core):
    core.note("Prices are in cents.")
    [original] = core.vault.glob("notes/*.md")
    copy = original.with_name("weights.md")
    copy.write_text(original.read_text().replace("Prices are in cents", "Weights are in grams"))
    forget(core, "Prices are in cents.")
    [before] = core.notes()

    copy.write_text(copy.read_text().replace("grams", "kilos"))
    assert [(note.id, note.text) for note in core.notes()] == [(before.id, "Weights are in kilos.")]
