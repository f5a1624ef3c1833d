"""Printing. Stored text is never taken for markup, and cannot steer the terminal."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from plugin_core.language.terms import terms_of
from plugin_core.records import properties_line
from plugin_core.util.text import counted, printable
from plugin_core.util.times import day, parse_time

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

    from plugin_core.calls.results import Described, Page

Result = TypeVar("Result")
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_AGES = ((86_400, "day"), (3_600, "hour"), (60, "minute"))


def print_json(data: Any) -> None:
    print(json.dumps(data), flush=True)


def emit(result: Result, as_json: bool, show: Callable[[Result], None]) -> None:
    if as_json:
        print_json(result)
    else:
        show(result)


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style or None)


def warn(text: str) -> None:
    console(stderr=True).print(printable(text), style="yellow")


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """On standard error, and only in a terminal."""
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        yield progress


def show_item(item: "Described", text: str, query: str = "", where: Sequence[str] = (), is_weak: bool = False) -> None:
    from rich.text import Text

    who = item.get("speaker") or item.get("role") or item["kind"]
    who += f" by {item['author']}" if item.get("author") else ""
    exit_code = None if item.get("exit_code") is None else f"exit {item['exit_code']}"
    details = (ago(parse_time(item["time"])), who, exit_code, item["host"], item["project"] or "global", *where)
    heading = Text.assemble((item["id"], "bold cyan"), (printable(f"  {' · '.join(filter(None, details))}"), "dim"))
    if is_weak:
        heading.append("  weak match", "yellow")
    if item.get("pinned"):
        heading.append("  pinned", "green")
    if item.get("is_candidate"):
        heading.append("  not in force", "yellow")
    elif item["status"] != "current":
        heading.append(printable(f"  {item['status']} by {item['superseded_by'] or ''}").removesuffix(" by "), "yellow")

    properties = properties_line(item.get("properties", {}).items())
    repeats_them = (
        properties and not item["text"] and properties.startswith(text.removesuffix("…"))
    )  # As a summary does.
    titled = "\n".join(filter(None, (item.get("title"), properties, "" if repeats_them else text)))
    body = Text("\n".join(f"  {line}" for line in printable(titled).splitlines()), "dim" if is_weak else "")
    if wanted := set(terms_of(query)):
        for word in re.finditer(r"\w+", body.plain):
            if wanted.intersection(terms_of(word[0])):
                body.stylize("bold yellow", *word.span())
    console().print(heading, body, "", sep="\n")


def show_summaries(items: Sequence["Described"]) -> None:
    for item in items:
        show_item(item, item["summary"])


def show_rest(page: "Page", given: dict[str, Any]) -> None:
    if page["has_more"]:
        seen = given["offset"] + given["limit"]
        say(f"{page['total_count'] - seen:,} more. To see them, add --offset {seen}.", "dim")


def ago(then: float) -> str:
    """Relative for the last month, and a date after that."""
    seconds = time.time() - then
    if not -60 < seconds < 30 * 86_400:
        return day(then)
    for length, unit in _AGES:
        if (count := int(seconds // length)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"
