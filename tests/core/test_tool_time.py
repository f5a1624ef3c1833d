"""What follows a failed command or a file that was read. Each case has one earlier session in an empty store."""

import json

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.language.error_words import specific_lines
from plugin_core.language.failures import error_lines
from tests.support.conversation import Conversation

NO_YAML = """Traceback (most recent call last):
  File "/home/{0}/shop/export.py", line {1}, in <module>
    import yaml
ModuleNotFoundError: No module named 'yaml'"""
PORT = """node:events:{0}
      throw er; // Unhandled 'error' event
Error: listen EADDRINUSE: address already in use :::3000
    at Server.setupListenHandle [as _listen2] (node:net:{0}:16)
  code: 'EADDRINUSE',"""
NO_TABLE = """E   sqlalchemy.exc.ProgrammingError: (psycopg2.errors.UndefinedTable) relation "coupons" does not exist
FAILED tests/test_{0}.py::test_{0} - sqlalchemy.exc.ProgrammingError: (psycopg2.err...
==== {1} failed, 40 passed in {1}.31s ===="""


def earlier(core, *steps, prompt="Get the export going.", cwd=None):
    """A step is a command that passed, a command and its error, or a role and its text."""
    chat = Conversation(core, cwd).user(prompt)
    for step in steps:
        match step:
            case ("user", text):
                chat.user(text)
            case ("assistant", text):
                chat.assistant(text)
            case ("edit" | "read" as tool, path):
                chat.tool(tool.title(), {"file_path": str(core.project / path)})
            case (command, output):
                chat.tool("Bash", {"command": command}, f"Exit code 1\n{output}", failed=True)
            case command:
                chat.shell(command)
    chat.assistant("Done.").stop("Done.")
    return chat


def told(chat, event, **fields):
    output = json.loads(chat.product.hook("claude-code", chat.payload(event, **fields)) or "{}")
    text = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    assert len(text) <= 600
    return text


def fail(chat, command, output):
    given = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{output}"}
    return told(chat, "PostToolUseFailure", **given)


def read(chat, path):
    return told(chat, "PostToolUse", tool_name="Read", tool_input={"file_path": str(chat.cwd / path)})


def missing_module(core, **about):
    failure = ("python export.py", NO_YAML.format("ann", 3))
    why = ("assistant", "PyYAML is missing from the environment. Let me install it.")
    return earlier(core, failure, why, "pip list | grep -i yaml", "pip install pyyaml", "python export.py", **about)


CURES = {
    "a port in use": (
        [("npm run dev", PORT.format(497)), "lsof -i :3000", "kill $(lsof -ti :3000)", "npm run dev &"],
        PORT.format(502),
        "After `kill $(lsof -ti :3000)`, `npm run dev &` worked.",
    ),
    "another port": (
        [("npm run dev", PORT.format(497)), "PORT=3001 npm run dev"],
        PORT.format(502),
        "`PORT=3001 npm run dev` worked instead.",
    ),
    "a migration": (
        [("pytest -q", NO_TABLE.format("cart", 1)), "git status", "alembic upgrade head", "pytest -q"],
        NO_TABLE.format("refund", 7),
        "After `alembic upgrade head`, `pytest -q` worked.",
    ),
    "a remedy in the same command": (
        [("pytest", NO_TABLE.format("cart", 1)), "make migrate && pytest"],
        NO_TABLE.format("refund", 7),
        "`make migrate && pytest` worked instead.",
    ),
    "a module with an everyday name": (
        [("python a.py", "ModuleNotFoundError: No module named 'requests'"), "uv add requests", "python a.py"],
        "ModuleNotFoundError: No module named 'requests'",
        "After `uv add requests`",
    ),
    "a missing program": (
        [("pnpm build", "bash: pnpm: command not found"), "corepack enable", "pnpm build"],
        "/bin/bash: line 1: pnpm: command not found",
        "After `corepack enable`",
    ),
    "a runner": (
        [("pytest tests", "bash: line 1: pytest: command not found"), "which uv", "uv run pytest tests"],
        "/bin/bash: line 3: pytest: command not found",
        "`uv run pytest tests` worked instead.",
    ),
    "another name": (
        [("make check", "make: *** No rule to make target 'check'.  Stop."), "make verify"],
        "make: *** No rule to make target 'check'.  Stop.",
        "`make verify` worked instead.",
    ),
    "an edit": (
        [("./serve", "KeyError: 'STRIPE_SECRET'"), ("edit", ".env"), "./serve"],
        "KeyError: 'STRIPE_SECRET'",
        "After editing .env, `./serve` worked.",
    ),
    "generated code": (
        [
            ("tsc", "src/a.ts(3,9): error TS2305: Module '@prisma/client' has no exported member 'Coupon'."),
            ("edit", "src/a.ts"),
            "npx prisma generate",
            "tsc",
        ],
        "src/b.ts(71,2): error TS2305: Module '@prisma/client' has no exported member 'Coupon'.",
        "After `npx prisma generate`, `tsc` worked.",
    ),
    "a trap in the code that was explained": (
        [
            ("pytest", "tests/test_due.py:12: AssertionError: naive datetime given to schedule()"),
            ("assistant", "The cause is that freezegun hands out naive datetimes unless it gets tz_offset."),
            ("edit", "tests/conftest.py"),
            "pytest",
        ],
        "tests/test_late.py:80: AssertionError: naive datetime given to schedule()",
        "After editing tests/conftest.py, `pytest` worked.\nassistant: The cause is that freezegun",
    ),
    "the person's doing": (
        [
            ("make e2e", "Error: connect ECONNREFUSED 127.0.0.1:5432"),
            ("user", "I have opened the tunnel with bin/tunnel."),
            "make e2e",
        ],
        "Error: connect ECONNREFUSED 127.0.0.1:5432",
        "user: I have opened the tunnel with bin/tunnel.",
    ),
    "a pass behind a pipe": (
        [
            ("npm test", "Error: Cannot find module 'zod'"),
            "npm ci",
            "npm test 2>&1 | tail -5",
            ("assistant", "All tests pass now."),
        ],
        "Error: Cannot find module 'zod'",
        "After `npm ci`",
    ),
    "the first of two errors": (
        [
            ("pytest", NO_YAML.format("ann", 3)),
            "pip install pyyaml",
            ("pytest", NO_TABLE.format("cart", 1)),
            "alembic upgrade head",
            "pytest",
        ],
        NO_YAML.format("bo", 9),
        "After `pip install pyyaml`, `pytest` worked.",
    ),
}
YAML = ("pytest", NO_YAML.format("ann", 3))
NO_CURES = {
    "never passed": [YAML, "pip install yml"],
    "passed by itself": [YAML, "git status", "pytest"],
    "ran less": [YAML, "pytest tests/unit"],
    "only installed": [("pytest", "sh: 1: pytest: not found"), "pip install pytest"],
    "a pipe hid the result": [YAML, "pip install yml", "pytest | tail", ("assistant", "It still fails.")],
    "generic": [("make", "make: *** [Makefile:3: all] Error 2\nError: Command failed"), "make clean", "make"],
    "timed out": [("./sync", "Error: connection timed out after 30s"), "make up", "./sync"],
    "a slip in new code": [("go build", "cart.go:9:2: undefined: strconv"), ("edit", "cart.go"), "go build"],
    "a failing test": [("go test", "--- FAIL: TestCart (0.01s)"), "go clean", "go test"],
    "a file that was looked for": [("cat cart.md", "cat: cart.md: No such file"), "touch cart.md", "cat cart.md"],
}


