"""The first release is installed and used, and then replaced by this checkout.

Nothing here imports holdover. It is driven as a person and their hosts drive it: by the installed command, and by the
files that the release's `install` wrote.
"""

import json
import os
import re
import shutil
from types import SimpleNamespace

import pytest

from hosts.shared.skills import SKILLS
from tests.support.bare_mcp import call_tool
from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.releases import Machine, released_source

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs hooks through sh")

RELEASE = "029bbdfa37bfcdc24d43dacc382e3874f81eca0f"
HOSTS = "claude-code codex cursor opencode hermes gemini antigravity claude-desktop vscode windsurf"

PINNED = "Release branches are named after rivers."
QUESTION = "The nightly export to the warehouse keeps timing out. What should we do?"
ANSWER = "The export times out because it loads every row at once. Stream it in batches of 750 rows."
PROMPT = "our overnight warehouse export job hit its timeout again, how do I fix it"
ATTACHMENT = bytes(range(256))
GONE = {"paused": "marzipan", "still paused": "nougat", "forgotten session": "liquorice", "forgotten note": "toffee"}


def fill(machine):
    """Use the release, and return the ids and sessions that the tests ask about."""

    def remember(*arguments):
        return machine.json("remember", *arguments)["id"]

    machine.run("install", *HOSTS.split())
    remember(PINNED, "--pin", "--global")
    old = remember("Staging listens on port 5433.", "--title", "Staging port")
    new = remember("Staging listens on port 6543.", "--supersedes", old)
    runbook = remember("Restart the queue before the mailer.", "--kind", "procedure", "--tag", "operations")
    machine.run("revise", runbook, "--link", f"cites:{new}")
    (machine.project / "diagram.bin").write_bytes(ATTACHMENT)
    machine.run("attach", runbook, "diagram.bin")

    chat = Conversation(machine).exchange(QUESTION, ANSWER)
    regretted = Conversation(machine).user(f"The safe opens with {GONE['forgotten session']}.")
    # The release does not store this path, so no tombstone names it. It keeps the task in its cursor.
    regretted.tool("Read", {"file_path": f"/srv/{GONE['forgotten session']}.txt"})
    regretted.tool("TaskCreate", {"subject": f"Change {GONE['forgotten session']}"}, task={"id": "1"}).stop()
    machine.run("pause")
    chat.exchange(f"The door opens with {GONE['paused']}.")
    machine.run("unpause")
    work = Conversation(machine).exchange("Port the invoice parser to streams.", "The header reader is ported.")

    elsewhere = machine.home / "elsewhere"
    elsewhere.mkdir()
    machine.run("pause", "--here", cwd=elsewhere)
    paused = Conversation(machine, cwd=elsewhere).exchange(f"The gate opens with {GONE['still paused']}.")

    machine.run("sweep")
    machine.run("thread", "name", "invoices", "--state", "Next: the totals.", "--session", work.id)
    machine.run("forget", remember(f"The shed opens with {GONE['forgotten note']}."), "--yes")
    machine.run("forget", "--session", regretted.id, "--yes")
    assert "750 rows" in Conversation(machine).ask(PROMPT)
    return SimpleNamespace(old=old, new=new, runbook=runbook, work=work, paused=paused)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("home dir"))
    machine.install_wheel_of(released_source(tmp_path_factory.mktemp("source"), RELEASE))
    yield machine
    machine.run("worker", "stop")


@pytest.fixture(scope="module", autouse=True)
def before(machine):
    """What the release held and said, just before the upgrade. The first call after that is a hook's."""
    before = fill(machine)
    before.export, before.why = machine.exported(), machine.json("why")
    machine.run("worker", "stop")
    machine.install_wheel_of(CHECKOUT)
    before.first_brief = Conversation(machine).start()
    return before


