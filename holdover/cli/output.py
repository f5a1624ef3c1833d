"""Printing. Stored text is never taken for markup, and cannot steer the terminal."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plugin_core.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ProjectName = Annotated[
    str | None, typer.Option("--project", metavar="P", help="A project's name or folder. Default: this folder's.")
]


def print_json(data: Any) -> None:
    print(json.dumps(data), flush=True)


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
