"""Write docs/reference.md from the code, or with --print, print it."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
PAGE = CHECKOUT / "docs" / "reference.md"

_OPENING = """\
# Reference

Written by `scripts/reference.py`. This page is holdover's public surface, together with the [vault format](vault.md),
the [server's routes](server.md), `python -I -m holdover.hook HOST [--home DIR]`, and the keys that `--json` prints.
Later releases add to it and keep what is here working. The Python packages, the worker's socket, the viewer's routes
and the wording of messages are internal.

Commands exit with 0, with 1 after an error that they explain, and with 2 for wrong usage. `holdover COMMAND --help`
explains each option, and `holdover --install-completion` sets up your shell.

`recall --json` prints `{"query", "hits", "total_count", "has_more"}`. A hit is one note or one message, with `id`,
`kind`, `text`, `project` (null if global), `host`, `session`, `message_id`, `time`, `status` and `score`, among others.
In lists, a text over 20,000 characters is cut in the middle; `show` gives it whole.
"""


def page() -> str:
    parts = [_OPENING, "## Commands\n", "| Command | Purpose |", "|---|---|", *_commands()]
    parts += ["\n## MCP tools\n", "Lists hold 20 by default and 100 at most, and give `total_count` and `has_more`.\n"]
    parts += ["| Tool | Purpose | Arguments | Effect |", "|---|---|---|---|", *_tools()]
    parts += ["\n## Settings\n", "`HOLDOVER_<NAME>` overrides `config.toml`, which overrides the default.\n"]
    parts += ["`HOLDOVER_NOW`, in ISO 8601, stops the clock for one hook or command. It is for replays and tests.\n"]
    parts += ["| Setting | Default | Meaning |", "|---|---|---|", *_settings()]
    parts += [
        '\nA `[projects."NAME"]` table takes `capture`, `recall`, `workspace` and `aliases`:'
        " see [projects](recall.md#projects)."
    ]
    return "\n".join(parts) + "\n"


def _commands(group: Any = None, prefix: str = "") -> Iterator[str]:
    import typer

    from holdover.cli import build_app

    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        is_group = hasattr(command, "commands")
        if not is_group or command.invoke_without_command:
            usage = " ".join([prefix + name, *map(_usage, command.params)])
            purpose = " ".join((command.help or "").partition("\n\n")[0].split())
            yield f"| `{usage}` | {purpose} |"
        if is_group:
            yield from _commands(command, f"{prefix}{name} ")


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        word = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
    else:
        word = "/".join([parameter.opts[0], *parameter.secondary_opts])
        word += "" if parameter.is_flag else f" {parameter.metavar or parameter.name.upper()}"
    return word if parameter.required else f"[{word}]"


def _tools() -> Iterator[str]:
    from plugin_core.mcp.tools import build_server

    for tool in asyncio.run(build_server(lambda *_, **__: {}, version="").list_tools()):
        hints = tool.annotations
        effect = (
            "reads" if hints and hints.read_only_hint else "changes" if hints and hints.destructive_hint else "adds"
        )
        fields = tool.input_schema["properties"].items()
        arguments = (f"`{name}`" + (f" ({', '.join(each['enum'])})" if "enum" in each else "") for name, each in fields)
        yield f"| `{tool.name}` | {tool.description} | {', '.join(arguments)} | {effect} |"


def _settings() -> Iterator[str]:
    from plugin_core.settings import MEANINGS, Settings

    for name, meaning in MEANINGS.items():
        default = json.dumps(getattr(Settings, name)).removesuffix(".0")
        yield f"| `{name}` | {f'`{default}`' if len(default) < 50 else 'see `holdover config --init`'} | {meaning} |"


if __name__ == "__main__":
    development = CHECKOUT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if sys.prefix == sys.base_prefix and development.exists():  # This interpreter lacks holdover's dependencies.
        sys.exit(subprocess.run([development, *sys.argv], check=False).returncode)
    if "--print" in sys.argv:
        sys.stdout.buffer.write(page().encode())
    else:
        PAGE.write_bytes(page().encode())
