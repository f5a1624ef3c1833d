"""What git says of a checkout: which work has been merged, deleted or left uncommitted.

A hook cannot wait, so what git does not say in time is unknown. Names are hashed, since this may go to a server.
"""

import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from plugin_core.projects import is_default_branch, top_of
from plugin_core.records import derived_id

_SECONDS = 0.5
_MOST_BRANCHES, _MOST_FILES, _COMMITS_READ = 2_000, 500, 300
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$|^See merge request \S*!(\d{1,9})$", re.M)


@dataclass(frozen=True)
class Branch:
    name: str
    committed: float
    is_merged: bool
    """A default branch holds its last commit. So it is with a new one too, which has no commit of its own."""


@dataclass(frozen=True)
class Repository:
    """By default nothing is known."""

    checkout: tuple[str, ...] = ()
    """The top of this working tree, as it was reached and without links."""
    worktrees: tuple[str, ...] = ()
    branches: tuple[Branch, ...] = ()
    """All of them, with those of its remotes, or else none."""
    merged_pull_requests: tuple[int, ...] = ()
    uncommitted: tuple[str, ...] | None = None

    def branch(self, name: str) -> Branch | None:
        wanted = hashed(name)
        return next((branch for branch in self.branches if branch.name == wanted), None)


def hashed(name: object) -> str:
    return derived_id("", str(name).replace("\\", "/"))


def repository_at(folder: str) -> Repository:
    program = shutil.which("git") or shutil.which("git", path=os.defpath)  # Hooks may run with an empty PATH.
    if not (program and os.path.isabs(folder) and (top := top_of(Path(folder)))):
        return Repository()
    deadline = time.monotonic() + _SECONDS

    def git(*arguments: str) -> str | None:
        """It takes no lock that the person's own git could trip over, starts no daemon, and fetches nothing."""
        command = [program, "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(top), *arguments]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment["GIT_ALLOW_PROTOCOL"] = ""  # A partial clone would ask its remote, by a program that it names.
        if (left := deadline - time.monotonic()) <= 0:
            return None
        try:
            done = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=left, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
        return done.stdout.decode(errors="replace")

    listed = git(
        "for-each-ref", "--format=%(refname) %(committerdate:unix) %(worktreepath)%00", "refs/heads", "refs/remotes"
    )
    refs = [line.split(" ", 2) for line in (listed or "").split("\0\n")[:-1]]  # A path may hold a line break.
    defaults = [ref for ref, *_ in refs if is_default_branch(_branch_name(ref))]
    merged = defaults and git("for-each-ref", "--format=%(refname)", *(f"--merged={ref}" for ref in defaults))
    log = defaults and git("log", f"-{_COMMITS_READ}", "--no-show-signature", "--format=%B", *defaults, "--")
    unfiltered = _without_filters(git("config", "--list", "--name-only", "-z"))
    status = None if unfiltered is None else git(*unfiltered, *_STATUS)

    merged_refs = set((merged or "").split("\n"))
    # A local branch comes before its remote's copy, which may be behind it.
    branches = (Branch(hashed(_branch_name(ref)), float(when or 0), ref in merged_refs) for ref, when, _ in refs)
    files = [entry[3:] for entry in (status or "").split("\0") if entry]
    return Repository(
        checkout=(hashed(top), hashed(os.path.realpath(top))),
        worktrees=tuple(hashed(worktree) for *_, worktree in refs if worktree),
        branches=tuple(branches) if len(refs) <= _MOST_BRANCHES else (),
        merged_pull_requests=tuple(int("".join(found)) for found in _PULL_REQUEST.findall(log or "")),
        uncommitted=tuple(map(hashed, files)) if status is not None and len(files) <= _MOST_FILES else None,
    )


def _without_filters(settings: str | None) -> list[str] | None:
    """Options that keep git from running a config's filters on changed files. None if that cannot be made sure of."""
    names = {name for name in (settings or "").split("\0") if name.startswith("filter.")}
    if settings is None or any("=" in name or not name.isascii() for name in names):
        return None
    return [option for name in names for option in ("-c", f"{name}=")]


def _branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
