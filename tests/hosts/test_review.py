"""What is asked for twice in one real host is reviewed by that host, unattended, and reaches the other."""

import pytest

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


@pytest.mark.parametrize(("first", "second"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_a_request_made_in_two_sessions_reaches_the_other_host(first, second, open_host, holdover, model, project):
    reader, other = open_host(first), open_host(second)
    model.without_tools = as_a_model_would
    for host in (reader, other):
        host.env["PATH"] += f":{host.program.path().parent}"
    holdover.run("install", first, second, "--learn", env=reader.env | other.env)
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
    assert rules_in(told) == [RULE] and f"goal: {CARD['goal']}" in told and LESSON in told
