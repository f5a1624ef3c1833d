"""remember, revise, attach, forget and tend."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.output import Json, emit, say, show_summaries
from plugin_core.calls.arguments import Id
from plugin_core.errors import HoldoverError
from plugin_core.forgetting import forget as forgetting
from plugin_core.operations import attachments as attached
from plugin_core.operations import notes
from plugin_core.operations import tend as tending
from plugin_core.util.files import decode_or_refuse, read_limited
from plugin_core.util.text import counted
from plugin_core.vault import attachments

_GROUPS = {
    "duplicates": "May say the same",
    "contradictions": "May contradict each other",
    "unlinked": "Related, and not linked",
    "stale_tasks": "Tasks over 30 days old",
    "without_summary": "Long, with no summary",
    "missing_fields": "Without fields that others of their type have",
    "broken_links": "Links that lead nowhere",
}


@options_of(notes.remember)
def remember(as_json: Json = False, **given: Any) -> None:
    """Save a fact, a decision or a rule.

    \b
    holdover remember "We deploy on Tuesdays" --kind decision
    holdover remember "I prefer small commits" --kind preference --global
    """

    def report(note: notes.Saved) -> None:
        say(
            f"{'Saved' if note['saved'] else 'Already saved as'} {note['id']} for {note['project'] or 'every project'}."
        )
        if note["saved"] and (old := note["duplicate_of"]):
            say(f"{old} is much like it. If this replaces that: holdover revise {old} --superseded-by {note['id']}")
        if refused := note.get("check_refused"):
            say(f"{refused} The note is saved without it.")

    emit(ask(notes.remember, **_with_stdin(given)), as_json, report)


@options_of(notes.revise)
def revise(as_json: Json = False, **given: Any) -> None:
    """Change or link a note. An empty value clears a field; the rest of its file stays as it is.

    \b
    holdover revise n4x7c2wq5abde --pin --link refines:"Billing rules"
    """
    emit(ask(notes.revise, **_with_stdin(given)), as_json, lambda note: show_summaries([note]))


@options_of()
def attach(id: Id, file: Path, as_json: Json = False) -> None:
    """Keep a copy of a file with a note. Text is redacted; other files are copied as they are.

    \b
    holdover attach "Network layout" diagram.png
    """
    data = attachments.redacted(read_limited(file, attachments.MAX_BYTES))  # Here too: it may go to a server.
    result = ask(notes.attach, id=id, name=file.name, base64=attachments.encoded(data))
    emit(result, as_json, lambda note: say(f"Attached as {note['attachments'][-1]}."))


@options_of(forgetting.forget)
def forget(
    project: Annotated[
        str | None, typer.Option(metavar="P", help='All of this project. "." is this folder\'s.')
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Delete memories from the vault and the index, for good. No sweep brings them back.

    \b
    holdover forget mq3k7c2xw5abd --exchange
    holdover forget --project acme/shop --until 2025-12-31
    """
    if (ids := given["ids"]) and all(map(attachments.is_name, ids)):
        _forget_attachments(ids, yes, as_json)
        return
    if not yes and (doomed := ask(forgetting.forget, dry_run=True, project=project, **given))["total_count"]:
        if sys.stdin.isatty():
            show_summaries(doomed["forgotten"])
            _show_shortened(doomed)
        _confirm(counted(doomed["total_count"], "item"))
    emit(ask(forgetting.forget, project=project, **given), as_json, _show_forgotten)


def _confirm(count: str) -> None:
    if not sys.stdin.isatty():
        raise HoldoverError(f"This would delete {count} for good. Add --yes to confirm.")
    typer.confirm(f"Delete {count} for good?", abort=True)


def _show_forgotten(result: forgetting.Forgotten) -> None:
    say(f"Forgot {counted(result['total_count'], 'item')}.")
    _show_shortened(result)
    if result.get("still_clearing"):
        say("The last traces are being cleared from the index's files in the background.")


def _show_shortened(result: forgetting.Forgotten) -> None:
    if shortened := result.get("shortened"):
        say(f"Of {', '.join(shortened)}, what is not about the note is kept.")


def _forget_attachments(names: list[str], yes: bool, as_json: bool) -> None:
    count = counted(len(names), "attachment")
    if not yes:
        _confirm(count)
    emit({"attachments": [ask(attached.detach, id=name) for name in names]}, as_json, lambda _: say(f"Forgot {count}."))


@options_of(tending.tend)
def tend(as_json: Json = False, **given: Any) -> None:
    """List likely duplicates, contradictions, stale tasks and missing links. It changes nothing.

    \b
    holdover tend
    """

    def report(result: Any) -> None:
        groups = [(heading, result[name]) for name, heading in _GROUPS.items() if result[name]["items"]]
        for heading, group in groups:
            say(f"{heading} ({group['total_count']})", "bold")
            for item in group["items"]:
                notes = item.get("notes", [item] if "id" in item else [])
                lines = [f"  {note['id']}  {note['summary']}" for note in notes]
                lines += [f"  {item['type']}, lacking {', '.join(item['missing'])}"] if "missing" in item else []
                say("\n".join(lines or [f"  {item['source']}  [[{item['target']}]]"]) + "\n")
        say("An agent can work through these with its tend command." if groups else "Nothing needs tending.")

    emit(ask(tending.tend, **given), as_json, report)


def _with_stdin(given: dict[str, Any]) -> dict[str, Any]:
    if given["text"] != "-":
        return given
    return given | {"text": decode_or_refuse(sys.stdin.buffer.read(2**21), "the input")}
