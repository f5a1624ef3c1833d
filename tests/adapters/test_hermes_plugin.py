"""What is installed into Hermes, and how that plugin behaves against a stand-in for Hermes' modules."""

import ast
import compileall
import importlib.util
import json
import os
import sys
import threading
import types
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from installers import hermes
from installers.protocol import Context
from tests.installers.helpers import install, snapshot, uninstall

MODULE = "installed_hermes_plugin"


@pytest.fixture
def context(home):
    return Context(os.environ, Path(sys.executable), home / ".holdover")


@pytest.fixture
def config(home):
    (home / ".hermes").mkdir()
    return home / ".hermes/config.yaml"


@pytest.fixture
def plugin(context, config, monkeypatch):
    install(hermes, context)
    stand_ins = {
        "agent.memory_provider": SimpleNamespace(MemoryProvider=object),
        "hermes_cli.config": SimpleNamespace(load_config=lambda: yaml.safe_load(config.read_text())),
    }
    spec = importlib.util.spec_from_file_location(MODULE, config.parent / "plugins/holdover/__init__.py")
    module = importlib.util.module_from_spec(spec)
    for name, each in (stand_ins | {MODULE: module}).items():
        monkeypatch.setitem(sys.modules, name, each)
    spec.loader.exec_module(module)
    yield module
    for name in [name for name in sys.modules if name.startswith(f"{MODULE}.")]:
        del sys.modules[name]


@pytest.fixture
def events(plugin, monkeypatch):
    """What the plugin would have sent. Each answer is the event's name."""
    sent = []

    def record(event, session, **details):
        sent.append((event, session["session_id"]))
        return {"context": details.get("prompt", event)}

    monkeypatch.setattr(plugin.client, "ask", record)
    monkeypatch.setattr(plugin.client, "tell", record)
    return sent


def provider_of(plugin, **details):
    providers = []
    plugin.register(SimpleNamespace(register_memory_provider=providers.append))
    providers[0].initialize("first", **details)
    return providers[0]


def hooks_of(plugin):
    hooks, tools = {}, []
    plugin.register(SimpleNamespace(register_hook=hooks.__setitem__, register_tool=lambda **tool: tools.append(tool)))
    return hooks, tools


def rewire(plugin, **changes):
    path = Path(plugin.__file__).with_name("holdover.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_install_keeps_comments_and_another_provider_and_uninstall_restores_the_bytes(context, config):
    config.write_text("# Mine.\nmemory:\n  provider: honcho  # Paid for.\nplugins:\n  enabled: [other]\n")
    before = snapshot(config.parent)
    install(hermes, context)
    assert "# Mine.\nmemory:\n  provider: honcho  # Paid for.\n" in config.read_text()
    assert yaml.safe_load(config.read_text())["plugins"]["enabled"] == ["other", "holdover"]
    assert any("honcho stays" in step for step in hermes.next_steps(context))
    assert install(hermes, context).changes == []
    uninstall(hermes, context)
    assert snapshot(config.parent) == before


def test_uninstall_takes_the_bytecode_that_hermes_left(plugin, context, config):
    assert compileall.compile_dir(config.parent / "plugins", quiet=1)
    uninstall(hermes, context)
    assert snapshot(config.parent) == {}


def test_both_of_hermes_loaders_can_find_the_plugin_and_it_needs_only_the_standard_library(plugin):
    folder = Path(plugin.__file__).parent
    assert "register_memory_provider" in (folder / "__init__.py").read_text()[:8192]
    assert yaml.safe_load((folder / "plugin.yaml").read_text())["kind"] == "standalone"
    nodes = [node for path in folder.glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"agent", "tools"}, "Hermes' own"


def test_the_profile_in_force_is_the_one_installed_into(context, config, monkeypatch):
    root = config.parent
    for name in ("work", "play"):
        (root / "profiles" / name).mkdir(parents=True)
    assert hermes.folder(context) == root
    (root / "active_profile").write_text("work\n")
    monkeypatch.setenv("HERMES_HOME", str(root))
    assert hermes.folder(context) == root / "profiles/work"
    assert str(root / "profiles/play") in hermes.next_steps(context)[-1]
    monkeypatch.setenv("HERMES_HOME", str(root / "profiles/play"))
    install(hermes, context)
    assert list(root.rglob("config.yaml")) == [root / "profiles/play/config.yaml"]


def test_windows_keeps_hermes_under_local_app_data(home):
    context = Context({"LOCALAPPDATA": str(home / "Local")}, Path(sys.executable), home, windows=True)
    assert hermes.folder(context) == home / "Local/hermes"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("memory: {provider: holdover}\nplatform_toolsets: {cli: [file]}", "memory toolset"),
        ("memory: {provider: holdover}\nplatform_toolsets: {cli: [hermes-cli]}", None),
        ("memory: {provider: honcho}\nplugins: {disabled: [holdover]}", "plugins.disabled"),
        ("memory: {provider: honcho}", None),
    ],
)
def test_settings_that_switch_us_off_are_problems(context, config, text, problem):
    config.write_text(text)
    assert [problem in each for each in hermes.problems(context)] == [True] * bool(problem)


