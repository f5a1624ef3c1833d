"""What capture makes of entries, whichever host's reader gives them."""

import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugin_core.events import Batch, Entry, Transcript, answer_entry, undone_entry
from plugin_core.forgetting.erase import erase
from plugin_core.lifecycle.capture import Capture, capture_transcript
from plugin_core.store.standing import standings
from plugin_core.store.state import Context
from plugin_core.vault import history
from tests.support.repositories import git, make_repository

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def shop(home):
    return make_repository(home / "shop", "git@example.com:team/shop.git")


def read(core, entries, cwd="", live=False, **about):
    """Captures the entries as one transcript, from its start, and gives the session as it is stored."""
    reader = SimpleNamespace(read=lambda *_: [Batch(list(entries), {}, str(cwd), **about)])
    store = core.store
    context = Context("made-up", "one", str(cwd)) if live else None
    capture_transcript(
        Capture(store, core.settings, {"made-up": reader}), Transcript("made-up", "one", core.root), context
    )
    return store.catalog.session("made-up", "one")


def said(role, text, turn="1", **fields):
    return Entry(turn, role, str(text), time.time(), f"{turn} {role} {len(str(text))}", **fields)


def test_paths_and_folders_are_relative_to_the_repository_in_any_worktree(core, shop, home):
    git(shop, "worktree", "add", home / "beside")
    paths = {
        shop / "web" / "cart.js": "web/cart.js",
        "../README.md": "README.md",
        home / "beside" / "api.go": "api.go",
        shop / ".claude" / "worktrees" / "gone" / "db.go": "db.go",
        "/etc/hosts": "/etc/hosts",
    }
    stored = read(core, [said("read", path, turn=str(path), cwd=str(shop / "web")) for path in paths], shop / "web")
    assert [(message.text, message.folder) for message in stored] == [(text, "web") for text in paths.values()]


def test_paths_of_another_system_are_relative_to_where_the_session_began(core):
    [edit] = read(core, [said("edit", r"C:\code\shop\web\cart.js")], r"C:\code\shop")
    assert (edit.text, edit.folder) == ("web/cart.js", ".")


def test_a_live_turn_gets_its_branch_from_git_and_an_old_one_does_not(core, shop):
    git(shop, "switch", "-c", "fix/cart")
    entries = [Entry("0", "user", "Old.", 1e9), said("user", "New."), said("user", "Told.", "2", branch="main")]
    assert [message.branch for message in read(core, entries, shop, live=True, branch="first")] == [
        "first",
        "fix/cart",
        "main",
    ]


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        (
            "Exit code 1\nTraceback (most recent call last):\n  File 'a.py'\n    raise KeyError(x)\nKeyError: 'sku'",
            "KeyError: 'sku'",
        ),
        (
            "ok  shop/api\n\x1b[31m--- FAIL: TestCart\x1b[0m\n  cart_test.go:9: got 3\nFAIL",
            "--- FAIL: TestCart\ncart_test.go:9: got 3",
        ),
        (f"fatal: bad credentials {TOKEN}", "fatal: bad credentials [redacted:github-token]"),
        ("Exit code 2\nmake: nothing to do", "make: nothing to do"),
        ("Remember that one.\nRemember that two.\nRemember that three.", None),
    ],
)
def test_of_a_failed_commands_output_only_the_error_is_kept(output, kept, core, shop):
    stored = read(core, [said("command", "make", exit_code=1), said("error", output)], shop)
    assert [message.text for message in stored] == list(filter(None, ["make", kept]))


def test_only_the_persons_own_words_make_a_note(core, shop):
    question = "Remember that the queue is small. Which do you want?"
    others = [said(role, "Remember that prices are in cents.") for role in ("assistant", "report", "error")]
    read(core, [*others, answer_entry("1", question, "NATS", time.time(), "answer")], shop)
    assert core.notes() == []


def test_undone_messages_and_their_notes_are_not_current(core, shop):
    taken_back = [said("user", "Remember that the cart goes in a cookie."), Entry("1", "assistant", "Noted.")]
    undoing = undone_entry("2", [taken_back[0].message_id], time.time())
    stored = read(
        core, [said("user", "Hello.", "0"), *taken_back, undoing, said("user", "Use the database.", "2")], shop
    )
    statuses = [standing.status for standing in standings(core.store.catalog, [*stored, *core.notes()]).values()]
    assert statuses == ["current", "undone", "undone", "current", "current", "undone"]


def test_a_session_whose_folder_is_gone_is_filed_by_its_remote(core, home):
    entries = [said("user", "Remember that thumbnails are square.")]
    assert read(core, entries, home / "gone")[0].project == str(home / "gone")
    [message] = read(core, entries, home / "gone", remote="git@example.com:team/shop.git")
    assert message.project == core.notes()[0].project == "example.com/team/shop"


def test_a_session_with_no_folder_is_filed_apart(core):
    assert read(core, [said("user", "Hello.")])[0].project == "made-up (no folder)"


def test_an_agent_that_was_started_in_the_root_folder_saves_global_notes(holdover):
    assert holdover.ask("remember", folder="/", host="claude-desktop", text="I prefer tabs.")["project"] is None


def test_a_later_reading_fills_the_gaps_in_order_and_corrects_what_was_misread(core, shop):
    first, edit, reply = said("user", "Reset staging."), said("edit", shop / "db.go"), said("assistant", "Done.")
    misread = said("user", "Implement this plan. Don't forget the index on orders.", "2")
    as_released = [replace(message, folder="") for message in read(core, [first, edit, reply, misread], shop)]
    history.replace_lines(next(core.vault.glob("history/*/*")), [*as_released, replace(as_released[1], text=edit.text)])
    [note] = core.notes()

    plan = replace(misread, role="assistant", text="Don't forget the index on orders.", formerly=misread)
    found = [said("user", "Not the demo accounts.", within_turn=True), said("read", "seed.sql")]
    expected = [("user", first.text), ("user", found[0].text), ("read", "seed.sql"), ("edit", "db.go")]
    expected += [("assistant", "Done."), ("assistant", plan.text)]
    for _ in range(2):
        stored = read(core, [first, *found, edit, first, reply, plan], shop)
        assert [(message.role, message.text) for message in stored] == expected
        assert {message.folder for message in stored} == {"."} and len(core.messages()) == 6
        core.store.catalog.db.discard()
    assert standings(core.store.catalog, core.notes())[note.id].status == "expired"


def test_a_later_reading_adds_nothing_to_what_was_forgotten(core, shop):
    prompt, other, command = said("user", "Plan the merger."), said("user", "Build.", "2"), said("command", "make", "2")
    stored = read(core, [prompt, other, command], shop)
    erase(core.store, [stored[0], stored[2]])
    (core.root / "state.db").unlink()
    found = [said("user", "The merger is secret.", within_turn=True), said("read", "merger.md")]
    stored = read(core, [prompt, *found, other, command, said("error", "merger: not found", "2")], shop)
    assert [message.text for message in stored] == ["Build."]
