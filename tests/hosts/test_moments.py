"""What each real host sends to the model once holdover is installed."""

import pytest

from hosts.shared.skills import SKILLS
from tests.support.talk import wait_for_capture, was_weighed_as_a_first_prompt

RENAMED = {("hermes", "memory"): "holdover-memory"}
RENAMED |= {("hermes", "learn"): "holdover-learn"}
RENAMED |= {("codex", skill.name): f"holdover-{skill.name}" for skill in SKILLS}
ENVELOPE = "<holdover-memory>"
QUESTION = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows, never more."
REWORDED = "our overnight warehouse export job hit its timeout again, how do I fix it"


@pytest.fixture
def wired(host, wire_up):
    return wire_up(host)


def settle_the_export(host, holdover, project):
    """The brief must not give this answer away. It has only a session's first and last answers."""
    for session in (
        [
            ("Sort the colour names in the palette.", "The palette is in alphabetical order."),
            (QUESTION, ANSWER),
            ("Now update the copyright year in the licence.", "The licence names this year."),
        ],
        [("Widen the margin of the footer.", "The footer has a margin of two lines.")],
        [("Rename the logo file.", "The logo is now called brand.svg.")],
    ):
        host.start_session(project)
        for prompt, reply in session:
            host.model.reply(reply)
            host.ask(prompt)
        host.close()
        wait_for_capture(holdover, reply)
    host.start_session(project)


def test_brief_recall_silence_and_no_repeat(wired, holdover, project):
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    settle_the_export(wired, holdover, project)

    opening = wired.ask("Write a haiku about autumn.")
    assert opening.count("named after rivers") == 1
    assert "brand.svg" in opening.text, "the brief says where the last session stopped"
    assert opening.count(ENVELOPE) == 1, "an unrelated prompt gets the brief and nothing more"
    assert "750 rows" not in opening.text
    assert was_weighed_as_a_first_prompt(holdover)

    recalled = wired.ask(REWORDED)
    assert recalled.count("batches of 750 rows") == 1

    again = wired.ask("So why does the nightly warehouse export keep timing out?")
    unrelated = wired.ask("Explain the difference between a mutex and a semaphore.")
    assert unrelated.count("batches of 750 rows") == unrelated.count("named after rivers") == 1
    assert unrelated.count(ENVELOPE) == recalled.count(ENVELOPE) == 2
    if wired.name in ("opencode", "hermes"):  # Here our own code builds the request, and could break the prompt cache.
        assert recalled.extends(opening) and again.extends(recalled) and unrelated.extends(again)
    assert holdover.faults() == []


def test_checkpoint_after_compaction(wired, holdover):
    wired.script_shell("echo built > built.txt")
    wired.ask("Port the invoice parser to the streaming reader.")
    wired.script_edit("parser_notes.txt", "streaming\n")
    wired.ask("Never touch the legacy folder while you do it.")
    for filler in ("What is next?", "Carry on with it.", "And after that?"):
        wired.ask(filler)
    wired.compact()

    request = wired.ask("Go on.")
    checkpoint = request.text.partition("## The current task")[2].partition("</holdover-memory>")[0]
    for expected in ("Port the invoice parser", "Never touch the legacy", "parser_notes.txt", "echo built > built.txt"):
        assert expected in checkpoint
    assert request.count("## The current task") == 1
    assert holdover.faults() == []


def test_tools_and_slash_commands(wired, holdover):
    wired.ask("Hello.")  # A host may send its first request before the server is up.
    wired.script_tool("remember", {"text": "Staging sits behind the teal VPN."})
    assert "Saved as n" in wired.ask("Please keep that.").new_text

    wired.script_tool("recall", {"query": "staging network"})
    assert "teal VPN" in wired.ask("Look it up.").new_text

    for skill in SKILLS:
        name = RENAMED.get((wired.name, skill.name), skill.name)
        request = wired.command(name, f"purple {name} widgets")
        marker = f"<!-- holdover:{skill.name if wired.has_plugin else name} -->"
        assert marker in request.text and f"purple {name} widgets" in request.text

    wired.close()
    wait_for_capture(holdover, "Look it up.")
    stored = " ".join(message["text"] for message in holdover.messages())
    assert "teal VPN" not in stored and "holdover:" not in stored and ENVELOPE not in stored


def test_a_sweep_agrees_with_live_capture(wired, holdover, project):
    wired.script_shell("echo one")
    wired.ask("Remember that the sandbox resets on Sundays.")
    for _ in range(2):
        wired.model.reply("Done.")
        wired.ask("Again, please.")
    wired.compact()
    wired.close()
    wired.model.reply("That is all.")
    wired.ask("Anything else?")
    wired.close()
    wait_for_capture(holdover, "That is all.")

    said = [(each["role"], each["text"]) for each in holdover.messages()]
    assert said.count(("user", "Again, please.")) == said.count(("assistant", "Done.")) == 2
    assert said[0] == ("user", "Remember that the sandbox resets on Sundays.")
    assert [role for role, _ in said].count("summary") <= 1
    assert len(list(holdover.vault.glob("notes/*.md"))) == 1

    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert [(each["role"], each["text"]) for each in holdover.messages()] == said
    assert holdover.faults() == []
