"""MCP written out by hand, for a server that is started by the very command that an install wrote."""

import json
import subprocess


def call_tool(command, product, name, **arguments):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=product.project, env=product.env, stdin=pipe, stdout=pipe) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}},
        ):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            process.stdin.flush()
            while "id" in message and (reply := json.loads(process.stdout.readline())).get("id") != message["id"]:
                pass
    return reply["result"]["content"][0]["text"]
