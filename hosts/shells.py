"""Telling a command that an agent runs in its shell from one that the person types."""

from collections.abc import Mapping

_SET_BY = {
    "CODEX_THREAD_ID": "codex",
    "CLAUDECODE": "claude-code",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "HERMES_SESSION_ID": "hermes",
    "CURSOR_AGENT": "cursor",
    "COPILOT_CLI": "vscode",
}


def host_of_shell(environment: Mapping[str, str]) -> str:
    """Empty for the person's own."""
    return next((host for variable, host in _SET_BY.items() if environment.get(variable)), "")
