"""Turning capture and recall off, for all projects or for one."""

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
