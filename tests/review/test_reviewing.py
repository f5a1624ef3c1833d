"""Getting sessions reviewed: when, by the worker and by `learn`, against a scripted service."""

import json
import os
import pty

import pytest

from holdover.cli.preparation import prepare_memory
from holdover.worker import client
from plugin_core.home import Home
from plugin_core.network.llm import Model
from plugin_core.review.schedule import GIVEN_UP, plan_for
from plugin_core.util.times import clock_from, iso, now
from tests.support.conversation import Conversation
from tests.support.processes import eventually
from tests.support.product import Holdover
from tests.support.repositories import git, make_repository
from tests.support.reviewing import Request, given, say, stating
from tests.support.serving import Server
from tests.support.web import Answer, serving

HOUR = 3_600
RULE = "Never store passwords in plain text."


class Service:
    """`replies` are those to come: each an Answer, or a function from the request to its text."""

    def __init__(self, site):
        self.replies, self.asked = [], []
        self.config = f'llm = "openai:small"\nllm_url = "{site.url}"\nllm_window = 32768\n'
        site.routes = {"/chat/completions": self._answer}

    def _answer(self, sent):
        self.asked.append(sent["messages"][-1]["content"])
        if isinstance(reply := self.replies.pop(0) if self.replies else Request.answer, Answer):
            return reply
        return Answer(
            {"choices": [{"message": {"content": reply(Request(self.asked[-1]))}}], "usage": {"total_tokens": 100}}
        )


@pytest.fixture
def service(core):
    with serving() as site:
        core.configure((scripted := Service(site)).config)
        yield scripted


