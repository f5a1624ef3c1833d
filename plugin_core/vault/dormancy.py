"""Which notes a search may find but no agent is given unasked: those that are finished with, or say nothing."""

import re
from pathlib import PurePosixPath

from plugin_core.language.properties import COMPLETION, FILING, FINISHED, TASK, WITHDRAWN, YES
from plugin_core.records import Note
from plugin_core.vault.properties import types_of
from plugin_core.vault.templates import PLACEHOLDER

TEMPLATE = "it is a template"
_FINISHED = "it is finished with"
_EMPTY = "it has nothing to say"

_CHECKBOX = re.compile(r"(?m)^[ \t>]{0,24}[-*+] +\[(.)\] +\S.*")
_UNSPOKEN = re.compile(
    r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)"  # Comments.
    r"|^```(?:dataview(?:js)?|base|query|tasks)\b.*?(?:^```|\Z)"  # Queries, whose results only Obsidian has.
    r"|^#{1,6}[ \t][^\n]*|^[^\n]+\n={3,}$"  # Headings.
    r"|!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\([^()\n]*\)"  # Embeds and images.
    r"|(?<!\S)#[^\W\d][\w/-]*|\[![\w-]+\]|^[ \t]*\d+\.[ \t]*$",  # Tags, the kinds of callouts, and empty items.
    re.DOTALL | re.MULTILINE,
)
_BARE_LABEL = re.compile(r"(?m)^[\w \t*>-]{1,40}:[:* \t]*$")
_LINK = re.compile(r"\[\[[^\[\]\n]*\]\]")


def dormancy_of(note: Note, name: str, is_ours: bool) -> str:
    """The reason, or nothing. What was saved through us was meant to be kept, whatever it looks like."""
    if _is_finished(note, name):
        return _FINISHED
    return "" if _states_facts(note) or (is_ours and note.text) or _has_words(note.text) else _EMPTY


def _is_finished(note: Note, name: str) -> bool:
    """`status: done` ends a task. On a book or a project it is one more fact."""
    fields = dict(note.properties)
    status = fields.get("status") or fields.get("state", "")
    if note.kind in ("decision", "preference"):
        return bool(WITHDRAWN.matches(status))
    marks = _CHECKBOX.findall(note.text)
    is_ticked = bool(marks) and set(marks) <= set("xX-")
    if not any(
        map(TASK.matches, (note.kind, *types_of(note.properties), *note.tags, *PurePosixPath(name).parent.parts))
    ):
        return is_ticked and not _states_facts(note) and not _has_words(_CHECKBOX.sub("", note.text))
    completions = (value for field, value in fields.items() if COMPLETION.matches(field))
    is_completed = any(YES.matches(value) or re.match(r"\W*\d{4}-\d\d", value) for value in completions)
    return is_completed or bool(FINISHED.matches(status) if status else is_ticked)


def _states_facts(note: Note) -> bool:
    return bool(note.summary) or any(not FILING.matches(field) for field, _ in note.properties)


def _has_words(text: str) -> bool:
    """A link says something after a label, as in "Owner: [[Priya]]", and neither does alone."""
    rest = _BARE_LABEL.sub("", _UNSPOKEN.sub("", PLACEHOLDER.sub("", text)))
    return bool(re.search(r"[^\W_]", _LINK.sub("", rest)))
