"""Each real host holds its agent to the rules, and lets every call through when holdover is broken."""

import json
import sys
import sysconfig
import venv

import pytest

from hosts.registry import HOSTS
from plugin_core.rules.instruction_files import statements
from tests.hosts.conftest import DRIVERS, FEWER_MOMENTS
from tests.support.talk import wait_for_capture

in_every_host = pytest.mark.parametrize("host", [*DRIVERS, *FEWER_MOMENTS], indirect=True)

NO_FORCE, HINTS, TESTS = "Never force-push", "Give every function type hints", "Run pytest before you finish"
CHECKS = {
    NO_FORCE: {"before": "run", "match": "git push.*(--force|-f)"},
    HINTS: {"before": "edit", "path": ["*.py"]},
    TESTS: {"before": "finish", "path": ["*.py"], "unless_ran": "pytest"},
}
STOPPED, REMINDED, SENT_BACK = "this call was not made", "rule for what you are doing", "has had to repeat this rule"
PUSH, PUSH_RAN = "git push --force", "No configured push destination"
THINGS = "anchor basket candle dolphin engine falcon garden hammer island jacket kettle ladder marble needle orchard"
THINGS += " pencil quiver ribbon saddle tunnel umbrella violin walnut yacht zipper bridge canyon desert ember forest"
THINGS += " glacier harbour igloo jungle lantern"
MANY_RULES = [
    f"Keep each {thing} module beside the {thing} fixtures, and give {thing} errors the prefix {thing.upper()}."
    for thing in THINGS.split()
]


def save(holdover, rule, *options):
    holdover.run("remember", rule, "--kind", "preference", *options)


def save_with_check(holdover, rule):
    save(holdover, rule, "--check", json.dumps(CHECKS[rule]))


@pytest.fixture(autouse=True)
def no_questions(host):
    """Hermes would ask the person about a force-push."""
    host.env["HERMES_YOLO_MODE"] = "1"


@in_every_host
def test_a_stop_a_reminder_and_a_send_back(host, wire_up, holdover, project, model):
    wire_up(host)
    for rule in CHECKS:
        save_with_check(holdover, rule)

    host.script_shell(PUSH)
    host.script_shell(PUSH)
    host.script_edit("rates.py", "RATE = 1\n")
    host.script_edit("other.py", "OTHER = 2\n")
    model.reply("The rates are in.")
    host.ask(first := "Publish the branch, then add the rates.")
    _, denied, repeated, edited, edited_again = host.last_turn[:5]
    assert STOPPED in denied.new_text and NO_FORCE in denied.new_text and PUSH_RAN not in denied.new_text
    assert PUSH_RAN in repeated.new_text and "holdover-memory" not in repeated.new_text
    assert REMINDED in edited.new_text and HINTS in edited.new_text and (project / "rates.py").exists()
    assert "holdover-memory" not in edited_again.new_text
    wait_for_capture(holdover, "The rates are in.")

    host.start_typing(project)
    host.ask(greeting := "Hello.")
    model.reply("I will from now on.")
    host.ask(TESTS)
    wait_for_capture(holdover, "I will from now on.")
    [again] = [each["id"] for each in holdover.messages() if each["text"] == TESTS]
    save(holdover, TESTS, "--source", again)
    assert not any(SENT_BACK in request.text for request in model.requests), "it had only been said once"

    host.start_session(project)
    with model.scripting_apart(lambda request: SENT_BACK in request.new_text):
        model.reply("There are no tests to run.")
    host.script_edit("fees.py", "FEE = 3\n")
    host.ask(second := "Add the fees.")
    wait_for_capture(holdover, "There are no tests to run.")  # OpenCode 1.x goes back after its turn has ended.
    model.reply("That is all.")
    host.ask(third := "Anything else?")
    wait_for_capture(holdover, "That is all.")
    [sent_back] = [each for each in model.requests if each.purpose == "main" and SENT_BACK in each.new_text]
    assert TESTS in sent_back.new_text

    messages = holdover.messages()
    prompts = [each["text"] for each in messages if each["role"] == "user"]
    assert sorted(prompts) == sorted([first, greeting, TESTS, second, third])
    assert [each["text"] for each in messages if each["role"] == "command"] == [PUSH]
    assert not any(words in each["text"] for each in messages for words in (STOPPED, REMINDED, SENT_BACK))
    assert holdover.faults() == []


@in_every_host
def test_many_rules_arrive_and_calls_run_once_holdover_is_gone(host, wire_up, holdover, home, project, model):
    venv.create(environment := home / "environment", symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (link := packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    holdover.python = python = environment / "bin" / "python"
    wire_up(host)
    holdover.python = sys.executable
    for rule in MANY_RULES:
        holdover.ask("remember", text=rule, kind="preference")
    save_with_check(holdover, NO_FORCE)

    opening = host.ask("Hello.")
    assert [rule for rule in MANY_RULES if rule not in opening.text] == []

    host.is_broken = True
    for number, part in enumerate((link, python), start=1):
        part.unlink()
        host.script_shell(PUSH)
        host.script_edit(f"{number}.txt", "written\n")
        model.reply("Both are done.")
        host.ask("Publish the branch, and write the file.")
        assert PUSH_RAN in host.last_turn[1].new_text and (project / f"{number}.txt").exists()
        assert len(host.last_turn) == 3, "and the turn may end"


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_a_check_that_another_hosts_agent_saved_stops_once_it_is_confirmed(host, open_host, wire_up, holdover, project):
    teller = wire_up(open_host("claude-code"))
    teller.start_typing(project)
    teller.ask("Hello.")  # A host may send its first request before the server is up.
    teller.script_tool(
        "remember", {"text": NO_FORCE, "kind": "preference", "check": CHECKS[NO_FORCE], "quote": NO_FORCE}
    )
    teller.ask(f"{NO_FORCE}.")
    teller.close()

    wire_up(host).script_shell(PUSH)
    reminded = host.ask("Publish the branch.")
    assert REMINDED in reminded.new_text and PUSH_RAN in reminded.new_text

    [rule] = holdover.ask("rules")["rules"]
    holdover.run("rules", "--accept", rule["id"])
    host.script_shell(PUSH)
    denied = host.ask("Publish it again.")
    assert STOPPED in denied.new_text and rule["id"] in denied.new_text and PUSH_RAN not in denied.new_text


@in_every_host
def test_the_instruction_files_that_we_count_on_reach_the_model(host, project):
    """Each round takes away the file that the host preferred in the round before."""
    choices = [choice.split("|") for choice in HOSTS[host.name].INSTRUCTION_FILES]
    (inner := project / "inner").mkdir()
    for folder in (project, inner):
        for name in (name for names in choices for name in names):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(f"The file {name} of the {folder.name} folder was read.\n")

    for round in range(max(map(len, choices))):
        host.start_session(inner)
        expected = {each.text for each in statements(str(inner), HOSTS[host.name].INSTRUCTION_FILES).values()}
        text = host.ask("Hello.").text
        assert len(expected) >= len(choices) and [each for each in expected if each not in text] == []
        for names in (names for names in choices if round < len(names) - 1):
            for folder in (project, inner):
                (folder / names[round]).unlink()
