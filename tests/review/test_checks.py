"""A rule's check: its form, when it stops, reminds and sends back, and who may write it."""

import json
import random
import subprocess

import pytest

from holdover import before_tool
from plugin_core.envelope import strip
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.rules.checks.cues import cues_for, write_cues
from plugin_core.rules.checks.firing import Step, follow
from plugin_core.rules.checks.form import check_in, checked
from tests.support.acting import NO_FORCE, NOTHING, TESTS_AT_THE_END, Acting
from tests.support.repositories import git
from tests.support.reviewing import review, stating

LINT_FIRST = {"before": "run", "match": "git commit", "path": ["src/*"], "unless_ran": "make lint"}


@pytest.fixture
def agent(core):
    git(core.project, "init", "-b", "main")
    return Acting(core)


@pytest.fixture
def teach(ask):
    def save(text, check, **more):
        saved = ask("remember", text=text, kind="preference", check=json.dumps(check), **more)
        assert not saved["check_refused"]
        return saved["id"]

    return save


def listed(ask):
    [rule] = ask("rules")["rules"]
    return rule


def say_again(core, ask, text):
    chat = Acting(core)
    chat.start()
    chat.exchange(f"You forgot again. {text}")
    prompt = next(message["id"] for message in core.messages() if message["text"].startswith("You forgot"))
    ask("remember", text=text, kind="preference", sources=[prompt])


def test_a_forbidden_call_is_stopped_once_with_its_rule(agent, teach, ask):
    id = teach("Never force-push.", NO_FORCE)
    assert agent.runs("git push origin main") == NOTHING
    reason = agent.runs("git push --force").reason
    assert f"[{id}] Never force-push." in reason and len(reason) <= 400 and strip(reason) == ""
    assert agent.runs("git push -f").reason, "another way to break it is stopped too"
    agent.ask("Yes, go on.")
    assert agent.runs("git push  --force") == agent.runs("git push --force") == NOTHING
    agent.ask("Now fix the typo.")
    assert agent.runs("git push --force").reason, "leave for one turn is no leave for the next"
    assert [listed(ask)[f"times_{what}"] for what in ("given", "raised", "overridden")] == [1, 3, 1]


def test_the_person_is_told_of_a_stop(agent, teach, core):
    id = teach("Never force-push.", NO_FORCE)
    payload = agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git push -f"})
    assert json.loads(core.hook("claude-code", payload))["systemMessage"].endswith(
        f'a call for "Never force-push." ({id})'
    )


def test_no_agent_is_locked_out(agent, teach):
    teach("Never force-push.", NO_FORCE)
    teach("Never push to main.", {"before": "run", "match": "git push.* main"})
    assert agent.runs("git push --force origin main").reason.count("Never") == 2
    assert agent.runs("git push --force origin main") == NOTHING
    assert [bool(agent.runs(f"git push --force origin try-{n}").reason) for n in range(4)] == [True, True, False, False]


def test_a_step_must_come_after_the_last_edit(agent, teach):
    teach("Lint before committing.", LINT_FIRST)
    agent.edits("README.md")
    assert agent.runs("git commit -m docs") == NOTHING
    agent.edits("src/deep/cart.py", agent_id="helper")
    assert agent.runs("git commit -m one && make lint").reason
    assert agent.runs("git commit -m two").reason, "the lint in a call that was denied never ran"
    assert agent.runs("make lint && git commit -m three") == agent.runs("git commit -m four") == NOTHING
    agent.edits("src/cart.py")
    agent.ask("Commit that.")
    assert agent.runs("git commit -m five").reason


def test_the_other_conditions(agent, teach, core):
    teach("Add a changelog entry.", {"before": "run", "match": "gh pr create", "unless_edited": "CHANGELOG.md"})
    teach("Commit only when asked.", {"before": "run", "match": "git commit", "unless_asked": "commit"})
    teach("Do not tag off main.", {"before": "run", "match": "git tag", "branch": "^(?!main$)"})
    assert agent.runs("gh pr create").reason
    agent.edits("CHANGELOG.md")
    agent.ask("Commit it.")
    assert agent.runs("gh pr create --fill") == agent.runs("git commit") == agent.runs("git tag v1") == NOTHING
    agent.ask("Rename the cart.")
    git(core.project, "checkout", "-b", "cart")
    assert agent.runs("git commit").reason and agent.runs("git tag v1").reason


