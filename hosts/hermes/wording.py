"""Telling what a person or the agent said from what Hermes wrote around it. Nothing but the wording marks either."""

import re

from hosts.shared.skills import holds_expansion

_NUDGES = (
    "[System: ",
    "[Your active task list was preserved",
    "You've reached the maximum number of tool-calling iterations",
    "You just executed tool calls but returned",
    "Continue from the compressed conversation context",
)
_NOTICES = ("[IMPORTANT: ", "[ASYNC DELEGATION ", "[Continuing toward ")
_NOTES_IN_FRONT = re.compile(r"\A(?:\[(?:System note: |Note: model was just switched ).*?\](?:\n+|\Z))+", re.DOTALL)
_ATTACHMENTS = re.compile(r"\n\n(?:--- (?:Attached Context|Context Warnings) ---|<memory-context>)\n.*", re.DOTALL)
_IMAGE_LINE = re.compile(r"^\[(?:screenshot|Attached image — [^\]\n]*)\]$\n?", re.MULTILINE)

_SKILL = re.compile(r'\[IMPORTANT: The user has invoked the "([^"\n]+)"( (?:stacked )?skill bundle)?')

_RESULT_HEADING = re.compile(
    r"^--- (?:RESULT|[✓✗] TASK \d++/\d++(?s:(?!\n--- [✓✗] TASK ).)*?\(status=[^\n]{0,400}\)) ---\n", re.MULTILINE
)
_TRACE_LINE = re.compile(r"^Full live transcript \(.*", re.MULTILINE)

_SUMMARY = re.compile(
    r"\A(?:\[PRIOR CONTEXT [^\n]*\n(?P<before>.*)\[END OF PRIOR CONTEXT [^\n]{0,400}\s{0,80}+)?"
    r"(?:\[CONTEXT COMPACTION[^\n]*|\[CONTEXT SUMMARY\]:)(?P<summary>.*?)"
    r"(?:--- END OF CONTEXT SUMMARY [^\n]*(?P<after>.*))?\Z",
    re.DOTALL,
)


def split_summary(text: str) -> tuple[str, str]:
    """A message's own text, and the compaction summary that it is or that was merged into it."""
    match = _SUMMARY.match(text)
    return ((match["before"] or match["after"] or "").strip(), match["summary"].strip()) if match else (text, "")


def is_nudge(text: str) -> bool:
    """Hermes prods the model in the user's name, within a turn."""
    return text.startswith(_NUDGES)


def is_our_command(text: str) -> bool:
    return bool(_SKILL.match(_NOTES_IN_FRONT.sub("", text)) and holds_expansion(text))


def typed_in(text: str) -> str:
    """What the person typed to produce this prompt. Empty if Hermes began the turn by itself."""
    text = _NOTES_IN_FRONT.sub("", text)
    if skill := _SKILL.match(text):
        text = f"/{skill[1].lstrip('/')} {_bundle_request(text) if skill[2] else _skill_request(text)}"
    elif text.startswith(_NOTICES + _NUDGES):
        return ""
    return _IMAGE_LINE.sub("", _ATTACHMENTS.sub("", text)).strip()


def reports_in(text: str) -> list[str]:
    """Subagents that ran in the background report through a prompt, which begins by repeating their tasks."""
    text = _NOTES_IN_FRONT.sub("", text)
    results = _RESULT_HEADING.split(text)[1:] if text.startswith("[ASYNC DELEGATION ") else []
    return [_TRACE_LINE.sub("", result).strip() for result in results]


def _skill_request(text: str) -> str:
    _, found, request = text.rpartition("alongside the skill invocation: ")
    return request.partition("\n\n[Runtime note:")[0] if found else ""


def _bundle_request(text: str) -> str:
    return text.partition("\n\n[Loaded as part of the ")[0].partition("\nUser instruction: ")[2]
