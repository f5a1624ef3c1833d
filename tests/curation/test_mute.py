"""What is marked as not useful is injected nowhere, stays in the vault, and can be let back in."""

import shutil

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.vault.mutes import lines_to_add, muted_in, person_tag
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess

QUESTION = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows."
REWORDED = "our overnight warehouse export job hit its timeout again, how do I fix it"
NO_YAML = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"


def test_a_muted_exchange_reaches_no_prompt_recap_or_brief_until_that_is_undone(holdover):
    Conversation(holdover).exchange(QUESTION, ANSWER)
    holdover.settle()

    def given():
        chats = [Conversation(holdover) for _ in range(3)]
        texts = chats[0].start(), chats[1].ask("where did we leave off?"), chats[2].ask(REWORDED)
        return ["750 rows" in text for text in texts]

    assert given() == [True] * 3
    id = holdover.ask("why")["prompts"][0]["candidates"][0]["id"]
    assert "not be injected again" in holdover.run("mute", id).stdout
    assert given() == [False] * 3
    assert holdover.ask("why")["prompts"][0]["candidates"][0]["outcome"] == "marked as not useful"
    assert ANSWER in holdover.found("export batches")
    assert [item["text"] for item in holdover.json("mute")["items"]] == [QUESTION]

    holdover.run("mute", "--undo", holdover.messages()[-1]["id"])  # Any message of the exchange stands for it.
    assert given() == [True] * 3
    with pytest.raises(HoldoverError, match="Give the id"):
        holdover.ask("mute", ids=[], undo=True)


def test_muted_notes_rules_and_cures_stay_out_even_of_a_rebuilt_index(home, holdover):
    core = InProcess(home)
    core.configure('model = "none"\n')
    chat = Conversation(core).user("Get the export going.")
    chat.tool("Bash", {"command": "python export.py"}, NO_YAML, failed=True)
    chat.shell("pip install pyyaml").shell("python export.py").assistant("Done.").stop("Done.")
    Conversation(core).exchange("From now on, name branches after birds.")
    core.note("Never edit schema.py by hand, since it is generated.")
    core.note("The office closes at six.", pinned=True)

    def given():
        new, failed = Conversation(core), {"tool_input": {"command": "python export.py"}, "error": NO_YAML}
        texts = (
            new.hook("PostToolUseFailure", tool_name="Bash", **failed),
            new.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(core.project / "schema.py")}),
            Conversation(core).start(),
            new.hook("SubagentStart", agent_id="helper", agent_type="Explore"),
        )
        return [words for words in ("pyyaml", "generated", "birds", "office") if words in "".join(texts)]

    assert given() == ["pyyaml", "generated", "birds", "office"]
    errors = [message["id"] for message in core.messages() if message["role"] == "error"]
    holdover.ask("mute", ids=[*errors, *(note.id for note in core.notes())])
    assert given() == []

    holdover.stop()
    shutil.rmtree(core.root / "index")
    assert len(core.notes()) == 3 and given() == []


def test_the_last_change_holds_in_whatever_order_two_machines_lines_are_merged():
    id, lines = "m" + "a" * 12, []
    for is_muted in [True, True, False] * 6:
        lines += lines_to_add(lines, "", [id], is_muted)
        assert muted_in(reversed(lines)) == ({person_tag(""): [id]} if is_muted else {})
    assert len(lines) == 12 and all(line.isalnum() for line in lines), "an export takes only such lines"
