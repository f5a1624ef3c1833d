"""What the next agent is told of unfinished work, and what closes it."""

import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from plugin_core import repository
from plugin_core.cards.recap import recap
from plugin_core.language.recap import question_in
from plugin_core.projects import project_at
from plugin_core.store.state import Context
from tests.support.conversation import Conversation
from tests.support.repositories import git, make_repository
from tests.support.talk import plain, section

LIMIT = "You've hit your limit · resets 5pm"


@pytest.fixture
def shop(core, monkeypatch):
    """A repository, on a new branch. Later commits are dated after any session of the test."""
    git(make_repository(core.project), "checkout", "-B", "main")
    git(core.project, "checkout", "-b", "retries")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 3_600} +0000")
    return core.project


def commit(folder, message="Retry"):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", message)


def edit(chat, name):
    (chat.cwd / name).write_text(str(time.time()))
    return chat.tool("Edit", {"file_path": str(chat.cwd / name)})


def mid_turn(core):
    chat = Conversation(core)
    chat.start()
    chat.exchange("The webhook sender gives up too early.", "I propose backoff with 8 attempts. Shall I go ahead?")
    chat.ask("Yes, but make it 6 attempts.")
    edit(chat.user("Yes, but make it 6 attempts.").assistant("Let me edit the sender."), "sender.py")
    return chat.tool("Bash", {"command": "pytest -q"}, "Exit code 1\nE   assert 8 == 6", failed=True)


def cut_off(core):
    content = [{"type": "text", "text": LIMIT}]
    return mid_turn(core).write(type="assistant", isApiErrorMessage=True, message={"content": content})


def unfinished(core):
    return section(Conversation(core).start(), "Unfinished").splitlines()[2:]


def answer(core, prompt):
    context = Context("codex", "asking", str(core.project), repository=repository.repository_at(str(core.project)))
    return plain(recap(core.store.catalog, prompt, project_at(str(core.project), core.settings), context, 2_000).text)


def test_after_a_usage_limit_the_brief_leads_with_all_that_a_colleague_would_ask(core, shop):
    core.note("Prices are in cents.", pinned=True)
    cut_off(core)
    assert unfinished(core) == [
        "goal: The webhook sender gives up too early.",
        "answer: I propose backoff with 8 attempts.",
        "then: Yes, but make it 6 attempts.",
        "failed when last run: `pytest -q`: E assert 8 == 6",
        "uncommitted: sender.py",
        f"Its last turn was cut off: {LIMIT}",
    ]
    brief = Conversation(core).start()
    assert brief.index("## Unfinished") < brief.index("## Pinned") and "at work" not in brief


def test_a_session_is_at_work_until_its_host_says_that_it_stopped(core, shop):
    chat = mid_turn(core)
    brief = Conversation(core).start()
    assert "sender.py" in section(brief, "Other sessions at work now") and "## Unfinished" not in brief
    git(shop, "checkout", "-b", "logo")
    assert "editing sender.py" in section(Conversation(core).start(), "Other sessions at work now")
    git(shop, "checkout", "retries")
    chat.hook("SessionEnd")
    assert unfinished(core)[-1] == "Its last turn was cut off before it answered."


@pytest.mark.parametrize(
    ("steps", "fate"),
    [
        ([["merge", "retries"]], "merged"),
        ([["merge", "--squash", "retries"], ["commit", "-m", "Retry"], ["branch", "-D", "retries"]], "branch deleted"),
    ],
)
def test_git_closes_the_work_of_a_branch(core, shop, steps, fate):
    cut_off(core)
    assert unfinished(core)
    commit(shop)
    assert "failed when" in "".join(unfinished(core)) and "uncommitted" not in "".join(unfinished(core))
    git(shop, "checkout", "main")
    assert "retries · unfinished: The webhook" in Conversation(core).start()
    for step in steps:
        git(shop, *step)
    assert f"retries · {fate}: The webhook" in Conversation(core).start()
    assert "No unfinished work is known" in answer(core, "What is open?")


def test_a_branch_that_git_has_never_seen_is_not_taken_for_deleted(core):
    git(core.project, "init", "-b", "retries")
    cut_off(core)
    git(core.project, "checkout", "-b", "main")
    assert "retries · unfinished" in Conversation(core).start()


def test_on_the_default_branch_a_commit_closes_the_work(core, shop):
    git(shop, "checkout", "main")
    cut_off(core)
    assert unfinished(core)
    commit(shop)
    assert not unfinished(core)