def holds(later, earlier):
    """Whether all of `earlier` is in `later`, which may have gained keys and items."""
    if isinstance(earlier, dict):
        return isinstance(later, dict) and all(holds(later.get(key), value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return isinstance(later, list) and all(any(holds(each, item) for each in later) for item in earlier)
    return later == earlier


def test_the_first_hook_answers(before):
    assert PINNED in before.first_brief


def test_export_holds_all_that_it_held(machine, before):
    exported = machine.exported()
    assert ANSWER in json.dumps(before.export) and "diagram.bin" in json.dumps(before.export)
    assert [row for row in before.export if not holds(exported, [row])] == []


def test_notes_keep_their_links_attachments_and_successors(machine, before):
    status = {hit["id"]: hit["status"] for hit in machine.json("recall", "staging port")["hits"]}
    assert status[before.new] == "current" and status.get(before.old, "superseded") == "superseded"
    assert before.new in machine.run("explore", before.runbook, "--json")
    assert [path.read_bytes() for path in machine.root.glob("vault/**/diagram.bin")] == [ATTACHMENT]


def test_the_recall_log_and_the_thread_are_there(machine, before):
    assert "750 rows" in json.dumps(before.why)
    why = machine.run("why", before.why["prompts"][0]["number"], "--json")
    assert PROMPT in why and "750 rows" in why
    threads = machine.run("thread", "list", "--json")
    assert "invoices" in threads and "Next: the totals." in threads


def test_a_session_goes_on_and_only_what_was_kept_out_stays_out(machine, before):
    before.work.exchange("Now port the totals.", "The totals are ported.")
    before.paused.exchange(f"I repeat: {GONE['still paused']}.")
    machine.run("sweep")
    texts = [row.get("text") for row in machine.exported()]
    assert [texts.count(text) for text in (ANSWER, "The header reader is ported.", "The totals are ported.")] == [1] * 3
    assert "totals" in before.work.compact()
    assert "750 rows" in Conversation(machine).ask(PROMPT)

    machine.run("worker", "stop")  # Or files would come and go while they are read.
    paths = (path for path in machine.root.rglob("*") if not path.is_relative_to(machine.root / "models"))
    stored = b"".join(path.read_bytes() for path in paths if path.is_file())
    assert [reason for reason, word in GONE.items() if word.encode() in stored] == []


def dictionaries_in(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from dictionaries_in(each)


@pytest.mark.parametrize(
    ("path", "payload"),
    [
        (".codex/hooks.json", {"hook_event_name": "SessionStart", "session_id": "s1", "source": "startup"}),
        (".cursor/hooks.json", {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "s2", "prompt": "Hello."}),
        (".gemini/settings.json", {"hook_event_name": "BeforeAgent", "session_id": "s3", "prompt": "Hello."}),
        (".gemini/config/hooks.json", {"conversationId": "s4", "invocationNum": 0, "lastUserInput": "Hello."}),
        (".copilot/hooks/holdover.json", {"sessionId": "s5", "source": "new"}),
    ],
)
def test_the_hooks_that_the_release_wrote(machine, path, payload):
    entries = dictionaries_in(machine.wiring(path))
    [command] = {line for each in entries if ".hook " in (line := each.get("command") or each.get("bash") or "")}
    folder = str(machine.project)
    place = {"cwd": folder, "workspace_roots": [folder], "workspacePaths": [folder]}
    assert PINNED in machine.output_of(command, json.dumps(payload | place))


@pytest.mark.parametrize("path", [".claude/skills/holdover/.mcp.json", ".cursor/mcp.json"])
def test_the_mcp_commands_that_the_release_wrote(machine, path):
    """Cursor's names a folder too. The other hosts' differ from Claude Code's only in the host's name."""
    [server] = machine.wiring(path)["mcpServers"].values()
    arguments = [each.replace("${workspaceFolder}", str(machine.project)) for each in server["args"]]
    assert PINNED in call_tool([server["command"], *arguments], machine, "recall", query="release branches")


AS_HERMES = """
import sys, types
sys.modules["agent.memory_provider"] = types.SimpleNamespace(MemoryProvider=object)
sys.path.insert(0, sys.argv[1])
import holdover as plugin
providers = []
plugin.register(types.SimpleNamespace(register_memory_provider=providers.append))
providers[0].initialize("s6")
print(providers[0].system_prompt_block())
print(providers[0].handle_tool_call("holdover_recall", {"query": "staging port"}))
"""


def test_the_hermes_plugin_that_the_release_wrote(machine):
    output = machine.output_of([machine.python, "-I", "-S", "-c", AS_HERMES, machine.home / ".hermes" / "plugins"])
    assert PINNED in output and re.search(r'^\{"result": .*6543', output, re.MULTILINE)


AS_OPENCODE = """
import plugin from "./holdover.mjs";
const hooks = await plugin.server({ directory: process.cwd(), client: { session: { get: async () => ({}) } } });
const config = {}, system = ["Host"];
await hooks.config(config);
await hooks["experimental.chat.system.transform"]({ sessionID: "s7", model: { limit: {} } }, { system });
console.log(JSON.stringify([system.join(), config.mcp.holdover.command]));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_opencode_plugin_that_the_release_wrote(machine):
    shutil.copy(machine.home / ".config/opencode/plugins/holdover.js", machine.project / "holdover.mjs")
    system, command = json.loads(machine.output_of([shutil.which("node"), "--input-type=module"], AS_OPENCODE))
    assert PINNED in system and PINNED in call_tool(command, machine, "recall", query="release branches")


def test_doctor_asks_only_that_codex_trust_its_hooks(machine):
    report = json.loads(machine.output_of([machine.command, "doctor", "--json"], exit_code=1))
    [problem] = (check for check in report["checks"] if check["level"] == "problem")
    assert problem["subject"] == "codex" and "trust" in problem["detail"] and report["faults"] == []


def test_a_refresh_updates_the_releases_wiring(machine):
    """It comes last, since the others run the release's wiring."""

    def older():
        report = json.loads(machine.output_of([machine.command, "doctor", "--json"], exit_code=1))
        return {check["subject"] for check in report["checks"] if "--refresh" in check["detail"]}

    skills, hooks = set(os.listdir(machine.home / ".codex/skills")), machine.wiring(".codex/hooks.json")
    assert {"claude-code", "cursor"} <= older()
    assert sorted(host["host"] for host in machine.json("install", "--refresh")["hosts"]) == sorted(HOSTS.split())
    assert older() == set() and PINNED in Conversation(machine).start()
    renamed = {path.parent.name for path in machine.home.glob(".codex/skills/*/SKILL.md")}
    assert "init" in skills and renamed == {f"holdover-{skill.name}" for skill in SKILLS}
    assert holds(machine.wiring(".codex/hooks.json"), hooks), "Codex trusts a hook's exact text"
