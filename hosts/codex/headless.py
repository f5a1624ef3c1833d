"""Codex as a plain language model: one question, with no tools, hooks, servers or saved session."""

import json
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from hosts.shared.programs import Program
from plugin_core.network.llm import Reply, tokens_in

# The person's own configuration stays loaded, since it says which provider to use and how to sign in.
_FEATURES_OFF = """
apps browser_use code_mode code_mode_only computer_use daemon_auto_start goals hooks image_generation memories
multi_agent multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool tool_suggest unbounded_connection_retries
unified_exec view_image
"""
_OVERRIDES = {
    **{f"features.{name}": "false" for name in _FEATURES_OFF.split()},
    "agents.enabled": "false",
    "approval_policy": '"never"',
    "history.persistence": '"none"',
    "include_environment_context": "false",
    "include_permissions_instructions": "false",
    "notify": "[]",
    "project_doc_max_bytes": "0",
    "skills.include_instructions": "false",
    "tools.experimental_request_user_input.enabled": "false",
    "tools.update_plan.enabled": "false",
    "web_search": '"disabled"',
}
# A model's entry in Codex's catalogue gives it tools that no setting takes away.
_NO_TOOLS: dict[str, Any] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}
_EXEC = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only")
_WORD_JOINER = "\u2060"


def ask(program: Program, instructions: str, text: str, model: str) -> Reply:
    overrides = dict(_OVERRIDES)
    overrides["mcp_servers"] = _servers_switched_off(program, overrides)
    files = {"model_instructions_file": instructions, "model_catalog_json": _catalogue_without_tools(program)}
    for key, content in files.items():
        if content:
            (program.folder / key).write_text(content, "utf-8")
            overrides[key] = json.dumps(str(program.folder / key), ensure_ascii=False)
    plain = text.replace("$", f"${_WORD_JOINER}")  # "$name" would call up the skill of that name.
    done = _run(program, [*_EXEC, *([f"--model={model}"] if model else []), "-"], overrides, plain)

    answer, tokens, problem = "", None, done.stderr
    for line in done.stdout.split("\n"):
        with suppress(ValueError):
            match json.loads(line):
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                    answer = said.replace(_WORD_JOINER, "")
                case {"type": "turn.completed", **rest}:
                    tokens = tokens_in(rest.get("usage"))
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    problem = message
    if tokens is None and "max_output_tokens" not in problem:
        raise program.failure(problem)
    return Reply(answer, tokens or 0, is_cut=tokens is None)


def _servers_switched_off(program: Program, overrides: dict[str, str]) -> str:
    """An override is merged into the person's table, so each server has to be named."""
    listed = _run(program, ["mcp", "list", "--json"], overrides)
    try:
        names = [json.dumps(server["name"], ensure_ascii=False) for server in json.loads(listed.stdout)]
    except (LookupError, TypeError, ValueError) as error:
        raise program.failure(listed.stderr) from error
    return "{" + ",".join(f"{name}={{enabled=false}}" for name in names) + "}"


def _catalogue_without_tools(program: Program) -> str:
    """Empty in a release that cannot print its catalogue. The read-only sandbox still holds there."""
    try:
        models = json.loads(program.run(["debug", "models"]).stdout)["models"]
        return json.dumps({"models": [model | _NO_TOOLS for model in models]}) if models else ""
    except (LookupError, TypeError, ValueError):
        return ""


def _run(
    program: Program, command: Sequence[str], overrides: dict[str, str], text: str = ""
) -> "subprocess.CompletedProcess[str]":
    """Codex refuses to start with a setting that its release lacks, so each such is taken out of `overrides`."""
    while True:
        done = program.run([*(f"--config={key}={value}" for key, value in overrides.items()), *command], text)
        unknown = re.search(r"unknown configuration field `([^`]+)`", done.stderr) if done.returncode else None
        refused = [key for key in overrides if unknown and f"{key}.".startswith(f"{unknown[1]}.")]
        if not refused:
            return done
        for key in refused:
            del overrides[key]
