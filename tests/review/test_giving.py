"""Every rule is given: at the start, when it is new, or at its moment, unless the host has read it already."""

import json
import time

import pytest

from hosts import claude_code
from plugin_core.envelope import shorten, wrap
from plugin_core.events import Answer
from tests.support.acting import Acting
from tests.support.repositories import git
from tests.support.reviewing import given, review, rules_in, say, stating

LINES = [
    f"Rule {number}: keep module {number} free of the helpers that module {number + 1} has, in tests and in code."
    for number in range(60)
]


@pytest.fixture
def agent(core):
    git(core.project, "init")
    return Acting(core)


@pytest.fixture
def teach(ask):
    return lambda text, **more: ask("remember", text=text, kind="preference", **more)["id"]


def test_thirty_five_rules_take_nothing_from_the_brief(agent, core, teach):
    for number in range(12):
        core.note(f"Decision {number}: " + "the queue stays as it is. " * 10, kind="decision")
    decisions = Acting(core).start().count("Decision ")
    for number, line in enumerate(LINES[:35]):
        teach(line, everywhere=number % 2 == 0)
    agent.exchange("Tidy the cart. " * 300)
    texts = [agent.start(), agent.compact(), agent.hook("SubagentStart", agent_id="helper")]
    assert all(sorted(rules_in(text)) == sorted(LINES[:35]) and len(text) < 10_000 for text in texts)
    assert texts[0].count("Decision ") >= decisions


def test_rules_are_the_last_to_give_way_to_a_limit_in_bytes(agent, core, teach):
    for number in range(35):
        teach(f"规则{number}：" + "不要修改模块" * 10)
        core.note(f"决定{number}：" + "队列保持不变" * 20, kind="decision")
    brief = agent.start()
    assert len(rules_in(brief)) == 35 and len(brief.encode()) > 9_900
    assert rules_in(shorten(brief, 9_900, "utf-8")) == rules_in(brief)


def test_a_new_or_reworded_rule_comes_with_the_next_prompt(agent, ask, teach):
    id = teach("Squash before merging.")
    agent.start()
    assert agent.ask("Hello.") == ""
    teach("Sign your commits.")
    assert rules_in(agent.ask("Go on.")) == ["Sign your commits."] and agent.ask("And on.") == ""
    ask("revise", id=id, text="Rebase before merging.")
    assert rules_in(agent.ask("Next.")) == ["Rebase before merging."]
    ask("revise", id=id, text="Squash before merging.")
    assert rules_in(agent.ask("Again.")) == ["Squash before merging."]


def test_past_the_room_rules_come_at_their_moment_or_are_named(agent, ask, teach):
    for line in LINES[:38]:
        teach(line)
    check = json.dumps({"before": "edit", "path": ["*.sql"]})
    late = [teach(LINES[58] + " Mind the SQL.", check=check), teach(LINES[59] + " Use pnpm.", in_folder="web")]
    teach(LINES[38])
    teach(LINES[39])
    brief, comes = agent.start(), {rule["id"]: rule["comes"] for rule in ask("rules")["rules"]}
    assert [comes[id] for id in late] == ["at its moment"] * 2 and "never" in comes.values()
    assert all((id in brief) == (when == "at the start") for id, when in comes.items())
    assert agent.ask("Hello.") == "" and late[0] in agent.edits("a.sql").reminder
    assert agent.reads("api/a.ts") == "" and late[1] in agent.reads("web/a.ts") and agent.reads("web/b.ts") == ""


def test_a_rule_in_an_instruction_file_is_not_repeated_to_a_host_that_reads_it(agent, core, ask, teach):
    rules = ["Use pnpm.", "Squash before merging.", "Sign your commits.", "Use tabs.", "Run make."]
    for rule in rules:
        teach(rule)
    own = "# Rules\n\n-\xa0Use **pnpm**\n- Do not use tabs.\n\n```\nRun make.\n```\n<!-- Sign your commits. -->\n"
    (core.project / "CLAUDE.md").write_text(own, "utf-16")
    (core.project / "AGENTS.md").write_text("Be brief. Squash before\r\nmerging.\r\n")
    assert sorted(given(core)) == sorted(rules[1:])
    codex = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(core.project), "source": "startup"}
    assert ("Use pnpm." in (told := core.hook("codex", codex))) and "Squash" not in told
    assert len(rules_in(agent.hook("SubagentStart", agent_id="helper"))) == 5
    (core.project / "CLAUDE.md").write_text(f"@AGENTS.md\n\n{own}")
    assert sorted(given(core)) == sorted(rules[2:])
    assert {rule["text"]: rule["stated"]["file"] for rule in ask("rules")["rules"] if rule["stated"]} == {
        "Use pnpm.": "CLAUDE.md",
        "Squash before merging.": "AGENTS.md",
    }


