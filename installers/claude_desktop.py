"""Claude Desktop: the server alone. It has no hooks, and no file for standing instructions."""

from pathlib import Path

from installers.common import application_data, server_entry
from installers.edits import Edit, Member
from installers.protocol import Context
from plugin_core.errors import HoldoverError

NAME = "claude-desktop"
TITLE = "Claude Desktop"


def folder(context: Context) -> Path:
    return context.host_folder or next(iter(_packaged_folders(context)), application_data(context) / "Claude")


def detect(context: Context) -> bool:
    return folder(context).is_dir()


def plan(context: Context) -> list[Edit]:
    if len(packaged := _packaged_folders(context)) > 1:
        raise HoldoverError(
            f"Claude Desktop has several folders: {', '.join(map(str, packaged))}. "
            "Add the entry from `holdover install --print` to the one in use."
        )
    path = folder(context) / "claude_desktop_config.json"
    return [Member(path, ("mcpServers", "holdover"), server_entry(context, NAME))]


def next_steps(context: Context) -> list[str]:
    return [
        "Quit Claude Desktop and start it again. If it was open it may drop the new entry: then install once more.",
        'In its personal preferences, add: "Use holdover\'s recall tool when I refer to earlier work."',
    ]


def problems(context: Context) -> list[str]:
    return []


def _packaged_folders(context: Context) -> list[Path]:
    """An MSIX build sees a private copy of %APPDATA%."""
    packages = context.folder("LOCALAPPDATA", "AppData/Local") / "Packages"
    return sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if context.windows else []
