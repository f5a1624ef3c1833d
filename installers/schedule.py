"""The periodic job that sweeps and syncs, kept by launchd on macOS and by cron elsewhere."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from installers.protocol import Context
from installers.writer.formats import read_if_present
from installers.writer.receipt import digest
from plugin_core.errors import HoldoverError
from plugin_core.util.files import make_private_folder, replace_file

INTERVALS = (5, 10, 15, 20, 30, 60)
"""In minutes. Cron can only keep an interval that divides the hour."""

_WHERE_HOSTS_ARE = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "CURSOR_CONFIG_DIR",
    "CURSOR_DATA_DIR",
    "GEMINI_CLI_HOME",
    "HERMES_HOME",
    "HOLDOVER_VAULT",
    "OPENCODE_DB",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
)
_LONGEST_CRON_COMMAND = 990


@dataclass(frozen=True)
class Scheduler:
    name: str
    install: Callable[[Context, int], None]
    uninstall: Callable[[Context], None]
    installed: Callable[[Context], str]
    """Our job as the scheduler has it. Empty if there is none."""


def scheduler_for(context: Context, platform: str = sys.platform) -> Scheduler:
    if context.windows:
        raise HoldoverError("On Windows, have Task Scheduler run `holdover sweep` and `holdover sync --if-set-up`.")
    if platform == "darwin":
        return Scheduler("launchd", _install_agent, _uninstall_agent, _installed_agent)
    return Scheduler("cron", _install_line, _replace_line, _installed_line)


def add_job(context: Context, minutes: int) -> None:
    scheduler_for(context).install(context, minutes)
    replace_file(_record_path(context), b"")


def remove_job(context: Context) -> None:
    scheduler_for(context).uninstall(context)
    _record_path(context).unlink(missing_ok=True)


def was_scheduled(context: Context) -> bool:
    """Known without asking the scheduler, which is none of our business on a machine where we never had a job."""
    return _record_path(context).exists()


def log_path(context: Context) -> Path:
    return context.holdover_home / "schedule.log"


def shell_command(context: Context) -> str:
    """Schedulers give a job next to no environment. A sweep that fails, as when paused, does not stop the sync."""
    variables = {name: value for name in _WHERE_HOSTS_ARE if (value := context.environment.get(name))}
    git = shutil.which("git", path=context.environment.get("PATH", ""))
    folders = [*([os.path.dirname(os.path.abspath(git))] if git else []), "/usr/bin", "/bin"]
    variables |= {"HOLDOVER_HOME": str(context.holdover_home), "PATH": ":".join(dict.fromkeys(folders))}
    exports = shlex.join(f"{name}={value}" for name, value in variables.items())
    holdover = shlex.join([str(context.python), "-I", "-m", "holdover"])
    logging = f'umask 077; exec >"$HOLDOVER_HOME/{log_path(context).name}" 2>&1'
    return f"export {exports}; {logging}; {holdover} sweep; {holdover} sync --if-set-up"


def _record_path(context: Context) -> Path:
    return context.holdover_home / "schedule.installed"


def _job_name(context: Context) -> str:
    """Each holdover home has a job of its own."""
    return f"holdover.{digest(os.fsencode(context.holdover_home))}"


def _install_line(context: Context, minutes: int) -> None:
    # The crontab may name any SHELL, and csh or fish would not follow the command.
    command = shlex.join(["/bin/sh", "-c", shell_command(context)])
    # To cron a bare % is a line break, even between quotes. It also pairs up backslashes, so none may come before ours.
    command = command.replace("\\%", "\\''%").replace("%", "\\%")
    if "\n" in command or len(os.fsencode(command) + _cron_mark(context)) > _LONGEST_CRON_COMMAND:
        raise HoldoverError("holdover's paths are too long for a crontab line, or hold a line break. Move its home.")
    make_private_folder(context.holdover_home)
    _replace_line(context, os.fsencode(f"{'0' if minutes == 60 else f'*/{minutes}'} * * * * {command}"))


def _replace_line(context: Context, job: bytes = b"") -> None:
    before, mark = _crontab(context), _cron_mark(context)
    others = [line for line in before if not line.rstrip().endswith(mark)]
    if job and others and not others[-1].endswith(b"\n"):
        others[-1] += b"\n"
    if (after := [*others, job + mark + b"\n"] if job else others) != before:
        _run(context, "crontab", "-", given=b"".join(after))


def _installed_line(context: Context) -> str:
    ours = (line.strip() for line in _crontab(context) if line.rstrip().endswith(_cron_mark(context)))
    return os.fsdecode(next((line for line in ours if not line.startswith(b"#")), b""))


def _cron_mark(context: Context) -> bytes:
    return f" # {_job_name(context)}".encode()


def _crontab(context: Context) -> list[bytes]:
    """Any failure but "there is none" must stop us: writing after it would wipe out the user's jobs."""
    return _run(context, "crontab", "-l", harmless=rb"no crontab|No such file").splitlines(keepends=True)


def _install_agent(context: Context, minutes: int) -> None:
    agent = {
        "Label": _job_name(context),
        "ProgramArguments": ["/bin/sh", "-c", shell_command(context)],
        "StartInterval": minutes * 60,
        "AbandonProcessGroup": True,  # A worker that the job started may be serving a host by the time it ends.
    }
    _uninstall_agent(context)
    make_private_folder(context.holdover_home)
    replace_file(_agent_path(context), plistlib.dumps(agent))
    try:
        _run(context, "launchctl", "bootstrap", f"gui/{os.getuid()}", str(_agent_path(context)))
    except HoldoverError:
        _agent_path(context).unlink()
        raise


def _uninstall_agent(context: Context) -> None:
    not_loaded = rb"No such process|Could not find"
    _run(context, "launchctl", "bootout", f"gui/{os.getuid()}/{_job_name(context)}", harmless=not_loaded)
    _agent_path(context).unlink(missing_ok=True)


def _installed_agent(context: Context) -> str:
    return str(_agent_path(context)) if read_if_present(_agent_path(context)) else ""


def _agent_path(context: Context) -> Path:
    return context.user_home / "Library" / "LaunchAgents" / f"{_job_name(context)}.plist"


def _run(context: Context, name: str, *arguments: str, given: bytes = b"", harmless: bytes = b"") -> bytes:
    program = shutil.which(name, path=context.environment.get("PATH", ""))
    if not program:
        raise HoldoverError(f"There is no `{name}` on PATH. Install it, or run `holdover sweep` from another timer.")
    environment = {**context.environment, "LC_ALL": "C"}
    done = subprocess.run([program, *arguments], input=given, capture_output=True, env=environment)
    if done.returncode and not (harmless and re.search(harmless, done.stderr)):
        raise HoldoverError(f"`{name} {arguments[0]}` failed: {done.stderr.decode(errors='replace').strip()}")
    return b"" if done.returncode else done.stdout
