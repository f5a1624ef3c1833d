"""recall, ask, show, list, sessions, explore and blame."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.canvas import write_canvas
from holdover.cli.output import Json, ago, emit, say, show_item, show_rest, show_summaries, warn
from plugin_core.calls.arguments import MAX_LIMIT
from plugin_core.calls.results import whereabouts
from plugin_core.operations import ask as asking
from plugin_core.operations import blame as blaming
from plugin_core.operations import (
    browse,
    links,
    read,
    search,
)
from plugin_core.util.saved_text import decode_lines
from plugin_core.util.text import clip, counted, one_line
from plugin_core.util.times import parse_time


@options_of(search.recall, limit=10)
def recall(
    reword: Annotated[
        bool, typer.Option("--reword", help="Also search in other words, which the `llm` setting's model writes.")
    ] = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Search this project's memory and your global notes.

    With "-" as the query, it reads one query a line from standard input.

    \b
    holdover recall "why did we drop redis?"
    holdover recall ERR_POOL_EXHAUSTED --all-projects --since "last month"
    holdover recall "rounding" --file src/cart.py --branch main
    """
    query, notices = given.pop("query"), set()
    for text in (line.text.strip() for line in decode_lines(sys.stdin.buffer)) if query == "-" else [query]:
        result = search.Found(query="", hits=[], notice=None, total_count=0, has_more=False)
        if text or query != "-":
            result = ask(asking.find if reword else search.recall, query=text, **given)
        if (notice := result.get("notice")) and notice not in notices:
            notices.add(notice)
            warn(notice)
        emit(result, as_json, _show_hits)


@options_of(asking.ask)
def ask_(as_json: Json = False, **given: Any) -> None:
    """Have the language model answer from memory, with citations. Needs the `llm` setting.

    \b
    holdover ask "why do we pin the charting library?"
    """

    def show_answer(result: asking.Answer) -> None:
        say(f"{result['answer']}\n")
        show_summaries(result["citations"])

    emit(ask(asking.ask, **given), as_json, show_answer)


@options_of(read.read, limit=100)
def show(as_json: Json = False, **given: Any) -> None:
    """Show a note, or a message with the rest of its exchange.

    \b
    holdover show mq3k7c2xw5abd --span session
    """

    def show_whole(item: read.Opened) -> None:
        for each in item["messages"] or [item]:
            show_item(each, each["text"])
        for link in item["links"]:
            say(f"{link['source']} {link['relation']} {link['target']}")
        for name in item.get("attachments", ()):
            say(f"attached: {name}")
        show_rest(item, given)
        say(item["file"], "dim")

    emit(ask(read.read, **given), as_json, show_whole)


@options_of(browse.browse)
def list_(as_json: Json = False, **given: Any) -> None:
    """List the latest memories, and count them by kind.

    \b
    holdover list --kind decision
    """

    def show_list(result: browse.Listing) -> None:
        show_summaries(result["items"])
        say(", ".join(f"{kind}: {count:,}" for kind, count in result["counts"].items()) or "Nothing here yet.", "dim")
        show_rest(result, given)

    emit(ask(browse.browse, **given), as_json, show_list)


@options_of(browse.sessions, without="kinds tags session")
def sessions(as_json: Json = False, **given: Any) -> None:
    """List the latest sessions, from every host.

    \b
    holdover sessions --host codex
    """

    def show_sessions(result: browse.Sessions) -> None:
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
        show_rest(result, given)

    emit(ask(browse.sessions, **given), as_json, show_sessions)


@options_of(links.explore)
def explore(
    canvas: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw up to 100 of them as JSON Canvas.")] = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Walk a note's links, and list notes on the same subject.

    \b
    holdover explore "Billing rules" --depth 2
    holdover explore "Billing rules" --canvas Billing.canvas
    """

    def show_graph(result: links.Neighbourhood) -> None:
        show_summaries([result["start"], *result["nodes"]])
        for edge in result["edges"]:
            say(f"{edge['source']} {edge['relation']} {edge['target']}")
        show_rest(result, given)
        if result["similar"]:
            say("\nSimilar, and not linked (`holdover revise ID --link-similar` links them):\n", "dim")
            show_summaries(result["similar"])

    if canvas:
        given["limit"] = MAX_LIMIT
    result = ask(links.explore, **given)
    if canvas:
        drawn = counted(write_canvas(canvas, result), "card")
        rest = " Farther notes were left out." if result["has_more"] else ""
        emit(result, as_json, lambda _: say(f"Wrote {drawn} to {canvas}.{rest}"))
    else:
        emit(result, as_json, show_graph)


@options_of(blaming.blame)
def blame(as_json: Json = False, **given: Any) -> None:
    """Show the instructions and decisions about a file, and the sessions that changed it and why.

    \b
    holdover blame src/generated/client.ts
    """

    def show_blame(result: blaming.Blame) -> None:
        if result["rulings"]:
            say("Instructions and decisions:\n", "bold")
        for ruling in result["rulings"]:
            show_item(ruling, ruling["match"])
        if result["changes"]:
            say(f"Changed in {counted(result['total_count'], 'session')}:\n", "bold")
        for change in result["changes"]:
            parts = {"File": change["text"], "Asked": change["match"], "Outcome": change["outcome"]}
            shown = {name: text for name, text in parts.items() if text not in ("", result["file"])}
            show_item(change, "\n".join(f"{name}: {text}" for name, text in shown.items()))
        if not (result["rulings"] or result["total_count"]):
            say(f"Memory has nothing on {result['file']}. To search by its name, use `holdover recall`.")
        show_rest(result, given)

    emit(ask(blaming.blame, **given), as_json, show_blame)


def _show_hits(result: search.Found) -> None:
    for hit in result["hits"]:
        show_item(hit, clip(one_line(hit["match"]), 400), result["query"], whereabouts(hit), hit.get("is_weak", False))
    if result["hits"] and all(hit.get("is_weak") for hit in result["hits"]):
        say("All of these are weak. Try other words, or --all-projects.")
    elif not (result["hits"] or result.get("notice")):
        say("Nothing found. Try other words, or --all-projects.")
