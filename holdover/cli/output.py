"""Printing. Stored text is never taken for markup, and cannot steer the terminal."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plugin_core.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_json(data: Any) -> None:
    print(json.dumps(data), flush=True)


def emit(result: dict[str, Any], as_json: bool, show: Callable[[dict[str, Any]], None]) -> None:
    (print_json if as_json else show)(result)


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
