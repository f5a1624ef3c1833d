"""The marketplace's files, and the plugins' commands as a host runs them. tests/hosts has the real hosts and pip.

Here uv is a stand-in, which waits or fails on demand, and whose environment borrows the tests' own.
"""

import importlib
import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from installers import claude_code, codex, cursor
from installers.marketplace import PLUGIN, state_folder
from installers.program import check_removable
from installers.protocol import Context
from installers.status import host_status
from installers.writer.formats import read_config
from plugin_core.errors import HoldoverError
from tests.installers.helpers import install, snapshot
from tests.support.environment import CHECKOUT
from tests.support.processes import eventually

fcntl = pytest.importorskip("fcntl", reason="the plugins are for Linux and macOS")

PINNED = "Release branches are named after rivers."
UV = """#!/bin/sh
[ "$2" = dir ] && echo "$HOME/tools$5" && exit # The fifth word is --bin, or nothing.
echo install >>"$HOME/installs"
while [ -e "$HOME/slow" ]; do sleep 0.05; done
[ -e "$HOME/offline" ] && echo "error: Failed to fetch" >&2 && exit 2
mkdir -p "$HOME/tools/holdover/bin" && cp "$HOME/programs/python3" "$HOME/tools/holdover/bin/python"
"""


def test_the_files_are_up_to_date(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    script = importlib.import_module("marketplace")
    paths = [*script.files_on_disk(), CHECKOUT / "plugins" / "server.json"]
    on_disk = {path.relative_to(CHECKOUT).as_posix(): path.read_text("utf-8") for path in paths}
    assert on_disk == script.files(), "run `python3 scripts/marketplace.py`"


class Plugin:
    """Both hosts' plugins in one copy of the repository, which is where Codex keeps its own."""

    def __init__(self, holdover, home):
        self.home, self.project = home, holdover.project
        self.root = home / ".codex/plugins/cache/holdover/holdover/local"
        for name in ("holdover", "plugins", "scripts"):
            shutil.copytree(CHECKOUT / name, self.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "constraints.txt"):
            shutil.copy(CHECKOUT / name, self.root)
        (programs := home / "programs").mkdir()
        for name in ("sh", "cat", "grep", "rm", "cp", "mkdir", "sleep"):
            (programs / name).symlink_to(shutil.which(name))
        for name, text in {"uv": UV, "python3": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'}.items():
            (programs / name).write_text(text)
            (programs / name).chmod(0o755)
        roots = dict.fromkeys(("PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"), str(self.root))
        self.env = holdover.env | roots | {"PATH": str(programs)}
        self.context = Context(self.env, home / "programs/python3", holdover.root)
        self.state = state_folder(self.context)

    def fire(self, event, host="claude-code", **fields):
        """What each of the event's hooks printed, if anything."""
        payload = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(self.project), **fields})
        outputs = []
        for group in read_config(CHECKOUT / "plugins" / host / "hooks.json")["hooks"][event]:
            options = {"env": self.env, "cwd": self.project, "input": payload, "text": True, "timeout": 60}
            outputs.append(subprocess.check_output(group["hooks"][0]["command"], shell=True, **options))
        return [json.loads(output) for output in outputs if output]

    def told(self, event="SessionStart", host="claude-code"):
        return "\n".join(output.get("systemMessage", "") for output in self.fire(event, host, prompt="Hello.")).strip()

    def wait(self):
        """Until no set-up is running, and return how many installs there have been."""
        with open(self.state / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        return len((self.home / "installs").read_text().split())

    @contextmanager
    def server(self):
        [entry] = read_config(CHECKOUT / "plugins/codex/mcp.json")["mcpServers"].values()
        options = {"env": self.env, "cwd": self.project, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([entry["command"], *entry["args"]], text=True, **options) as process:

            def ask(method, **params):
                print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=process.stdin)
                process.stdin.flush()
                return json.loads(process.stdout.readline())

            assert "error" in ask("server/discover")
            ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"})
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
            yield ask


@pytest.fixture
def plugin(holdover, home):
    yield Plugin(holdover, home)
    (home / "slow").unlink(missing_ok=True)


def test_a_failed_download_two_sessions_and_the_tools_meanwhile(plugin, holdover, home):
    before = snapshot(plugin.root)
    (home / "offline").touch()
    with plugin.server() as ask:

        def remember():
            return json.dumps(ask("tools/call", name="remember", arguments={"text": PINNED, "pin": True})["result"])

        tools = ask("tools/list")["result"]["tools"]
        assert "not set up yet" in remember()
        assert "setting itself up in the background" in plugin.told()
        assert plugin.wait() == 1 and "Failed to fetch" in (plugin.state / "log").read_text()
        assert plugin.told("Stop") == "" and "could not be downloaded" in plugin.told("UserPromptSubmit")
        assert plugin.told("UserPromptSubmit") == "" and "could not be downloaded" in remember()

        (home / "offline").rename(home / "slow")
        with ThreadPoolExecutor() as pool:
            again, other = sorted(pool.map(lambda _: plugin.told(), range(2)))
        assert again.endswith("Trying again now.") and "still setting itself up" in other
        assert plugin.fire("UserPromptSubmit", prompt="x" * 10**6) == [] and "still setting" in remember()

        (home / "slow").unlink()
        assert plugin.wait() == 2 and "Saved as n" in remember()
        assert ask("tools/list")["result"]["tools"] == tools, "the real server's are the same"
    [done] = (output["systemMessage"] for output in plugin.fire("UserPromptSubmit", session_id="s2", prompt="Hello."))
    assert done.startswith("holdover is set up.") and "Found no past sessions" in done and "export PATH=" in done
    assert "provider and account" in done and "learn command" in done
    [brief] = plugin.fire("SessionStart", session_id="s3")
    assert PINNED in brief["hookSpecificOutput"]["additionalContext"]
    assert holdover.faults() == [] and snapshot(plugin.root) == before, "a change would cost Codex's trust"


def test_updates_and_both_routes(plugin, holdover, home):
    holdover.configure('model = "none"')
    shutil.copytree(home / "programs", home / "tools/holdover/bin", symlinks=True)
    (home / "tools/holdover/bin/python3").rename(home / "tools/holdover/bin/python")
    (home / "slow").touch()
    assert "setting itself up" in plugin.told()
    assert eventually((plugin.state / "python").exists), "a program that the other route installed serves at once"
    (home / "slow").unlink()
    assert plugin.wait() == 1 and "setting itself up" in plugin.told(host="codex") and plugin.wait() == 1
    holdover.ask("remember", text=PINNED, pin=True)

    def briefs(session, host="claude-code", **fields):
        return sum(PINNED in str(output) for output in plugin.fire("SessionStart", host, session_id=session, **fields))

    (plugin.root / "holdover" / "new.py").touch()
    (home / "offline").touch()
    assert "updating itself" in plugin.told() and plugin.wait() == 2
    (home / "offline").rename(home / "slow")
    assert "Trying again now." in plugin.told() and briefs("during") == 1, "the old program serves meanwhile"
    (home / "slow").unlink()
    assert plugin.wait() == 3 and "holdover is updated" in plugin.told() and plugin.told() == ""

    (plugin.root / "holdover" / "__init__.py").write_text('__version__ = "0.1.9"')
    assert plugin.told(host="codex") and plugin.wait() == 3, "an older plugin leaves the program be"

    assert briefs("alone", "codex") == 1
    install(codex, plugin.context)
    assert plugin.fire("SessionStart", "codex", session_id="both") == []

    (plugin.root / "holdover" / "__init__.py").write_bytes((CHECKOUT / "holdover" / "__init__.py").read_bytes())
    in_cursor = {"cursor_version": "3.20", "hook_event_name": "sessionStart", "workspace_roots": [str(plugin.project)]}
    assert briefs("c1", conversation_id="c1", **in_cursor) == 1
    install(cursor, plugin.context)
    assert briefs("c2", conversation_id="c2", **in_cursor) == 0

    shutil.rmtree(plugin.root)
    assert plugin.fire("UserPromptSubmit") == [], "a session that outlives the plugin goes on"


def test_the_hook_before_a_tool_blocks_nothing_in_claude_code_or_cursor(plugin, home):
    """Exit code 2 blocks in both. So may silence with exit code 0 in Cursor."""
    [[hook]] = (
        each["hooks"] for each in read_config(CHECKOUT / "plugins/claude-code/hooks.json")["hooks"]["PreToolUse"]
    )
    (plugin.home / ".holdover/index").mkdir(exist_ok=True)
    (plugin.home / ".holdover/index/cues").touch()

    def exit_codes():
        payloads = ({"tool_input": {"content": '{"cursor_version": 1}'}}, {"cursor_version": "3.20"})
        options = {"env": plugin.env, "shell": True, "capture_output": True, "text": True}
        runs = [subprocess.run(hook["command"], input=json.dumps(each), check=False, **options) for each in payloads]
        assert [run.stdout for run in runs] == ["", ""]
        return [run.returncode for run in runs]

    assert exit_codes() == [0, 1], "before it is set up"
    plugin.state.mkdir(parents=True)
    (plugin.state / "python").write_text(f"{sys.executable}\n")
    assert exit_codes() == [0, 1]
    shutil.rmtree(plugin.root)
    assert exit_codes() == [1, 1]


def test_a_missing_python_is_reported_at_each_start_until_there_is_one(plugin, home):
    python = (home / "programs/python3").rename(home / "aside")
    assert [plugin.told(event) for event in ("UserPromptSubmit", "Stop")] == ["", ""]
    assert "needs Python 3.11 to 3.14" in plugin.told() == plugin.told(host="codex")
    python.rename(home / "programs/python3.12")
    (home / "offline").touch()
    assert "setting itself up" in plugin.told() and eventually((plugin.state / "failure").exists)


def test_doctor_knows_the_plugins(plugin, home):
    (home / ".claude/plugins").mkdir(parents=True)
    (home / ".claude/plugins/installed_plugins.json").write_text(json.dumps({"plugins": {PLUGIN: []}}))
    approved = {"permissions": {"allow": ["mcp__plugin_holdover_memory__recall"]}}
    (home / ".claude/settings.json").write_text(json.dumps(approved))
    status = host_status(claude_code, plugin.context)
    assert (status.installed, status.problems, status.advice) == (True, [], [])
    install(claude_code, plugin.context)
    (home / ".claude/settings.json").write_text(json.dumps({"enabledPlugins": {PLUGIN: False}}))
    assert "switched off" in host_status(claude_code, plugin.context).problems[-1]

    (home / ".codex/config.toml").write_text(f'[plugins."{PLUGIN}"]\nenabled = true\n')
    (home / "offline").touch()
    plugin.told(host="codex")
    plugin.wait()
    untrusted, failed = host_status(codex, plugin.context).problems
    assert "until you trust them" in untrusted and "could not be downloaded" in failed


def test_the_program_stays_where_it_is_not_alone_and_a_missing_host_is_named(plugin, holdover, home):
    assert "may hold other things" in holdover.run("uninstall", "--all", "--program", "--dry-run", check=False).stderr
    (home / "pipx/holdover").mkdir(parents=True)
    (home / "pipx/holdover/pipx_metadata.json").touch()
    with pytest.raises(HoldoverError, match="pipx installed holdover, and is not on PATH"):
        check_removable(replace(plugin.context, python=home / "pipx/holdover/bin/python"))

    (home / ".codex/config.toml").write_text(f'[plugins."{PLUGIN}"]\n')
    done = holdover.run("uninstall", "codex", env={"PATH": ""}, check=False)
    assert done.returncode == 1 and f"`codex plugin remove {PLUGIN}`" in done.stderr