@pytest.mark.parametrize(("steps", "error", "cure"), CURES.values(), ids=CURES)
def test_an_error_gets_what_cured_it(core, chat, steps, error, cure):
    earlier(core, *steps)
    assert cure in fail(chat, steps[0][0], error)


@pytest.mark.parametrize("steps", NO_CURES.values(), ids=NO_CURES)
def test_what_teaches_nothing_is_not_given(core, chat, steps):
    earlier(core, *steps)
    assert fail(chat, *steps[0]) == ""


def test_a_cure_comes_once_in_a_context_with_its_reason_and_an_id(core, chat):
    missing_module(core)
    assert fail(chat, "python a.py", NO_YAML.replace("yaml", "toml")) == ""
    text = fail(chat, "python tools/report.py", NO_YAML.format("bo", 41))
    assert "After `pip install pyyaml`, `python export.py` worked.\nassistant: PyYAML is missing" in text
    assert next(message["id"] for message in core.messages() if message["role"] == "error") in text
    missing_module(core)
    assert fail(chat, "python b.py", NO_YAML) == ""
    chat.compact()
    assert "pyyaml" in fail(chat, "python b.py", NO_YAML)


def test_a_cure_is_not_for_its_own_context_or_another_project_and_can_be_forgotten(core, chat, home):
    own = missing_module(core)
    assert fail(own, "python export.py", NO_YAML) == ""
    (home / "other").mkdir()
    assert fail(Conversation(core, home / "other"), "python export.py", NO_YAML) == ""
    store = core.store
    erase(store, [message for message in store.catalog.session("claude-code", own.id) if message.role == "error"])
    assert fail(chat, "python export.py", NO_YAML) == ""


def test_a_line_that_comes_with_many_different_failures_matches_none(core, chat):
    banner = "[Parser] Warning: could not parse the evaluator response"
    earlier(core, ("make qa", banner), "make clean", "make qa")
    assert "make clean" in fail(Conversation(core), "make qa", banner)
    for module in ("yaml", "toml"):
        earlier(core, ("make qa", f"{banner}\nNo module named '{module}'"), f"pip install {module}", "make qa")
    assert fail(chat, "make qa", banner) == ""
    assert "pip install yaml" in fail(chat, "make qa", f"{banner}\nNo module named 'yaml'")


