"""What a host meets first as the plugin's MCP server: `server.py HOST STATE_FOLDER`.

A host asks for the tools once, and does not wait long, while holdover may take minutes to be installed. So this lists
them at once, and hands the connection to the real server at the first call that finds holdover installed. An earlier
call is told why it must wait. It cannot use the MCP library, which is among the things that are being installed.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

_SERVER = json.loads(Path(__file__).with_name("server.json").read_bytes())
_UNKNOWN_METHOD = {"code": -32601, "message": "Method not found"}


def serve(host: str, state: Path) -> None:
    greeting: list[bytes] = []
    for line in sys.stdin.buffer:
        try:
            message = json.loads(line)
            method = message["method"]
        except (ValueError, LookupError, TypeError):
            continue
        if method in ("initialize", "notifications/initialized"):
            greeting.append(line)
        if method == "tools/call" and greeting and os.access(python := _read(state / "python"), os.X_OK):
            _hand_over([python, "-I", "-m", "holdover", "mcp", "--host", host], greeting, line)
            return
        if "id" in message:
            result = _result(method, message.get("params") or {}, state)
            outcome = {"error": _UNKNOWN_METHOD} if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}), flush=True)


def _result(method: str, parameters: dict[str, Any], state: Path) -> dict[str, Any] | None:
    match method:
        case "initialize":
            return {
                "protocolVersion": parameters.get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "holdover", "version": "0"},
                "instructions": _SERVER["instructions"],
            }
        case "tools/list":
            return {"tools": _SERVER["tools"]}
        case "tools/call":
            return {"isError": True, "content": [{"type": "text", "text": f"Nothing was done. {_why_not(state)}"}]}
        case "ping":
            return {}
    return None


def _why_not(state: Path) -> str:
    if failure := _read(state / "failure"):
        return f"{failure} The next session tries again."
    if (state / "log").exists():
        return "holdover is still setting itself up. Try again in a few minutes."
    return "holdover is not set up yet. That begins when a session starts with the plugin's hooks trusted."


def _hand_over(command: list[str], greeting: list[bytes], call: bytes) -> None:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        _pass_on(greeting[:1], server.stdin)
        server.stdout.readline()  # The host has had our answer to that.
        requests = chain(greeting[1:], [call], sys.stdin.buffer)
        threading.Thread(target=_pass_on_and_close, args=(requests, server.stdin), daemon=True).start()
        _pass_on(server.stdout, sys.stdout.buffer)
    os._exit(server.returncode)  # An orderly exit would wait for the thread that reads our input.


def _pass_on(lines: Iterable[bytes], stream: IO[bytes]) -> None:
    for line in lines:
        stream.write(line)
        stream.flush()


def _pass_on_and_close(lines: Iterable[bytes], stream: IO[bytes]) -> None:
    with stream:
        _pass_on(lines, stream)


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\n") if path.exists() else ""


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