def step(core, hours):
    """What the worker would do that much later."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOLDOVER_NOW", iso(now() + hours * HOUR))
        return core.ask("distil")


def queued(id, hours_ago, prompts=1, account="own", **more):
    usual = {"host": account, "session": id, "project": "shop", "is_begun": False, "failures": 0, "tried": 0}
    return usual | {"id": id, "time": -hours_ago * HOUR, "prompts": prompts} | more


def due(*queue):
    def reader_of(each):
        return "Unknown." if each["host"] == "unknown" else Model(each["host"], each["host"], 9_000, print)

    plan = plan_for(queue, reader_of, quiet=900, now=0)
    return [batch.ids for batch in plan.batches if batch.due <= 0], dict(plan.waiting)


def test_short_sessions_wait_for_each_other_but_not_for_a_day():
    read = queued("read", 30, prompts=0, is_begun=True)
    assert due(queued("open", 0.1, 40), queued("a", 1, 12), queued("b", 7, 12), read) == ([], {})
    assert due(queued("a", 1, 13), queued("b", 7, 12), read) == ([["a", "b"]], {})
    assert due(queued("a", 1), queued("b", 9), read) == ([["a", "b"]], {})
    assert due(queued("the first ever", 1)) == ([["the first ever"]], {})


def test_projects_accounts_and_failed_sessions_share_no_call():
    queue = [
        *(queued("a", 9), queued("work", 9, account="gateway"), queued("b", 9, project="other")),
        *(queued("again", 9, failures=1, tried=-2 * HOUR), queued("soon", 9, failures=1, tried=-60)),
        *(queued("spent", 9, failures=3), queued("lost", 9, account="unknown")),
    ]
    assert due(*queue) == ([["a"], ["again"], ["work"], ["b"]], {"Unknown.": 1, GIVEN_UP: 1})


def test_the_worker_stays_until_finished_sessions_are_reviewed_and_then_exits(holdover, service):
    holdover.configure(service.config + "distil_after_seconds = 3\nidle_seconds = 1")
    service.replies.append(stating(RULE))
    say(holdover, RULE)
    eventually(lambda: service.asked and not client.is_running(Home(holdover.root)), seconds=120)
    assert given(holdover) == [RULE] and len(service.asked) == 1 and holdover.faults() == []


def test_distil_reads_the_latest_first_and_stats_and_doctor_tell_of_it(core, service):
    for day in (1, 2, 3):
        chat = Conversation(core)
        for number in range(20):
            chat.write(type="user", message={"content": f"Task {number} of day {day}."}, timestamp=iso(now() + day))
        chat.stop()
    assert "3 sessions unread" in core.run("stats").stdout
    assert core.json("learn")["prompts"] == 60
    assert [f"of day {day}" in asked for day, asked in zip((3, 2, 1), service.asked, strict=True)] == [True] * 3
    assert (
        "on, with 0 sessions unread. Today it has used 300 of 200,000 tokens in 3 calls"
        in core.run("doctor", check=False).stdout
    )


def test_a_bad_answer_is_tried_again_later_three_times_in_all(core, service):
    cut = Answer({"choices": [{"message": {"content": '{"sessions'}, "finish_reason": "length"}]})
    service.replies += [lambda _: "Sorry.", cut, cut, lambda _: "{}", stating(RULE)]
    say(core, RULE)
    assert [step(core, hours)["is_taken"] for hours in (1, 1.5, 2.1, 3, 7, 100)] == [
        True,
        False,
        True,
        False,
        True,
        False,
    ]
    assert GIVEN_UP in core.run("doctor", check=False).stdout and core.notes() == []
    assert RULE in core.run("learn", env={"HOLDOVER_NOW": iso(now() + 101 * HOUR)}).stdout
    assert core.faults() == []


def test_it_backs_off_at_a_rate_limit_and_keeps_under_the_cap(core, service):
    service.replies += [Answer(status=429, headers={"Retry-After": "7200"})] * 3
    say(core, RULE)
    assert "429" in step(core, 1)["problem"]
    service.replies.clear()
    assert step(core, 2)["is_held_back"] and "usage limit" in core.run("stats").stdout
    asked = len(service.asked)
    core.configure(service.config + "llm_daily_tokens = 500")
    assert "llm_daily_tokens" in core.run("learn", check=False).stderr and len(service.asked) == asked
    core.configure(service.config)
    assert step(core, 30)["reviewed"]["sessions"] == 1


def test_nothing_is_sent_while_it_is_off_or_its_project_is_paused(core, service):
    say(core, RULE)
    core.run("pause", "--here")
    assert "paused" in core.run("learn").stdout
    core.configure(service.config + "learn = false")
    assert "config set learn true" in core.run("learn", check=False).stderr and service.asked == []


def test_a_session_of_an_unknown_account_waits(core):
    say(core, RULE)
    core.configure("learn = true")
    assert "1 session waiting" in core.run("learn").stdout and core.ask("stats")["review"]["calls_today"] == 0


def test_while_it_is_off_one_notice_a_week_counts_the_unread_sessions(core):
    def notice(days):
        with clock_from({"HOLDOVER_NOW": iso(now() + days * 24 * HOUR)}):
            output = core.hook("claude-code", Conversation(core).payload("SessionStart", source="startup"))
        return "has not read 2 sessions" in json.loads(output or "{}").get("systemMessage", "")

    say(core, "Fix the cart.", "Fix the footer.")
    assert list(map(notice, (0, 6, 8, 9, 16))) == [False, False, True, False, True]
    core.configure("learn = true")
    assert not notice(30)


def test_learn_prints_a_request_and_saves_the_answer(core):
    say(core, RULE)
    printed = core.run("learn", "--print").stdout
    id = core.json("learn", "--print")["id"]
    assert printed.startswith("You keep the long-term memory") and id in printed
    answer = json.dumps(json.loads(stating(RULE)(Request(printed))) | {"id": id})
    assert "In force" in core.run("learn", "--answer", "-", stdin=answer).stdout and given(core) == [RULE]


def test_with_a_server_the_persons_own_machine_reviews_and_only_their_sessions(holdover, service, tmp_path):
    (tmp_path / "owner").mkdir()
    owner = Holdover(tmp_path / "owner")
    owner.configure('shared_projects = ["shop"]')
    server = Server(owner)
    try:
        alice, bob = server.admit(), server.admit()
        bob.say("Always indent with tabs.", "Done.")
        holdover.configure(f'{alice.config}{service.config}project = "shop"')
        teams = bob.ask("remember", text="Store passwords in the vault.", kind="preference")["text"]
        service.replies.append(stating(RULE, replaces=["R1"]))
        say(holdover, RULE)
        assert holdover.json("learn")["sessions"] == 1 and "tabs" not in service.asked[0]
        assert sorted(given(holdover)) == [RULE, teams]
        assert [rule["text"] for rule in bob.ask("rules")["rules"]] == [teams]
        [bobs] = bob.ask("review_queue")["sessions"]
        assert alice.ask("review_request", ids=[bobs["id"]], readable=[bobs["id"]])["text"] == ""
    finally:
        server.kill()


def in_a_terminal(holdover, typed, *arguments):
    ours, theirs = pty.openpty()
    with open(theirs, "r+b", buffering=0) as terminal:
        process = holdover.start(*arguments, stdin=terminal, stdout=terminal)
    os.write(ours, typed.encode())
    shown = b""
    with open(ours, "rb", buffering=0) as screen, pytest.raises((OSError, EOFError)):
        while part := screen.read(4096):
            shown += part
        raise EOFError
    assert process.wait() == 0
    return shown.decode()


@pytest.mark.parametrize(("typed", "is_on"), [("\n", True), ("n\n", False)])
def test_install_asks_once_in_a_terminal_and_defaults_to_yes(typed, is_on, core):
    assert "is off" in core.run("install", "claude-code", "--no-import").stdout
    assert not core.settings.has_decided_on_learning
    question = in_a_terminal(core, typed, "install", "--refresh")
    assert all(words in question for words in ("your prompts", "provider and account", "200,000 a day", "[Y/n]"))
    assert core.settings.learn == is_on and "[Y/n]" not in in_a_terminal(
        core, "", "install", "claude-code", "--no-import"
    )
    core.run("install", "--refresh", "--no-learn" if is_on else "--learn")
    assert core.settings.learn != is_on


def test_install_ends_with_what_it_found_and_the_first_rules_to_keep_or_drop(core, service):
    unwanted = "Always answer in French."
    core.configure(f"learn = false\n{service.config}")
    for prompt in (RULE, unwanted):
        Conversation(core).user(prompt).assistant("Noted.")

    def answer(request):
        rules = ({"text": text, "said": request.said(text), "lasting": True} for text in (RULE, unwanted))
        return request.answer(*rules)

    service.replies.append(answer)
    shown = in_a_terminal(core, "7\n2\n", "install", "claude-code", "--learn")
    assert "Found 2 past sessions: 2 from Claude Code." in shown and shown.count("Numbers to drop") == 2
    [kept] = given(core)
    assert f"1. {kept}" in shown and f'you said "{unwanted}"' in shown and "Dropped 1 rule." in shown
    assert "first rules" not in in_a_terminal(core, "", "install", "codex")


def test_a_long_import_is_left_to_the_worker(holdover, monkeypatch):
    Conversation(holdover).user(RULE).assistant("Noted.")
    monkeypatch.setattr("holdover.cli.preparation._PATIENCE_SECONDS", -1)
    assert "in the background" in prepare_memory(Home(holdover.root), ["claude-code"], import_past=True)[-1]
    assert eventually(lambda: RULE in str(holdover.messages()))


def test_a_pause_by_folder_holds_for_a_project_that_is_known_by_its_remote(core, service):
    git(make_repository(core.project), "remote", "add", "origin", "git@example.com:team/shop.git")
    say(core, RULE)
    core.configure(f"{service.config}[projects.{json.dumps(str(core.project))}]\ncapture = false")
    assert "paused" in core.run("learn").stdout and service.asked == []


def test_an_answer_that_cannot_be_saved_is_not_asked_for_again_at_once(core, service):
    service.replies += [lambda _: "Sorry.", stating(RULE)]
    say(core, RULE)
    assert core.run("learn", check=False).returncode
    (core.vault / "holdover-format").write_text("99")
    assert "format 99" in core.run("learn", check=False, timeout=60).stderr and len(service.asked) == 2
