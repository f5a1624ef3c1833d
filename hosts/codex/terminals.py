"""Which terminal a session belongs to. Its hooks run in a shared daemon, with the variables of whoever started that."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hosts.protocol import Environment
from hosts.shared.processes import arguments_of
from plugin_core.events import Session
from plugin_core.util.times import now

_PROCESSES = Path("/proc")
_PROGRAM = re.compile(r"codex(?:-(?:x86|aarch).*)?")
_NOT_THE_DAEMONS_CLIENT = {"app-server", "exec", "e", "--no-daemon"}
_SECONDS_TO_OPEN = 10


@dataclass(frozen=True)
class _Terminal:
    started: float
    environment: Environment


def hides_terminal(parent: int) -> bool:
    """Whether the daemon ran this hook, on a system where its terminals can be looked for."""
    return (_PROCESSES / "self/environ").exists() and "--managed-daemon" in (arguments_of("codex", parent) or ())


def possible_environments(session: Session) -> list[Environment]:
    """Of several in one folder, one that started just before the session is its own. Else it may be any of them."""
    terminals, opened = list(_terminals_for(session)), _opened(session.id)
    fresh = [each for each in terminals if -1 < opened - each.started < _SECONDS_TO_OPEN]
    return [each.environment for each in fresh or terminals]


def _terminals_for(session: Session) -> Iterator[_Terminal]:
    for process in (_PROCESSES / name for name in os.listdir(_PROCESSES) if name.isdecimal()):
        with suppress(OSError, ValueError):  # It has ended, or is somebody else's.
            name, _, status = os.fsdecode((process / "stat").read_bytes()).partition("(")[2].rpartition(")")
            if _PROGRAM.fullmatch(name) and process.stat().st_uid == os.getuid() and _may_show(process, session):
                age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(status.split()[19]) / os.sysconf("SC_CLK_TCK")
                variables = (each.partition("=")[::2] for each in _parts(process / "environ"))
                yield _Terminal(now() - age, dict(variables))


def _may_show(process: Path, session: Session) -> bool:
    arguments = _parts(process / "cmdline")[1:]
    words = [word for each in arguments for word in (each.split("=", 1) if each.startswith("--cd=") else [each])]
    folder = next((value for flag, value in pairwise(words) if flag in ("-C", "--cd")), "")
    is_there = os.path.realpath(process / "cwd" / folder) == os.path.realpath(session.cwd)
    return _NOT_THE_DAEMONS_CLIENT.isdisjoint(arguments) and (is_there or session.id in arguments)


def _parts(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")


def _opened(session: str) -> float:
    """Its id is a UUID of version 7, which begins with the time."""
    digits = session.replace("-", "")[:12]
    return int(digits, 16) / 1000 if re.fullmatch("[0-9a-f]{12}", digits) else 0.0
