"""How things stand with each host, for `doctor`. Nothing here writes."""

from dataclasses import dataclass, replace
from pathlib import Path

from installers import INSTALLERS
from installers.protocol import Context, Installer
from installers.writer.changes import to_install, to_uninstall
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


def host_statuses(context: Context) -> list[HostStatus]:
    return [host_status(installer, context) for installer in INSTALLERS.values()]


def host_status(installer: Installer, context: Context) -> HostStatus:
    python = ""
    installed = False
    try:
        python = parse_receipt(read_if_present(receipt_path(installer, context))).python
        installed = bool(python or to_uninstall(installer, context).changes)
        # Judge the install by the interpreter that it recorded, which need not be the one that is asking.
        problems = _problems(installer, replace(context, python=Path(python or context.python))) if installed else []
    except HoldoverError as error:
        problems = [str(error)]
    return HostStatus(installer.NAME, installer.TITLE, installer.detect(context), installed, problems)


def _problems(installer: Installer, context: Context) -> list[str]:
    fix = f"Run `holdover install {installer.NAME}`."
    found = []
    if not context.python.exists():
        found.append(f"{installer.TITLE} starts holdover with {context.python}, which is gone. {fix}")
    if stale := [str(change.path) for change in to_install(installer, replace(context, is_check=True)).changes]:
        found.append(f"Missing or out of date: {', '.join(stale)}. {fix}")
    return found + installer.problems(context)
