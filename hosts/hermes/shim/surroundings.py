# holdover:shim
"""What Hermes knows but does not pass to a plugin. These are its internals, so each has a fallback."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any


def working_folder() -> str:
    """Ask on the turn's own thread: a gateway keeps each session's folder in a context variable."""
    return str(_call("agent.runtime_cwd", "resolve_agent_cwd") or _call("os", "getcwd") or "")


def hermes_home() -> str:
    return str(_call("hermes_constants", "get_hermes_home") or Path(__file__).absolute().parents[2])


def gateway_session_key() -> str:
    return str(_call("gateway.session_context", "get_session_env", "HERMES_SESSION_KEY") or "")


def slot_is_ours() -> bool:
    """In doubt it is: saying nothing is better than saying everything twice."""
    config = _call("hermes_cli.config", "load_config")
    if not isinstance(config, dict):
        return True
    memory = config.get("memory")
    return isinstance(memory, dict) and memory.get("provider") == "holdover"


def memory_is_switched_off() -> bool:
    """`--ignore-rules` stops memory providers, but not hooks."""
    return os.environ.get("HERMES_IGNORE_RULES") == "1"


def _call(module: str, function: str, *arguments: str) -> Any:
    try:
        return getattr(import_module(module), function)(*arguments)
    except Exception:
        return None
