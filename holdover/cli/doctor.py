"""doctor."""

from dataclasses import asdict
from typing import Annotated

import typer

from holdover import checkup
from holdover.cli.display import ago
from holdover.cli.output import Json, print_json, say
from plugin_core.home import Home
from plugin_core.times import iso

_STYLES = {"ok": "", "note": "yellow", "problem": "red"}
_FAULTS_SHOWN = 15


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
    healthy = all(each.level != "problem" for each in findings)
    if as_json:
        listed = [asdict(fault) | {"time": iso(fault.time)} for fault in faults]
        print_json({"ok": healthy, "checks": [asdict(each) for each in findings], "faults": listed})
    else:
        for each in findings:
            say(f"{each.level:<8} {each.subject:<12} {each.detail}", _STYLES[each.level])
        say("\nRecorded faults, latest first (`holdover doctor --clear` forgets them):" if faults else "\nNo faults.")
        for fault in faults[:_FAULTS_SHOWN]:
            repeats = f", {fault.count} times" if fault.count > 1 else ""
            say(f"  {ago(fault.time)}{repeats}: {fault.place}: {fault.detail}")
        if len(faults) > _FAULTS_SHOWN:
            say(f"  and {len(faults) - _FAULTS_SHOWN} more, which --json lists")
    raise typer.Exit(0 if healthy else 1)
