"""Turning capture and recall off, for all projects or for one."""

from datetime import UTC, datetime, timedelta

import pytest

from plugin_core.errors import HoldoverError
from tests.support.conversation import Conversation
from tests.support.repositories import make_repository


def test_what_hooks_saw_during_a_pause_is_never_swept_in(core, chat):
    chat.exchange("Before.", "One.")
    core.configure("capture = false")
    chat.exchange("Remember that the merger is on Friday.", "The merger, yes.")
    with pytest.raises(HoldoverError, match="paused"):
        core.sweep()
    core.configure("")
    chat.exchange("After.", "Two.")

    (core.root / "state.db").unlink()
    core.sweep()
    assert core.texts() == ["Before.", "One.", "After.", "Two."]
    assert core.files_holding("merger") == []


@pytest.mark.parametrize("scope", [[], ["--here"]])
def test_nor_is_what_no_hook_saw(scope, core, chat):
    chat.user("Before.")
    core.run("pause", *scope)
    Conversation(core).user("The merger, in a host that was killed.")
    chat.user("The merger, in a turn that outlasts the pause.")
    core.run("unpause", "recall", *scope)
    core.run("unpause", *scope)
    chat.exchange("After.", "Two.")

    core.sweep()
    assert core.texts() == ["Before.", "After.", "Two."]
    assert core.files_holding("merger") == []


@pytest.mark.parametrize("scope", [[], ["--here"]])
def test_a_turn_that_a_killed_host_left_is_stored_after_the_pause(scope, core, chat):
    chat.user("Before.").assistant("One.")
    core.run("pause", *scope)
    chat.exchange("The merger is on Friday.", "The merger, yes.")
    chat.exchange("The merger is off.", "No merger, then.")
    assert core.texts() == []
    core.run("unpause", *scope)
    chat.exchange("After.", "Two.")

    assert core.texts() == ["Before.", "One.", "After.", "Two."]
    assert core.files_holding("merger") == []


def test_a_turn_that_ends_in_a_pause_stays_out_whole(core, chat):
    chat.user("Before.").assistant("One.").user("Pause your memory. The merger is on Friday.")
    core.run("pause")
    chat.assistant("Paused for the merger.").stop("Paused for the merger.")
    core.run("unpause")
    core.sweep()

    assert core.texts() == ["Before.", "One."]
    assert core.files_holding("merger") == []


def test_unpausing_what_was_not_paused_loses_nothing(core, chat):
    core.configure("capture = true")
    chat.user("Hello.")
    core.run("unpause")
    core.sweep()
    assert core.texts() == ["Hello."]


def test_recall_is_paused_apart_from_capture(core, chat):
    core.note("Prices are in cents.", pinned=True)
    core.configure("# my comment\n")
    core.run("pause", "recall")
    assert chat.start() == ""
    assert chat.exchange("Port the invoice parser, please.").compact() == ""
    assert len(core.texts()) == 2

    core.run("unpause")
    assert "cents" in Conversation(core).start()
    assert "# my comment" in (core.root / "config.toml").read_text()


def test_pausing_one_project_leaves_the_others(core, home):
    make_repository(core.project, "git@github.com:acme/shop")
    clone = make_repository(home / "clone", "https://github.com/acme/shop")
    core.note("I prefer tabs.", pinned=True, project="")
    core.run("pause", "--here")

    paused, other = Conversation(core, clone), Conversation(core, home / "other")
    assert paused.start() == ""
    assert "tabs" in other.start()
    paused.exchange("Private.")
    Conversation(core).user("Private, and never hooked.")
    other.user("Public.")
    core.sweep()
    core.run("unpause", "--here")
    core.sweep()
    assert core.texts() == ["Public."]


def test_a_folders_switches_hold_for_the_repositories_below_it(core, home):
    shop = make_repository(home / "clients" / "shop", "git@github.com:acme/shop")
    core.note("I prefer tabs.", pinned=True, project="")
    core.configure('[projects."~/clients"]\ncapture = false\nrecall = false')
    assert Conversation(core, shop).exchange("Private.").start() == ""
    Conversation(core, shop).user("Private, and never hooked.")
    core.sweep()
    assert core.texts() == []