def test_tools_are_the_mcp_servers_and_work_in_the_sessions_folder(holdover, plugin, monkeypatch):
    monkeypatch.setitem(sys.modules, "agent.runtime_cwd", SimpleNamespace(resolve_agent_cwd=lambda: holdover.project))
    schemas = {schema["name"]: schema for schema in plugin.HoldoverProvider().get_tool_schemas()}
    assert schemas["holdover_recall"]["parameters"]["required"] == ["query"]

    provider = provider_of(plugin, platform="cli", from_a_later_release=1)
    assert (
        "Saved as" in json.loads(provider.handle_tool_call("holdover_remember", {"text": "Tür 7 ist grün."}))["result"]
    )
    assert [hit["project"] for hit in holdover.ask("recall", query="Tür 7")["hits"]] == [str(holdover.project)]
    assert "query" in json.loads(provider.handle_tool_call("holdover_recall", {}))["error"]


def test_a_gateway_user_gets_nothing_until_listed(holdover, plugin):
    holdover.run("remember", "Branches are named after rivers.", "--pin", "--global")
    stranger = provider_of(plugin, platform="telegram", user_id=42)
    assert (stranger.get_tool_schemas(), stranger.system_prompt_block(), stranger.prefetch("rivers")) == ([], "", "")
    assert "not available" in stranger.handle_tool_call("holdover_recall", {"query": "rivers"})

    holdover.configure("gateway_users = [42]")
    listed = provider_of(plugin, platform="telegram", user_id=42)
    assert listed.get_tool_schemas() and "rivers" in listed.system_prompt_block()


@pytest.mark.parametrize("script", [None, "import time; time.sleep(600)", "print('not JSON')"])
def test_a_holdover_that_is_gone_stuck_or_broken_never_reaches_hermes(plugin, monkeypatch, caplog, script):
    monkeypatch.setattr(plugin.client, "HOOK_SECONDS", 0.2)
    hook = [sys.executable, "-c", script] if script else ["/no/such/python"]
    rewire(plugin, hook=hook, before_tool=hook)
    hooks, _ = hooks_of(plugin)
    hooks["pre_llm_call"](session_id="first", task_id="t", platform="cli")
    assert hooks["pre_tool_call"](tool_name="terminal", args={"command": "ls"}, task_id="t", session_id="first") is None
    assert hooks["pre_verify"](session_id="first") is None
    provider = provider_of(plugin)
    assert provider.system_prompt_block() == provider.prefetch("A private prompt. " * 10_000) == ""
    assert "holdover doctor" in json.loads(provider.handle_tool_call("holdover_recall", {}))["error"]
    assert "holdover doctor" in caplog.text and "private" not in caplog.text


def test_a_stuck_tool_is_given_up_on(plugin, events, monkeypatch):
    monkeypatch.setattr(plugin.client, "TOOL_SECONDS", 0.2)
    rewire(plugin, mcp=[sys.executable, "-c", "import time; time.sleep(600)"])
    assert "did not answer" in provider_of(plugin).handle_tool_call("holdover_recall", {"query": "x"})


def test_only_a_compaction_that_went_through_asks_for_the_checkpoint(plugin, events):
    provider = provider_of(plugin)
    assert provider.on_pre_compress([]) == ""
    assert provider.system_prompt_block() == "compacted"
    provider.on_pre_compress([])
    provider.on_turn_start(2, "Hermes gave up on that one.")
    assert provider.system_prompt_block() == "system_prompt"


def test_the_provider_follows_the_session_and_sends_a_skill_unshortened(plugin, events):
    provider = provider_of(plugin)
    provider.on_session_switch("second", reset=True, reason="new_session")
    provider.on_turn_start(1, "The whole skill, then: deploy day", author="later")
    assert provider.prefetch("deploy day", session_id="") == "The whole skill, then: deploy day"
    provider.sync_turn("Late.", "Very.", session_id="first", turn_author="later")
    assert events[1:] == [("prompt", "second"), ("idle", "first")]


