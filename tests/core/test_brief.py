"""What a session is told at its start."""

from plugin_core import envelope
from tests.support.conversation import Conversation


def test_an_empty_memory_says_nothing(chat):
    assert chat.start() == ""


def test_it_holds_pins_preferences_decisions_and_the_last_session(core, chat):
    wanted = [
        core.note("Prices are in cents.", pinned=True),
        core.note("I prefer tabs.", kind="preference", project=""),
        core.note("We chose Postgres.", kind="decision"),
    ]
    core.note("A plain fact waits for recall.")
    Conversation(core).exchange("An older task.")
    chat.user("Port the parser.").tool("Edit", {"file_path": "parser.py"}).assistant("Half done.").stop()

    brief = Conversation(core).start()
    assert {note.id for note in wanted} < set(envelope.ids_in(brief))
    for expected in ("cents", "tabs", "Postgres", "Port the parser.", "Half done.", "parser.py", "claude-code"):
        assert expected in brief
    assert "plain fact" not in brief and "older task" not in brief


def test_the_last_session_is_told_by_its_last_real_request_and_its_files_from_where_it_was(core, chat):
    chat.user("Port the parser.").tool("Edit", {"file_path": str(core.project / "src" / "parser.py")})
    chat.assistant("Half done.").exchange("go on", "Only the totals are left.")
    brief = Conversation(core).start().replace("\\", "/")
    assert "user: Port the parser.\nassistant: Only the totals are left.\nfiles changed: src/parser.py" in brief


def test_it_leaves_out_other_projects_and_what_no_longer_holds(core, home):
    old = core.note("We chose MySQL.", kind="decision")
    core.note("We chose Postgres.", kind="decision", supersedes=(old.id,))
    core.note("The freeze is on.", pinned=True, valid_until=1.0)
    core.note("The bank pays late.", pinned=True, project=str(home / "bank"))
    Conversation(core, home / "bank").exchange("Remember that I prefer the bank's style.")

    brief = Conversation(core).start()
    assert "Postgres" in brief
    assert [word for word in ("MySQL", "freeze", "bank") if word in brief] == []


def test_a_resumed_or_forked_session_does_not_get_it_again(core, chat):
    core.note("Prices are in cents.", pinned=True)
    assert "cents" in chat.start()
    fork = chat.exchange("Hello.").fork()
    assert chat.start("resume") == fork.start("fork") == fork.start("resume") == ""
    assert "cents" in Conversation(core).start("clear")


def test_it_keeps_to_its_size_and_no_section_crowds_out_another(core, chat):
    for number in range(8):
        core.note(f"Pin {number}. " + "long " * 400, pinned=True)
        core.note(f"Decision {number}. " + "long " * 400, kind="decision")
    core.note("I prefer tabs.", kind="preference")
    chat.exchange("Question " * 500, "Answer " * 500)

    brief = Conversation(core).start()
    assert len(brief) <= 3_000
    assert [word for word in ("Pin 7", "Decision 7", "tabs", "Answer") if word not in brief] == []