def test_only_a_later_session_that_took_the_work_up_closes_it(core, shop):
    git(shop, "checkout", "main")
    cut_off(core)
    assert unfinished(core)
    Conversation(core).user("Explain the logo's licence.").shell("pytest").assistant("It is under MIT.").stop()
    assert "cut off" in unfinished(core)[-1] and "failed when" not in "".join(unfinished(core))
    edit(Conversation(core).user("Finish the webhook retries."), "sender.py").assistant("It tries 6 times.").stop()
    assert unfinished(core) == [
        "goal: Finish the webhook retries.",
        "done: It tries 6 times.",
        "uncommitted: sender.py",
    ]


@pytest.mark.skipif(os.name == "nt", reason="The stand-in for git is a shell script.")
def test_a_git_that_hangs_costs_only_what_it_would_have_said(core, shop, tmp_path, monkeypatch):
    cut_off(core)
    (program := tmp_path / "bin" / "git").parent.mkdir()
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    assert unfinished(core)[-2:] == ["edited: sender.py", f"Its last turn was cut off: {LIMIT}"]


def test_a_stored_card_gives_way_to_forgetting_and_muting(core, shop):
    cut_off(core)
    assert unfinished(core)
    assert core.store.catalog.db.value("SELECT count(*) FROM cards WHERE facts IS NOT NULL") == 1
    proposal, error = (next(each["id"] for each in core.messages() if text in each["text"]) for text in ("8 att", "=="))
    core.run("mute", proposal)
    assert "make it 6" in (brief := Conversation(core).start()) and "8 attempts" not in brief
    core.run("forget", error, "--yes")
    assert "assert 8" not in Conversation(core).start()


def test_what_is_open_and_what_became_of_a_pull_request(core, shop):
    chat = edit(Conversation(core).user("Add retries to the webhook sender."), "sender.py")
    chat.assistant("It backs off now. Next: add jitter.").stop()
    assert "open steps: add jitter." in answer(core, "what's still open?")
    commit(shop)
    chat.user("open a PR").shell("gh pr create").assistant("Opened https://example.com/team/shop/pull/214").stop()
    assert "PR 214: Add retries" in answer(core, "What happened to pull request 214?")
    assert answer(core, "What happened to pull request 21?") == ""
    git(shop, "checkout", "main")
    commit(shop, "Add retries (#214)")
    told = answer(core, "what happened to #214")
    assert "Pull request 214 has been merged" in told and "PR 214 · merged: Add retries" in told


@pytest.mark.parametrize(
    "prompt", ["Write my stand-up.", "What should I say at stand-up today?", "draft the team a status update"]
)
def test_a_stand_up_tells_the_last_working_day_and_today(core, prompt):
    for days, request in ((9, "Resize the logo."), (3, "Add coupons to the cart."), (0, "Translate the footer.")):
        chat, then = Conversation(core), (datetime.now(UTC) - timedelta(days=days)).isoformat()
        chat.write(type="user", message={"content": request}, timestamp=then)
        chat.write(
            type="assistant", message={"content": [{"type": "text", "text": "It is in."}]}, timestamp=then
        ).stop()
    told = answer(core, prompt)
    assert "coupons" in told and "footer" in told and "logo" not in told


@pytest.mark.parametrize(
    "prompt",
    [
        "What did we do about the login bug?",
        "What is open on port 8080 of the gateway?",
        "Write a stand-up bot for Slack.",
        "Make a status report for the invoices page.",
        "Review PR 214.",
        "what are you doing?",
    ],
)
def test_a_question_with_a_subject_of_its_own_is_left_to_search(prompt):
    assert question_in(prompt) is None


@pytest.mark.parametrize("setting", ["filter.own.clean", "filter.own.process", "filter.a=b.clean", "core.fsmonitor"])
def test_git_runs_no_program_that_the_repository_names(shop, home, setting):
    (shop / "sender.py").write_text("before")
    commit(shop)
    (shop / ".gitattributes").write_text("* filter=own\n*.py filter=a=b\n" if "=" in setting else "* filter=own\n")
    git(shop, "config", setting, f"touch '{home / 'ran'}'; cat")
    git(shop, "config", "filter.own.required", "true")
    (shop / "sender.py").write_text("after!")
    uncommitted = repository.repository_at(str(shop)).uncommitted
    assert not (home / "ran").exists()
    assert uncommitted is None if "=" in setting else repository.hashed("sender.py") in uncommitted


def test_a_line_break_in_a_branchs_name_or_a_worktrees_path_is_part_of_it(shop, home):
    git(shop, "worktree", "add", "-b", "one\u2028two", home / "be\nside")
    found = repository.repository_at(str(shop))
    assert found.branch("one\u2028two").is_merged and repository.hashed(home / "be\nside") in found.worktrees
