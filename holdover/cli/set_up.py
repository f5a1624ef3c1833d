"""doctor, pause and unpause."""

import os
from dataclasses import asdict
from enum import StrEnum
from itertools import product
from typing import Annotated

import typer

from holdover import doctor as checkup
from holdover.cli.output import Json, ago, print_json, say, warn
from holdover.sweep import keep_out_paused_memories
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.projects import own_tables, project_at
from plugin_core.settings import Settings, load_settings, save_setting
from plugin_core.store.state import State
from plugin_core.util.times import iso

_STYLES = {"ok": "", "note": "yellow", "problem": "red"}
_FAULTS_SHOWN = 15


class Switch(StrEnum):
    CAPTURE = "capture"
    RECALL = "recall"


Only = Annotated[Switch | None, typer.Argument(help="Just one of the two. Default: both.")]
Here = Annotated[bool, typer.Option("--here", help="Only for this folder's project.")]


def pause(only: Only = None, here: Here = False) -> None:
    """Stop capture and recall. What is said meanwhile is never stored.

    \b
    holdover pause
    holdover pause capture --here
    """
    say(f"Paused {_switch(only, here, on=False)}. `{_undoing(only, here)}` undoes this.")


def unpause(only: Only = None, here: Here = False) -> None:
    """Start capture and recall again.

    \b
    holdover unpause --here
    """
    home = Home.locate()
    keep_out_paused_memories(home, os.environ)
    say(f"Turned on {_switch(only, here, on=True)}.")
    settings = load_settings(home, os.environ)
    for name in [only] if only else list(Switch):
        if remedy := _still_off(name, only, settings):
            warn(f"Here {name} is still off, {remedy}.")


def _undoing(only: Switch | None, here: bool) -> str:
    return " ".join(filter(None, ("holdover unpause", only, "--here" if here else "")))


def _still_off(name: Switch, only: Switch | None, settings: Settings) -> str:
    """Why, and what ends that. Empty if it is on."""
    if not getattr(settings, name):
        if (origin := settings.origins[name]).startswith("HOLDOVER_"):
            return f"since {origin} is set"
        return f"as for all projects. `{_undoing(only, here=False)}` turns it on"
    project = project_at(os.getcwd(), settings)
    for table in (table for table in project.config_tables if not getattr(settings.projects[table], name)):
        if table in own_tables(project):
            return f"for this project. `{_undoing(only, here=True)}` turns it on"
        return f"as for all of {table}. Run `{_undoing(only, here=True)}` there"
    return ""


def _switch(only: Switch | None, here: bool, on: bool) -> str:
    home = Home.locate()
    project = project_at(os.getcwd(), load_settings(home, os.environ)) if here else None
    # It may have been paused under an earlier name.
    tables: list[str | None] = [*((on and own_tables(project)) or [project.name])] if project else [None]
    names = [only] if only else list(Switch)
    state = State(home.state)
    record_pauses(home, state)
    for name, table in product(names, tables):
        save_setting(home, name.value, on, table)
        record_pauses(home, state)
    return f"{' and '.join(names)} for {project.name if project else 'all projects'}"


def doctor(
    clear: Annotated[bool, typer.Option("--clear", help="Forget the recorded faults first.")] = False,
    as_json: Json = False,
) -> None:
    """Check search and each host, and list recorded faults. Exits 1 if something is broken now.

    \b
    holdover doctor
    """
    home = Home.locate()
    if clear:
        checkup.clear_faults(home)
    findings = checkup.examine(home)
    faults = checkup.recorded_faults(home)
    healthy = all(finding.level != "problem" for finding in findings)
    if as_json:
        listed = [asdict(fault) | {"time": iso(fault.time)} for fault in faults]
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings], "faults": listed})
    else:
        for finding in findings:
            say(f"{finding.level:<8} {finding.subject:<12} {finding.detail}", _STYLES[finding.level])
        if faults:
            say("\nRecorded faults, latest first (`holdover doctor --clear` forgets them):")
        elif healthy:
            say("\nNo faults.")
        for fault in faults[:_FAULTS_SHOWN]:
            repeats = f", {fault.count} times" if fault.count > 1 else ""
            say(f"  {ago(fault.time)}{repeats}: {fault.place}: {fault.detail}")
        if len(faults) > _FAULTS_SHOWN:
            say(f"  and {len(faults) - _FAULTS_SHOWN} more, which --json lists")
    raise typer.Exit(0 if healthy else 1)
