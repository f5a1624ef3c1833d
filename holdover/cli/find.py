"""recall, find, ask, show, list, sessions and explore."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli import access
from holdover.cli.access import AllProjects, Hosts, Id, Kinds, Limit, Offset, ProjectName, Session, Since, Tags, Until
from holdover.cli.canvas import write_canvas
from holdover.cli.output import Json, ago, emit, say, show_item, show_rest, show_summaries, warn
from plugin_core.util.saved_text import decode_lines
from plugin_core.util.text import clip, counted, one_line
from plugin_core.util.times import parse_time

Question = Annotated[str, typer.Argument(help="What to look for.")]


def recall(
    query: Annotated[str, typer.Argument(help='What to look for. "-" reads one query a line from standard input.')],
    limit: Limit = 10,
    offset: Offset = 0,
    project: ProjectName = None,
    all_projects: AllProjects = False,
    deep: Annotated[bool, typer.Option("--deep", help="Rerank with a cross-encoder: slower and better.")] = False,
    hosts: Hosts = None,
    kinds: Kinds = None,
    tags: Tags = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    branch: Annotated[str | None, typer.Option(metavar="B", help="Only what was said and done on this branch.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only exchanges that read or edited this file or folder.")
    ] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Judge what was current on this date.")] = None,
    as_json: Json = False,
) -> None:
    """Search this project's memory and your global notes.

    \b
    holdover recall "why did we drop redis?"
    holdover recall ERR_POOL_EXHAUSTED --all-projects --since "last month"
    holdover recall "rounding" --file src/cart.py --branch main
    """
    options: dict[str, Any] = {"limit": limit, "offset": offset, "deep": deep, "as_of": as_of}
    options |= {"project": project, "all_projects": all_projects, "session": session, "branch": branch, "file": file}
    options |= {"hosts": hosts, "kinds": kinds, "tags": tags, "since": since, "until": until}
    notices = set()
    for text in (line.text.strip() for line in decode_lines(sys.stdin.buffer)) if query == "-" else [query]:
        blank_line = query == "-" and not text
        result: dict[str, Any] = (
            {"query": "", "hits": []} if blank_line else access.ask("recall", query=text, **options)
        )
        if (notice := result.get("notice")) and notice not in notices:
            notices.add(notice)
            warn(notice)
        emit(result, as_json, _show_hits)


def find(
    query: Question,
    limit: Limit = 10,
    project: ProjectName = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Search in several wordings, which the language model writes. Needs the `llm` setting.

    \b
    holdover find "what made the deploys slow?"
    """
    emit(access.ask("find", query=query, limit=limit, project=project, all_projects=all_projects), as_json, _show_hits)


def ask(query: Question, project: ProjectName = None, all_projects: AllProjects = False, as_json: Json = False) -> None:
    """Have the language model answer from memory, with citations. Needs the `llm` setting.

    \b
    holdover ask "why do we pin the charting library?"
    """

    def show_answer(result: dict[str, Any]) -> None:
        say(f"{result['answer']}\n")
        show_summaries(result["citations"])

    emit(access.ask("ask", query=query, project=project, all_projects=all_projects), as_json, show_answer)


def show(
    id: Id,
    span: Annotated[str, typer.Option(help='Around a message: "message", "exchange" or "session".')] = "exchange",
    limit: Limit = 100,
    offset: Offset = 0,
    as_json: Json = False,
) -> None:
    """Show a note, or a message with the rest of its exchange.

    \b
    holdover show mq3k7c2xw5abd --span session
    """

    def show_whole(item: dict[str, Any]) -> None:
        for each in item["messages"] or [item]:
            show_item(each, each["text"])
        for link in item["links"]:
            say(f"{link['source']} {link['relation']} {link['target']}")
        for name in item.get("attachments", ()):
            say(f"attached: {name}")
        show_rest(item, offset + limit)
        say(item["file"], "dim")

    emit(access.ask("read", id=id, span=span, limit=limit, offset=offset), as_json, show_whole)


