"""Telling a script's or a scheduler's prompt from a person's.

Newer releases say what set off each turn. Older ones say only what opened the thread, which a person may have resumed.
"""

import re

from hosts.shared.reading import dict_at, text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row

_SCHEDULED = re.compile(r"\s*(?:<heartbeat>\s*<automation_id>|Automation: [^\n]*\nAutomation ID: )")


def opener_of(meta: Row) -> str:
    """Empty for a person's thread. The SDK runs `codex exec`, and other front ends use the app server."""
    if meta.get("thread_source") == "automation":
        return "automation"
    if meta.get("source") != "exec":
        return ""
    return "sdk" if text_at(meta, "originator").startswith("codex_sdk") else "exec"


def follow_trigger(task_started: Row, cursor: Cursor) -> None:
    attribution = dict_at(task_started, "payload", "turn_attribution")
    cursor["trigger"] = text_at(attribution, "turn_trigger") if attribution else None


def is_scripted(prompt: str, cursor: Cursor) -> bool:
    """For a prompt that begins a turn, before the cursor has counted it."""
    opener, trigger = cursor.get("opener"), cursor.get("trigger")
    if is_scheduled(prompt) or (trigger or "").startswith("automation"):
        return True
    # A script on the SDK seldom sends a second prompt, and a person in a front end often does.
    if opener in ("automation", "sdk"):
        return not cursor.get("turns")
    return (opener if trigger is None else trigger) == "exec"


def is_scheduled(prompt: str) -> bool:
    """By what the app puts around it, which is all that a hook or an older rollout has."""
    return bool(_SCHEDULED.match(prompt))
