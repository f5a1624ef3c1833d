"""The installed plugin under plain Node, as the desktop app runs it, with stand-ins for OpenCode and the hook."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from installers import opencode as installer
from installers.protocol import Context

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

# Its answers are numbered, so a test can tell a text that was kept from one that was asked for again.
NUMBERING_HOOK = """
import json, sys
payload = json.load(sys.stdin.buffer)
with open("calls.jsonl", "a+") as log:
    print(json.dumps(payload), file=log)
    log.seek(0)
    print(json.dumps({"text": f"{payload['event']} {len(log.readlines())} é", "compactAt": 0.5}))
"""

STOPPING_HOOK = """
import json, sys
payload = json.load(sys.stdin.buffer)
stops = payload.get("canGoBack") or payload.get("input") == {"command": "git push -f"}
print(json.dumps({"text": "Why", "stops": True} if stops else {"text": "Mind" * (payload["event"] == "before")}))
"""

HOSTS = """
import plugin, * as exported from "./holdover.mjs";
const describe = (id) => ({ parentID: id === "child" ? "main" : undefined });
const show = (value) => console.log(JSON.stringify(value));

const v1 = await plugin.server({
  directory: "/project",
  client: {
    session: {
      get: async ({ path }) => ({ data: describe(path.id) }),
      promptAsync: async ({ body }) => show(body),
    },
  },
});
async function message(sessionID, text = "Grüße") {
  const parts = [{ id: "prt_1", type: "text", text }];
  await v1["chat.message"]({ sessionID }, { message: { id: "msg_1", agent: "plan" }, parts });
  return parts.slice(1);
}
async function system(sessionID, first = "Host", limit = {}) {
  const output = { system: [first] };
  await v1["experimental.chat.system.transform"]({ sessionID, model: { limit } }, output);
  return output.system.slice(1);
}
const emit = (type) => void v1.event({ event: { type, properties: { sessionID: "main" } } });

