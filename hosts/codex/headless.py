"""Codex as a plain language model: one question, with no tools, hooks, servers or saved session."""

import json
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from hosts.shared.accounts import Account
from hosts.shared.programs import Program
from hosts.shared.reading import dicts_at, object_in, text_at
from plugin_core.network.llm import Reply, tokens_in
from plugin_core.util.times import now

TITLE = "Codex"
SMALL_MODEL = "its small model"
_SMALL = re.compile(r"-(?:luna|mini)$")
# The person's own configuration stays loaded, since it says which provider to use and how to sign in.
_FEATURES_OFF = """
apps browser_use code_mode code_mode_only computer_use daemon_auto_start fast_mode goals hooks image_generation
memories multi_agent multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool tool_suggest
unbounded_connection_retries unified_exec view_image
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
_LIMITED = re.compile(r"(?i)usage limit|spend cap|out of credits|quota exceeded|rate limit|status:? 429")
_NO_SUCH_MODEL = re.compile(r"(?i)status:? (?:40[034]|503)|\bmodel\b")
_WORD_JOINER = "\u2060"


def ask(program: Program, account: Account, models: Sequence[str], instructions: str, text: str) -> Reply:
    overrides = _OVERRIDES | {"model_provider": json.dumps(account.facts["provider"])}
    profile = [f"--profile={name}"] if (name := account.facts.get("profile")) else []
    overrides["mcp_servers"] = _servers_switched_off(program, profile, overrides)
    catalogue = _catalogue(program)
    without_tools = json.dumps({"models": [model | _NO_TOOLS for model in catalogue]}) if catalogue else ""
    for key, content in {"model_instructions_file": instructions, "model_catalog_json": without_tools}.items():
        if content:
            (program.folder / key).write_text(content, "utf-8")
            overrides[key] = json.dumps(str(program.folder / key), ensure_ascii=False)
    plain = text.replace("$", f"${_WORD_JOINER}")  # "$name" would call up the skill of that name.

    known, problem = [model.get("slug") for model in catalogue], ""
    for model in _worth_trying(models, catalogue, account):
        # A local model may refuse any mention of effort.
        effort = {"model_reasoning_effort": '"low"'} if model in known else {}
        command = [*_EXEC, *profile, *([f"--model={model}"] if model else []), "-"]
        if isinstance(outcome := _outcome(_run(program, command, overrides | effort, plain)), Reply):
            return outcome
        if _LIMITED.search(problem := outcome):
            raise program.limited(problem, _seconds_to_wait(problem))
        if not _NO_SUCH_MODEL.search(problem):
            break
    raise program.failure(problem)


def _worth_trying(models: Sequence[str], catalogue: list[dict[str, Any]], account: Account) -> list[str]:
    """A provider is asked for OpenAI's small model only if it is known to serve OpenAI's models."""
    listed = sorted(catalogue, key=lambda model: model.get("priority", 0))
    small = [model["slug"] for model in listed if model.get("visibility") == "list" and _SMALL.search(model["slug"])]
    is_openai = account.facts["provider"] == "openai" and "definition" not in account.facts
    offered = small[:1] if is_openai or any(model["slug"] in models for model in catalogue) else []
    return list(dict.fromkeys(each for model in models for each in (offered if model == SMALL_MODEL else [model])))


def _outcome(done: "subprocess.CompletedProcess[str]") -> Reply | str:
    """A text says what went wrong."""
    answer, problem = "", done.stderr
    for line in done.stdout.split("\n"):
        with suppress(ValueError):
            match json.loads(line):
                case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                    answer = said.replace(_WORD_JOINER, "")
                case {"type": "turn.completed", **rest}:
                    return Reply(answer, tokens_in(rest.get("usage")))
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    problem = message
    is_cut, is_input_cut = "max_output_tokens" in problem, "context window" in problem
    return Reply(answer, 0, is_cut, is_input_cut) if is_cut or is_input_cut else problem


def _seconds_to_wait(problem: str) -> float | None:
    """Codex gives the local time to the minute, with the date unless it is today's."""
    if not (found := re.search(r"again at (?:(\w+ \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)", problem)):
        return None
    present = datetime.fromtimestamp(now())
    date = found[1] + found[2] if found[1] else f"{present:%b %d, %Y}"
    with suppress(ValueError):
        reset = datetime.strptime(f"{date} {found[3]}", "%b %d, %Y %I:%M %p") + timedelta(minutes=1)
        return max((reset - present).total_seconds(), 0)
    return None


def _servers_switched_off(program: Program, profile: list[str], overrides: dict[str, str]) -> str:
    """An override is merged into the person's table, so each server has to be named."""
    listed = _run(program, [*profile, "mcp", "list", "--json"], overrides)
    try:
        names = [json.dumps(server["name"], ensure_ascii=False) for server in json.loads(listed.stdout)]
    except (LookupError, TypeError, ValueError) as error:
        raise program.failure(listed.stderr) from error
    return "{" + ",".join(f"{name}={{enabled=false}}" for name in names) + "}"


def _catalogue(program: Program) -> list[dict[str, Any]]:
    """Empty in a release that cannot print it. The read-only sandbox still holds there."""
    listed = dicts_at(object_in(program.run(["debug", "models"]).stdout), "models")
    return [model for model in listed if text_at(model, "slug")]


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
