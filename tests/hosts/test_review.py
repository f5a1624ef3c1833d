"""What is asked for twice in one real host is reviewed by that host, unattended, and reaches the other."""

import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.hosts.rig import wheels
from tests.support.environment import CHECKOUT
from tests.support.processes import eventually
from tests.support.reviewing import Request, rules_in
from tests.support.talk import wait_for_capture

RULE = "Add a changelog entry for every change."
CARD = {"goal": "Stop the nightly export from timing out", "outcome": "It streams in batches."}
LESSON = "The nightly export timed out because it loaded every row, so it must stream."


def as_a_model_would(sent):
    if "You keep the long-term memory" not in sent.text:
        return "A title"
    request = Request(sent.text[sent.text.index("# Rules, with") :])
    known = {"id": request.label(RULE)} if RULE in request.text else {"text": RULE}
    rules = [known | {"said": said}] if (said := request.said("changelog entry")) else []
    asked = request.numbers("nightly export")
    return request.answer(*rules, card=CARD, lessons=[{"text": LESSON, "from": asked}] if asked else [])


def install_as_the_readme_says(home, *hosts):
    """With uv, from a folder of wheels."""
    for host in hosts:
        host.env["PATH"] += f":{host.program.path().parent}"
    env = {name: value for host in hosts for name, value in host.env.items()}
    env |= {
        "PATH": f"{Path(find_uv_bin()).parent}:{env['PATH']}",
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": wheels.folder().as_uri(),
    }
    command = [
        Path(sys.executable).resolve(),
        CHECKOUT / "scripts/install.py",
        *(host.name for host in hosts),
        "--learn",
    ]
    assert "The review is on" in subprocess.check_output(command, env=env, cwd=home, text=True)


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_a_request_made_in_two_sessions_reaches_the_other_host(
    first, second, open_host, holdover, model, project, home
):
    reader, other = open_host(first), open_host(second)
    model.without_tools = as_a_model_would
    install_as_the_readme_says(home, reader, other)
    holdover.run("config", "set", "distil_after_seconds", "0.2")
    reader.finish_install()
    other.finish_install()

    for turns in (
        {"Round the cart's total once.": "It is rounded at the end.", "and a changelog entry": "Added one."},
        {"The nightly export times out.": "It loaded every row. It streams now.", "no changelog entry?": "Added."},
    ):
        reader.start_typing(project)
        for prompt, reply in turns.items():
            model.reply(reply)
            reader.ask(prompt)
        reader.close()
        wait_for_capture(holdover, reply)
    eventually(lambda: holdover.faults() or not holdover.ask("stats")["review"]["unread"])
    assert holdover.faults() == []

    reviews = [each for each in model.requests if "You keep the long-term memory" in each.text]
    assert reviews and not any(each.tools for each in reviews)
    assert all(("system" in each.body) == (first == "claude-code") for each in reviews), "its own host read it"
    holdover.settle()
    other.start_session(project)
    told = other.ask("Why did the nightly export time out when it loaded every row?").text
    assert rules_in(told) == [RULE] and CARD["goal"] in told and LESSON in told