def list_(
    limit: Limit = 20,
    offset: Offset = 0,
    project: ProjectName = None,
    all_projects: AllProjects = False,
    hosts: Hosts = None,
    kinds: Kinds = None,
    tags: Tags = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """List the latest memories, and count them by kind.

    \b
    holdover list --kind decision
    """

    def show_list(result: dict[str, Any]) -> None:
        show_summaries(result["items"])
        say(", ".join(f"{kind}: {count:,}" for kind, count in result["counts"].items()) or "Nothing here yet.", "dim")
        show_rest(result, offset + limit)

    filters: dict[str, Any] = {"project": project, "all_projects": all_projects, "session": session}
    filters |= {"hosts": hosts, "kinds": kinds, "tags": tags, "since": since, "until": until}
    emit(access.ask("browse", limit=limit, offset=offset, **filters), as_json, show_list)


def sessions(
    limit: Limit = 20,
    offset: Offset = 0,
    project: ProjectName = None,
    all_projects: AllProjects = False,
    hosts: Hosts = None,
    since: Since = None,
    as_json: Json = False,
) -> None:
    """List the latest sessions, from every host.

    \b
    holdover sessions --host codex
    """

    def show_sessions(result: dict[str, Any]) -> None:
        for each in result["sessions"]:
            about = (ago(parse_time(each["time"])), each["host"], counted(each["messages"], "message"), each["project"])
            author = each.get("author") and f"by {each['author']}"
            say(f"{each['session']}  {' · '.join(filter(None, (*about, author, each.get('branch'))))}", "cyan")
            say(f"  {each['title'] or each['summary']}")
            if each["outcome"]:
                say(f"  Outcome: {clip(each['outcome'], 200)}", "dim")
            if each["open_steps"]:
                say(f"  Open: {clip('; '.join(each['open_steps']), 200)}", "dim")
            say("")
        if not result["sessions"]:
            say("No sessions here yet.")
        show_rest(result, offset + limit)

    filters: dict[str, Any] = {"project": project, "all_projects": all_projects, "hosts": hosts, "since": since}
    emit(access.ask("sessions", limit=limit, offset=offset, **filters), as_json, show_sessions)


def explore(
    id: Id,
    depth: Annotated[int, typer.Option(metavar="N", help="How many links to follow, up to 5.")] = 1,
    relation: Annotated[str, typer.Option(metavar="R", help="Only links of this type.")] = "",
    canvas: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw up to 100 of them as JSON Canvas.")] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    as_json: Json = False,
) -> None:
    """Walk a note's links, and list notes on the same subject.

    \b
    holdover explore "Billing rules" --depth 2
    holdover explore "Billing rules" --canvas Billing.canvas
    """

    def show_graph(result: dict[str, Any]) -> None:
        show_summaries([result["start"], *result["nodes"]])
        for edge in result["edges"]:
            say(f"{edge['source']} {edge['relation']} {edge['target']}")
        show_rest(result, offset + limit)
        if result["similar"]:
            say("\nSimilar, and not linked (`holdover revise ID --link-similar` links them):\n", "dim")
            show_summaries(result["similar"])

    result = access.ask("explore", id=id, depth=depth, relation=relation, limit=100 if canvas else limit, offset=offset)
    if canvas:
        drawn = counted(write_canvas(canvas, result), "card")
        rest = " Farther notes were left out." if result["has_more"] else ""
        emit(result, as_json, lambda _: say(f"Wrote {drawn} to {canvas}.{rest}"))
    else:
        emit(result, as_json, show_graph)


def _show_hits(result: dict[str, Any]) -> None:
    for hit in result["hits"]:
        show_item(hit, clip(one_line(hit["match"]), 400), result["query"])
    if not result["hits"]:
        say("Nothing found. Try other words, or --all-projects.")
