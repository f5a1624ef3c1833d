"""What is forgotten stays gone, and nothing else goes with it."""

import json
import shutil

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.home import Home
from plugin_core.store.catalog import ALL_CHUNKS, Catalog
from tests.support.conversation import Conversation
from tests.support.processes import eventually
from tests.support.product import Holdover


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


@pytest.mark.parametrize("name", ["weights", "{} 1"])
def test_a_note_that_began_as_a_copy_outlives_its_original(name, core):
    core.note("Prices are in cents.")
    [original] = core.vault.glob("notes/*.md")
    copy = original.with_stem(name.format(original.stem))
    copy.write_text(original.read_text().replace("Prices are in cents", "Weights are in grams"))
    forget(core, "Prices are in cents.")
    [before] = core.notes()

    copy.write_text(copy.read_text().replace("grams", "kilos"))
    assert [(note.id, note.text) for note in core.notes()] == [(before.id, "Weights are in kilos.")]


def test_only_the_saved_texts_that_quote_it_are_cleared(holdover, home):
    (home / "blog").mkdir()
    holdover.ask("remember", folder=home / "blog", text="The blog's newsletter goes out through Mailgun on Mondays.")
    blog = Conversation(holdover, home / "blog")
    chat = Conversation(holdover).user("Why does the zanzibar export drop the last invoice row?")
    chat.shell("make zanzibar").assistant("The pager stopped one page early.").stop("The pager stopped one page early.")
    holdover.settle()
    assert "Mailgun" in blog.ask("Which day does the newsletter go out through Mailgun?")
    assert "zanzibar" in Conversation(holdover).start() and "make zanzibar" in chat.compact()
    assert "zanzibar" in Conversation(holdover).ask("The export drops the last invoice row again, why?")
    holdover.ask("forget", ids=[each["id"] for each in holdover.messages() if "zanzibar" in each["text"]])
    assert holdover.files_holding("zanzibar") == []
    assert "Mailgun on Mondays" in holdover.run("why", cwd=home / "blog").stdout
    explained = holdover.run("why").stdout
    assert "cleared" in explained and "Nothing was weighed" not in explained


def test_later_summaries_and_plans_that_repeat_a_message_go_with_it(holdover):
    chat = Conversation(holdover).exchange("The zanzibar deal closes soon.")
    for subject in ("Announce the merger", "Update the docs"):
        chat.tool("TaskCreate", {"subject": subject}, task={"id": subject[:3]})
    for summary in ("A deal named zanzibar came up.", "The logo was renamed."):
        chat.write(type="user", isCompactSummary=True, message={"content": summary})
    holdover.run("sweep")
    prompt, _, first_plan, *_ = holdover.messages()
    holdover.ask("forget", ids=[prompt["id"], first_plan["id"]])
    assert [each["text"] for each in holdover.messages()] == ["Understood.", "The logo was renamed."]
    assert holdover.files_holding("zanzibar") == holdover.files_holding("merger") == []


@pytest.mark.parametrize(
    "name", ["{} (laptop's conflicted copy 2026-03-01)", "{} 2", "{}.sync-conflict-20260301-101500-ABC"]
)
def test_a_folder_services_copies_go_with_it(name, core, chat):
    core.note("Prices are in zanzibar shillings.")
    chat.exchange("The zanzibar deal closes soon.", "Noted.")
    for path in [*core.vault.glob("notes/*"), *core.vault.glob("history/*/*")]:
        path.with_stem(name.format(path.stem)).write_text(path.read_text().replace("are in", "are all in"))
    forget(core, "Prices are in zanzibar shillings.")
    forget(core, "The zanzibar deal closes soon.")
    assert [path for path in core.files_holding("zanzibar") if core.vault in path.parents] == []
    assert core.notes() == []


def test_a_second_home_on_the_same_vault_follows_at_once(holdover, tmp_path):
    (tmp_path / "other").mkdir()
    other = Holdover(tmp_path / "other")
    other.configure(f"vault = {json.dumps(str(holdover.vault))}")
    question = "The export drops the last invoice row again, why?"
    try:
        other.settle()
        chat = Conversation(holdover).exchange(
            "Why does the export drop the last invoice row?", "The zanzibar pager stops early."
        )
        assert "zanzibar" in Conversation(other, holdover.project).start()
        other.settle()
        assert "zanzibar" in Conversation(other, holdover.project).ask(question)
        holdover.ask("forget", session=chat.id)
        assert Conversation(other, holdover.project).ask(question) == ""
        eventually(lambda: other.ask("settle", seconds=5)["settled"] and not other.files_holding("zanzibar"))
    finally:
        other.stop()


def test_a_backup_with_fewer_tombstones_brings_nothing_back(core, chat, tmp_path):
    chat.exchange("The merger is on Friday.", "Noted.")
    shutil.copytree(core.vault, tmp_path / "backup")
    forget(core, "The merger is on Friday.")
    shutil.rmtree(core.vault)
    shutil.copytree(tmp_path / "backup", core.vault)
    assert "merger" not in Conversation(core).start()
    assert core.texts() == ["Noted."] and list(core.vault.glob("tombstones/*"))


def test_sessions_of_one_name_in_two_projects_are_forgotten_apart(holdover, home):
    file = home / "chat.jsonl"
    for project in ("shop", "blog", "wiki"):
        file.write_text(json.dumps({"session": "chat1", "role": "user", "text": f"About the {project}."}))
        holdover.run("import", file, "--project", project)
    assert "Choose with --project" in holdover.run("forget", "chat1", "--yes", check=False).stderr
    blog, *_ = holdover.messages()
    holdover.ask("forget", ids=[blog["id"]], whole_session=True)
    holdover.ask("forget", session="chat1", project="wiki")
    assert [each["text"] for each in holdover.messages()] == ["About the shop."]


def test_a_large_index_is_cleared_after_the_command_has_returned_and_said_so(holdover):
    note = holdover.ask("remember", text="The merger is codenamed zanzibar.")
    holdover.settle()
    Catalog(Home(holdover.root).catalog).db.run("UPDATE terms SET chunks = 1000000 WHERE term = ?", ALL_CHUNKS)

    assert "in the background" in holdover.run("forget", note["id"], "--yes").stdout
    assert holdover.found("zanzibar") == []
    holdover.run("sweep")
    assert holdover.files_holding("zanzibar") == []
