"""Removing the program itself, in the way that it was installed."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from installers.marketplace import state_folder
from installers.protocol import Context
from installers.writer.formats import read_if_present
from plugin_core.errors import HoldoverError

SCRIPT_MARK = "made-by-install-script"
"""The file by which scripts/install.py marks an environment as holding nothing but holdover."""
_MANAGERS = {"uv-receipt.toml": ["uv", "tool", "uninstall"], "pipx_metadata.json": ["pipx", "uninstall"]}


def environment_of(context: Context) -> Path:
    return context.python.parents[1]


def check_removable(context: Context) -> None:
    """Raise HoldoverError unless the environment is holdover's alone, and what made it is here to remove it."""
    environment = environment_of(context)
    if context.windows:
        raise HoldoverError(f"Windows cannot delete a running program. Leave --program out, then delete {environment}.")
    if not (environment / SCRIPT_MARK).is_file():
        _managers_command(context)


def remove_program(context: Context) -> None:
    environment = environment_of(context)
    if (environment / SCRIPT_MARK).is_file():
        launcher = context.user_home / ".local" / "bin" / "holdover"
        if b"Written by holdover's scripts/install.py" in (read_if_present(launcher) or b""):
            launcher.unlink()
        shutil.rmtree(environment)
    else:
        command = _managers_command(context)
        done = subprocess.run(command, env=context.environment, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise HoldoverError(
                f"{command[0]} could not remove holdover: {done.stderr.decode(errors='replace').strip()}"
            )
    shutil.rmtree(state_folder(context), ignore_errors=True)
    with suppress(OSError):  # It held the environment and the plugins' state, and stays if it holds anything else.
        state_folder(context).parent.rmdir()


def _managers_command(context: Context) -> list[str]:
    environment = environment_of(context)
    for record, (name, *arguments) in _MANAGERS.items():
        if environment.name == "holdover" and (environment / record).is_file():
            if not (manager := shutil.which(name, path=context.environment.get("PATH", ""))):
                raise HoldoverError(f"{name} installed holdover, and is not on PATH. Add it, or leave --program out.")
            return [manager, *arguments, "holdover"]
    raise HoldoverError(
        f"holdover is in {environment}, which may hold other things. Leave --program out, then use `pip uninstall`."
    )
