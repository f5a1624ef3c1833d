"""What a session gets back after compaction."""

import pytest

from tests.support.conversation import Conversation
from tests.support.talk import section

OPTIONS = """The lock outlives its job. There are two ways out:

## Option 1: Expire the lock
1. Add a lease.
2. Renew it.

## Option 2: Use an advisory lock in Postgres
It goes with the connection."""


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
    assert "invoice parser" in section(chat.compact(), "The current task").splitlines()[1]


def test_a_command_that_passed_failed_and_passed_again_is_listed(chat):
    chat.user("Port the invoice parser to streams.").shell("make test").shell("make test", 1).shell("make test")
    assert "- make test" in chat.compact()


def test_a_command_whose_latest_run_failed_is_an_open_step(chat):
    checkpoint = chat.user("Port the invoice parser to streams.").shell("make test").shell("make test", 1).compact()
    assert "- make test" not in checkpoint and "failed when last run: `make test`" in section(checkpoint, "Open steps")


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


def test_it_is_about_the_current_task_and_its_findings_not_the_first_prompt_or_the_chatter(chat):
    chat.exchange("Add a licence file. Never touch the legacy folder.", "It is MIT.").exchange("thanks, great", "Sure.")
    chat.exchange("Audit the translations. Don't fix anything, just look.", "Two are missing.")
    chat.user("The nightly export hangs on Mondays.").assistant("Let me look at the scheduler.")
    chat.shell("git -C ../jobs log --oneline").shell("git status 2>&1").shell("gh pr view 3 | head")
    chat.assistant("The root cause is a lock that Sunday's backup never frees. Let me confirm.")
    chat.shell("make export DAY=mon 2>&1 | tail -20").assistant(OPTIONS).user("ok do option 2")

    checkpoint = chat.compact()
    asked, _, offer = section(checkpoint, "The current task").partition("\n  in answer to: ")
    assert asked.splitlines()[1:] == ["user: The nightly export hangs on Mondays.", "user: ok do option 2"]
    assert "Option 2: Use an advisory lock in Postgres" in offer
    assert "a lock that Sunday's backup never frees" in section(checkpoint, "Found")
    assert section(checkpoint, "What the user laid down").splitlines()[1:] == ["- Never touch the legacy folder."]
    assert section(checkpoint, "Commands").splitlines()[1:] == ["- make export DAY=mon"]
    assert "Add a licence file" in section(checkpoint, "Earlier")
    assert [words for words in ("thanks", "Let me") if words in checkpoint] == []


@pytest.mark.parametrize("detail", [2, 40])
def test_a_long_plan_keeps_every_step(chat, detail):
    steps = [f"### {number}. Move table t{number}\n\n{'Mind its foreign keys. ' * detail}" for number in range(1, 21)]
    chat.user("Split the billing database.").tool("ExitPlanMode", {"plan": "# Plan: Split\n\n" + "\n".join(steps)})
    checkpoint = chat.user("Go ahead.").compact()
    assert len(checkpoint) <= 6_000
    assert [number for number in range(1, 21) if f"Move table t{number}\n" not in section(checkpoint, "Its plan")] == []


def test_a_task_that_is_taken_up_again_comes_with_what_was_found_before(chat):
    chat.exchange("Why does the OAuth refresh fail?", "The token is stored before it is rotated.")
    chat.exchange("Translate the footer.", "It is in French.").exchange("Resize the logo.", "It is 40 pixels high.")
    checkpoint = chat.user("Back to the OAuth refresh: fix it.").compact()
    assert "stored before it is rotated" in section(checkpoint, "Found")
    assert "logo" not in section(checkpoint, "The current task")


def test_saying_how_to_do_it_starts_no_new_task(chat):
    chat.user("Port the invoice parser to streams.").shell("echo built > built.txt").assistant("Half done.")
    for prompt in ("Never touch the legacy folder while you do it.", "What is next?", "Carry on with it."):
        chat.exchange(prompt)
    checkpoint = chat.compact()
    assert "invoice parser" in section(checkpoint, "The current task") and "- echo built > built.txt" in checkpoint


def test_a_step_that_was_reopened_is_open(chat):
    chat.user("Port the invoice parser to streams.")
    for number, subject in enumerate(("Port the totals", "Port the header"), 1):
        chat.tool("TaskCreate", {"subject": subject}, task={"id": str(number)})
        chat.tool("TaskUpdate", {"taskId": str(number), "status": "completed"})
    chat.stop()
    chat.tool("TaskUpdate", {"taskId": "1", "status": "in_progress"})
    assert section(chat.compact(), "Open steps").splitlines()[1:] == ["- Port the totals"]
