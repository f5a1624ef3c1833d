"""Making Python environments with the standard library alone, for install.py, test.py and the plugins' set-up."""

from __future__ import annotations  # An older Python must get far enough to be told that it is too old.

import platform
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

WINDOWS = sys.platform == "win32"
OLDEST_PYTHON = (3, 11)
# LanceDB publishes no source package, so without a wheel pip fails with a misleading list of versions.
LANCEDB_WHEELS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "win-amd64")}


class SetupError(Exception):
    """A failure that the person can act on, shown without a traceback."""


class StepFailed(SetupError):
    """A command failed, and has printed why."""


def require_supported_machine() -> None:
    if sys.version_info < OLDEST_PYTHON:
        raise SetupError(f"holdover needs Python 3.11 or later, and this is {platform.python_version()}.")
    processor = sysconfig.get_platform() if WINDOWS else platform.machine()
    lacks_glibc = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    if lacks_glibc or (sys.platform, processor) not in LANCEDB_WHEELS:
        machine = f"{platform.system()} on {processor}" + (" without glibc" if lacks_glibc else "")
        raise SetupError(
            f"holdover cannot be installed here: its search index, LanceDB, has no build for {machine}.\n"
            "It runs on Linux with glibc (x86-64 or ARM64), macOS with an Apple silicon Python, and Windows on x64."
        )


def program_in(venv: Path, name: str) -> Path:
    return venv / "Scripts" / f"{name}.exe" if WINDOWS else venv / "bin" / name


def works(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def run_step(*command: str | Path) -> None:
    if subprocess.call(command):
        raise StepFailed(f"This step failed: {shlex.join(map(str, command))}")


def make_venv(venv: Path) -> None:
    """Keeps an environment that still runs. Debian's Python comes without ensurepip, so pip is left for later."""
    if not works(program_in(venv, "python"), "-c", ""):
        run_step(sys.executable, "-m", "venv", "--clear", "--without-pip", venv)


def pip_command(venv: Path) -> list[str | Path]:
    """The environment's own pip, else this Python's pip aimed at the environment."""
    python = program_in(venv, "python")
    if works(python, "-m", "pip", "--version") or works(python, "-m", "ensurepip"):
        return [python, "-m", "pip"]
    borrowed: list[str | Path] = [sys.executable, "-m", "pip", "--python", python]
    if works(*borrowed, "--version"):
        return borrowed
    raise SetupError(
        "This Python has neither ensurepip nor a recent pip. On Debian or Ubuntu, run\n"
        f"    sudo apt install python3.{sys.version_info.minor}-venv\n"
        "or install uv, then run this command again."
    )
