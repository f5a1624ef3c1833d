"""recall, remember, show and forget."""

import sys
from typing import Annotated, Any

import typer

from holdover.cli.display import show_item
from holdover.cli.output import Json, ProjectName, print_json, say, warn
from holdover.worker.client import ask
from plugin_core.errors import HoldoverError
from plugin_core.files import decode_text
from plugin_core.home import Home
from plugin_core.records import KINDS
from plugin_core.text import clip, counted, one_line


def recall(
    query: Annotated[str, typer.Argument(help='What to look for. "-" reads one query a line from standard input.')],
    limit: Annotated[int, typer.Option(metavar="N", help="The most hits to show, up to 100.")] = 10,
    project: ProjectName = None,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Add other projects, ranked lower.")] = False,
    deep: Annotated[bool, typer.Option("--deep", help="Rerank with a cross-encoder: slower and better.")] = False,
    host: Annotated[list[str] | None, typer.Option(metavar="H", help="Only what came from this host.")] = None,
    kind: Annotated[list[str] | None, typer.Option(metavar="K", help='"message", "note", or a kind of note.')] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help='Such as 2026-03-01 or "last week".')] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to the end of this date.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Judge what was current on this date.")] = None,
    as_json: Json = False,
) -> None:
    """Search this project's memory and your global notes.

    \b
    holdover recall "why did we drop redis?"
    holdover recall ERR_POOL_EXHAUSTED --all-projects --since "last month"
    """
    options: dict[str, Any] = {"limit": limit, "project": project, "all_projects": all_projects, "deep": deep}
    options |= {"hosts": host or [], "kinds": kind or [], "since": since, "until": until, "as_of": as_of}
    notices = set()
    for text in (decode_text(line).strip() for line in sys.stdin.buffer) if query == "-" else [query]:
        blank_line = query == "-" and not text
        result = {"query": "", "hits": []} if blank_line else ask(Home.locate(), "recall", query=text, **options)
        if (notice := result.get("notice")) and notice not in notices:
            notices.add(notice)
            warn(str(notice))
        if as_json:
            print_json(result)
        else:
            _show_hits(result, all_projects)


def remember(
    text: Annotated[str, typer.Argument(help='What to remember. "-" reads it from standard input.')],
    kind: Annotated[str, typer.Option(metavar="K", help=f"One of: {', '.join(KINDS)}.")] = "fact",
    everywhere: Annotated[bool, typer.Option("--global", help="It holds in every project.")] = False,
    pin: Annotated[bool, typer.Option("--pin", help="Give it to every session at its start.")] = False,
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="The memory that this corrects.")] = None,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Save a note.

    \b
    holdover remember "We deploy on Tuesdays" --kind decision
    holdover remember "I prefer small commits" --kind preference --global
    """
    text = decode_text(sys.stdin.buffer.read()) if text == "-" else text
    options: dict[str, Any] = {"kind": kind, "project": project, "everywhere": everywhere, "pin": pin}
    note = ask(Home.locate(), "remember", text=text, supersedes=supersedes, **options)
    if as_json:
        print_json(note)
    else:
        say(f"Saved {note['id']} for {note['project'] or 'every project'}.")


def show(id: Annotated[str, typer.Argument(help="An id that holdover showed.")], as_json: Json = False) -> None:
    """Show a note, or a message with the rest of its exchange.

    \b
    holdover show mq3k7c2xw5abd
    """
    item = ask(Home.locate(), "read", id=id)
    if as_json:
        print_json(item)
        return
    for each in item["messages"] or [item]:
        show_item(each, each["text"])
    say(item["file"], "dim")


def forget(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids that holdover showed.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Delete memories from the vault and the index, for good. No sweep brings them back.

    \b
    holdover forget mq3k7c2xw5abd
    """
    home = Home.locate()
    if not yes:
        doomed = ask(home, "forget", ids=ids, dry_run=True)["forgotten"]
        if not sys.stdin.isatty():
            raise HoldoverError(f"This would delete {counted(len(doomed), 'item')} for good. Add --yes to confirm.")
        for item in doomed[:20]:
            show_item(item, clip(one_line(item["text"]), 200))
        typer.confirm(f"Delete {counted(len(doomed), 'item')} for good?", abort=True)
    result = ask(home, "forget", ids=ids)
    if as_json:
        print_json(result)
    else:
        say(f"Forgot {counted(len(result['forgotten']), 'item')}.")


def _show_hits(result: dict[str, Any], all_projects: bool) -> None:
    for hit in result["hits"]:
        show_item(hit, clip(one_line(hit["match"]), 400), result["query"])
    if not result["hits"]:
        say("Nothing found." + ("" if all_projects else " To search other projects too, add --all-projects."))
