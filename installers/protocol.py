"""What a host's installer is given and what it provides. A module satisfies the protocol by defining these names."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from installers.edits import BEFORE_TOOL, HOOK, Edit

# What can overwrite, delete or fetch stays behind the host's own prompt: revise, forget and document.
PRE_APPROVED_TOOLS = ("recall", "read", "remember", "browse", "explore", "thread")


@dataclass(frozen=True)
class Context:
    environment: Mapping[str, str] = field(repr=False)  # It can hold tokens.
    python: Path
    """Absolute, with symlinks kept: resolving a virtual environment's interpreter leads out of the environment."""
    holdover_home: Path
    windows: bool = os.name == "nt"
    host_folder: Path | None = None
    """The configuration folder of an earlier install, which overrules the one that the environment names."""

    @property
    def user_home(self) -> Path:
        return Path(self.environment.get("USERPROFILE" if self.windows else "HOME") or Path.home())

    def folder(self, variable: str, default: str) -> Path:
        """The folder that an environment variable names, else `default` under the user's home."""
        chosen = Path(self.environment.get(variable) or f"~/{default}")
        if chosen.parts[:1] == ("~",):
            chosen = self.user_home.joinpath(*chosen.parts[1:])
        return chosen.absolute()

    def hook_argv(self, host: str) -> list[str]:
        return self._argv("-c", HOOK, host)

    def plain_hook_argv(self, host: str) -> list[str]:
        """The hook as the reference gives it. It needs no quotes, and starts 3 ms later."""
        return self._argv("-m", "holdover.hook", host)

    def before_tool_argv(self, host: str) -> list[str]:
        """Unlike the hook, it prints nothing at all for a call that no check concerns."""
        return self._argv("-c", BEFORE_TOOL, host)

    def mcp_argv(self, host: str | None = None) -> list[str]:
        return self._argv("-m", "holdover", "mcp", *(["--host", host] if host else []))

    def shell_command(self, argv: Sequence[str]) -> str:
        """The command as one string: for PowerShell on Windows, for sh elsewhere."""
        return "& " + " ".join(map(_powershell_word, argv)) if self.windows else shlex.join(argv)

    def unfailing_command(self, argv: Sequence[str]) -> str:
        """For a host that takes a hook's failure for a refusal. It exits with 0 even if the interpreter is gone."""
        return f"{self.shell_command(argv)}; exit 0"

    def _argv(self, *arguments: str) -> list[str]:
        # -I keeps the modules of the user's project off the import path. Hosts strip the environment, hence --home.
        return [str(self.python), "-I", *arguments, "--home", str(self.holdover_home)]


def _powershell_word(word: str) -> str:
    if re.fullmatch(r"-*[A-Za-z][A-Za-z-]*|[A-Za-z][A-Za-z.]*", word):
        return word
    # PowerShell ends a string at a typographic quote too.
    return "'" + re.sub("(['\u2018\u2019\u201a\u201b])", r"\1\1", word) + "'"


class Installer(Protocol):
    NAME: str
    TITLE: str

    def folder(self, context: Context) -> Path:
        """The host's configuration folder. Each such folder, as with a work and a personal one, is its own install."""

    def detect(self, context: Context) -> bool:
        """Whether the user appears to have this host."""

    def plan(self, context: Context) -> list[Edit]:
        """Everything that wires holdover in. Uninstalling undoes the same list."""

    def next_steps(self, context: Context) -> list[str]:
        """What the user should do or try after installing."""

    def problems(self, context: Context) -> list[str]:
        """What in the host's own settings keeps an install from working, each with its fix.

        A missing interpreter and missing or outdated entries are found for every host by `installers.status`.
        """
