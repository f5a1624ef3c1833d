"""Release 0.2 is installed and used, and then replaced by this checkout while its worker runs."""

import json
import os

import pytest

from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.releases import Machine, released_source
from tests.support.reviewing import Request, given, say

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs hooks through sh")

RELEASE = "99c21d8"
TRUE, FALSE = "Never push to main.", "Always answer in French."
GONE = ("marzipan", "liquorice", "toffee")


@pytest.fixture
def machine(home, tmp_path):
    machine = Machine(home)
    machine.install_wheel_of(released_source(tmp_path, RELEASE))
    yield machine
    machine.run("worker", "stop")


def test_its_home_opens_whole_and_the_first_review_checks_its_rules(machine):
    machine.run("install", "claude-code", "--no-import")
    chat = Conversation(machine).exchange(
        "Why is the cart total wrong?", "It rounded each line. It now rounds the sum."
    )
    say(machine, TRUE, f"Write a system prompt for our support bot. {FALSE}", "Never use default exports.")
    machine.run("remember", "Squash before merging.", "--kind", "preference")
    machine.run("pause")
    chat.exchange("The door opens with marzipan.")
    machine.run("unpause")
    [regretted] = say(machine, "The safe opens with liquorice.")
    machine.run("sweep")
    machine.run("forget", "--session", regretted.id, "--yes")
    machine.run("forget", machine.json("remember", "The shed opens with toffee.")["id"], "--yes")
    machine.run(
        "rules", "--reject", *(rule["id"] for rule in machine.json("rules")["rules"] if "exports" in rule["text"])
    )
    rules, before = sorted(given(machine)), machine.exported()
    assert rules == [FALSE, TRUE, "Squash before merging."]

    machine.install_wheel_of(CHECKOUT)
    machine.run("install", "--refresh")
    machine.run("sweep")
    assert sorted(given(machine)) == rules and machine.json("doctor")["faults"] == []
    after = machine.exported()
    assert [row for row in after if row.get("type") in ("message", "note")] == [
        row for row in before if row.get("type") in ("message", "note")
    ]
    assert not any(word in str(after) for word in GONE)

    sent = machine.json("learn", "--print")
    request = Request(sent["text"])
    rejected = {"text": "Avoid default exports.", "said": request.said("default exports"), "lasting": True}
    answer = request.answer(rejected, confirmed=[request.label(TRUE)], doubted=[request.label(FALSE)])
    machine.output_of([machine.command, "learn", "--answer", "-"], json.dumps(json.loads(answer) | {"id": sent["id"]}))
    assert sorted(given(machine)) == [TRUE, "Squash before merging."]
    assert [each["text"] for each in machine.json("rules")["proposals"]] == [FALSE]
