"""What a session gets back after compaction."""

from tests.support.conversation import Conversation


def test_it_holds_this_sessions_working_state_and_the_brief(core, chat):
    core.note("Prices are in cents.", pinned=True)
    chat.start()
    todos = [{"content": "Read it", "status": "completed"}, {"content": "Port the totals", "status": "pending"}]
    chat.user("Port the invoice parser to streams.").shell("make parser").shell("make broken", 2).shell("ls src")
    chat.tool("Write", {"file_path": "src/parser.py"}).tool("TodoWrite", {"todos": todos}).user("No mocks.")
    Conversation(core).exchange("A parallel task in the same repository.")

    checkpoint = chat.compact()
    for expected in ("invoice parser", "No mocks.", "make parser", "src/parser.py", "Port the totals", "cents"):
        assert expected in checkpoint
    assert [word for word in ("make broken", "ls src", "Read it", "parallel") if word in checkpoint] == []


def test_a_greeting_is_not_the_goal(chat):
    chat.exchange("Hi there, where were we?").user("Port the invoice parser to streams.")
    assert "invoice parser" in chat.compact().partition("## This session's goal\n")[2].splitlines()[0]


def test_a_command_that_passed_failed_and_passed_again_is_listed(chat):
    chat.user("Port the invoice parser to streams.").shell("make test").shell("make test", 1).shell("make test")
    assert "- make test" in chat.compact()


def test_it_comes_once_for_each_compaction(chat):
    chat.user("Port the invoice parser to streams.")
    for _ in range(2):
        assert "invoice parser" in chat.compact()
        assert chat.ask("Go on.") == chat.start("resume") == ""


def test_the_next_prompt_brings_it_if_the_start_hook_was_missed(chat):
    chat.user("Port the invoice parser to streams.").hook("PreCompact")
    assert "invoice parser" in chat.ask("Go on.")
    assert chat.ask("Go on.") == ""


def test_a_long_session_keeps_its_goal_its_early_rule_and_its_last_prompt_within_the_size(core, chat):
    chat.user("Port the invoice parser to streams.").user("Never touch the legacy folder.")
    for number in range(60):
        chat.user(f"Step {number}. " + "detail " * 100).shell(f"make {number} " + "x " * 200)
        chat.tool("Edit", {"file_path": f"src/{number}.py"})
    for _ in range(6):
        core.note("long " * 400, pinned=True)

    checkpoint = chat.compact()
    assert len(checkpoint) <= 6_000
    for expected in ("invoice parser", "Never touch the legacy", "Step 59.", "src/59.py", "make 59"):
        assert expected in checkpoint