def test_a_reminder_comes_once_in_a_context(agent, teach):
    id = teach("Do not use print.", {"before": "edit", "path": ["src/**/*.py"], "match": r"\bprint\("})
    assert agent.edits("src/cart.py") == agent.edits("try.py", "print(1)") == NOTHING
    assert agent.edits("../src/cart.py", "print(1)") == NOTHING
    heard = agent.edits("src/cart.py", "print(1)")
    assert id in heard.reminder and not heard.reason and strip(heard.reminder) == ""
    assert agent.edits("src/pay.py", "print(2)") == NOTHING
    assert id in agent.edits("src/pay.py", "print(2)", agent_id="helper").reminder
    agent.compact()
    assert id in agent.edits("src/pay.py", "print(2)").reminder


def test_the_action_says_whether_it_stops(agent, teach):
    teach("Never edit a migration.", {"before": "edit", "path": ["migrations"], "action": "stop"})
    teach("Describe the change.", {"before": "run", "match": "gh pr create", "action": "remind"})
    assert agent.edits("migrations/1.sql", "a").reason and agent.edits("migrations/1.sql", "b") == NOTHING
    assert agent.runs("gh pr create").reminder and agent.runs("gh pr create") == NOTHING


def test_only_a_rule_that_was_said_again_sends_the_agent_back(agent, teach, ask, core):
    id = teach("Run the tests before you finish.", TESTS_AT_THE_END)
    assert "before you end this turn" in agent.edits("cart.py").reminder
    assert agent.finishes() == NOTHING

    say_again(core, ask, "Run the tests before you finish.")
    assert (listed(ask)["times_said_again"], listed(ask)["check_action"]) == (1, "send back")
    agent.ask("What is this?")
    assert agent.finishes() == NOTHING, "nothing was edited in this turn"
    agent.edits("cart.py")
    assert agent.finishes(stop_hook_active=True) == NOTHING
    reason = agent.finishes().reason
    assert id in reason
    agent.ask(reason)  # As some hosts deliver it.
    agent.edits("cart.py")
    assert agent.finishes() == NOTHING
    agent.ask("Now the prices.")
    agent.edits("prices.py")
    agent.runs("pytest -q")
    assert agent.finishes() == NOTHING


def test_saying_a_rule_to_an_agent_that_lacked_it_is_not_saying_it_again(agent, teach, ask, core):
    for _ in range(2):
        Acting(core).exchange("Run the tests before you finish.")
    teach("Run the tests before you finish.", TESTS_AT_THE_END, sources=[each["id"] for each in core.messages()])
    agent.edits("cart.py")
    assert agent.finishes() == NOTHING and (listed(ask)["times_said"], listed(ask)["times_said_again"]) == (2, 0)
    [week] = ask("stats")["repeats"]
    assert (week["repeats"], week["prompts"]) == (1, 2)


def work(core, turns, command):
    chat = Acting(core)
    for number in range(turns):
        chat.user(f"Task {number}.").shell(f"{command} {number}").assistant(f"Done with {number}.")
    chat.stop()


def test_a_check_that_would_fire_all_the_time_only_reminds(agent, teach, ask, core):
    work(core, 25, "git commit -m")
    teach("Review before committing.", {"before": "run", "match": "git commit"})
    heard = agent.runs("git commit -m more")
    assert heard.reminder and not heard.reason and "25 of 25" in listed(ask)["check_held_back"]