const v2 = {}, servers = new Map(), storage = new Map(), events = [];
let wake;
const hook = async (name, handler) => void (v2[name] = handler);
const cleanup = await plugin.setup({
  location: { directory: "/project" },
  session: { hook, get: async ({ sessionID }) => describe(sessionID), synthetic: async ({ text }) => show(text) },
  tool: { hook },
  mcp: { transform: async (edit) => edit(servers) },
  storage,
  event: {
    async *subscribe() {
      await new Promise((resolve) => (wake = resolve));
      yield* events;
    },
  },
});
async function request(name, ...metadata) {
  const messages = metadata.map((metadata) => ({ role: "user", metadata, content: [] }));
  const sent = { sessionID: "main", system: [], messages };
  await v2[name](sent);
  return [...sent.system, ...messages.flatMap((each) => each.content)].map((part) => part.text);
}
"""


def run(script, hook=(sys.executable, "-c", NUMBERING_HOOK)):
    """What the script showed, line by line."""

    class WithThisHook(Context):
        def hook_argv(self, host):
            return list(hook)

        before_tool_argv = hook_argv

    plugin = installer.plan(WithThisHook(os.environ, Path(sys.executable), Path.cwd()))[0]
    Path("holdover.mjs").write_text(plugin.text, encoding="utf-8")
    Path("host.mjs").write_text(HOSTS + script, encoding="utf-8")
    done = subprocess.run(["node", "host.mjs"], capture_output=True, encoding="utf-8", timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def calls():
    log = Path("calls.jsonl")
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def test_the_shape_that_both_versions_load():
    shown = run("show(Object.keys(exported)); show(plugin.id); show((await plugin.setup({ options: {} })) ?? null);")
    assert shown == [["default"], "holdover", None]
    assert calls() == []


def test_1x_recall_is_a_part_with_three_ids_and_the_system_text_stays():
    (part,), first, second = run("""
        show(await message("main")); show(await system("main"));
        await message("main"); show(await system("main"));""")
    assert part == {
        "id": "prt_1h",
        "sessionID": "main",
        "messageID": "msg_1",
        "type": "text",
        "text": "prompt 2 é",
        "synthetic": True,
    }
    assert first == second == ["start 1 é"]
    assert (calls()[1]["text"], calls()[1]["directory"]) == ("Grüße", "/project")


def test_1x_titles_and_requests_without_a_session_get_nothing():
    shown = run("""
        show(await system("main", "You are a title generator.")); show(await system(undefined));""")
    assert shown == [[]] * 2 and calls() == []


def test_1x_a_subagent_asks_once_for_its_rules_and_its_task_is_no_prompt():
    shown = run("""
        show(await message("child")); show(await system("child"));
        await v1.event({ event: { type: "session.compacted", properties: { sessionID: "child" } } });
        show(await system("child"));""")
    assert shown == [[], ["start 1 é"], ["start 1 é"]]
    assert [(call["event"], call["session"], call["subagent"]) for call in calls()] == [("start", "main", "child")]


def test_only_a_read_or_a_failed_command_starts_the_hook_and_its_text_ends_the_result():
    shown = run("""
        const made = [["read", { filePath: "a.py" }], ["bash", { command: "make" }, 2], ["bash", {}, 0], ["edit", {}]];
        for (const [tool, args, exit] of made) {
          const result = { output: "Out", metadata: { exit } };
          await v1["tool.execute.after"]({ tool, sessionID: "main", args }, result); show(result.output);
        }
        const result = { output: { output: "Out" }, content: [{ type: "text", text: "Out" }], metadata: { exit: 1 } };
        const event = { tool: "shell", sessionID: "child", status: "completed", input: { command: "ls" }, result };
        await v2["execute.after"](event); show(event.result.content.map((part) => part.text));""")
    assert shown == ["Out\n\ntool 1 é", "Out\n\ntool 2 é", "Out", "Out", ["Out", "\n\ntool 3 é"]]
    told = [tuple(call.get(key) for key in ("subagent", "path", "command", "output")) for call in calls()]
    assert told == [(None, "a.py", None, None), (None, None, "make", "Out"), ("child", None, "ls", "Out")]


def test_a_denial_is_thrown_and_a_reminder_waits_for_the_result_of_its_own_call():
    script = """
        const push = { command: "git push -f" }, sessionID = "main", failure = (error) => show(error.message);
        await v1["tool.execute.before"]({ tool: "bash", sessionID, callID: "1" }, { args: push }).catch(failure);
        await v2["execute.before"]({ tool: "shell", sessionID, id: "1", input: push }).catch(failure);
        for (const tool of ["write", "glob"]) await v1["tool.execute.before"]({ tool, sessionID, callID: tool }, {});
        for (const tool of ["glob", "write", "write"]) {
          const result = { output: "Out" };
          await v1["tool.execute.after"]({ tool, sessionID, callID: tool, args: {} }, result); show(result.output);
        }"""
    assert run(script, [sys.executable, "-c", STOPPING_HOOK]) == ["Why", "Why", "Out", "Out\n\nMind", "Out"]


def test_only_a_turn_that_finished_is_sent_back_once_and_to_the_same_agent():
    script = """
        const idle = () => v1.event({ event: { type: "session.idle", properties: { sessionID: "main" } } });
        async function turn(ending) {
          await message("main");
          const info = { role: "assistant", sessionID: "main", ...ending };
          await v1.event({ event: { type: "message.updated", properties: { info } } });
        }
        for (const ending of [{ finish: "stop", error: {} }, { finish: "tool-calls" }, { finish: "stop" }]) {
          await turn(ending); await idle(); await idle();
        }
        await turn({ finish: "stop" }); await Promise.all([idle(), v1.dispose()]);
        for (const _ of [1, 2]) {
          await v2.prompt({ sessionID: "main", prompt: { text: "Go." } });
          for (const sessionID of ["main", "main", "child"]) await v2["experimental.idle"]({ sessionID });
        }"""
    sent = {"agent": "plan", "parts": [{"type": "text", "text": "Why", "synthetic": True}]}
    assert run(script, [sys.executable, "-c", STOPPING_HOOK]) == [sent, "Why", "Why"]


def test_1x_the_request_after_a_compaction_waits_for_the_checkpoint():
    assert run('await system("main"); emit("session.compacted"); show(await system("main"));') == [["compacted 2 é"]]


def test_1x_exit_waits_for_capture():
    script = """
        emit("session.idle"); await v1.dispose();
        show((await import("node:fs")).existsSync("calls.jsonl")); process.exit();"""
    assert run(script) == [True]


def test_1x_the_input_limit_is_only_ever_lowered():
    script = """
        for (const limit of [{ context: 200000, output: 64000 }, { context: 200000, input: 50000 }, { context: 0 }]) {
          await system("main", "Host", limit); await system("main", "Host", limit); show(limit.input ?? null);
        }"""
    assert run(script) == [100_000 + 20_000, 50_000, None]


def test_the_server_is_registered_and_the_users_settings_win():
    config, server = run("""
        const config = { mcp: { other: {}, holdover: { enabled: false } }, permission: { "*": "deny" } };
        await v1.config(config); show(config); show(servers.get("holdover"));""")
    assert server["type"] == "local" and server["codemode"] is False and "mcp" in server["command"]
    assert config["mcp"] == {"other": {}, "holdover": {"type": "local", "command": server["command"], "enabled": False}}
    asked_first = [(f"holdover_{tool}", "ask") for tool in ("forget", "revise", "document")]
    assert list(config["permission"].items()) == [*asked_first, ("*", "deny")]


def test_2x_recall_follows_its_prompt_into_the_summarys_message():
    prompt, ordinary, summarising, after = run("""
        const prompt = { sessionID: "main", prompt: { text: "Why?" }, metadata: { theirs: 1 } };
        await v2.prompt(prompt); show(prompt);
        show(await request("context", undefined, prompt.metadata));
        show(await request("compaction", undefined, prompt.metadata));
        show(await request("context", { keepID: "msg_1" }));""")
    assert (prompt["prompt"], prompt["metadata"]) == ({"text": "Why?"}, {"theirs": 1, "holdover": "prompt 2 é"})
    assert ordinary == summarising == ["start 1 é", "\n\nprompt 2 é"]
    assert after == ["compacted 3 é", "\n\nprompt 2 é"]


def test_2x_events_make_up_for_the_idle_hook_but_only_in_this_folders_sessions():
    run("""
        await request("compaction");
        events.push(
          { type: "session.execution.failed", data: { sessionID: "elsewhere" } },
          { type: "provider.updated" },
          { type: "session.compaction.ended", data: { sessionID: "main" } },
          { type: "session.execution.interrupted", data: { sessionID: "main" } },
        );
        wake(); await new Promise(setImmediate); await cleanup(); process.exit();""")
    assert sorted((call["event"], call["session"]) for call in calls()) == [
        ("compacted", "main"),
        ("idle", "main"),
        ("start", "main"),
    ]


@pytest.mark.parametrize("code", [None, "raise SystemExit(2)", "print('not JSON')", "print('null')"])
def test_a_broken_hook_never_fails_a_turn(code):
    script = """
        show(await message("main", "x".repeat(1e6))); show(await system("main"));
        show(await request("context", {})); await v2.prompt({}); await v1["chat.message"]();
        await v1["tool.execute.before"]({ tool: "bash", sessionID: "main" }, { args: { command: "ls" } });
        await v2["execute.before"]({ tool: "shell", sessionID: "main", input: {} }); await v2["execute.before"]();"""
    assert run(script, [sys.executable, "-c", code] if code else ["no such program"]) == [[]] * 3


def test_a_hook_that_hangs_is_ended():
    assert run('show(await system("main"));', [sys.executable, "-c", "import time; time.sleep(600)"]) == [[]]
