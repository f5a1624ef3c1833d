"""Where Cursor keeps things, and how it spells paths."""

import os
import re
from contextlib import suppress
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import host_folder

NAME = "cursor"

_DRIVE = re.compile(r"/?([A-Za-z]):(?=[\\/])")
_ANSI_CODE_PAGE = "mbcs" if os.name == "nt" else "cp1252"


def cursor_home(environment: Environment) -> Path:
    return host_folder(environment, "", ".cursor")  # No variable moves hooks.json.


def chat_folders(environment: Environment) -> list[Path]:
    """The default is searched too: a variable may have been set after some chats were had."""
    homes = (
        host_folder(environment, "CURSOR_CONFIG_DIR", ".cursor"),
        host_folder(environment, "XDG_CONFIG_HOME", ".config") / "cursor",
        cursor_home(environment),
    )
    return [home / "chats" for home in dict.fromkeys(homes)]


def project_folders(environment: Environment) -> list[Path]:
    homes = (host_folder(environment, "CURSOR_DATA_DIR", ".cursor"), cursor_home(environment))
    return [home / "projects" for home in dict.fromkeys(homes)]


def ide_databases(environment: Environment) -> list[Path]:
    folders = (
        host_folder(environment, "XDG_CONFIG_HOME", ".config"),
        host_folder(environment, "", "Library/Application Support"),
        host_folder(environment, "APPDATA", "AppData/Roaming"),
    )
    return [path for folder in folders if (path := folder / "Cursor/User/globalStorage/state.vscdb").is_file()]


def is_on_windows(path: str) -> bool:
    return os.name == "nt" or bool(_DRIVE.match(path))


def native_path(path: str) -> str:
    """Cursor spells one Windows folder as /c:/Users/a, c:\\Users\\a and C:/Users/a."""
    drive = _DRIVE.match(path)
    return f"{drive[1].upper()}:{path[drive.end() :]}".replace("/", "\\") if drive else path


def repaired(text: str) -> str:
    """On Windows a hook's UTF-8 may have been read in the ANSI code page on its way. Often that can be undone."""
    with suppress(UnicodeError):
        return text.encode(_ANSI_CODE_PAGE).decode()
    return text
