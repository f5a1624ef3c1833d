"""The checkpoint: this session's working state, given back after compaction. Summaries tend to lose exactly this."""

import re

from plugin_core.envelope import Line, Section, indented, label
from plugin_core.language.phrases import STANDING_INSTRUCTION
from plugin_core.language.specificity import is_follow_up
from plugin_core.records import Message
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import current
from plugin_core.util.text import clip, clip_middle, one_line

MAX_CHARACTERS = 6_000
_LOOKS_ONLY = re.compile(r"(?:ls|cat|cd|pwd|head|tail|grep|rg|find|wc|sed -n|git (?:status|diff|log|show))\b[^&;]*$")
_MOST_PROMPTS = 24
# For each role, how many of a session's first and of its last messages are read. None stands for any role.
_READ = {"user": (100, 1_000), "command": (0, 300), "edit": (0, 300), "plan": (0, 1), None: (0, 200)}


def working_messages(catalog: Catalog, host: str, session: str) -> list[Message]:
    """The part of a session that a checkpoint is made from, which does not grow with the session."""
    return catalog.with_keys(
        key for role, ends in _READ.items() for key in catalog.ends_of_session(host, session, role, *ends)
    )


def checkpoint_sections(
    catalog: Catalog, session: list[Message], heading: str = "This session's goal"
) -> list[Section]:
    holding = current(catalog, session)
    newest_first = [message for message in reversed(session) if message.id in holding]

    def of_role(role: str) -> list[Message]:
        return [message for message in newest_first if message.role == role]

    prompts = [prompt for prompt in of_role("user") if _is_instruction(prompt.text)]
    goal = prompts.pop() if prompts else None
    plans = [plan for plan in of_role("plan")[:1] if plan.text != Message.NO_OPEN_STEPS]
    return [
        Section(heading, [_quoted(goal, 800)] if goal else [], weight=4),
        Section("What the user said since, oldest first", _instructions(prompts), weight=4, reverse=True),
        Section("Open steps", [_bullet(step, [plan]) for plan in plans for step in plan.text.splitlines()]),
        Section("Files changed", [_bullet(file, edits) for file, edits in _by_text(of_role("edit")).items()]),
        Section("Commands that worked", _working(of_role("command"))),
    ]


def _is_instruction(prompt: str) -> bool:
    return bool(STANDING_INSTRUCTION.matches(prompt)) or (len(prompt) > 15 and not is_follow_up(prompt))


def _instructions(newest_first: list[Message]) -> list[Line]:
    """The latest prompts, and those that lay down a rule however long ago, within the section's usual room."""
    by_importance = newest_first[:2] + sorted(
        newest_first[2:], key=lambda prompt: not STANDING_INSTRUCTION.matches(prompt.text)
    )
    kept, room = set(), MAX_CHARACTERS // 2 - 400
    for prompt in by_importance[:_MOST_PROMPTS]:
        if (room := room - len(_quoted(prompt, 400).text)) >= 0:
            kept.add(prompt.id)
    return [_quoted(prompt, 400) for prompt in newest_first if prompt.id in kept]


def _working(newest_first: list[Message]) -> list[Line]:
    """A turn stores each outcome of a command once, so a failure that comes last may have been put right since."""
    runs = _by_text(newest_first)
    worked = _by_text([command for command in newest_first if command.exit_code == 0])
    texts = [text for text in worked if not _LOOKS_ONLY.match(text)]
    return [_bullet(f"{text} (it has also failed)" if runs[text][0].exit_code else text, runs[text]) for text in texts]


def _by_text(messages: list[Message]) -> dict[str, list[Message]]:
    grouped: dict[str, list[Message]] = {}
    for message in messages:
        grouped.setdefault(message.text, []).append(message)
    return grouped


def _quoted(message: Message, limit: int) -> Line:
    whole = len(message.text) <= limit
    return Line(
        f"{label(message)} {indented(clip_middle(message.text, limit))}", (message.id,) if whole else (), (message.id,)
    )


def _bullet(text: str, sources: list[Message]) -> Line:
    return Line(f"- {clip(one_line(text), 200)}", quoted=tuple(message.id for message in sources))
