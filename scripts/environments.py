"""Making Python environments with the standard library alone, for install.py, test.py and the plugins' set-up.

Run by an interpreter, this file prints that interpreter's path if holdover's libraries can be installed in it.
"""

from __future__ import annotations  # An older Python must get far enough to find a newer one.

import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

WINDOWS = sys.platform == "win32"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
"""Those for which every version in constraints.txt has a build. pyproject.toml has the same range."""
# LanceDB publishes no source package, so without a wheel pip fails with a misleading list of versions.
LANCEDB_WHEELS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("win32", "win-amd64")}


class SetupError(Exception):
    """A failure that the person can act on, shown without a traceback."""


class StepFailed(SetupError):
    """A command failed, and has printed why."""


def supported_python(uv: str | None) -> str:
    """This interpreter's path, else another's that will do. Failing that, a version for uv to find or download."""
    if not (refusal := _machine_refusal() or _python_refusal()):
        return sys.executable
    others = [["py", f"-{version}"] if WINDOWS else [f"python{version}"] for version in reversed(PYTHONS)]
    for command in (*others, ["python3"], ["python"]):
        if path := _path_if_supported(*command):
            return path
    if uv and not _machine_refusal():
        return f"cpython>={PYTHONS[0]},<={PYTHONS[-1]}.99"
    raise SetupError(refusal)


def _python_refusal() -> str:
    is_free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
    kind = "free-threaded CPython" if is_free_threaded else platform.python_implementation()
    if kind == "CPython" and platform.python_version().rpartition(".")[0] in PYTHONS:
        return ""
    return (
        f"holdover's libraries need CPython {PYTHONS[0]} to {PYTHONS[-1]}. This is {kind} {platform.python_version()}, "
        "and no other on the PATH will do.\nInstall one of those, or install uv, which downloads one. Then try again."
    )


def _machine_refusal() -> str:
    processor = sysconfig.get_platform() if WINDOWS else platform.machine()
    lacks_glibc = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    if (sys.platform, processor) in LANCEDB_WHEELS and not lacks_glibc:
        return ""
    machine = f"{platform.system()} on {processor}" + (" without glibc" if lacks_glibc else "")
    return (
        f"holdover cannot be installed here: its search index, LanceDB, has no build for {machine}.\n"
        "It runs on Linux with glibc (x86-64 or ARM64), macOS with an Apple silicon Python, and Windows on x64."
    )


def _path_if_supported(*python: str | Path) -> str:
    try:
        asked = subprocess.run([*python, "-I", __file__], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return "" if asked.returncode else os.fsdecode(asked.stdout)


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


def run_long_step(title: str, *command: str | Path, folder: Path) -> None:
    """A terminal shows its time and its latest line. All that it printed is shown only if it fails."""
    print(title, flush=True)
    started, room = time.monotonic(), shutil.get_terminal_size().columns - 1
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("wb") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as step:
            while sys.stdout.isatty() and step.poll() is None:
                latest = log.read_text("ascii", "replace").strip().rpartition("\n")[2].strip()
                print(f"  {time.monotonic() - started:.0f} s  {latest}"[:room].ljust(room), end="\r", flush=True)
                time.sleep(0.2)
        if sys.stdout.isatty():
            print(" " * room, end="\r", flush=True)
        if step.returncode:
            sys.stderr.buffer.write(log.read_bytes())
            raise StepFailed(f"This step failed: {shlex.join(map(str, command))}")


def make_venv(venv: Path, uv: str | None) -> None:
    """Keeps an environment that will do. Debian's Python comes without ensurepip, so pip is left for later."""
    if not _path_if_supported(program_in(venv, "python")):
        python = supported_python(uv)
        if uv:  # It may be in there itself.
            run_step(uv, "venv", "--quiet", "--allow-existing", "--python", python, venv)
        else:
            run_step(python, "-m", "venv", "--clear", "--without-pip", venv)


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


if __name__ == "__main__" and not (_machine_refusal() or _python_refusal()):
    sys.stdout.buffer.write(os.fsencode(sys.executable))