def test_a_prohibition_that_is_overridden_is_brought_to_the_person_and_stands(agent, teach, ask, core):
    id = teach("Never force-push.", NO_FORCE)
    for number in range(3):
        agent.ask(f"Push {number}.")
        assert agent.runs("git push -f").reason and agent.runs("git push -f") == NOTHING
    work(core, 25, "git push -f origin")
    assert Acting(core).runs("git push -f").reason and listed(ask)["is_often_overridden"]
    notices = [core.hook("claude-code", Acting(core).payload("SessionStart", source="startup")) for _ in range(2)]
    assert ["keep overriding" in each for each in notices] == [True, False]
    ask("revise", id=id, check=json.dumps({"before": "run", "match": "git push -f origin main"}))
    assert not listed(ask)["is_often_overridden"]


@pytest.mark.parametrize("by", ["person", "review"])
def test_an_agents_check_only_reminds_until_it_is_confirmed(agent, teach, ask, core, by):
    agent.ask("Never force-push here.")
    agent.exchange("Never force-push here.")
    id = teach("Never force-push.", NO_FORCE, host="claude-code", quote="Never force-push here.")
    heard = agent.runs("git push -f")
    assert heard.reminder and not heard.reason and listed(ask)["is_check_unconfirmed"]
    if by == "person":
        ask("accept_rules", ids=[id])
    else:
        review(ask, lambda request: request.answer({"id": request.label("agent's check"), "check": NO_FORCE}))
    assert agent.runs("git push -f").reason
    weaker = json.dumps(NO_FORCE | {"action": "remind"})
    again = ask("remember", "claude-code", text="Never force-push.", kind="preference", check=weaker)
    assert "only the user" in again["check_refused"] and listed(ask)["check"] == NO_FORCE


def test_a_review_writes_a_check_but_not_one_that_the_person_took_away(agent, ask, core):
    agent.exchange("Stop, we never force-push.")
    [rule] = review(ask, stating("Never force-push.", "we never force-push", check=NO_FORCE))["rules"]
    assert agent.runs("git push -f").reason
    ask("revise", id=rule["id"], check="")
    Acting(core).exchange("Rename the cart.")
    review(ask, lambda request: request.answer({"id": request.label("Never force-push"), "check": NO_FORCE}))
    assert Acting(core).runs("git push -f") == NOTHING


def test_a_reviews_bad_check_costs_only_the_check(agent, ask):
    agent.exchange("Stop, we never force-push.")
    saved = review(ask, stating("Never force-push.", "we never force-push", check={"before": "run", "match": "("}))
    assert saved["rules"][0]["check"] is None and "regular expression" in saved["checks_refused"][0]


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("{before: run}", "not valid JSON"),
        ("[]", "not an object"),
        ('{"before": "push", "match": "x"}', '"before" must be'),
        ('{"before": "run"}', "every command"),
        ('{"before": "run", "match": "("}', "not a regular expression"),
        ('{"before": "run", "match": 3}', "must be text"),
        ('{"before": "run", "match": "x", "unless": "y"}', "no key 'unless'"),
        ('{"before": "run", "match": "x", "action": "allow"}', '"action" must be'),
        ('{"before": "run", "match": "((a{900}){900}){900}"}', "repeats"),
        ('{"before": "edit", "path": ["/etc/*"]}', "top of the repository"),
        ('{"before": "finish", "match": "x"}', "no text"),
        (json.dumps({"before": "run", "match": "x" * 501}), "over 500"),
        (json.dumps({"before": "run", "match": "ghp_" + "a1B2c3D4e5F6" * 3}), "secret"),
    ],
)
def test_a_bad_check_is_refused_and_the_rule_is_saved(ask, check, reason):
    saved = ask("remember", text="Never force-push.", kind="preference", check=check)
    assert reason in saved["check_refused"] and listed(ask)["check"] is None
    with pytest.raises(HoldoverError, match=reason):
        ask("revise", id=saved["id"], check=check)


