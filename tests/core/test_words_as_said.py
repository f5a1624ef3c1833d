"""Quotations are exact, dates are local, a list that is cut says so, and nothing that was typed is passed over."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from holdover.sweep import sweep
from holdover.viewer.markdown import tree_of
from holdover.viewer.server import _with_trees
from hosts.claude_code import tool_calls
from hosts.codex import goals
from hosts.codex.tool_calls import files_printed
from hosts.shared.commands import failed_unseen
from plugin_core.card_facts import facts_of
from plugin_core.cards.card import Card
from plugin_core.envelope import Line, Section, fit
from plugin_core.exchanges import exchanges_of
from plugin_core.language.quotes import quote, telling_part
from plugin_core.records import Message
from plugin_core.store.standing import standings
from plugin_core.util.times import clock_from, day, parse_local_time, parse_time
from tests.support.conversation import Conversation
from tests.support.talk import briefed, injected

FIXTURES = Path(__file__).parents[1] / "adapters" / "fixtures" / "codex"
CODE = [
    "2**10",
    "2**8 + 2**4",
    "f(**a, **b)",
    "src/**/*.py",
    "(a+b)**2 + c**(d)",
    "`**x**`",
    "10/20/30",
    "/api/v1/cart",
]


def swept(core, *hosts):
    assert sweep(core.store, core.settings, core.env, hosts, iter).problems == []


def put_rollout(product, name, *more):
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", product.project], check=True)
    subprocess.run(["git", "remote", "add", "origin", "git@example.com:team/shop.git"], cwd=product.project, check=True)
    id = json.loads((FIXTURES / name).read_text().partition("\n")[0])["payload"]["id"]
    path = product.root.parent / ".codex/sessions/2026/03/10" / f"rollout-2026-03-10T09-00-00-{id}.jsonl"
    path.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / name, path)
    with path.open("a") as file:
        for minute, (kind, payload) in enumerate(more, 10):
            print(json.dumps({"timestamp": f"2026-03-10T09:{minute}:00Z", "type": kind, "payload": payload}), file=file)


@pytest.mark.parametrize("code", CODE)
def test_code_is_quoted_as_written(code):
    assert quote(f"The **buffer** is {code} wide.\n", 200, is_typed=False) == f"The buffer is {code} wide."
    assert telling_part(f"The buffer is {code} wide.", 200, is_typed=True) == f"The buffer is {code} wide."


@pytest.mark.parametrize(
    ("typed", "title"),
    [("ok, -1 is returned", "-1 is returned"), ("so .env is missing", ".env is missing"), ("Run go vet ./...",) * 2],
)
def test_a_title_loses_no_sign(typed, title):
    said = Message("m", "shop", "codex", "s", "user", typed, 0)
    assert Card(facts_of(exchanges_of([said]))).title().text == title


def test_the_brief_keeps_a_power(core, chat):
    chat.exchange("Why is the buffer size 2**10 in reader.py?", "The buffer is 2**10 bytes to match the page size.")
    assert briefed(core).count("2**10") == 2


@pytest.mark.parametrize("typed", ["def __init__(self): return a*b*c", "- old = 1\n+ new = 2", "# a\n\n\n  <b> \\*\n"])
def test_the_viewer_shows_a_prompt_as_typed(typed):
    message = {"role": "user", "text": typed}
    _with_trees("conversation", {"exchanges": [{"messages": [message]}]})
    assert "".join(text for _, _, text in message["tree"]) == typed


def test_the_viewer_finds_no_emphasis_in_a_replys_code():
    [[_, _, *parts]] = tree_of("**So** __init__ gives a*b*c, or 2**8 + 2**4")
    assert ["strong", {}, "So"] in parts
    assert "".join(part for part in parts if isinstance(part, str)) == " __init__ gives a*b*c, or 2**8 + 2**4"


def test_an_evenings_work_has_the_local_date(holdover):
    put_rollout(holdover, "evening.jsonl")
    holdover.run("sweep")  # The worker starts in another zone.
    holdover.env |= {"TZ": "America/Los_Angeles", "HOLDOVER_NOW": "2026-03-10T20:00:00Z"}
    for text in (
        briefed(holdover),
        injected(holdover, "What was I working on yesterday?"),
        holdover.run("list").stdout,
    ):
        assert "2026-03-09" in text and "2026-03-10" not in text
    assert holdover.json("list", "--since", "2026-03-09 18:30", "--until", "2026-03-09 19:30")["total_count"] == 2


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Auckland", "-0930"])
def test_a_date_that_a_person_wrote_is_shown_as_that_date(zone):
    with clock_from({"TZ": zone}):
        assert day(parse_local_time("2026-03-10")) == day(parse_local_time("2026-03-10 23:59")) == "2026-03-10"
        assert parse_local_time("2026-03-10 09:00 UTC") == parse_time("2026-03-10T09:00Z")


def test_a_recap_can_be_paged_to_its_end(core):
    for number in range(35):
        chat = Conversation(core).user(f"Why does the invoice{number} export drop the header?")
        chat.assistant("The exporter skipped the first row, and now writes it.")
    core.sweep()
    pages = [core.ask("recall", query="what did I do this year?", limit=limit) for limit in (100, 20)]
    assert [(len(page["hits"]), page["total_count"], page["has_more"]) for page in pages] == [
        (35, 35, False),
        (20, 35, True),
    ]


@pytest.mark.parametrize("limit", range(400, 700, 37))
def test_a_section_that_is_cut_says_so(limit):
    text = fit([Section("Decisions", [Line(f"Decision {number} was made.") for number in range(40)])], limit).text
    assert f"({40 - text.count('was made')} more not shown)" in text and len(text) <= limit


def test_a_codex_goal_is_the_persons_request(core):
    def goal(objective, status="active"):
        return "event_msg", {"type": "thread_goal_updated", "goal": {"objective": objective, "status": status}}

    by_agent = ("response_item", {"type": "function_call", "name": "create_goal", "call_id": "c", "arguments": "{}"})
    put_rollout(core, "goal.jsonl", goal("Add a logo."), goal("Add a logo.", "paused"), by_agent, goal("Tidy up."))
    swept(core, "codex")
    typed = [message["text"] for message in core.messages() if message["role"] == "user"]
    assert typed == ["Move the invoice PDFs from wkhtmltopdf to Typst, and keep the page numbers.", "Add a logo."]
    assert "Move the invoice PDFs" in briefed(core)


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_an_upgrade_finds_a_goal_unless_its_session_was_forgotten(core, monkeypatch, is_forgotten):
    put_rollout(core, "goal.jsonl")
    with monkeypatch.context() as earlier:
        earlier.setattr(goals, "new_objective", lambda *_: "")
        swept(core, "codex")
    if is_forgotten:
        core.ask("forget", session=core.messages()[0]["session"])
    core.store.state.db.run("UPDATE readings SET cursor = '{}'")
    swept(core, "codex")
    assert sorted(message["role"] for message in core.messages()) == ([] if is_forgotten else ["assistant", "user"])
    assert ("Move the invoice PDFs" in briefed(core)) != is_forgotten


def test_a_goal_and_a_shell_command_typed_in_claude_code_are_stored(core, chat):
    for given in ("the PDFs use Typst", "clear", ""):
        content = f"<command-name>/goal</command-name>\n<command-args>{given}</command-args>"
        chat.write(type="user", message={"content": content})
    chat.write(type="user", message={"content": "<bash-input>make seed</bash-input>"}).stop()
    stored = [(message["role"], message["text"]) for message in core.messages()]
    assert stored == [("user", "the PDFs use Typst"), ("command", "make seed")]


def test_the_hosts_memories_are_read_wherever_they_are(core, chat, home):
    files = {
        ".claude/settings.json": '{"autoMemoryDirectory": "~/moved"}',
        "moved/port.md": "Staging is on 6543.",
        "project/.claude/settings.local.json": json.dumps({"autoMemoryDirectory": str(home / "own")}),
        "own/MEMORY.md": "Carts expire daily.",
        ".codex/memories_v2/MEMORY.md": "- Invoices are in euros.",
        ".codex/memories_v3/memory_summary.md": "v1\n## User preferences\n- Short answers.\n## What's in Memory\n- x",
        ".gemini/GEMINI.md": "Be brief.\n## Gemini Added Memories\n- The cat is Tom.\n- I use fish.\n\n## More\n- No.",
        ".gemini/tmp/shop/memory/MEMORY.md": "Refunds take a week.",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    chat.user("Hello.")
    swept(core, "claude-code", "codex", "gemini")
    assert {note.text: bool(note.project) for note in core.notes()} == {
        "Staging is on 6543.": False,
        "Carts expire daily.": True,
        "Invoices are in euros.": False,
        "Short answers.": False,
        "The cat is Tom.": False,
        "I use fish.": False,
        "Refunds take a week.": True,
    }


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("make 2>&1 | tail -5", "make: *** [Makefile:4: all] Error 2", True),
        ("cd web && npm test |\n  sed s/a/b/", "Tests: 2 failed, 8 passed, 10 total", True),
        ("cargo build || true", "error[E0308]: mismatched types", True),
        ("./migrate; git status", "Traceback (most recent call last):\nKeyError: 'x'\nclean", True),
        ("pytest | tail", "ValueError: logged on purpose\n=== 12 passed in 1s ===", False),
        ("make && ls | tail", "error: a file's name", False),
        ("git commit -m 'a | b; c'", "error: in the message", False),
        ("cat build.log | tail", "make: *** [all] Error 2", False),
        ("kubectl logs web | tail", "ERROR the disk is full", False),
    ],
)
def test_a_failure_that_the_shell_hides_is_told_by_the_output(command, output, failed):
    assert failed_unseen(command, output) == failed


@pytest.mark.parametrize("was_stored_as_a_success", [False, True])
def test_a_hidden_failure_is_stored_once_with_its_error(core, chat, monkeypatch, was_stored_as_a_success):
    chat.user("Build it.").tool("Bash", {"command": "make | tail"}, "sh: 1: protoc: not found")
    if was_stored_as_a_success:
        with monkeypatch.context() as earlier:
            earlier.setattr(tool_calls, "with_hidden_failure", lambda ran, output: [ran])
            chat.stop()
        core.store.state.db.run("UPDATE readings SET cursor = '{}'")
    chat.stop()
    stored = [(message["role"], message.get("exit_code")) for message in core.messages()[1:]]
    assert stored == [("command", 0 if was_stored_as_a_success else 1), ("error", None)]


def undone_after(core, chat, chain):
    """Each link is a prompt and the one before it, and is captured by itself."""
    for name, _, parent in (link.partition(":") for link in chain.split()):
        chat.write(type="user", message={"content": name}, uuid=name, parentUuid=parent or None).stop()
    catalog = core.store.catalog
    said = catalog.with_ids(message["id"] for message in core.messages() if message["role"] == "user")
    return [each.text for each in said if standings(catalog, said)[each.id].status == "undone"]


def test_a_branch_that_goes_on_was_another_terminals(core, chat):
    assert undone_after(core, chat, "p: a1:p a2:a1 b1:p a3:a2 b2:b1 a4:a3 b3:b2 b4:b2") == ["b3"]


def test_nothing_is_undone_while_two_terminals_are_open(core, chat, home):
    (home / ".claude" / "sessions").mkdir(parents=True)
    for pid in (os.getpid(), os.getppid()):
        (home / ".claude" / "sessions" / f"{pid}.json").write_text(json.dumps({"pid": pid, "sessionId": chat.id}))
    assert undone_after(core, chat, "p: a1:p b1:p") == []


def test_a_file_that_codex_reads_after_a_cd_is_known():
    assert files_printed("cd web && cat cart.ts; cd $X; cat lost.ts") == [os.path.join("web", "cart.ts")]
