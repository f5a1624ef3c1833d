# holdover:shim
"""Running holdover: its hook client for events, and its MCP server for tools. No failure here reaches Hermes."""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
Process = subprocess.Popen[bytes]

HOOK_SECONDS = 7.0  # The hook gives up by itself after 6, and Hermes on `prefetch` after 8.
TOOL_SECONDS = 120.0
_TOOL_PREFIX = "holdover_"
_log = logging.getLogger("holdover")


def tool_schemas() -> list[Json]:
    try:
        return [tool | {"name": _TOOL_PREFIX + tool["name"]} for tool in _wiring()["tools"]]
    except Exception as error:
        _warn(error)
        return []


def ask(event: str, session: Json, **details: Any) -> Json:
    """The hook's answer, which is empty if there was none."""
    try:
        # Before a tool, the hook prints nothing unless a check is concerned.
        return _answer(_send(event, session | details), b"{}" if event == "before_tool" else b"")
    except Exception as error:
        _warn(error)
        return {}


def context_for(event: str, session: Json, **details: str) -> str:
    return str(ask(event, session, **details).get("context") or "")


def tell(event: str, session: Json) -> None:
    """Hermes does not wait for this, and the hook finishes even if Hermes exits first."""

    def collect(process: Process) -> None:
        with suppress(Exception):
            _answer(process)

    try:
        threading.Thread(target=collect, args=[_send(event, session)], daemon=True).start()
    except Exception as error:
        _warn(error)


def call_tool(name: str, arguments: Json, session: Json) -> str:
    """The result, as the JSON that Hermes expects of a tool."""
    try:
        if _answer(_send("access", session)).get("admitted") is not True:
            return json.dumps({"error": "holdover's memory is not available in this conversation."})
        if refusal := _refusal(name, arguments):
            return json.dumps({"error": refusal})
        reply = _call_over_mcp(name.removeprefix(_TOOL_PREFIX), arguments, session["cwd"])
        if "error" in reply:
            return json.dumps({"error": reply["error"]["message"]})
        text = "\n".join(block.get("text", "") for block in reply["result"]["content"])
        return json.dumps({"error" if reply["result"].get("isError") else "result": text}, ensure_ascii=False)
    except Exception as error:
        _warn(error)
        return json.dumps({"error": "holdover did not answer. The user can run `holdover doctor` to see why."})


def _refusal(name: str, arguments: Json) -> str:
    """Hermes runs a plugin's tools unasked, so those that delete, overwrite or fetch go through its approval gate."""
    if name.removeprefix(_TOOL_PREFIX) in _wiring()["approved"]:
        return ""
    try:
        from tools.approval import request_tool_approval  # type: ignore[import-not-found]
    except ImportError:
        return "This Hermes cannot ask the user about that tool. They can use the holdover command instead."
    verdict = request_tool_approval(name, f"{name} {json.dumps(arguments)[:300]}", rule_key=name)
    return "" if verdict.get("approved") else str(verdict.get("message") or "The user did not allow it.")


def _wiring() -> Json:
    return dict(json.loads(Path(__file__).with_name("holdover.json").read_bytes()))


def _send(event: str, fields: Json) -> Process:
    payload = json.dumps({"event": event, **fields}).encode()
    process = _start(_wiring()["before_tool" if event == "before_tool" else "hook"])
    with _killed_after(HOOK_SECONDS, process), suppress(OSError), _pipe(process.stdin) as stdin:
        stdin.write(payload)
    return process


def _answer(process: Process, silence: bytes = b"") -> Json:
    with _killed_after(HOOK_SECONDS, process), process:
        answer = dict(json.loads(_pipe(process.stdout).read() or silence))
    with suppress(Exception):  # Hermes has no channel for a plugin's notices, and may have replaced the stream.
        if answer.get("notice") and sys.stdout.isatty():
            print(f"  {answer['notice']}")
    return answer


def _call_over_mcp(tool: str, arguments: Json, folder: str) -> Json:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "hermes", "version": "1"}}
    # The server takes its working folder for the project.
    process = _start(_wiring()["mcp"], folder or None)
    with _killed_after(TOOL_SECONDS, process), process:
        _request(process, {"id": 1, "method": "initialize", "params": hello})
        _write(process, {"method": "notifications/initialized"})
        call = {"name": tool, "arguments": arguments}
        return _request(process, {"id": 2, "method": "tools/call", "params": call})


def _request(process: Process, message: Json) -> Json:
    _write(process, message)
    replies = map(json.loads, _pipe(process.stdout))
    return dict(next(reply for reply in replies if reply.get("id") == message["id"]))


def _write(process: Process, message: Json) -> None:
    _pipe(process.stdin).write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    _pipe(process.stdin).flush()


def _start(argv: list[str], folder: str | None = None) -> Process:
    """Out of reach of the terminal's Ctrl-C and hang-up, and with no window of its own."""
    return subprocess.Popen(
        argv,
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


@contextmanager
def _killed_after(seconds: float, process: Process) -> Iterator[None]:
    timer = threading.Timer(seconds, process.kill)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _pipe(stream: IO[bytes] | None) -> IO[bytes]:
    assert stream is not None
    return stream


def _warn(error: Exception) -> None:
    """The error's own text could quote the conversation."""
    _log.warning("holdover did not answer (%s). Run `holdover doctor`.", type(error).__name__)