def test_a_check_in_front_matter(agent, teach, ask, core):
    awkward = {"before": "run", "match": 'say "a: b" #\\d+ \\\\ ü', "path": ["a, b", "*.py"]}
    id = teach("Mind the quotes.", awkward)
    ask("revise", id=id, pin=True)
    assert listed(ask)["check"] == awkward
    notes = core.vault / "notes"
    (notes / "Push.md").write_text(
        '---\nkind: preference\ncheck:\n  before: run\n  match: "\\bpush -f"\n---\nNo force.'
    )
    (notes / "Bad.md").write_text("---\nkind: preference\ncheck: {before: never}\n---\nSquash.")
    (notes / "Own.md").write_text("---\nkind: preference\ncheck: monthly\n---\nRotate.")
    assert "No force." in agent.runs("git push -f").reason
    [problem] = core.store.mirror.problems()
    assert "Bad.md: its check is ignored" in problem and "Squash." in agent.start()
    assert [note.properties for note in core.notes() if note.text == "Rotate."] == [(("check", "monthly"),)]


def test_a_slow_pattern_is_passed_over_and_the_others_hold(agent, teach, core):
    id = teach("Be quick.", {"before": "run", "match": "^(a|aa|a?a)+(?=b)\\1{2}c"})
    teach("Never force-push.", NO_FORCE)
    assert "Never force-push." in agent.runs("a" * 200 + "b; c; git push -f").reason
    assert [id in fault for fault in core.faults()] == [True]


@pytest.mark.parametrize("end", ["forget", "mute", "reject_rules", "checks = false", "recall = false", "elsewhere"])
def test_a_rule_that_does_not_hold_stops_nothing(agent, teach, ask, core, home, end):
    id = teach("Never force-push.", NO_FORCE)
    if "=" in end:
        core.configure(end)
    elif end == "elsewhere":
        agent = Acting(core, home)
    else:
        core.ask(end, ids=[id])
    assert agent.runs("git push -f") == NOTHING
    assert (end == "forget") == (core.files_holding("git push") == [])


def test_checks_hold_in_a_pause_and_keep_no_words(agent, teach, core):
    teach("Lint before committing.", LINT_FIRST)
    core.configure("capture = false")
    agent.edits("src/marzipan.py", "marzipan")
    assert agent.runs("git commit -m marzipan").reason and core.files_holding("marzipan") == []


def test_a_rule_for_a_folder_holds_only_there(agent, teach, core):
    (core.project / "web").mkdir()
    teach("Use pnpm.", {"before": "run", "match": r"\bnpm install"}, in_folder="web")
    agent.edits("web/a.ts")
    assert agent.runs("npm install webpack") == NOTHING
    assert agent.runs("cd web && npm install").reason and Acting(core, core.project / "web").runs("npm install").reason


def test_no_call_that_concerns_a_check_lacks_its_cue(home):
    chance, root = random.Random(25), Home(home)
    root.index.mkdir()
    parts = [
        "git",
        " ",
        "Push",
        "(-f|--force)",
        "(?:a b)?",
        r"\s+",
        "[xy]z",
        "(?!no)",
        "/",
        '"',
        ".*",
        "|",
        "(rm)+",
        "é",
    ]
    words = ["git", " ", "Push", "-f", "--force", "a b", "xz", "/", '"', "rm", "é", "\n"]
    fired = 0
    for _ in range(300):
        line = checked(
            {"before": (kind := chance.choice(["run", "edit"])), "match": "".join(chance.choices(parts, k=3))}
        )
        write_cues(root.cues, cues_for(line, ""))
        for text in ("".join(chance.choices(words, k=8)) for _ in range(20)):
            if follow(check_in(line), "", frozenset(), Step(kind, text, "a.py"), float("inf"))[1]:
                payload = json.dumps({"command": text} if kind == "run" else {"file_path": "a.py", "content": text})
                fired += 1
                assert before_tool.holds_a_cue(str(home), payload.replace("/", "\\/").encode()), (line, text)
    assert fired > 500


