"""doctor, pause and unpause."""

import os
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from holdover import doctor as checkup
from holdover.cli.output import Json, ago, print_json, say, warn
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.projects import project_at
from plugin_core.settings import load_settings, save_setting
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
    say(f"Paused {_switch(only, here, on=False)}. `holdover unpause` undoes this.")


def unpause(only: Only = None, here: Here = False) -> None:
    """Start capture and recall again.

    \b
    holdover unpause --here
    """
    say(f"Turned on {_switch(only, here, on=True)}.")
    settings = load_settings(Home.locate(), os.environ)
    tables = project_at(os.getcwd(), settings).config_tables
    for name, is_on in ((Switch.CAPTURE, settings.captures(tables)), (Switch.RECALL, settings.recalls(tables))):
        if not is_on and only in (None, name):
            warn(f"Here {name} is still off, by another setting. `holdover config` shows it.")


def _switch(only: Switch | None, here: bool, on: bool) -> str:
    home = Home.locate()
    project = project_at(os.getcwd(), load_settings(home, os.environ)).name if here else None
    names = [only] if only else list(Switch)
    state = State(home.state)
    record_pauses(home, state)
    for name in names:
        save_setting(home, name.value, on, project)
        record_pauses(home, state)
    return f"{' and '.join(names)} for {project or 'all projects'}"


def doctor(
    clear: Annotated[bool, typer.Option("--clear", help="Forget the recorded faults first.")] = False,
    as_json: Json = False,
) -> None:
    """Write and recall a real note, check each host, and list recorded faults. Exits 1 if something is broken now.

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
