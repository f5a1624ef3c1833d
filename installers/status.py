"""How things stand with each host, for `doctor`. Nothing here writes."""

from dataclasses import dataclass, replace
from pathlib import Path

from installers import INSTALLERS
from installers.marketplace import has_plugin, plugin_problems
from installers.protocol import Context, Installer
from installers.wired import is_wired
from installers.writer.changes import to_install, to_restore
from installers.writer.formats import read_if_present
from installers.writer.receipt import parse_receipt, receipt_path
from plugin_core.errors import HoldoverError


@dataclass(frozen=True)
class HostStatus:
    name: str
    title: str
    detected: bool
    installed: bool
    problems: list[str]
    advice: list[str]
    """Worth knowing, though nothing is broken."""


def host_statuses(context: Context) -> list[HostStatus]:
    return [host_status(installer, context) for installer in INSTALLERS.values()]


def host_status(installer: Installer, context: Context) -> HostStatus:
    installed = False
    problems: list[str] = []
    advice: list[str] = []
    try:
        python = parse_receipt(read_if_present(receipt_path(installer, context))).python
        if installed := bool(python or is_wired(installer, context)):
            # Judge the install by the interpreter that it recorded, which need not be the one that is asking.
            problems, advice = _examine(installer, replace(context, python=Path(python or context.python)))
        if has_plugin(installer, context):
            problems += plugin_problems(installer, context, is_wired_too=installed)
            problems += [] if installed else installer.problems(context)
            advice += ["It has the plugin as well as `install`'s wiring. Only one of them runs."] if installed else []
            installed = True
    except HoldoverError as error:
        problems = [str(error)]
    return HostStatus(installer.NAME, installer.TITLE, installer.detect(context), installed, problems, advice)


def _examine(installer: Installer, context: Context) -> tuple[list[str], list[str]]:
    """A file that is as an earlier release wrote it still works. One that is neither that nor today's is damaged."""
    fix = f"Run `holdover install {installer.NAME}`."
    problems, advice = [], []
    if not context.python.exists():
        problems.append(f"{installer.TITLE} starts holdover with {context.python}, which is gone. {fix}")
    if behind := [change.path for change in to_install(installer, context).changes]:
        if damaged := [str(change.path) for change in to_restore(installer, context).changes if change.path in behind]:
            problems.append(f"Missing or out of date: {', '.join(damaged)}. {fix}")
        else:
            advice.append(
                "Its wiring is older than this program. It works, and `holdover install --refresh` adds what is new."
            )
    return problems + installer.problems(context), advice
