"""Finding the installs that are there, each with the choices that it was made with. Nothing here writes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from installers.edits import Edit, File, is_wiring
from installers.protocol import Context, Installer
from installers.writer import entries
from installers.writer.changes import to_uninstall
from installers.writer.formats import Document, read_if_present
from installers.writer.receipt import backup_folder, parse_receipt, receipt_path
from plugin_core.errors import HoldoverError
from plugin_core.util.files import decode_text

# Every host is given the MCP server's arguments as a list, which ends with holdover's home or goes on to --folder.
_HOME_ARGUMENT = re.compile(r'"--home",\s*("(?:\\.|[^"\\])*")')


def is_wired(installer: Installer, context: Context) -> bool:
    """Whether the host's files still hold any of an install."""
    holding = {change.path for change in to_uninstall(installer, context).changes}
    if receipt_path(installer, context).exists():
        return bool(holding)
    return any(edit.path in holding and is_wiring(edit) for edit in installer.plan(context))


def wired_contexts(installer: Installer, context: Context) -> list[Context]:
    """One for each of the host's folders that holds an install: the one in force, and any that a receipt names.

    Each keeps the holdover home that its hooks name, or refreshing it would switch it to another memory.
    """
    in_force = installer.folder(context)
    found = []
    for folder in dict.fromkeys([in_force, *_recorded_folders(installer, context)]):
        there = replace(context, host_folder=folder)
        try:
            if not is_wired(installer, there):
                continue
            there = replace(there, holdover_home=_home_named_in(installer.plan(there)) or context.holdover_home)
        except HoldoverError:  # A file cannot be read. If we installed there, the caller's attempt will say so.
            if not receipt_path(installer, there).exists():
                continue
        # The receipts in a copy of a home name the original's installs.
        if folder == in_force or there.holdover_home == context.holdover_home:
            found.append(there)
    return found


def _recorded_folders(installer: Installer, context: Context) -> Iterator[Path]:
    """A receipt's name is a digest of the host's folder, and that folder is above the files that it lists."""
    for path in sorted(backup_folder(installer, context).glob("receipt-*.json")):
        above = {folder for edit in parse_receipt(read_if_present(path)).edits for folder in edit.path.parents}
        yield from (
            each
            for each in above
            if receipt_path(installer, replace(context, host_folder=each)) == path and each.is_dir()
        )


def _home_named_in(plan: list[Edit]) -> Path | None:
    matches = (_HOME_ARGUMENT.search(_as_installed(edit)) for edit in plan)
    return next((Path(json.loads(match[1])) for match in matches if match), None)


def _as_installed(edit: Edit) -> str:
    content = read_if_present(edit.path) or b""
    if isinstance(edit, File):
        return decode_text(content)
    document = Document(edit.path, content)
    return json.dumps([document.get(place) for place in entries.locate(document, edit)], default=str)
