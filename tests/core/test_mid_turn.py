"""Hooks in the middle of a turn, and the notice for the person. test_tool_time.py has what is worth saying."""

import json

import pytest

from tests.support.conversation import Conversation
from tests.support.product import contents_under

DECISION = "rates.py keeps every amount in millicents."


def answer(chat, event, **fields):
    """The model's text and the person's notice."""
    output = json.loads(chat.product.hook("claude-code", chat.payload(event, **fields)) or "{}")
    return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get("systemMessage", "")


def read(chat, **fields):
    return answer(chat, "PostToolUse", tool_name="Read", tool_input={"file_path": str(chat.cwd / "rates.py")}, **fields)


def test_a_subagent_gets_the_rules_and_has_a_context_of_its_own(core, chat):
    core.note("Write commit messages in Portuguese.", kind="preference")
    core.note(DECISION, kind="fact")
    chat.start()
    rules, notice = answer(chat, "SubagentStart", agent_id="first")
    assert "Portuguese" in rules and "millicents" not in rules and not notice

    readers = [{"agent_id": "first"}, {"agent_id": "first"}, {}, {}, {"agent_id": "second"}]
    assert ["millicents" in read(chat, **reader)[0] for reader in readers] == [True, False, True, False, True]
    assert [context.session for context in core.store.state.recent_contexts(60)] == [chat.id]


def test_nothing_is_captured_and_the_session_stays_where_it_is(core, chat, home):
    core.note(DECISION, kind="fact")
    chat.start()
    chat.user("Remember that the sandbox resets on Sundays.").assistant("Noted.")
    before = contents_under(core.vault)
    assert "millicents" in read(chat, cwd=str(home / "elsewhere"))[0]
    answer(chat, "PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error="Exit code 2\nfatal: no")
    answer(chat, "SubagentStart", agent_id="first")
    assert contents_under(core.vault) == before
    assert core.store.state.context("claude-code", chat.id).folder == str(core.project)


@pytest.mark.parametrize(
    ("setting", "after_tool", "for_subagent", "notice"),
    [
        ("", True, True, True),
        ("tool_recall = false", False, True, False),
        ("notices = false", True, True, False),
        ("recall = false", False, False, False),
    ],
)
def test_each_has_its_switch(core, chat, setting, after_tool, for_subagent, notice):
    core.note(DECISION, kind="fact")
    core.note("Branches are named after rivers.", pinned=True)
    core.configure(setting)
    assert tuple(map(bool, read(chat))) == (after_tool, notice)
    assert bool(answer(chat, "SubagentStart", agent_id="first")[0]) == for_subagent


def test_the_notice_is_one_harmless_line_with_ids(core, chat):
    notes = [core.note(f"Line {number}\n\x1b[2J and {'more ' * 40}", pinned=True) for number in range(3)]
    text, notice = answer(chat, "SessionStart", source="startup")
    assert notice.startswith('holdover recalled "Line ') and '" and 2 more (' in notice
    assert notice.isprintable() and len(notice) < 150 and notice not in text
    assert sum(note.id in notice for note in notes) == 3


def test_the_notice_of_a_brief_or_a_checkpoint_says_what_it_holds(core, chat):
    Conversation(core).exchange("Port the parser.", "It is ported.")
    for rule in ("Never push to main.", "Always sign your commits."):
        core.note(rule, kind="preference")
    core.note(DECISION, pinned=True)
    notice = answer(chat, "SessionStart", source="startup")[1]
    assert notice == "holdover recalled 2 rules, 1 note and 1 earlier session"
    chat.exchange("Round the cart's total once.", "It is rounded at the end.")
    notice = answer(chat, "SessionStart", source="compact")[1]
    assert notice == "holdover recalled 2 rules, 1 note and this session's work"


def test_the_notice_of_a_rule_names_the_one_that_it_replaces(core, chat):
    old = core.note("Always use yarn.", kind="preference")
    core.ask("remember", host="claude-code", text="use pnpm.", quote="From now on use pnpm.", supersedes=old.id)
    notice = answer(chat.user("From now on use pnpm.").assistant("Fine."), "Stop")[1]
    assert notice.startswith('holdover learned "use pnpm." (n') and notice.endswith('in place of "Always use yarn."')


def test_the_notice_names_nothing_of_another_project(core, chat):
    other = core.note("The safe opens with marzipan.", project="elsewhere")
    own = core.note(f"See [{other.id}].", pinned=True)
    assert answer(chat, "SessionStart", source="startup")[1].endswith(f'" ({own.id})')


def test_what_was_learned_is_told_once_and_only_to_its_own_session(core, chat):
    rule = core.note("Write commit messages in Portuguese.", kind="preference")
    core.store.state.announce("claude-code", chat.id, [rule.id, "nforgottenaaa"])
    assert answer(Conversation(core), "Stop") == read(chat) == ("", "")
    assert answer(chat, "Stop") == ("", f'holdover learned "{rule.text}" ({rule.id})')
    assert answer(chat, "Stop") == ("", "")


def test_with_no_worker_and_with_a_huge_result(holdover):
    holdover.run("remember", DECISION)
    holdover.run("remember", "Branches are named after rivers.", "--pin")
    holdover.stop()
    chat = Conversation(holdover)
    assert "rivers" in answer(chat, "SubagentStart", agent_id="first")[0]
    assert "millicents" in read(chat, tool_response={"file": {"base64": "A" * 9 * 2**20}})[0]
    assert holdover.faults() == []
