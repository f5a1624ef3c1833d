"""Checking and redacting what a caller wants written into a note."""

from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, TypedDict

from plugin_core import envelope
from plugin_core.calls.arguments import About
from plugin_core.calls.call import Call, Data
from plugin_core.calls.selection import as_stored, moment
from plugin_core.errors import HoldoverError
from plugin_core.records import KINDS
from plugin_core.redaction import redact
from plugin_core.store.withholding import Withholding
from plugin_core.util.text import clip, one_line, printable

MAX_TEXT_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 300
MAX_TAGS = MAX_FILES = 50
_WORDED = {
    "text",
    "append",
    "title",
    "summary",
    "tags",
    "name",
    "state",
    "in_folder",
    "files",
    "quote",
    "answer",
    "check",
}
_ENTITIES = ("person", "organisation", "organization", "team", "device")


class Fields(TypedDict, total=False):
    """What `remember` and `revise` take alike."""

    title: Annotated[str, About("A name for links to use.", "TEXT")]
    summary: Annotated[str, About("One line to stand for it in lists.", "TEXT")]
    tags: Annotated[Sequence[str], About("A tag.", "T", "--tag")]
    valid_from: Annotated[str, About("It holds from this date.", "DATE")]
    valid_until: Annotated[str, About("It holds to the end of this date.", "DATE")]
    in_folder: Annotated[str, About("It is about this folder, from the top of the repository.", "PATH", "--folder")]


def without_private_words(call: Call, operation: str, arguments: Data) -> Data:
    """An agent may repeat in a note what it was told in private. We cannot be sure which of its sessions is asking."""
    if not call.host or operation not in ("remember", "revise", "name_thread", "save_review"):
        return arguments
    state, clean = call.store.state, dict(arguments)
    for context in call.live_sessions():
        hide = Withholding(state, context.host, context.session).hide_private
        for name in clean.keys() & _WORDED:
            value = clean[name]
            clean[name] = hide(value) if isinstance(value, str) else value and [hide(element) for element in value]
    return clean


def checked_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise HoldoverError(
            f"A note holds at most {MAX_TEXT_CHARACTERS:,} characters. Split it, or ingest it as a document."
        )
    if not (clean := redact(envelope.strip(text)).replace("\r\n", "\n")):
        raise HoldoverError("The note is empty. Say what to remember.")
    return clean


def checked_line(text: str) -> str:
    return clip(one_line(printable(redact(text[: MAX_LINE_CHARACTERS * 50]))), MAX_LINE_CHARACTERS)


def checked_files(call: Call, paths: Sequence[str]) -> tuple[str, ...]:
    """From the top of the repository, where they lie in it."""
    if len(paths) > MAX_FILES:
        raise HoldoverError(f"A note names at most {MAX_FILES} files. Name their folder instead.")
    stored = (checked_line(as_stored(path, call.working_folder())).removeprefix("./") for path in paths if path.strip())
    return tuple(dict.fromkeys(stored))


def checked_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that were given, under a note's own names for them. An empty value clears its field."""
    fields = {name: value for name, value in given.items() if value is not None}
    for name in fields.keys() & {"title", "summary"}:
        fields[name] = checked_line(fields[name])
    for name in fields.keys() & {"valid_from", "valid_until"}:
        fields[name] = moment(fields[name], name, end=name == "valid_until") if fields[name] else None
    if (start := fields.get("valid_from")) and (end := fields.get("valid_until")) and end <= start:
        raise HoldoverError("valid_until must come after valid_from.")
    if "in_folder" in fields:
        fields["folder"] = _checked_folder(fields.pop("in_folder"))
    if "pin" in fields:
        fields["pinned"] = bool(fields.pop("pin"))
    if "kind" in fields:
        fields["kind"] = fields["kind"].strip().lower()
        if fields["kind"] in _ENTITIES:
            fields["tags"], fields["kind"] = [fields["kind"], *fields.get("tags", ())], "entity"
        if fields["kind"] not in KINDS:
            raise HoldoverError(f"There is no kind named {clip(fields['kind'], 30)}. Use one of: {', '.join(KINDS)}.")
    if "tags" in fields:
        if len(fields["tags"]) > MAX_TAGS:
            raise HoldoverError(f"A note has at most {MAX_TAGS} tags.")
        fields["tags"] = tuple(dict.fromkeys(filter(None, map(_checked_tag, fields["tags"]))))
    return fields


def _checked_folder(folder: str) -> str:
    path = PureWindowsPath(checked_line(folder))  # It reads either kind of slash.
    if path.anchor or ".." in path.parts:
        raise HoldoverError(
            f"Give the folder from the top of the repository, such as apps/web, not {clip(folder, 60)}."
        )
    return "/".join(path.parts)


def _checked_tag(tag: str) -> str:
    """A filter compares it with the tag as it is typed again, so the spaces inside it stay."""
    line = " ".join(printable(redact(tag[: MAX_LINE_CHARACTERS * 50])).splitlines())
    return clip(line.strip().lstrip("#"), MAX_LINE_CHARACTERS)
