"""What only Hermes does, on the real Hermes."""

import re
import shutil
from collections import defaultdict

import pytest

from tests.hosts import test_moments as moments
from tests.hosts.rig.processes import wait_until
from tests.hosts.test_moments import ENVELOPE
from tests.support.talk import wait_for_capture

RIVERS = "Release branches are named after rivers."
OTHER_PROVIDER = "memory:\n  provider: holographic\n"
either_way_in = pytest.mark.parametrize("slot", ["", OTHER_PROVIDER], ids=["provider", "hooks"])


@pytest.fixture
def start(open_host, holdover, project):
    """Installs holdover into a Hermes whose config.yaml has these further lines."""

    def start_with(extra="", compression=""):
        host = open_host("hermes")
        config = host.home / ".hermes/config.yaml"
        config.write_text(config.read_text().replace("compression:\n", f"compression:\n{compression}") + extra)
        holdover.env |= host.env
        holdover.run("install", "hermes", "--no-import")
        holdover.settle()
        host.start_session(project)
        return host

    return start_with


def said(holdover, role):
    return [message["text"] for message in holdover.messages() if message["role"] == role]


def assert_a_fresh_sweep_adds_nothing(holdover):
    before = holdover.messages()
    holdover.run("sweep")
    assert holdover.faults() == []
    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert holdover.messages() == before


def test_beside_another_provider_brief_and_recall(start, holdover, project):
    host = start(OTHER_PROVIDER)
    moments.test_brief_recall_silence_and_no_repeat(host, holdover, project)
    assert "fact_store" in host.last_turn[-1].tool_names, "the other provider still works"


def test_beside_another_provider_checkpoint(start, holdover):
    host = start(OTHER_PROVIDER)
    moments.test_checkpoint_after_compaction(host, holdover)
    assert host.ask("And on.").count("## The current task") == 1


def test_beside_another_provider_tools_and_commands(start, holdover):
    moments.test_tools_and_slash_commands(start(OTHER_PROVIDER), holdover)


@either_way_in
def test_resume_branch_and_new(start, holdover, slot):
    host = start(slot)
    holdover.run("remember", RIVERS, "--pin")
    first = host.ask("Again, please.")
    assert first.tool_names.count("holdover_recall") == 1
    host.close()
    resumed = host.ask("Again, please.")
    assert resumed.extends(first) and resumed.count(RIVERS) == 1

    host.type("/branch")
    assert host.ask("Sort the palette's colours.").count(RIVERS) == 1
    host.type("/new now")
    host.model.reply("A fresh start.")
    fresh = host.ask("Begin anew.")
    assert fresh.count(RIVERS) == 1 and "## Last sessions" in fresh.text
    host.close()
    wait_for_capture(holdover, "A fresh start.")

    typed = defaultdict(list)
    for message in holdover.messages():
        typed[message["session"]] += [message["text"]] if message["role"] == "user" else []
    assert sorted(typed.values()) == [["Again, please."] * 2, ["Begin anew."], ["Sort the palette's colours."]]
    swept_live = [(each["project"], each["id"]) for each in holdover.messages()]
    holdover.stop()
    shutil.rmtree(holdover.vault)
    shutil.rmtree(holdover.root / "vaults")  # Or else the vault would count as one on a drive that is not connected.
    shutil.rmtree(holdover.root / "index")
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert sorted((each["project"], each["id"]) for each in holdover.messages()) == sorted(swept_live)


@pytest.mark.parametrize("in_place", ["true", "false"])
def test_automatic_compaction_within_a_turn(start, holdover, in_place):
    host = start(compression=f"  in_place: {in_place}\n")
    host.model.call("todo", {"todos": [{"id": "1", "content": "Delete the old reader", "status": "pending"}]})
    host.script_shell("ls no-such-file")
    host.ask("Port the invoice parser to the streaming reader.")
    for _ in range(3):
        host.ask("Again, please.")
    host.model.call("terminal", {"command": "echo full"}, input_tokens=120_000)
    compacted = host.ask("Again, please.")
    assert compacted.count("## The current task") == 1
    assert re.search(r"Open steps\W+Delete the old reader", compacted.text)

    host.model.reply("That is all.")
    assert host.ask("Again, please.").count(ENVELOPE) == 1
    host.close()
    wait_for_capture(holdover, "That is all.")
    assert said(holdover, "user")[1:] == ["Again, please."] * 5
    assert len(said(holdover, "assistant")) == 6 and len(said(holdover, "summary")) == 1
    assert [each.get("exit_code") for each in holdover.messages() if each["role"] == "command"] == [2, 0]
    assert len({message["session"] for message in holdover.messages()}) == 1
    assert_a_fresh_sweep_adds_nothing(holdover)


