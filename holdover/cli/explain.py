"""why, stats and view."""

import os
import threading
from contextlib import suppress
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.output import Json, ago, emit, say, show_rest, show_summaries
from holdover.review_status import status_lines
from plugin_core.errors import HoldoverError
from plugin_core.forgetting import mute as muting
from plugin_core.home import Home
from plugin_core.operations import (
    status,
)
from plugin_core.util.text import clip, counted, one_line
from plugin_core.util.times import parse_time

_EXPLAINED = 3
"""Of the candidates that were held back, only the best have their evidence listed."""


@options_of(status.why, without="limit offset")
def why(
    listing: Annotated[bool, typer.Option("--list", help="List the latest prompts instead.")] = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Show what a prompt was given, what was held back, and why.

    \b
    holdover why
    holdover why --list
    """

    def report(result: status.Explained) -> None:
        for prompt in result["prompts"]:
            (_show_line if listing else _show_reasons)(prompt)
        if not result["prompts"]:
            say("No prompt has been searched in this project yet.")

    emit(ask(status.why, limit=20 if listing else 1, **given), as_json, report)


@options_of(muting.mute, muting.list_muted)
def mute(as_json: Json = False, **given: Any) -> None:
    """Mark a memory as not useful, so that it is never injected again. It is kept, and a search still finds it.

    \b
    holdover mute mq3k7c2xw5abd
    holdover mute mq3k7c2xw5abd --undo
    """

    ids, undo = given.pop("ids"), given.pop("undo")

    def report_change(result: muting.Muted) -> None:
        show_summaries(result["items"])
        say("Agents may be given this again." if undo else "This will not be injected again. --undo takes that back.")

    def report_list(result: muting.MutedPage) -> None:
        show_summaries(result["items"])
        show_rest(result, given)
        if not result["total_count"]:
            say("Nothing is marked as not useful.")

    if ids or undo:
        emit(ask(muting.mute, ids=ids, undo=undo), as_json, report_change)
    else:
        emit(ask(muting.list_muted, **given), as_json, report_list)


def stats(as_json: Json = False) -> None:
    """Show how often you repeated a rule, how much is stored, and what recall costs.

    \b
    holdover stats
    """
    emit(ask(status.stats), as_json, _show_stats)


def _show_line(prompt: status.Prompt) -> None:
    given = f"{prompt['characters']:,} chars" if prompt["characters"] else "silent"
    when, text = ago(parse_time(prompt["time"])), clip(one_line(prompt["prompt"]), 70)
    say(f"{prompt['number']:>6}  {when:<15} {given:<12} {text}")


def _show_reasons(prompt: status.Prompt) -> None:
    cue = {"file": "File read", "failure": "Failed command"}.get(prompt.get("cue", ""), "Prompt")
    say(f"{cue} {prompt['number']}, {ago(parse_time(prompt['time']))} in {prompt['host']}:", "bold")
    say(f"  {one_line(prompt['prompt']) or '(Its text was not kept.)'}\n")
    given = f"Injected {counted(prompt['characters'], 'character')}" if prompt["characters"] else "Said nothing"
    say(f"{given}, after {prompt['milliseconds']:.0f} ms in the worker.\n", "bold")
    if prompt["injected"]:
        say(f"{prompt['injected']}\n", "green")
    if prompt["candidates"] and (decision := prompt["decision"]):
        say(f"{decision}\n")
    if prompt.get("cleared"):
        say("The details were cleared by `forget` or `rescan`.")
        return
    if not prompt["candidates"]:
        say("Nothing was weighed: the prompt was a short follow-up, or nothing stored came near it.")
        return
    if cue != "Prompt":
        say("It was found by the file's name or the error's words, so nothing was weighed.", "dim")
        return
    for number, each in enumerate(prompt["candidates"]):
        is_given, confidence = each["outcome"] == "injected", each.get("confidence")
        margin = each["margin"] or 0
        sure = "" if confidence is None else f", {confidence:.0%} sure of {confidence - margin:.0%} needed"
        outcome = "injected as the later word on another" if is_given and each["margin"] is None else each["outcome"]
        say(f"{each['id']}  {outcome}{sure}", "green" if is_given else "")
        say(f"  {clip(each['summary'], 100)}", "dim")
        for part in each.get("parts", ()) if is_given or number < _EXPLAINED else ():
            say(f"  {part['adds']:>+6.1f}  {part['meaning']}")
    say("\nParts that add up to 0 make it 50% sure. The `recall_threshold` setting says how sure it must be.", "dim")
    if prompt["characters"]:
        say("If something was not useful, `holdover mute ID` keeps it from being injected again.", "dim")


def _show_stats(result: status.Stats) -> None:
    if weeks := result.get("repeats"):
        say("Times that you repeated a rule", "bold")
        for week in weeks:
            say(f"  Week of {week['week']}  {week['repeats']:>4,} in {counted(week['prompts'], 'prompt')}")
        say()
    say(
        ", ".join(
            map(counted, (result["notes"], result["messages"], result["sessions"]), ("note", "message", "session"))
        ),
        "bold",
    )
    for heading, group in (("By host", result["hosts"]), ("By project", result["projects"])):
        say(f"\n{heading:<44} {'sessions':>9} {'messages':>9} {'notes':>6}", "dim")
        for name, each in sorted(group.items(), key=lambda pair: -pair[1]["messages"]):
            say(f"{name[-44:]:<44} {each['sessions']:>9,} {each['messages']:>9,} {each['notes']:>6,}")
    recall = result["recall"]
    if recall["prompts"]:
        say(f"\nRecall spoke on {recall['spoke']:,} of the last {counted(recall['prompts'], 'prompt')}.")
        given, stored = recall["estimated_tokens_injected"], recall["estimated_tokens_searched"]
        say(f"It gave them {given:,} tokens in all, and {stored:,} are stored (estimates: 4 characters a token).")
        say(f"Time in the worker: median {recall['median_milliseconds']} ms, p95 {recall['p95_milliseconds']} ms.")
    fixed = result["estimated_fixed_tokens"]
    parts = ", ".join(f"{name} {count:,}" for name, count in fixed.items())
    say(f"\nEvery session carries up to about {sum(fixed.values()):,} tokens of holdover's own: {parts}.")
    if after_tools := recall.get("spoke_after_tools"):
        say(f"It spoke {counted(after_tools, 'time')} after a file was read or a command failed.")
    say("\nOn disk: " + ", ".join(f"{name} {_size(size)}" for name, size in result["bytes"].items()))
    say("\n".join(status_lines(result["review"])))
    if (llm := result["llm"]) and not result["review"]["is_on"]:
        used = f"{llm['tokens_today']:,} of {llm['cap']:,} tokens"
        say(f"Language model today: {used}, {counted(llm['calls_today'], 'call')}.")


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MB" if count >= 2**20 else f"{count / 2**10:,.0f} KB"


def view(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any free port.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the link without opening a browser.")] = False,
) -> None:
    """Search, read and correct the memory in a browser. It serves this machine only.

    \b
    holdover view
    holdover view --port 7410 --no-open
    """
    import webbrowser

    from holdover.viewer.server import Viewer

    try:
        viewer = Viewer(Home.locate(), os.getcwd(), port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise HoldoverError(f"Port {port} cannot be used ({reason}). Choose another with --port.") from error
    with suppress(KeyboardInterrupt):
        say(viewer.link, "bold")
        say("The link holds a key to your memory, so keep it to yourself. Ctrl-C stops the viewer.", "dim")
        if not no_open:  # In a thread, because some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(viewer.single_use_link(),), daemon=True).start()
        viewer.run([viewer.listener])
