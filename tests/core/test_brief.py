"""What a session is told at its start."""

import pytest

from plugin_core import envelope
from plugin_core.envelope import RULES_OVERHEAD
from plugin_core.language.checks import checks_in
from tests.support.conversation import Conversation
from tests.support.talk import plain, section

CAUSE = "The refresh token was stored before it was rotated, so the second login failed."


def check_out(folder, branch, repository=None):
    """`repository` makes it a worktree of that one."""
    git = repository / ".git" / "worktrees" / folder.name if repository else folder / ".git"
    git.mkdir(parents=True, exist_ok=True)
    (git / "HEAD").write_text(f"ref: refs/heads/{branch}\n" if branch else "0" * 40)
    if repository:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".git").write_text(f"gitdir: {git}\n")
        (git / "commondir").write_text("../..\n")
    return folder


def lines_of(brief):
    return [line.partition(": ")[2] for line in section(brief, "Last sessions").splitlines()[1:]]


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
    for expected in ("cents", "tabs", "Postgres", "Port the parser", "Half done.", "parser.py"):
        assert expected in brief
    assert "plain fact" not in brief and brief.index("Port the parser") < brief.index("older task")


def test_the_last_session_is_told_by_its_last_real_request_and_its_files_from_where_it_was(core, chat):
    chat.user("Port the parser.").tool("Edit", {"file_path": str(core.project / "src" / "parser.py")})
    chat.assistant("Half done.").exchange("go on", "Only the totals are left.")
    brief = Conversation(core).start().replace("\\", "/")
    assert "Port the parser · outcome: Only the totals are left. · edited: src/parser.py" in plain(brief)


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
    assert len(brief) <= 3_000 + RULES_OVERHEAD + len("[n4x7c2wq5abde] I prefer tabs.\n")
    assert [word for word in ("Pin 7", "Decision 7", "tabs", "Answer") if word not in brief] == []


@pytest.mark.parametrize(("first", "second"), [("oauth", "cart"), ("main", "cart"), ("", "")])
def test_each_worktree_carries_on_from_its_own_work(core, first, second):
    one = check_out(core.project, first)
    two = check_out(core.project / "trees" / "cart", second, repository=one)
    Conversation(core, one).exchange("Fix the OAuth refresh.", f"{CAUSE} Next: revoke the old tokens.")
    Conversation(core, two).exchange("Fix the cart's rounding.", "It rounds once now. Next: run it with --force.")

    brief = Conversation(core, one).start()
    assert f"goal: Fix the OAuth refresh.\nanswer: {CAUSE}\nopen steps: revoke" in section(brief, "Unfinished")
    assert "Fix the cart's rounding" in section(brief, "Other recent work") and "--force" not in brief
    brief = Conversation(core, two).start()
    assert "--force" in section(brief, "Unfinished") and "OAuth" in section(brief, "Other recent work")


def test_a_branch_is_picked_up_after_other_work_and_a_new_one_knows_what_came_just_before(core):
    Conversation(core, check_out(core.project, "oauth")).exchange("Fix the OAuth refresh.", CAUSE)
    for number in range(12):
        Conversation(core, check_out(core.project, f"b{number}")).exchange(f"Translate page {number}.", "In French.")

    assert CAUSE in section(
        Conversation(core, check_out(core.project, "oauth")).start(), "Last sessions on this branch"
    )
    brief = Conversation(core, check_out(core.project, "new")).start()
    assert "Last sessions" not in brief
    assert "b11: Translate page 11 · outcome: In French." in section(brief, "Other recent work")


def test_greetings_chores_and_commentary_do_not_hide_the_work(core, chat):
    chat.exchange("hi", "Hello! What shall we do?").user("Fix the OAuth refresh.").assistant("Let me read the code.")
    chat.tool("Edit", {"file_path": "auth.py"}).assistant(CAUSE).exchange("commit this", "Committed as 1a2b3c4.")
    Conversation(core).exchange("hi", "Hello!").exchange("push it", "Pushed.")

    assert lines_of(Conversation(core).start()) == [f"Fix the OAuth refresh · outcome: {CAUSE} · edited: auth.py"]


def test_a_line_gives_the_later_requests_each_with_its_own_answer(core, chat):
    chat.exchange("Why does the nightly export time out?", "It loads all rows at once.")
    chat.exchange("Not related, but which port does staging use?", "Staging listens on port 6543.")
    assert lines_of(Conversation(core).start()) == [
        "Why does the nightly export time out? · answer: It loads all rows at once. · "
        "then: Not related, but which port does staging use? · outcome: Staging listens on port 6543."
    ]


@pytest.mark.parametrize(("thanks", "reply"), [("Thanks!", "You are welcome!"), ("great, thx", "My pleasure. Enjoy!")])
def test_a_sign_off_is_no_outcome(core, chat, thanks, reply):
    chat.exchange("Fix the OAuth refresh.", CAUSE).exchange(thanks, reply)
    assert lines_of(Conversation(core).start()) == [f"Fix the OAuth refresh · outcome: {CAUSE}"]


def test_only_what_it_quotes_whole_counts_as_shown_even_once_the_transcript_is_read_back(core, chat):
    chat.exchange("Fix the OAuth refresh.", " ".join(f"Token number {n} was rotated too early." for n in range(60)))
    request = core.messages()[0]["id"]
    brief = (later := Conversation(core)).start()

    state = core.store.state
    assert "Token number 0" in brief
    assert state.shown(state.context("claude-code", later.id)) == set(envelope.ids_in(brief)) == {request}


