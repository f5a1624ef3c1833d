"""Where in a repository a message belongs, said in a way that is the same in every clone and worktree."""

import ntpath
import os
import posixpath
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from plugin_core.projects import same_repository, top_of
from plugin_core.records import Message
from plugin_core.redaction import redact


class Places:
    """For one session. It may have run on another system, or in a folder that is gone."""

    def __init__(self, session_folder: str) -> None:
        self._start = session_folder
        self._is_windows = bool(ntpath.splitdrive(session_folder)[0])
        self._top_of = cache(self._find_top)
        self._folder_at = cache(self._find_folder)
        self.file = cache(self._find_file)

    def located(self, message: Message, cwd: str) -> Message:
        """With its folder, and with its path relative if it names a file in the repository."""
        if not (cwd := cwd or self._start):
            return message
        text = self.file(message.text, cwd) if message.role in ("read", "edit") else message.text
        return replace(message, folder=self._folder_at(cwd), text=text)

    def _find_file(self, path: str, cwd: str) -> str:
        """Relative to the top of the repository if it lies in there, and otherwise as it was given."""
        if not (cwd := cwd or self._start):
            return path
        file = self._path(str(self._path(cwd) / path))
        return self._relative(file, self._top(cwd), file.parent) or path

    def _top(self, cwd: str) -> PurePath:
        return self._top_of(self._path(self._start or cwd)) or self._path(self._start or cwd)

    def _relative(self, path: PurePath, top: PurePath, folder: PurePath) -> str | None:
        """A worktree of the same repository has a top of its own, which may lie inside the first or beside it."""
        own = self._top_of(folder)
        if own and own != top and same_repository(str(own), str(top)):
            top = own
        elif path.is_relative_to(top) and (inner := path.relative_to(top).parts)[1:2] == ("worktrees",):
            top = top.joinpath(*inner[:3]) if inner[0].startswith(".") else top  # One that its host has removed.
        return path.relative_to(top).as_posix() if path.is_relative_to(top) else None

    def _path(self, text: str) -> PurePath:
        return PureWindowsPath(ntpath.normpath(text)) if self._is_windows else PurePosixPath(posixpath.normpath(text))

    def _find_folder(self, cwd: str) -> str:
        here = self._path(cwd)
        return redact(self._relative(here, self._top(cwd), here) or "")

    def _find_top(self, folder: PurePath) -> PurePath | None:
        top = top_of(Path(folder)) if os.path.isabs(folder) else None
        return self._path(str(top)) if top else None
