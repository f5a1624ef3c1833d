"""What only OpenCode does, on both real versions."""

import json
import sys

import pytest

from plugin_core.records import undone_mark
from tests.hosts.rig import processes
from tests.hosts.rig.request import SUMMARY_MARK
from tests.hosts.rig.wire import CONTEXT_TOKENS

ENVELOPE = "<holdover-memory>"
CHECKPOINT = "## The current task"
GOAL = "Port the invoice parser to the streaming reader."
FACT = "The nightly export to the warehouse times out unless it streams in batches of 750 rows."
QUESTION = "Why does the nightly export to the warehouse keep timing out?"

only_1x = pytest.mark.parametrize("opencode", ["opencode-1"], indirect=True)


@pytest.fixture(params=["opencode-1", "opencode-2"])
def opencode(request, open_host, holdover, project):
    host = open_host(request.param)
    holdover.env |= host.env
    holdover.run("install", "opencode", "--no-import")
    holdover.settle()
    host.start_session(project)
    return host


def said(holdover):
    return [(each["role"], each["text"], each.get("exit_code")) for each in holdover.messages()]


def wait_for_reply(holdover, text):
    processes.wait_until(lambda: ("assistant", text, None) in said(holdover), f"the capture of {text!r}")


def learn_the_fact(holdover, home):
    """As a past conversation that is not the latest, so that only recall can bring it up."""
    rows = [
        {"session": "export", "role": "user", "text": QUESTION, "time": "2026-01-01T10:00:00Z"},
        {"session": "export", "role": "assistant", "text": FACT, "time": "2026-01-01T10:01:00Z"},
        {"session": "logo", "role": "user", "text": "Rename the logo file.", "time": "2026-01-02T10:00:00Z"},
    ]
    (home / "past.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    holdover.run("import", home / "past.jsonl")


def system_text(request):
    return json.dumps([message for message in request.messages if message["role"] == "system"])


def summaries(host):
    return [request for request in host.model.requests if request.purpose == "summary"]


def test_requests_only_grow_across_tool_steps_and_a_restart(opencode, holdover, home):
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    learn_the_fact(holdover, home)
    opencode.script_shell("echo one")
    before = opencode.ask(QUESTION)
    assert before.extends(opencode.last_turn[0])
    assert "named after rivers" in system_text(before) and "750 rows" not in system_text(before)

    opencode.close()
    holdover.run("remember", "Hotfixes are named after lakes.", "--pin")
    resumed = opencode.ask("Write a haiku about autumn.")
    assert resumed.extends(before)
    assert resumed.count("750 rows") == 1 and "lakes" not in resumed.text


def test_automatic_compaction_keeps_the_checkpoint_and_the_next_prompts_recall(opencode, holdover, home):
    learn_the_fact(holdover, home)
    opencode.model.reply("Started.", input_tokens=CONTEXT_TOKENS)
    opencode.ask(GOAL)
    compacted = opencode.ask(QUESTION)
    first = next(each for each in opencode.model.requests if each.purpose == "main" and SUMMARY_MARK in each.text)
    assert CHECKPOINT in system_text(first)
    assert compacted.count("750 rows") == 1

    opencode.close()
    assert opencode.ask("Go on.").extends(compacted)
    assert holdover.faults() == []


@pytest.mark.parametrize("setting", ["compact_at = 0.5", ""])
def test_compacting_early_is_opt_in(opencode, holdover, setting):
    holdover.configure(setting)
    opencode.model.reply("Started.", input_tokens=int(CONTEXT_TOKENS * 0.49))
    opencode.ask(GOAL)
    opencode.model.reply("Half done.", input_tokens=int(CONTEXT_TOKENS * 0.51))
    opencode.ask("Carry on with it.")
    assert SUMMARY_MARK not in opencode.last_turn[0].text

    request = opencode.ask("What is left?")
    assert len(summaries(opencode)) == request.count(CHECKPOINT) == (1 if setting else 0)


def test_a_subagent_gets_the_pinned_notes_and_only_its_report_is_captured(opencode, holdover):
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    tool, agent = ("task", "subagent_type") if opencode.program.label == "opencode-1" else ("subagent", "agent")
    opencode.model.call(tool, {"description": "look", "prompt": "Count the parsers.", agent: "general"})
    opencode.model.reply("There are nine.")
    opencode.model.reply("All counted.")
    opencode.ask(GOAL)
    assert [request.count("named after rivers") for request in opencode.last_turn] == [1, 1, 1]

    wait_for_reply(holdover, "All counted.")
    holdover.run("sweep")
    assert said(holdover) == [
        ("user", GOAL, None),
        ("report", "There are nine.", None),
        ("assistant", "All counted.", None),
    ]


def test_a_headless_run_is_captured_before_it_exits(opencode, holdover):
    opencode.model.reply("Noted.")
    prompt = 'Remember that the "blue" cluster is retired.'
    opencode.run("run", *(["--standalone"] if opencode.program.label == "opencode-2" else []), prompt)
    assert said(holdover) == [("user", prompt, None), ("assistant", "Noted.", None)]


def test_a_missing_interpreter_does_not_fail_the_turn(opencode, home):
    plugin = home / ".config/opencode/plugins/holdover.js"
    plugin.write_text(plugin.read_text().replace(sys.executable, str(home / "gone")))
    request = opencode.ask(GOAL)
    assert GOAL in request.new_text and ENVELOPE not in request.text


def test_forgetting_waits_for_the_users_permission(opencode, holdover):
    note = holdover.json("remember", "Release branches are named after rivers.")["id"]
    opencode.ask("Hello.")
    opencode.script_tool("forget", {"ids": [note]})
    assert "holdover_forget" in json.dumps(opencode.ask_until_permission("Forget the branch names."))
    assert len(list(holdover.vault.glob("notes/*.md"))) == 1


def test_the_work_a_refusal_an_answer_and_an_undo(opencode, holdover, home, project):
    config = home / ".config/opencode/opencode.json"
    permission = {"bash": {"rm *": "ask"}, "question": "allow"}
    config.write_text(json.dumps(json.loads(config.read_text()) | {"permission": permission}))
    (project / "a.txt").write_text("FILE TEXT\n")
    opencode.script_read("a.txt")
    opencode.script_shell("cat gone.txt")
    opencode.ask("Look.")

    opencode.script_shell("rm a.txt")
    options = [{"label": label, "description": "A store"} for label in ("Memcached", "Redis")]
    opencode.model.call("question", {"questions": [{"header": "S", "question": "Where?", "options": options}]})
    opencode.model.reply("Noted.")
    opencode.refuse(opencode.ask_until_permission("Tidy up.")[0], "Billing reads that file.")
    opencode.answer("Redis")
    wait_for_reply(holdover, "Noted.")

    opencode.model.reply("It is Mailgun now.")
    opencode.ask("Switch to Mailgun.")
    wait_for_reply(holdover, "It is Mailgun now.")
    taken_back = [each["message_id"] for each in holdover.messages()[-2:]]
    opencode.undo_from(taken_back[0])
    opencode.model.reply("Fixed.")
    opencode.ask("Fix the footer.")
    wait_for_reply(holdover, "Fixed.")

    def texts(role):
        return [each["text"] for each in holdover.messages() if each["role"] == role]

    assert texts("user")[:4] == ["Look.", "Tidy up.", "Billing reads that file.", "> Where?\n\nRedis"]
    assert texts("read") == ["a.txt"] and "No such file" in texts("error")[0]
    assert [text.split()[-2:] for text in texts("undone")] == [sorted(map(undone_mark, taken_back))]
    assert {each["branch"] for each in holdover.messages()} == {"main"}
    assert holdover.files_holding("FILE TEXT") == holdover.faults() == []


@only_1x
def test_the_users_own_command_is_stored_as_typed(opencode, holdover, home):
    (home / ".config/opencode/commands/tidy.md").write_text("A long checklist. Apply it to $ARGUMENTS.\n")
    opencode.model.reply("Tidied.")
    assert "A long checklist" in opencode.command("tidy", "the parser").text
    wait_for_reply(holdover, "Tidied.")
    assert said(holdover)[0] == ("user", "/tidy the parser", None)


@only_1x
def test_forks_and_the_move_to_2x_store_nothing_twice(opencode, open_host, holdover, project):
    opencode.script_shell("exit 3")
    opencode.model.reply("It failed.")
    opencode.ask(GOAL)
    opencode.compact()
    opencode.fork()
    opencode.model.reply("Forked once.")
    opencode.ask("Again.")
    opencode.close()

    newer = open_host("opencode-2")
    newer.start_session(project)
    newer.session_id = opencode.session_id
    newer.script_shell("exit 4")
    newer.model.reply("Upgraded.")
    newer.ask("Again.")
    newer.fork()
    newer.model.reply("Forked twice.")
    newer.ask("Again.")
    newer.close()

    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    stored = said(holdover)
    assert sorted(text for role, text, _ in stored if role == "user") == ["Again."] * 3 + [GOAL]
    assert sorted(code for role, _, code in stored if role == "command") == [3, 4]
    assert len(stored) == 11, "four prompts, four replies, two commands and one summary"
    assert holdover.faults() == []
