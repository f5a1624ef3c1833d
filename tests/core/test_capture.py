"""Capture: incremental, idempotent, and only what was said and done."""

import shutil

import pytest

from plugin_core import envelope
from plugin_core.records import MAX_MESSAGE_CHARACTERS
from tests.support.conversation import Conversation


def test_capturing_again_adds_nothing_even_without_the_state_and_the_index(core, chat):
    chat.user("Remember that prices are in cents.").shell("make").assistant("Done.").stop("Done.")
    for _ in range(2):
        chat.exchange("Again.", "Done.")
    stored = core.messages()
    assert core.texts() == ["Remember that prices are in cents.", "make", "Done.", *["Again.", "Done."] * 2]

    chat.stop("Done.")
    chat.hook("SessionEnd")
    shutil.rmtree(core.root / "index")
    (core.root / "state.db").unlink()
    assert core.sweep().messages.total() == 0
    assert core.messages() == stored
    assert len(core.notes()) == 1


def test_only_what_is_new_is_read(core, chat):
    chat.exchange("Alpha.", "First.")
    first = core.messages()[0]["message_id"]
    # Read again, this row would be a new message.
    chat.transcript.write_text(chat.transcript.read_text().replace("Alpha.", "Omega.").replace(first, first[::-1]))
    chat.exchange("Beta.", "Second.")
    assert core.texts() == ["Alpha.", "First.", "Beta.", "Second."]


def test_a_half_written_row_waits_for_its_end(core, chat):
    whole = chat.user("One.").assistant("First.").transcript.read_bytes()
    chat.transcript.write_bytes(whole[:-20])
    chat.stop()
    assert core.texts() == ["One."]
    chat.transcript.write_bytes(whole)
    chat.stop()
    assert core.texts() == ["One.", "First."]


def test_a_transcript_that_was_rewritten_is_read_again(core, chat):
    chat.exchange("One.", "First.").transcript.unlink()
    chat.exchange("A longer one.", "Second.")
    assert core.texts() == ["One.", "First.", "A longer one.", "Second."]


def test_a_fork_adds_only_its_own_turns(core, chat):
    fork = chat.exchange("Remember that prices are in cents.", "First.").fork()
    fork.exchange("Forked.", "Second.")
    core.sweep()
    assert sorted((each["text"], each["session"]) for each in core.messages()) == [
        ("First.", chat.id),
        ("Forked.", fork.id),
        ("Remember that prices are in cents.", chat.id),
        ("Second.", fork.id),
    ]
    assert len(core.notes()) == 1


def test_a_reply_that_is_not_on_disk_yet_is_stored_once(core, chat):
    chat.user("One.").stop("First.")
    assert core.texts() == ["One.", "First."]
    chat.assistant("First.").exchange("Two.", "Second.")
    assert core.texts() == ["One.", "First.", "Two.", "Second."]


def test_so_is_a_whole_turn_that_is_not_on_disk_yet(core, chat):
    chat.turn = "first"
    chat.stop("First.")
    chat.user("One.", turn="first").assistant("First.").hook("SessionEnd")
    assert sorted(core.texts()) == ["First.", "One."]


@pytest.mark.parametrize("later", ["[Request interrupted by user]", "Two."])
def test_so_is_one_that_another_row_follows_before_its_hook_is_answered(core, chat, later):
    chat.write(type="user", message={"content": "One."}).assistant("First.")
    chat.write(type="user", message={"content": later}).stop("First.")
    assert core.texts().count("First.") == 1


def test_so_is_a_turn_not_on_disk_yet_of_a_release_that_does_not_name_turns(core, chat):
    chat.write(type="user", message={"content": "One."}, promptId="first").assistant("First.")
    chat.turn = "second"
    chat.stop("Second.")
    chat.write(type="user", message={"content": "Two."}, promptId="second").assistant("Second.").hook("SessionEnd")
    assert core.texts() == ["One.", "First.", "Two.", "Second."]


def test_the_next_session_makes_up_for_a_host_that_was_killed(core, chat):
    chat.start()
    chat.user("Port the invoice parser.").assistant("Half of it is ported.")
    assert "Half of it is ported." in Conversation(core).start()


def test_a_session_stays_in_its_project_while_the_agent_moves_below_it(core, chat):
    chat.start()
    chat.cwd = core.project / "src"
    chat.exchange("Hello.")
    assert {each["project"] for each in core.messages()} == {str(core.project)}


def test_our_injections_and_tool_output_are_never_taken_back(core, chat):
    injected = envelope.wrap("An old memory.")
    chat.user(f"{injected}\nA question.").tool("mcp__plugin_holdover_memory__recall", {"query": "old"}, injected)
    chat.tool("Bash", {"command": "cat log"}, "An old line.").assistant(f"An answer. {injected}").stop()
    assert core.texts() == ["A question.", "cat log", "An answer."]


def test_no_secret_reaches_any_file(core, chat):
    password = "s3cr3tPassw0rd"
    url = f"postgres://app:{password}@db/shop"
    waiting = {"type": "tool_use", "id": "unanswered", "name": "Bash", "input": {"command": f"pg_dump {url}"}}
    chat.user(f"Remember that we use {url} <private>and my salary</private>").shell(f"psql {url}")
    chat.write(type="assistant", message={"content": [waiting]}).stop(f"Connected to {url}")
    chat.hook("PostCompact", compact_summary=f"They use {url}")
    assert "psql postgres://app" in chat.compact()
    assert len(core.texts()) == 4
    assert core.files_holding(password) == core.files_holding("salary") == []


def test_a_huge_or_ill_encoded_message_is_kept_by_its_ends(core, chat):
    chat.exchange("Start \ud83d\x00 " + "word " * 100_000 + "end.")
    text = core.texts()[0]
    assert text.startswith("Start") and text.endswith("end.") and len(text) <= MAX_MESSAGE_CHARACTERS


def test_a_transcript_that_gives_nothing_is_a_fault_until_it_does(core, chat):
    chat.write(type="turn", speaker="person", words="A format that we do not know.").stop()
    assert "format may have changed" in core.faults()[0]
    chat.exchange("Hello.")
    assert core.faults() == []
