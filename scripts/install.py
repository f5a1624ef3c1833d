"""Install holdover from this checkout for the current user, then wire it into coding agents.

    python3 scripts/install.py claude-code [MORE ARGUMENTS FOR `holdover install`]

The installed copy does not depend on the checkout. To upgrade it and every host that is wired:

    python3 scripts/install.py --refresh
"""

from __future__ import annotations  # An older Python must get far enough to find a newer one.

import filecmp
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from environments import (
    WINDOWS,
    SetupError,
    StepFailed,
    make_venv,
    pip_command,
    program_in,
    run_long_step,
    supported_python,
    works,
)

CHECKOUT = Path(__file__).resolve().parents[1]
LAUNCHER_MARK = "Written by holdover's scripts/install.py"
ENVIRONMENT_MARK = "made-by-install-script"  # It lets `holdover uninstall --program` delete the environment.
_INSTALLING = "Installing holdover and its libraries. The first time, that downloads about 240 MB."
_TESTED_VERSIONS = ("--constraint", "constraints.txt")  # Within the checkout, since uv splits this path at spaces.
_WARM_UP = (
    "import compileall, holdover; compileall.compile_dir(holdover.__path__[0], quiet=2); "
    "import holdover.cli, mcp.server, lancedb"
)


def venv_folder() -> Path:
    """Hooks record this environment's interpreter, so it lives with user data and never in a cache."""
    if WINDOWS:
        data = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return data / "holdover" / "venv"


def launcher_path() -> Path:
    return Path.home() / ".local/bin" / ("holdover.cmd" if WINDOWS else "holdover")


def uv_folder(uv: str, *options: str) -> Path:
    answer = subprocess.check_output([uv, "tool", "dir", "--color", "never", *options], encoding="utf-8")
    return Path(answer.strip()).resolve()


def uv_launcher(uv: str) -> Path:
    return uv_folder(uv, "--bin") / ("holdover.exe" if WINDOWS else "holdover")


def is_safe_for_uv(uv: str) -> bool:
    """When it upgrades a tool, uv replaces whatever file has the launcher's name."""
    launcher = uv_launcher(uv)
    program = program_in(uv_folder(uv) / "holdover", "holdover")
    if not os.path.lexists(launcher) or launcher.resolve() == program:
        return True
    return launcher.is_file() and program.is_file() and filecmp.cmp(launcher, program)  # On Windows it is a copy.


def install_with_uv(uv: str) -> Path:
    # Without --reinstall-package, uv reuses its last build for as long as pyproject.toml is unchanged.
    options = ["--reinstall-package", "holdover", "--python", supported_python(uv), *_TESTED_VERSIONS]
    run_long_step(_INSTALLING, uv, "tool", "install", *options, CHECKOUT, folder=CHECKOUT)
    return uv_launcher(uv)


def install_with_pip(venv: Path) -> Path:
    make_venv(venv, uv=None)
    (venv / ENVIRONMENT_MARK).touch()
    options = ["--no-compile", "--disable-pip-version-check", *_TESTED_VERSIONS]
    run_long_step(_INSTALLING, *pip_command(venv), "install", *options, CHECKOUT, folder=CHECKOUT)
    return program_in(venv, "holdover")


def add_launcher(program: Path) -> Path:
    """Returns the path to call holdover by: the launcher, unless another file has its name."""
    launcher = launcher_path()
    is_ours = launcher.is_file() and LAUNCHER_MARK.encode() in launcher.read_bytes()
    if os.path.lexists(launcher) and not is_ours:
        print(f"{launcher} was not written by this script, so it is left as it is.")
        return program
    launcher.parent.mkdir(parents=True, exist_ok=True)
    if WINDOWS:
        launcher.write_text(f'@rem {LAUNCHER_MARK}\n@"{program}" %*\n', encoding="oem")
    else:
        launcher.write_text(f'#!/bin/sh\n# {LAUNCHER_MARK}\nexec {shlex.quote(str(program))} "$@"\n', encoding="utf-8")
        launcher.chmod(0o755)
    return launcher


def how_to_call(command: Path) -> str:
    """What a person must know for `holdover` to run this command. Empty if it does already."""
    found = shutil.which("holdover")
    if found and os.path.samefile(found, command):
        return ""
    if found or command.parent == program_in(venv_folder(), "python").parent:  # On PATH, that would hide `python`.
        return f"Another program is called holdover, so run this one as {shlex.quote(str(command))}"
    return (
        f"The command is {command}. To call it as `holdover`, run this and open a new terminal: "
        f"{_line_for_path(str(command.parent))}"
    )


def _line_for_path(folder: str) -> str:
    if WINDOWS:
        entry = "'" + folder.replace("'", "''") + ";'"
        value = f"{entry} + [Environment]::GetEnvironmentVariable('Path', 'User')"
        return f"[Environment]::SetEnvironmentVariable('Path', {value}, 'User')"
    shell = Path(os.environ.get("SHELL", "")).name
    if shell == "fish":
        return f"fish_add_path {shlex.quote(folder)}"
    profiles = {"zsh": ".zshrc", "bash": ".bash_profile" if sys.platform == "darwin" else ".bashrc"}
    entry = '"$HOME/.local/bin' if Path(folder) == launcher_path().parent else f'{shlex.quote(folder)}"'
    export = f'export PATH={entry}:$PATH"'
    return f"echo {shlex.quote(export)} >> ~/{profiles.get(shell, '.profile')}"


def usable_uv() -> str | None:
    uv = shutil.which("uv")
    # An upgrade stays where the first install went, even if uv arrived since: hosts point at that interpreter.
    return uv if uv and not program_in(venv_folder(), "holdover").exists() and is_safe_for_uv(uv) else None


def environment_folder() -> Path:
    """Where `install` puts the program."""
    return uv_folder(uv) / "holdover" if (uv := usable_uv()) else venv_folder()


def install() -> Path:
    """Returns the command. Most of the libraries' modules are never imported, so only the rest are compiled."""
    command = install_with_uv(uv) if (uv := usable_uv()) else add_launcher(install_with_pip(venv_folder()))
    print(f"Installed {command}", flush=True)
    works(program_in(environment_folder(), "python"), "-I", "-c", _WARM_UP)
    return command


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments:
        print(__doc__)
        return 0
    command = install()
    signal.signal(signal.SIGINT, lambda *_: None)  # From here on, Ctrl-C is holdover's to answer.
    status = subprocess.call([command, "install", *arguments])
    if advice := how_to_call(command):
        print(f"\n{advice}")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except StepFailed as error:
        sys.exit(f"{error}\nIf your package index lacks a tested version, take its line out of constraints.txt.")
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. Run the same command to go on.")