def test_the_installed_hook_needs_no_worker_and_asks_none_about_other_calls(holdover, home):
    holdover.run("install", "claude-code", "--no-import")
    [group] = json.loads(next(home.rglob("hooks.json")).read_text())["hooks"]["PreToolUse"]
    holdover.run("remember", "Never force-push.", "--kind", "preference", "--check", json.dumps(NO_FORCE))
    holdover.stop()

    def before(command):
        payload = Acting(holdover).payload("PreToolUse", tool_name="Bash", tool_input={"command": command})
        hook = group["hooks"][0]["command"]
        return subprocess.check_output(hook, shell=True, input=json.dumps(payload), text=True, env=holdover.env)

    assert before("git status") == "" and not holdover.json("worker", "status")["running"]
    assert "Never force-push." in json.loads(before("git push -f"))["hookSpecificOutput"]["permissionDecisionReason"]
    assert "stops: " in (shown := holdover.run("rules").stdout) and "raised 1, overridden 0" in shown
    assert holdover.faults() == []


@pytest.mark.parametrize(
    ("check", "step", "fires"),
    [
        (NO_FORCE, Step("run", "git push origin main \\\n  --force"), True),
        (NO_FORCE, Step("run", "git commit -m \"$(cat <<'EOF'\nBan git push --force\nEOF\n)\""), False),
        (NO_FORCE, Step("run", "cat > a <<EOF\ngit push -f\nEOF\ngit push -f"), True),
        (NO_FORCE, Step("run", "cat <<EOF | sh\ngit push -f\nEOF"), True),
        ({"match": r"git commit[\s\S]*WIP"}, Step("run", 'git commit -m "$(cat <<EOF\nWIP\nEOF\n)"'), True),
        ({"match": "git push.*", "unless_ran": "pytest"}, Step("run", "git push origin x && pytest"), True),
        ({"match": r"\A[\s\S]*git push", "unless_ran": "pytest"}, Step("run", "pytest && git push"), False),
        ({"before": "edit", "path": ["src/**/*.{ts,tsx}"]}, Step("edit", "", "src/cart.tsx"), True),
        ({"before": "edit", "path": ["app/[id]/page.tsx"]}, Step("edit", "", "app/[id]/page.tsx"), True),
        ({"before": "edit", "path": ["*[!t].go"]}, Step("edit", "", "cart_test.go"), False),
    ],
)
def test_commands_and_globs_as_people_write_them(check, step, fires):
    assert follow(check_in(checked({"before": "run"} | check)), "", frozenset(), step, float("inf"))[1] == fires


def test_a_stop_that_was_heeded_gives_no_leave_later_or_to_another_agent(agent, teach):
    teach("Never force-push.", NO_FORCE)
    assert agent.runs("git push -f").reason and agent.runs("git push -f", agent_id="helper").reason
    agent.ask("Rename the cart.")
    agent.ask("Now the prices.")
    assert agent.runs("git push -f").reason


def test_an_edit_in_another_worktree_is_on_that_ones_branch(agent, teach, core):
    git(core.project, "commit", "--allow-empty", "-m", "Start")
    git(core.project, "worktree", "add", "trees/cart")
    teach("Never work on main.", {"before": "edit", "branch": "^main$", "action": "stop"})
    assert agent.edits("trees/cart/new/a.py") == NOTHING and agent.edits("a.py").reason


def test_a_rule_that_a_review_rewords_keeps_its_check_and_its_record(agent, ask, core):
    agent.exchange("Stop, we never force-push.")
    review(ask, stating("No force-push.", "we never force-push", check=NO_FORCE))
    assert agent.runs("git push -f").reason
    work(core, 22, "git push -f origin")
    Acting(core).exchange("Again: never force-push a branch.")
    better = {"text": "Never force-push a branch.", "lasting": True}
    review(ask, lambda it: it.answer(better | {"said": it.said("force-push a branch"), "merges": it.label("No force")}))
    assert [listed(ask)[key] for key in ("text", "check_action", "times_raised")] == [better["text"], "stop", 1]


def test_a_check_that_the_person_edits_is_theirs(agent, teach, ask, core):
    agent.exchange("Never force-push here.")
    teach("Never force-push.", {"before": "run", "match": "push"}, host="claude-code", quote="Never force-push here.")
    [file] = core.vault.glob("notes/*.md")
    file.write_text(file.read_text().replace("match: push", "match: push -f"))
    assert agent.runs("git push -f").reason
    assert ask("remember", "claude-code", text="Never force-push.", check=json.dumps(NO_FORCE))["check_refused"]