def test_the_hooks_speak_only_while_the_slot_is_not_ours(plugin, events, config, monkeypatch):
    turn = {"session_id": "first", "task_id": "t", "platform": "cli", "user_message": "Hello."}
    hooks, tools = hooks_of(plugin)
    assert (hooks["pre_llm_call"](**turn), hooks["on_session_end"](**turn), tools, events) == (None, None, [], [])

    config.write_text("memory: {provider: honcho}")
    hooks, tools = hooks_of(plugin)
    assert "holdover_recall" in [tool["name"] for tool in tools]
    assert hooks["pre_llm_call"](**turn | {"user_message": [{"type": "image_url"}]}) is None
    assert hooks["pre_llm_call"](**turn) == {"context": "first_prompt\nHello."}
    assert hooks["pre_llm_call"](**turn) == {"context": "Hello."}
    monkeypatch.setenv("HERMES_IGNORE_RULES", "1")
    assert hooks["pre_llm_call"](**turn) is None


def test_the_background_review_is_passed_over(plugin, events, config):
    config.write_text("memory: {provider: honcho}")
    turn = {"session_id": "first", "platform": "cli", "user_message": "Review the conversation above"}
    review = threading.Thread(target=hooks_of(plugin)[0]["pre_llm_call"], kwargs=turn, name="bg-review")
    review.start()
    review.join()
    assert events == []


def test_a_tool_that_deletes_or_fetches_waits_for_the_users_approval(plugin, monkeypatch):
    asked = []
    gate = types.SimpleNamespace(request_tool_approval=lambda name, *_, **__: asked.append(name) or {"approved": False})
    monkeypatch.setitem(sys.modules, "tools", types.ModuleType("tools"))
    monkeypatch.setitem(sys.modules, "tools.approval", gate)
    refused = [tool for tool in ("recall", "forget", "document") if plugin.client._refusal(f"holdover_{tool}", {})]
    assert refused == ["forget", "document"] and asked == ["holdover_forget", "holdover_document"]


def test_text_after_a_tool_leaves_its_result_valid_and_a_scripts_call_gets_none(plugin, events):
    hooks, _ = hooks_of(plugin)
    hooks["pre_llm_call"](session_id="first", task_id="t", platform="cli", user_message="Hello.")

    def after(tool, result, tool_call_id="call", task_id="t"):
        call = {"tool_name": tool, "args": {"path": "a.py", "command": "make"}, "tool_call_id": tool_call_id}
        return hooks["transform_tool_result"](**call, result=json.dumps(result), task_id=task_id)

    failure = {"output": "no rule", "exit_code": 2}
    assert json.loads(after("terminal", failure)) == failure | {"holdover": "tool"}
    assert json.loads(after("read_file", {"content": ""})) == {"content": "", "holdover": "tool"}
    quiet = [("terminal", {"exit_code": 0}), ("terminal", "text"), ("read_file", {"error": "gone"}), ("patch", failure)]
    assert not any(after(*call) for call in (*quiet, ("terminal", failure, ""), ("terminal", failure, "call", "other")))
    assert events == [("tool", "first")] * 2


def test_a_call_is_blocked_or_reminded_and_a_renamed_session_goes_back_once(plugin, monkeypatch):
    def answer(event, session, **details):
        return {"context": event, "stops": details.get("tool_name") != "write_file"}

    monkeypatch.setattr(plugin.client, "ask", answer)
    hooks, _ = hooks_of(plugin)
    hooks["pre_llm_call"](session_id="first", task_id="t", platform="cli")
    call = {"args": {}, "task_id": "t", "tool_call_id": "call", "session_id": "compacted"}
    assert hooks["pre_tool_call"](tool_name="terminal", **call) == {"action": "block", "message": "before_tool"}
    assert [hooks["pre_tool_call"](tool_name=tool, **call) for tool in ("todo", "write_file")] == [None, None]
    first, second = (hooks["transform_tool_result"](tool_name="write_file", result='{"a": 1}', **call) for _ in "12")
    assert (json.loads(first), second) == ({"a": 1, "holdover": "before_tool"}, None)

    assert hooks["pre_verify"](session_id="compacted") == {"action": "continue", "message": "finish"}
    assert hooks["pre_verify"](session_id="compacted", attempt=1) is hooks["pre_verify"](session_id="child") is None


def test_a_subagent_gets_the_rules_only_if_its_parent_may_and_never_the_tools(holdover, plugin, config):
    holdover.run("remember", "Branches are named after rivers.", "--pin", "--global")
    hooks, _ = hooks_of(plugin)

    def delegate(platform):
        hooks["pre_llm_call"](session_id=platform, task_id=platform, turn_id=platform, platform=platform)
        hooks["subagent_start"](parent_turn_id=platform, child_session_id="child")
        return hooks["pre_llm_call"](session_id="child", task_id="child", platform="subagent", user_message="Look.")

    assert delegate("telegram") is delegate("cron") is None
    assert "rivers" in delegate("cli")["context"]
    assert "not available" in plugin.general_hooks._call_tool("holdover_recall", {"query": "rivers"}, "child")