@either_way_in
def test_one_shot_runs_count_but_cron_and_ignore_rules_do_not(start, holdover, slot):
    host = start(slot)
    holdover.run("remember", RIVERS, "--pin", "--global")
    host.model.reply("Shot once.")
    host.run("-z", "One shot.")
    wait_for_capture(holdover, "Shot once.")
    assert any(RIVERS in request.text for request in host.model.requests)

    host.model.requests.clear()
    created = host.run("cron", "create", "every 1h", "Scheduled prompt.").stdout
    host.run("cron", "run", re.search(r"\b[0-9a-f]{12}\b", created)[0])
    assert any("Scheduled prompt." in request.text for request in host.model.requests)
    holdover.run("sweep")
    host.run("chat", "--ignore-rules", "-Q", "-q", "No rules.")
    assert not any(RIVERS in request.text for request in host.model.requests)
    assert said(holdover, "user") == ["One shot."]


def test_a_subagent_gets_the_pinned_notes_and_neither_it_nor_the_review_is_captured(start, holdover):
    host = start(OTHER_PROVIDER + "  nudge_interval: 1\n")
    holdover.run("remember", RIVERS, "--pin", "--global")

    def request_with(text):
        requests = host.model.requests
        return wait_until(lambda: next((each for each in requests if text in each.new_text), None), text)

    host.model.call("delegate_task", {"goal": "Count the widgets."})
    host.ask("Delegate it.")
    assert request_with("Count the widgets.").count(RIVERS) == 1
    assert ENVELOPE not in request_with("Review the conversation above").new_text
    host.close()
    holdover.run("sweep")
    assert said(holdover, "user") == ["Delegate it."]


def test_a_profile_gets_the_install_and_uninstall_leaves_nothing(open_host, holdover, project):
    host = open_host("hermes")
    root, profile = host.home / ".hermes", host.home / ".hermes/profiles/work"
    shutil.copytree(root, host.home / "copy")
    shutil.move(host.home / "copy", profile)
    (root / "active_profile").write_text("work\n")
    (profile / "memories").mkdir()
    (profile / "memories/USER.md").write_text("Likes answers in limericks.")
    config = (profile / "config.yaml").read_bytes()
    holdover.run("install", "hermes")
    holdover.run("sweep")
    holdover.run("remember", RIVERS, "--pin")

    host.start_session(project)
    host.run("chat", "-Q", "-q", "Hello.")
    request = next(each for each in host.model.requests if each.purpose == "main")
    assert request.count(RIVERS) == 1 and not (root / "plugins").exists()
    assert request.count("limericks") == 1, "Hermes' own memory is not given back to it"
    assert "Likes answers in limericks." in holdover.found("limericks")

    holdover.run("uninstall", "hermes")
    assert (profile / "config.yaml").read_bytes() == config and not (profile / "plugins/holdover").exists()


def test_an_error_a_path_that_was_read_and_an_undo(start, holdover, project):
    host = start("approvals:\n  mode: 'off'\n  destructive_slash_confirm: false\n")
    (project / "notes.txt").write_text("streaming\n")
    host.script_shell("sh -c 'echo Error: no such table; exit 3'")
    host.model.call("read_file", {"path": str(project / "notes.txt")})
    host.model.reply("It fails.")
    host.ask("Try the build.")
    host.model.reply("Dropped.")
    host.ask("Drop the table.")
    wait_for_capture(holdover, "Dropped.")
    host.undo()
    holdover.run("sweep")
    assert (said(holdover, "error"), said(holdover, "read")) == (["Error: no such table"], ["notes.txt"])
    assert len(said(holdover, "undone")) == 1
