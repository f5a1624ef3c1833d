"""remember, revise, attach, forget and tend."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import AllProjects, Hosts, Id, Kinds, Limit, ProjectName, Session, Since, Tags, Until, ask
from holdover.cli.output import Json, emit, say, show_summaries
from plugin_core.errors import HoldoverError
from plugin_core.records import KINDS
from plugin_core.util.files import decode_or_refuse, read_limited
from plugin_core.util.text import counted
from plugin_core.vault import attachments

Title = Annotated[str | None, typer.Option(metavar="TEXT", help="A name for links to use.")]
Summary = Annotated[str | None, typer.Option(metavar="TEXT", help="One line to stand for it in lists.")]
ValidFrom = Annotated[str | None, typer.Option(metavar="DATE", help="It holds from this date.")]
ValidUntil = Annotated[str | None, typer.Option(metavar="DATE", help="It holds to the end of this date.")]
Folder = Annotated[
    str | None, typer.Option(metavar="PATH", help="It is about this folder, given from the top of the repository.")
]
Check = Annotated[
    str | None, typer.Option(metavar="JSON", help="For a rule: the moment at which it would be broken. See `rules`.")
]
Links = Annotated[list[str] | None, typer.Option(metavar="[RELATION:]ID", help="Such as refines:ID. May be repeated.")]

_GROUPS = {
    "duplicates": "May say the same",
    "contradictions": "May contradict each other",
    "unlinked": "Related, and not linked",
    "stale_tasks": "Tasks over 30 days old",
    "without_summary": "Long, with no summary",
    "missing_fields": "Without fields that others of their type have",
    "broken_links": "Links that lead nowhere",
}


def remember(
    text: Annotated[str, typer.Argument(help='What to remember. "-" reads it from standard input.')],
    kind: Annotated[str, typer.Option(metavar="K", help=f"One of: {', '.join(KINDS)}.")] = "fact",
    everywhere: Annotated[bool, typer.Option("--global", help="It holds in every project.")] = False,
    pin: Annotated[bool, typer.Option("--pin", help="Give it to every session at its start.")] = False,
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="The memory that this corrects.")] = None,
    title: Title = None,
    summary: Summary = None,
    tags: Tags = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    folder: Folder = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", metavar="ID", help="A message that it rests on. May be repeated.")
    ] = None,
    files: Annotated[
        list[str] | None, typer.Option("--file", metavar="PATH", help="A file that it is about. May be repeated.")
    ] = None,
    check: Check = None,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Save a note.

    \b
    holdover remember "We deploy on Tuesdays" --kind decision
    holdover remember "I prefer small commits" --kind preference --global
    """

    def report(note: dict[str, Any]) -> None:
        say(
            f"{'Saved' if note['saved'] else 'Already saved as'} {note['id']} for {note['project'] or 'every project'}."
        )
        if note["saved"] and (old := note["duplicate_of"]):
            say(f"{old} is much like it. If this replaces that: holdover revise {old} --superseded-by {note['id']}")
        if refused := note.get("check_refused"):
            say(f"{refused} The note is saved without it.")

    fields: dict[str, Any] = {"kind": kind, "title": title, "summary": summary, "tags": tags, "pin": pin}
    fields |= {"valid_from": valid_from, "valid_until": valid_until, "project": project, "everywhere": everywhere}
    fields |= {"in_folder": folder, "sources": sources, "files": files, "check": check}
    emit(ask("remember", text=_or_stdin(text), supersedes=supersedes, **fields), as_json, report)


def revise(
    id: Id,
    text: Annotated[str | None, typer.Option("--text", help='A new text. "-" reads it from standard input.')] = None,
    append: Annotated[str | None, typer.Option(metavar="TEXT", help="A paragraph to add.")] = None,
    kind: Annotated[str | None, typer.Option(metavar="K", help=f"One of: {', '.join(KINDS)}.")] = None,
    title: Title = None,
    summary: Summary = None,
    tags: Tags = None,
    pin: Annotated[
        bool | None, typer.Option("--pin/--unpin", help="Whether every session gets it at its start.")
    ] = None,
    everywhere: Annotated[bool | None, typer.Option("--global/--here", help="Where it holds.")] = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    superseded_by: Annotated[str | None, typer.Option(metavar="ID", help="The note that replaces it.")] = None,
    folder: Folder = None,
    check: Check = None,
    link: Links = None,
    unlink: Links = None,
    link_similar: Annotated[bool, typer.Option("--link-similar", help="Link it to its nearest neighbours.")] = False,
    as_json: Json = False,
) -> None:
    """Change or link a note. An empty value clears a field; the rest of its file stays as it is.

    \b
    holdover revise n4x7c2wq5abde --pin --link refines:"Billing rules"
    """
    fields: dict[str, Any] = {"append": append, "kind": kind, "title": title, "summary": summary, "tags": tags}
    fields |= {"in_folder": folder, "check": check}
    fields |= {"pin": pin, "everywhere": everywhere, "valid_from": valid_from, "valid_until": valid_until}
    fields |= {"superseded_by": superseded_by, "link": link, "unlink": unlink, "link_similar": link_similar}
    emit(ask("revise", id=id, text=text and _or_stdin(text), **fields), as_json, lambda note: show_summaries([note]))


