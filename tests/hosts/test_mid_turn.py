"""What one agent was told or ran into reaches the others, and their subagents, at the moment when it is needed."""

import json
import subprocess
from itertools import pairwise

import pytest

from tests.hosts.conftest import DRIVERS, FEWER_MOMENTS
from tests.hosts.rig.processes import wait_until
from tests.hosts.test_moments import ENVELOPE, RENAMED
from tests.support.reviewing import Request
from tests.support.talk import wait_for_capture

RULE, RULE_WORD = "From now on, write commit messages in Portuguese.", "Portuguese"
DECISION, DECISION_WORD = "Remember that rates.py keeps every amount in millicents.", "millicents"
ERROR, CURE = "ModuleNotFoundError: No module named 'ledgerlib'", "sh vendor.sh"
COMPLAINT = "Why is there no changelog entry? We have one for every change."
PROMPT, TASK = "Have a look around.", "Count the parsers."


@pytest.fixture
def shop(project):
    (project / "rates.py").write_text("RATE = 1\n")
    (project / "other.py").write_text("OTHER = 2\n")
    (project / "export.sh").write_text(f'test -f ledgerlib.py || {{ echo "{ERROR}" >&2; exit 3; }}\n')
    (project / "vendor.sh").write_text("touch ledgerlib.py\n")
    return project


def tell_and_cure(host, holdover, shop):
    """On another branch, and before other work on this one, so that the brief gives away nothing but the rule."""
    check_out("export", shop)
    host.start_typing(shop)
    for command in ("sh export.sh", CURE, "sh export.sh"):
        host.script_shell(command)
    host.model.reply("The export runs.")
    host.ask("Get the export going.")
    host.ask(RULE)
    host.model.reply("I have noted that point.")
    host.ask(DECISION)
    host.model.reply("The changelog now has an entry.")
    host.ask(COMPLAINT)
    (shop / "ledgerlib.py").unlink()
    check_out("main", shop)
    host.start_typing(shop)
    host.script_edit("brand.svg", "<svg/>\n")
    host.model.reply("The logo is now called brand.svg.")
    host.ask("Rename the logo file.")
    host.close()
    wait_for_capture(holdover, "now called brand.svg")


def check_out(branch, folder):
    subprocess.run(["git", "checkout", "--quiet", "-b", branch], cwd=folder, check=True)


@pytest.mark.parametrize("label", [*DRIVERS, *FEWER_MOMENTS])
def test_a_rule_a_decision_and_a_cure_from_another_host(label, open_host, holdover, shop, model):
    host, teller = open_host(label), open_host("codex" if label == "claude-code" else "claude-code")
    if host.name == "opencode":
        config = host.home / ".config/opencode/opencode.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"permission": {"bash": {"rm *": "ask"}}}))
    holdover.env |= teller.env | host.env
    holdover.run("install", host.name, teller.name, "--no-import")
    host.finish_install()
    teller.finish_install()
    holdover.settle()
    tell_and_cure(teller, holdover, shop)

    host.start_session(shop)
    host.script_read("other.py")
    host.script_read("rates.py")
    host.script_shell("sh export.sh")
    host.script_shell("sh export.sh")
    host.script_shell("exit 1")
    host.ask(PROMPT)
    opening, other, rates, failed, *later = turn = host.last_turn
    assert (opening.count(RULE_WORD), opening.count(DECISION_WORD), opening.count(CURE)) == (1, 0, 0)
    assert "RATE = 1" in rates.new_text and DECISION_WORD in rates.new_text
    assert ERROR in failed.new_text and CURE in failed.new_text
    assert not any("holdover-memory" in request.new_text for request in (other, *later)), "unknown, repeated or generic"
    assert all(request.extends(earlier) for earlier, request in pairwise(turn))
    model.reply("Nothing more.")
    next_turn = host.ask("Go on.")
    assert next_turn.count(DECISION_WORD) == 1
    if host.name in ("opencode", "hermes"):  # Here our own code builds the request.
        assert next_turn.extends(turn[-1])

    wait_for_capture(holdover, "Nothing more.")
    errors = [each["text"] for each in holdover.messages() if each["role"] == "error"]
    assert set(errors) == {ERROR}, "what we add to a result is not stored with it"

    if label != "copilot":  # It has no commands.
        assert_that_learn_makes_a_rule(host, holdover)

    # After the command: a subagent that ends in the background starts a turn, which would take its scripted answers.
    if label != "gemini":  # It has no event for a subagent's start.
        first, after_reading = subagents_requests(host)
        assert (first.count(RULE_WORD), first.count(ENVELOPE), first.count("Rename the logo")) == (1, 1, 0)
        assert DECISION_WORD in after_reading.new_text, "its context is its own"
        assert after_reading.extends(first)

    if label not in ("copilot", "opencode-2"):  # Neither lets us show anything.
        host.ask_and_watch("Hello.", "holdover recalled")
    assert not any(
        notice in each.text for each in model.requests for notice in ("holdover recalled", "holdover learned")
    )
    assert_that_permissions_hold(host, shop)
    assert holdover.faults() == []


def subagents_requests(host):
    def is_subagents(request):
        return TASK in request.text and PROMPT not in request.text and request.purpose == "main"

    with host.model.scripting_apart(is_subagents):
        host.script_read("rates.py")
    host.script_subagent(TASK)
    host.ask("Delegate it.")
    wait_until(lambda: len(list(filter(is_subagents, host.model.requests))) > 1, "the subagent's second request")
    return list(filter(is_subagents, host.model.requests))[:2]


def assert_that_learn_makes_a_rule(host, holdover):
    request = holdover.ask("learn", folder=host.project)
    rule = {"text": "Add a changelog entry for every change.", "lasting": True}
    answer = Request(request["text"]).answer(rule | {"said": Request(request["text"]).said("no changelog entry")})
    host.script_tool("browse", {"view": "learn", "host": "*"})
    host.script_tool("remember", {"review": json.loads(answer) | {"id": request["id"]}})
    host.command(RENAMED.get((host.name, "learn"), "learn"))
    instructions, material, _ = host.last_turn[-3:]
    assert "You keep the long-term memory" in instructions.text and "no changelog entry" in material.new_text
    assert rule["text"] in [each["text"] for each in holdover.ask("rules", folder=host.project)["rules"]]


def assert_that_permissions_hold(host, shop):
    """A tool that our hooks follow is still refused what it would be refused without them."""
    (outside := shop.parent / "outside.txt").write_text("marzipan")
    if host.name == "opencode":
        host.script_shell("rm rates.py")
        assert host.ask_until_permission("Remove that.") and (shop / "rates.py").exists()
    elif host.name == "codex":  # Its sandbox lets everything be read.
        host.script_shell("touch .git/marzipan")
        host.ask("Write that.")
        assert not (shop / ".git/marzipan").exists()
    elif host.name != "hermes":  # It asks only about dangerous commands.
        host.script_read(outside)
        assert "marzipan" not in host.ask("Read that.").text
