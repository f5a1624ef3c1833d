"""Only the worker pays for the models, and only its children for LanceDB."""

import json
import subprocess

import pytest

from tests.support.conversation import Conversation
from tests.support.processes import eventually

HEAVY = {"lancedb", "fastembed", "onnxruntime", "pyarrow"}


def start(holdover, *arguments):
    with (holdover.project / "imports.log").open("w") as log:
        command = [holdover.python, "-I", "-X", "importtime", "-m", *arguments]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=holdover.env, stdin=pipe, stdout=pipe, stderr=log, text=True)


def imported(holdover):
    lines = (holdover.project / "imports.log").read_text().splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_a_hook_is_light_without_a_worker_and_next_to_nothing_with_one(holdover):
    payload = json.dumps(Conversation(holdover).user("Hello.").payload("Stop"))
    start(holdover, "holdover.hook", "claude-code").communicate(payload, 60)
    assert "plugin_core" in imported(holdover)
    assert not imported(holdover) & {*HEAVY, "typer", "rich", "mcp"}

    holdover.settle()
    start(holdover, "holdover.hook", "claude-code").communicate(payload, 60)
    assert "holdover" in imported(holdover)
    assert not imported(holdover) & {*HEAVY, "plugin_core", "hosts", "json", "charset_normalizer"}


def test_help(holdover):
    assert "recall" in start(holdover, "holdover", "--help").communicate(timeout=60)[0]
    assert "typer" in imported(holdover) and not imported(holdover) & {*HEAVY, "mcp"}


def test_the_mcp_handshake(holdover):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with start(holdover, "holdover", "mcp") as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert "result" in json.loads(server.stdout.readline())
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        assert "recall" in [tool["name"] for tool in json.loads(server.stdout.readline())["result"]["tools"]]
    assert "mcp" in imported(holdover) and not imported(holdover) & HEAVY


def test_the_worker_searches_without_what_it_never_uses_and_without_telemetry(holdover):
    with start(holdover, "holdover.worker", holdover.root):
        try:
            eventually((holdover.root / "run" / "address").exists)
            holdover.ask("remember", text="Staging runs on walrus.")
            holdover.settle()
            assert holdover.found("which sea mammal hosts staging?") == ["Staging runs on walrus."]
        finally:
            holdover.stop()
    assert imported(holdover) & HEAVY == {"onnxruntime"} and not imported(holdover) & {"huggingface_hub", "urllib3"}
    assert not list(holdover.root.parent.rglob(".onnxruntime")), "its telemetry keeps a device id and a queue there"


@pytest.mark.parametrize(
    ("module", "spared"),
    [
        ("holdover.fallback", "pydantic plugin_core.operations"),
        ("holdover.worker.service", "pydantic plugin_core.operations"),
        ("holdover.remote.client.relay", "pydantic plugin_core.operations"),
        ("holdover.cli.find", "pydantic numpy httpx hosts.registry"),
        ("holdover.cli.keep", "pydantic numpy httpx hosts.registry"),
    ],
)
def test_a_prompt_and_an_everyday_command_do_not_import_what_they_do_not_need(holdover, module, spared):
    command = [holdover.python, "-I", "-c", f"import sys, {module}; print(*sys.modules)"]
    assert set(spared.split()).isdisjoint(subprocess.check_output(command, env=holdover.env, text=True).split())