def attach(id: Id, file: Path, as_json: Json = False) -> None:
    """Keep a copy of a file with a note. Text is redacted; other files are copied as they are.

    \b
    holdover attach "Network layout" diagram.png
    """
    data = attachments.redacted(read_limited(file, attachments.MAX_BYTES))  # Here too: it may go to a server.
    result = ask("attach", id=id, name=file.name, base64=attachments.encoded(data))
    emit(result, as_json, lambda note: say(f"Attached as {note['attachments'][-1]}."))


def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids that holdover showed.")] = None,
    exchange: Annotated[
        bool, typer.Option("--exchange", help="With each message, the rest of its exchange: request, work and answer.")
    ] = False,
    session: Session = None,
    project: Annotated[
        str | None, typer.Option(metavar="P", help='All of this project. "." is this folder\'s.')
    ] = None,
    all_projects: AllProjects = False,
    hosts: Hosts = None,
    kinds: Kinds = None,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Delete memories from the vault and the index, for good. No sweep brings them back.

    \b
    holdover forget mq3k7c2xw5abd --exchange
    holdover forget --project acme/shop --until 2025-12-31
    """
    if ids and all(map(attachments.is_name, ids)):
        _forget_attachments(ids, yes, as_json)
        return
    chosen: dict[str, Any] = {"ids": ids, "session": session, "project": project, "all_projects": all_projects}
    chosen |= {"hosts": hosts, "kinds": kinds, "tags": tags, "since": since, "until": until}
    chosen |= {"whole_exchange": exchange or None}
    if not yes and (doomed := ask("forget", dry_run=True, **chosen))["total_count"]:
        count = counted(doomed["total_count"], "item")
        if not sys.stdin.isatty():
            raise HoldoverError(f"This would delete {count} for good. Add --yes to confirm.")
        show_summaries(doomed["forgotten"])
        _show_shortened(doomed)
        typer.confirm(f"Delete {count} for good?", abort=True)
    emit(ask("forget", **chosen), as_json, _show_forgotten)


def _show_forgotten(result: dict[str, Any]) -> None:
    say(f"Forgot {counted(result['total_count'], 'item')}.")
    _show_shortened(result)
    if result.get("still_clearing"):
        say("The last traces are being cleared from the index's files in the background.")


def _show_shortened(result: dict[str, Any]) -> None:
    if shortened := result.get("shortened"):
        say(f"Of {', '.join(shortened)}, what is not about the note is kept.")


def _forget_attachments(names: list[str], yes: bool, as_json: bool) -> None:
    count = counted(len(names), "attachment")
    if not yes and not sys.stdin.isatty():
        raise HoldoverError(f"This would delete {count} for good. Add --yes to confirm.")
    if yes or typer.confirm(f"Delete {count} for good?", abort=True):
        emit({"attachments": [ask("detach", id=name) for name in names]}, as_json, lambda _: say(f"Forgot {count}."))


def tend(project: ProjectName = None, limit: Limit = 20, as_json: Json = False) -> None:
    """List likely duplicates, contradictions, stale tasks and missing links. It changes nothing.

    \b
    holdover tend
    """

    def report(result: dict[str, Any]) -> None:
        groups = [(heading, result[name]) for name, heading in _GROUPS.items() if result[name]["items"]]
        for heading, group in groups:
            say(f"{heading} ({group['total_count']})", "bold")
            for item in group["items"]:
                notes = item.get("notes", [item] if "id" in item else [])
                lines = [f"  {note['id']}  {note['summary']}" for note in notes]
                lines += [f"  {item['type']}, lacking {', '.join(item['missing'])}"] if "missing" in item else []
                say("\n".join(lines or [f"  {item['source']}  [[{item['target']}]]"]) + "\n")
        say("An agent can work through these with its tend command." if groups else "Nothing needs tending.")

    emit(ask("tend", project=project, limit=limit), as_json, report)


def _or_stdin(text: str) -> str:
    return decode_or_refuse(sys.stdin.buffer.read(2**21), "the input") if text == "-" else text
