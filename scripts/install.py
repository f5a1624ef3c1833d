"""Install holdover from this checkout for the current user, then wire it into coding agents.

    python3 scripts/install.py claude-code [MORE ARGUMENTS FOR `holdover install`]

The installed copy does not depend on the checkout. To upgrade it and every host that is wired:

    python3 scripts/install.py --refresh
"""

import filecmp
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from environments import WINDOWS, SetupError, make_venv, pip_command, program_in, require_supported_machine, run_step

CHECKOUT = Path(__file__).resolve().parents[1]
LAUNCHER_MARK = "Written by holdover's scripts/install.py"
ENVIRONMENT_MARK = "made-by-install-script"  # It lets `holdover uninstall --program` delete the environment.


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
    options = ["--quiet", "--compile-bytecode", "--reinstall-package", "holdover", "--python", sys.executable]
    run_step(uv, "tool", "install", *options, CHECKOUT)
    return uv_launcher(uv)


def install_with_pip(venv: Path) -> Path:
    make_venv(venv)
    (venv / ENVIRONMENT_MARK).touch()
    run_step(*pip_command(venv), "install", "--quiet", "--disable-pip-version-check", CHECKOUT)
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


def is_on_path(folder: Path) -> bool:
    return folder.resolve() in [Path(entry).resolve() for entry in os.get_exec_path()]


def usable_uv() -> str | None:
    uv = shutil.which("uv")
    # An upgrade stays where the first install went, even if uv arrived since: hosts point at that interpreter.
    return uv if uv and not program_in(venv_folder(), "holdover").exists() and is_safe_for_uv(uv) else None


def environment_folder() -> Path:
    """Where `install` puts the program."""
    return uv_folder(uv) / "holdover" if (uv := usable_uv()) else venv_folder()


def install() -> Path:
    return install_with_uv(uv) if (uv := usable_uv()) else add_launcher(install_with_pip(venv_folder()))


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments:
        print(__doc__)
        return 0
    require_supported_machine()
    print("Installing holdover and its libraries. The first time takes a minute or two.", flush=True)
    command = install()
    print(f"Installed {command}", flush=True)
    status = subprocess.call([command, "install", *arguments])
    if not is_on_path(command.parent):
        print(
            f"\n{command.parent} is not on your PATH. Your agents do not need it; add it to type `holdover` yourself."
        )
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as error:
        sys.exit(str(error))
