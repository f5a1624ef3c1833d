"""How a memory looks in the terminal."""

import re
import time
from typing import Any

from holdover.cli.output import console, say
from plugin_core.search.terms import terms_of
from plugin_core.text import counted, printable
from plugin_core.times import day, parse_time

_AGES = ((86_400, "day"), (3_600, "hour"), (60, "minute"))


def show_item(item: dict[str, Any], text: str, query: str = "") -> None:
    from rich.text import Text

    who = item.get("speaker") or item.get("role") or item["kind"]
    exit_code = None if item.get("exit_code") is None else f"exit {item['exit_code']}"
    details = (ago(parse_time(item["time"])), who, exit_code, item["host"], item["project"] or "global")
    heading = Text.assemble((item["id"], "bold cyan"), (printable(f"  {' · '.join(filter(None, details))}"), "dim"))
    if item.get("pinned"):
        heading.append("  pinned", "green")
    if item["status"] != "current":
        heading.append(printable(f"  {item['status']} by {item['superseded_by'] or ''}").removesuffix(" by "), "yellow")

    titled = f"{item['title']}\n{text}" if item.get("title") else text
    body = Text("\n".join(f"  {line}" for line in printable(titled).splitlines()))
    if wanted := set(terms_of(query)):
        for word in re.finditer(r"\w+", body.plain):
            if wanted.intersection(terms_of(word[0])):
                body.stylize("bold yellow", *word.span())
    console().print(heading, body, "", sep="\n")


def show_summaries(items: list[dict[str, Any]]) -> None:
    for item in items:
        show_item(item, item["summary"])


def show_rest(page: dict[str, Any], seen: int) -> None:
    if page["has_more"]:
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