def test_a_review_finds_what_the_files_say_in_other_words(agent, core, ask, teach):
    file = core.project / "CLAUDE.md"
    file.write_text("- Packages are installed with pnpm, never npm.\n- Indent with spaces.\n- Be kind.\n")
    pnpm, _, _ = teach("Install with pnpm."), teach("Indent with tabs."), teach("Sign your commits.")
    say(core, "Rename the cart.")

    def answer(request):
        assert "F2 Indent with spaces." in request.text
        found = (("Install with", "stated", "F1"), ("tabs", "conflicts", "F2"), ("Sign", "stated", "F3"))
        return request.answer(*({"id": request.label(words), key: line} for words, key, line in found))

    review(ask, answer)
    assert "conflicts with" in json.loads(core.hook("claude-code", agent.payload("SessionStart")))["systemMessage"]
    assert sorted(given(core)) == ["Indent with tabs.", "Sign your commits."]
    conflicts = [rule["conflict"] for rule in ask("rules")["rules"] if rule["conflict"]]
    assert conflicts == [{"file": "CLAUDE.md", "text": "Indent with spaces."}]
    ask("revise", id=pnpm, text="Install with yarn.")
    assert "Install with yarn." in given(core)
    file.write_text("- Be kind.\n")
    assert not any(rule["conflict"] for rule in ask("rules")["rules"])


def test_a_rule_returns_when_the_file_stops_saying_it(agent, core, ask):
    (file := core.project / "CLAUDE.md").write_text("Packages are installed with pnpm.\n")
    say(core, "We always install with pnpm.")
    review(ask, stating("Install with pnpm.", "always install with pnpm", stated="F1"))
    assert given(core) == []
    file.write_text("Be kind.\n")
    assert given(core) == ["Install with pnpm."]


def test_a_review_is_sent_nothing_private_or_from_outside_the_repository(agent, core, ask, home):
    (home / "diary.md").write_text("Marzipan is the word.")
    (core.project / "AGENTS.md").symlink_to(home / "diary.md")
    (core.project / "CLAUDE.md").write_text("See @../diary.md for more.\n\n<private>\n\nMarzipan.\n\n</private>")
    say(core, "Rename the cart.")
    assert "for more" in (text := ask("learn")["text"]) and "Marzipan" not in text


def test_the_commands_say_what_is_left_out_and_what_is_there_already(holdover):
    ids = [holdover.ask("remember", text=line, kind="preference")["id"] for line in LINES[:42]]
    assert "Left out" in holdover.run("rules").stdout
    assert any(id in line for id in ids for line in holdover.run("doctor", check=False).stdout.splitlines())
    (holdover.project / "AGENTS.md").write_text(f"* {LINES[0]}\n")
    missing = holdover.run("rules", "--markdown").stdout
    assert missing.count("\n- ") == 41 and LINES[0] not in missing
    with (holdover.project / "AGENTS.md").open("a") as file:
        file.write(missing)
    assert holdover.run("rules", "--markdown").stdout == ""


@pytest.mark.parametrize(
    "said", ["## Never\n\n- Write it in C#", "In scripts only:\n- Write it in C#", "Write it in C++."]
)
def test_a_line_that_only_looks_like_the_rule_withholds_nothing(agent, core, teach, said):
    teach("Write it in C#.")
    (core.project / "CLAUDE.md").write_text(said)
    assert given(core) == ["Write it in C#."]


def test_a_file_that_changed_after_the_session_began_withholds_nothing(agent, core, teach):
    agent.start()
    time.sleep(0.05)  # A file's time comes from a coarser clock.
    (core.project / "CLAUDE.md").write_text("Use pnpm.")
    teach("Use pnpm.")
    assert rules_in(agent.ask("Go on.")) == ["Use pnpm."] and given(core) == []


def test_claude_code_is_never_sent_more_than_it_takes(agent, core, teach):
    for line in LINES[:35]:
        teach(line)
    long = agent.start() + wrap("\n".join(["[mq3k7c2xw5abd] " + "evidence " * 100] * 9))
    output = claude_code.render({"hook_event_name": "UserPromptSubmit"}, Answer(long), core.settings)
    text = json.loads(output)["hookSpecificOutput"]["additionalContext"]
    assert len(long) > 10_000 > len(text) and all(line in text for line in LINES[:35])