@pytest.mark.parametrize("name", ["shop", "Acme/Shop", "git@github.com:acme/shop.git"])
def test_a_switch_holds_under_any_name_that_the_commands_accept(core, home, name):
    make_repository(core.project, "git@github.com:acme/shop")
    core.configure(f'[projects."{name}"]\ncapture = false')
    Conversation(core).exchange("Private.", "Kept out.")
    Conversation(core, make_repository(home / "other", "git@github.com:acme/workshop")).exchange("Public.", "Kept.")
    assert core.texts() == ["Public.", "Kept."]


def test_unpause_says_what_is_still_off(core):
    core.run("pause")
    assert "still off" in core.run("unpause", "--here").stderr
    assert core.run("unpause").stderr == ""


@pytest.mark.parametrize("words", [["--here"], ["capture"], ["recall", "--here"]])
def test_the_command_that_is_named_undoes_the_pause(words, core):
    named = core.run("pause", *words).stdout.split("`")[1]
    assert named == " ".join(["holdover unpause", *words])
    if "--here" in words:
        assert "`holdover unpause --here`" in " ".join(core.run("unpause").stderr.split())
    assert core.run(*named.split()[1:]).stderr == ""


@pytest.mark.parametrize("scope", [[], ["--here"]])
def test_an_agents_tools_store_nothing_in_a_pause_or_the_rest_of_its_turn(scope, core, chat):
    note = chat.exchange("Before.").product.note("Prices are in cents.")
    calls = {
        "remember": {"text": "The Quillon team is being laid off."},
        "revise": {"id": note.id, "text": "Quillon"},
        "name_thread": {"name": "Quillon"},
    }

    def check_refused():
        for operation, arguments in calls.items():
            with pytest.raises(HoldoverError, match="paused"):
                core.ask(operation, host="claude-code", **arguments)

    core.run("pause", *scope)
    check_refused()
    chat.ask("We are laying off Quillon.")
    core.ask("remember", text="A person's own command still works.")
    core.run("unpause", *scope)
    check_refused()
    assert core.files_holding("Quillon") == []
    chat.ask("Carry on.")
    core.ask("remember", host="claude-code", text="Totals are in euros.")


def test_a_pause_holds_when_the_clock_is_set_back_in_it(core, chat):
    fast = datetime.now(UTC) + timedelta(hours=1)
    core.run("pause", env={"HOLDOVER_NOW": fast.isoformat()})
    Conversation(core).write(
        type="user", message={"content": "Quillon, by the fast clock."}, timestamp=fast.isoformat()
    )
    Conversation(core).user("Quillon, by the right clock.")
    core.run("unpause")
    chat.user("After.")
    core.sweep()
    assert core.texts() == ["After."]


def test_what_a_host_noted_in_a_pause_stays_out_though_it_writes_again(core, chat):
    (folder := chat.user("Hello.").transcript.parent / "memory").mkdir()
    core.run("pause")
    (folder / "MEMORY.md").write_text("The Quillon merger is on Friday.\n")
    core.run("unpause")
    (folder / "MEMORY.md").write_text("The Quillon merger is on Friday.\nWe use pnpm.\n")
    core.sweep()
    assert [note.text for note in core.notes()] == ["We use pnpm."]


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID"])
def test_an_agent_stores_nothing_through_its_shell_in_a_pause(variable, core):
    core.run("remember", "Prices are in cents.", env={variable: "1"})
    core.run("pause")
    refused = core.run("remember", "The Quillon team is being laid off.", env={variable: "1"}, check=False)
    assert refused.returncode and "paused" in refused.stderr
    core.run("remember", "Totals are in euros.")
    assert sorted(note.text for note in core.notes()) == ["Prices are in cents.", "Totals are in euros."]
