"""Sessions that other tools start in the background to watch or summarise a person's. No person takes part in them.

They are known by their folders and prompts. Being headless says nothing, since people script Claude Code too.
"""

import re

from hosts.shared.reading import text_at
from plugin_core.util.jsonl import Row

_FOLDER = re.compile(r"claude-mem[^/\\]{0,255}[-/\\]observer-sessions|[-.]claude[-/\\]double-shot-latte")
_PROMPT = re.compile(
    r"\A\s*(?:You are a Claude-Mem\b|Hello memory agent, you are continuing to observe)"
    r"|<observed_from_primary_session>\s*<(?:what_happened|user_request|tool_name)>"
    r"|^Context: This summary will be shown in a list to help users and Claude choose",  # episodic-memory
    re.MULTILINE,
)


def is_observers_folder(folder: str) -> bool:
    """Takes a working folder, or the name that its transcripts are filed under."""
    return bool(_FOLDER.search(folder))


def is_observers_prompt(text: str) -> bool:
    """For a hook, which is not told how the session was started."""
    return bool(_PROMPT.match(text))


def is_from_observer(row: Row, text: str) -> bool:
    """A person at the keyboard may be quoting one of these tools."""
    is_interactive = text_at(row, "origin", "kind") == "human" or text_at(row, "entrypoint") in ("cli", "claude-vscode")
    # Older releases name no entry point. There, only a prompt that begins as one of these tools' counts.
    found = _PROMPT.search(text) if "entrypoint" in row else _PROMPT.match(text)
    return bool(found) and not is_interactive
