"""Where Hermes lives. Each profile is a home of its own, with its own plugins, sessions and memory files."""

import os
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.reading import host_folder
from plugin_core.util.files import decode_text


def active_home(environment: Environment, windows: bool = os.name == "nt") -> Path:
    """The home that a plain `hermes` uses: `active_profile` overrules HERMES_HOME, unless that names a profile."""
    named = _named_home(environment, windows)
    choice = named / "active_profile"
    if _is_profile(named) or not choice.is_file():
        return named
    chosen = decode_text(choice.read_bytes()).strip().lower()
    return next((profile for profile in _profiles(named) if profile.name == chosen), named)


def all_homes(environment: Environment, windows: bool = os.name == "nt") -> list[Path]:
    named = _named_home(environment, windows)
    root = named.parents[1] if _is_profile(named) else named
    return [root, *_profiles(root)]


def _named_home(environment: Environment, windows: bool) -> Path:
    if windows and not environment.get("HERMES_HOME"):
        return host_folder(environment, "LOCALAPPDATA", "AppData/Local") / "hermes"
    return host_folder(environment, "HERMES_HOME", ".hermes").absolute()


def _is_profile(home: Path) -> bool:
    return home.parent.name == "profiles"


def _profiles(root: Path) -> list[Path]:
    return sorted(each for each in root.glob("profiles/*") if each.is_dir())
