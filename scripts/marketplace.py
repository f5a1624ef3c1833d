"""Write the files that make this repository a marketplace for Claude Code and Codex.

They come from the installers' own plans, so run this after changing a hook list, a skill or a tool.
"""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from installers.protocol import Installer

CHECKOUT = Path(__file__).resolve().parents[1]
WRITTEN_FOLDERS = (".agents/plugins", ".claude-plugin", ".codex-plugin", "plugins/claude-code", "plugins/codex")

_ABOUT = {"name": "holdover", "description": "One local memory for all of your coding agents"}
# Codex fills in no variable for a server, and one that it starts in the plugin's folder cannot tell the project.
_FIND_IN_CODEX = (
    'for root in "${CODEX_HOME:-$HOME/.codex}"/plugins/cache/holdover/holdover/*; '
    'do exec sh "$root/plugins/run.sh" mcp codex; done'
)


def files() -> dict[str, str]:
    """Each plugin is the whole repository, since a host copies only a plugin's folder, and set-up needs the source."""
    from hosts.shared.skills import SKILLS, render
    from installers import claude_code, codex

    in_claude_code = _planned(claude_code, "CLAUDE_PLUGIN_ROOT")
    [(name, server)] = in_claude_code[".mcp.json"]["mcpServers"].items()
    server |= {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/plugins/run.sh", "mcp", claude_code.NAME]}
    # By the name that `install` gives it, so that with both in place Codex starts only one.
    codex_server = {"command": "sh", "args": ["-c", _FIND_IN_CODEX], "env_vars": ["CODEX_HOME", "HOLDOVER_HOME"]}
    data = {
        ".claude-plugin/marketplace.json": {
            **_ABOUT,
            "owner": {"name": "holdover"},
            "plugins": [{**_ABOUT, "source": "./"}],
        },
        ".claude-plugin/plugin.json": _manifest(claude_code.NAME),
        "plugins/claude-code/hooks.json": in_claude_code["hooks.json"],
        "plugins/claude-code/mcp.json": {"mcpServers": {name: server}},
        ".agents/plugins/marketplace.json": {
            "name": _ABOUT["name"],
            "plugins": [{"name": _ABOUT["name"], "source": {"source": "local", "path": "./"}}],
        },
        ".codex-plugin/plugin.json": _manifest(codex.NAME),
        "plugins/codex/hooks.json": _planned(codex, "PLUGIN_ROOT")["hooks.json"],
        "plugins/codex/mcp.json": {"mcpServers": {"holdover": codex_server}},
        "plugins/server.json": _server_description(),
    }
    skills = {
        f"plugins/{host}/skills/{skill.name}/SKILL.md": render(skill, substitutes=host == claude_code.NAME)
        for host in (claude_code.NAME, codex.NAME)
        for skill in SKILLS
    }
    return {path: json.dumps(each, indent=2) + "\n" for path, each in data.items()} | skills


def _manifest(host: str) -> dict[str, str]:
    """With no version, each commit counts as an update."""
    folder = f"./plugins/{host}"
    return {**_ABOUT, "hooks": f"{folder}/hooks.json", "mcpServers": f"{folder}/mcp.json", "skills": f"{folder}/skills"}


def _planned(installer: "Installer", root_variable: str) -> dict[str, Any]:
    """The JSON files that `install` would write, by name, with run.sh for the hooks' command and one hook more."""
    from installers.edits import BEFORE_TOOL
    from installers.protocol import Context
    from installers.writer.preview import snippets

    def command(job: str) -> str:
        # An update or a removal can take the script from under an open session, and sh's exit 2 would block prompts.
        return f'sh "${{{root_variable}}}/plugins/run.sh" {job} {installer.NAME}; exit 0'

    class ThroughScript(Context):
        def shell_command(self, argv: Sequence[str]) -> str:
            return command("before-tool" if BEFORE_TOOL in argv else "hook")

    context = ThroughScript({}, Path("python"), Path("home"), windows=False, host_folder=CHECKOUT / "no such folder")
    texts = snippets(installer.plan(context))
    planned = {path.name: json.loads(text) for path, text in texts.items() if path.suffix == ".json"}
    set_up = {"type": "command", "command": command("set-up"), "timeout": 10}
    planned["hooks.json"]["hooks"]["SessionStart"].append({"hooks": [set_up]})
    return planned


def _server_description() -> dict[str, Any]:
    from plugin_core.mcp.tools import build_server

    server = build_server(lambda *_, **__: {}, version="")
    tools = [
        tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in asyncio.run(server.list_tools())
    ]
    return {"instructions": server.instructions, "tools": tools}


def files_on_disk() -> list[Path]:
    return [path for folder in WRITTEN_FOLDERS for path in (CHECKOUT / folder).rglob("*") if path.is_file()]


def write() -> None:
    wanted = {CHECKOUT / name: text for name, text in files().items()}
    for path in set(files_on_disk()) - set(wanted):
        path.unlink()
    for path, text in wanted.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


if __name__ == "__main__":
    development = CHECKOUT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if sys.prefix == sys.base_prefix and development.exists():  # This interpreter lacks holdover's dependencies.
        sys.exit(subprocess.run([development, *sys.argv], check=False).returncode)
    write()