def test_a_superseded_request_stays_out_with_its_answer(core, chat):
    chat.exchange("Move the queue to Redis.", "The queue uses Redis.").exchange("Fix the OAuth refresh.", CAUSE)
    core.note("The queue is in Postgres.", supersedes=(core.messages()[0]["id"],))
    brief = Conversation(core).start()
    assert CAUSE in brief and "Redis" not in brief


def test_a_long_session_is_told_from_its_two_ends(core, chat):
    chat.exchange("Fix the OAuth refresh.", CAUSE).user("Rename the session module.")
    for number in range(500):
        chat.tool("Read", {"file_path": f"src/{number}.py"})
    chat.assistant("Renamed.").user("Rename the token module.")
    for number in range(500):
        chat.tool("Edit", {"file_path": f"src/{number}.py"})
    chat.assistant("It is called credentials now.").stop()

    brief = plain(Conversation(core).start())
    assert "Fix the OAuth refresh" in brief
    assert "then: Rename the token module. · outcome: It is called credentials now." in brief


def test_it_lists_the_checks_that_really_work_here(core):
    for _ in range(2):
        chat = (
            Conversation(core).user("Fix the cart's rounding.").shell("pnpm lint 2>&1 | tail -5").shell("npm test", 1)
        )
        chat.shell("cd /elsewhere && make test").shell("cd api && pytest tests/test_cart.py -q").shell("ls test").stop()
    Conversation(core).user("Fix the tax.").shell("make tests | tail").stop()
    assert section(Conversation(core).start(), "Commands").splitlines()[1:] == ["- cd api && pytest", "- pnpm lint"]


@pytest.mark.parametrize("codes", [(0, 1), (1, 0), (0, 1, 0), (1, 0, 1)])
def test_a_command_is_listed_only_if_its_latest_run_passed(core, chat, codes):
    Conversation(core).user("Fix the tax rate.").shell("make test").assistant("It is 19%.").stop()
    chat.user("Fix the cart's rounding.")
    for code in codes:
        chat.shell("make test", code)
    chat.assistant("It rounds once.").stop()
    brief = Conversation(core).start()
    assert ("- make test" in brief, "failed when last run: `make test`" in brief) == (not codes[-1], bool(codes[-1]))


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("mise run fmt && mise run test:ci 2>&1 | tail -20", ["mise run fmt", "mise run test:ci"]),
        ("uv run pytest tests/test_cart.py::test_total -x -k 'a or b'", ["uv run pytest"]),
        ("go test -tags=integration -run 'TestA|TestB' ./... -v", ["go test -tags=integration ./..."]),
        ("cargo test totals -- --nocapture; cargo clippy --all-targets", ["cargo test", "cargo clippy --all-targets"]),
        ("CI=1 npm test -- src/cart.test.ts", ["CI=1 npm test"]),
        ("npx tsc -p tsconfig.json --noEmit", ["npx tsc -p tsconfig.json --noEmit"]),
        ("bundle exec rspec spec/cart_spec.rb:12", ["bundle exec rspec"]),
        (r".\gradlew :app:test --tests CartTest", ["./gradlew :app:test"]),
        ("timeout 60 ruff check . > out.txt", ["ruff check ."]),
        ("python3 scripts/test.py --lint", ["python3 scripts/test.py --lint"]),
        ("pip install pytest && git commit -m test && grep -r lint . && test -f x && mkdir tests", []),
        ("python test_once.py; echo 'make test'", []),
    ],
)
def test_a_check_is_known_in_any_ecosystem_and_given_in_its_plain_form(command, checks):
    assert [check.command for check in checks_in(command)] == checks


def test_a_proposal_does_not_pass_for_the_outcome(core, chat):
    chat.exchange("How should the webhook sender retry?", "I propose backoff with 8 attempts. Shall I go ahead?")
    chat.user("Yes, but make it 6 attempts.").tool("Edit", {"file_path": "sender.py"})
    chat.assistant("The sender gives up after 6 attempts.").stop()
    [line] = lines_of(Conversation(core).start())
    assert "then: Yes, but make it 6 attempts. · outcome: The sender gives up after 6 attempts." in line


def test_a_rule_that_is_stated_afterwards_does_not_displace_the_outcome(core, chat):
    chat.exchange("Add coupons to the checkout.", "Coupons are applied before tax.")
    chat.exchange("Actually, from now on use npm.", "Understood, npm it is.")
    assert "Coupons are applied before tax." in lines_of(Conversation(core).start())[0]


@pytest.mark.parametrize(
    ("ending", "steps"),
    [
        ("\n\n## Next steps\n\n1. Retry a **failed** batch\n2. Log its size", "Retry a failed batch; Log its size"),
        (" Next: retry a failed batch.", "retry a failed batch."),
        (" Want me to add a test?", ""),
        ("\n\nChanges:\n- Streams the rows", ""),
    ],
)
def test_open_steps_come_from_the_end_of_the_last_answer(ending, steps, core, chat):
    chat.exchange("Fix the nightly export.", f"It now streams in batches of 750.{ending}")
    assert plain(Conversation(core).start()).partition("open steps: ")[2].partition("\n")[0] == steps