def test_long_commands_and_reasons_still_fit(core, chat):
    long = " ".join(f"--with-extra-{name}" for name in "abcdefghijklmnopqrstuvwxyz")
    installs = [f"pip install {name} {long}" for name in ("wheel", "cython", "libyaml", "pyyaml")]
    why = ("assistant", "The problem is that yaml " + "really " * 90 + "is missing.")
    edits = [("edit", f"{'deep/' * 20}{number}.txt") for number in range(4)]
    earlier(core, (f"pytest {long}", NO_YAML), why, *installs, *edits, f"pytest {long}")
    assert "pip install pyyaml" in fail(chat, "pytest", NO_YAML)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Error: /tmp/tmpab12cd_x/db.lock is held by process 4242", "Error: /var/x/db.lock is held by process 77"),
        (
            "2026-01-02T10:00:01Z ERROR job 9f8e7d6c5b lost lease after 1.5s",
            "ERROR job 00aa11bb22 lost lease after 90ms",
        ),
        (r"Error: ENOENT: open 'C:\a\shop\tls.pem'", "Error: ENOENT: open '/home/b/shop/tls.pem'"),
        ("[web] src/a.ts:1:2: error: heap limit reached", "lib/b.ts:30:4: error: heap limit reached"),
    ],
)
def test_an_error_is_the_same_whatever_its_paths_ids_and_timings(one, other):
    [[first], [second]] = (specific_lines(error_lines(text)) for text in (one, other))
    assert first.words == second.words


@pytest.mark.parametrize(
    "error",
    [
        "connect ECONNREFUSED 127.0.0.1:{}432",
        "No such file: /etc/{}.pem",
        "status code 40{}",
        "No module named 'boto{}'",
    ],
)
def test_a_port_a_file_a_status_or_a_name_makes_another_error(error):
    [[first], [second]] = (specific_lines(error.format(digit)) for digit in "34")
    assert first.words != second.words


def test_a_note_that_names_the_error_is_given_while_it_holds(core, chat):
    core.note("The shop listens on port 3000, and its address is in the README.")
    core.note("If the export fails with No module named 'toml', activate the environment.")
    assert fail(chat, "npm start", PORT) == fail(chat, "pytest", NO_YAML) == ""
    old = core.note("EADDRINUSE means that the preview is still up: run bin/stop.")
    new = core.note("On EADDRINUSE, run bin/down.", supersedes=(old.id,))
    core.note('When tests fail with "relation coupons does not exist", run make migrate.')
    assert new.id in (text := fail(chat, "npm start", PORT)) and "bin/stop" not in text
    assert fail(chat, "npm start", PORT) == ""
    assert "make migrate" in fail(chat, "pytest", NO_TABLE)


@pytest.mark.parametrize(
    ("said", "path", "other"),
    [
        ("Never edit generated/client.ts by hand.", "web/generated/client.ts", "src/client.ts"),
        ("We decided to keep the tax rates in `billing/rates.py`.", "billing/rates.py", "billing/rates.pyi"),
        ("The *.pb.go files are generated by buf.", "api/cart.pb.go", "api/cart.go"),
        ("parser.py spiegelt das Original und bleibt unverändert.", "lib/parser.py", "lib/lexer.py"),
    ],
)
def test_a_file_gets_the_note_that_names_it_once(core, chat, said, path, other):
    note = core.note(said)
    assert read(chat, other) == ""
    assert said in (text := read(chat, path)) and note.id in text
    assert read(chat, path) == ""


def test_a_file_that_was_only_worked_on_or_lies_in_a_named_folder_gets_nothing(core, chat):
    earlier(core, ("edit", "shop/cart.py"), ("assistant", "Never edit cart.py by hand."))
    core.note("Never edit cart.py.", kind="summary")
    core.note("The code is under shop/.")
    assert read(chat, "shop/cart.py") == ""


def test_a_bare_name_is_no_hint_where_several_files_have_it(core, chat):
    earlier(core, ("edit", "api/client.py"))
    core.note("client.py has no retries on purpose.")
    assert read(chat, "web/client.py") == ""
    assert "retries" in read(chat, "api/client.py")


def test_only_the_word_on_a_file_that_still_holds_is_given(core, chat):
    old = core.note("rates.py holds the rates in percent.", kind="decision")
    core.note("The rates are in the database now.", supersedes=(old.id,))
    core.note("rates.py is frozen for the audit.", valid_until=1.0)
    (core.vault / "old.md").write_text("---\nkind: decision\nstatus: rejected\n---\nNever edit rates.py.\n")
    earlier(core, prompt="Remember that we decided to keep VAT in rates.py.")
    [line] = [line for line in read(chat, "rates.py").splitlines() if line.startswith("[")]
    assert line.startswith("[n") and "VAT" in line


def test_silence_writes_nothing(core, chat):
    missing_module(core)
    chat.start()
    state = core.root / "state.db"
    before = state.read_bytes()
    assert read(chat, "export.py") == fail(chat, "make", "Error: the quota of widgets is used up") == ""
    assert state.read_bytes() == before


def test_an_older_catalog_learns_what_its_items_mention(core, chat):
    missing_module(core)
    core.note("Never edit api.ts by hand.")
    catalog = core.store.catalog
    catalog.db.run("DELETE FROM mentions")
    catalog.db.run("UPDATE files SET stamp = 'unread', position = ''")
    core.store.refresh()
    assert "pyyaml" in fail(chat, "pytest", NO_YAML) and "by hand" in read(chat, "api.ts")
