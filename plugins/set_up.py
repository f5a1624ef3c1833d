"""At a session's start, see that the plugin's copy of holdover is installed: `set_up.py HOST STATE_FOLDER`.

It prints one line for the person at most, and leaves the work to a process of its own, so the host does not wait.
The program goes where scripts/install.py puts it, so a machine has one, whichever routes were used.

The state folder holds:
    python    the installed interpreter's path. run.sh starts holdover once this is there
    source    a digest of the source that was last installed
    HOST      the digest that this host's plugin was set up with. Two plugins of different ages thus take no turns
    failure   why the last attempt failed
    notice    how the set-up ended, as a hook's output, until the person has seen it
    log, lock
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(SOURCE / "scripts"))

from environments import WINDOWS, SetupError, StepFailed, program_in, supported_python, works  # noqa: E402
from install import environment_folder, how_to_call, install  # noqa: E402

_PACKAGES = ("holdover", "hosts", "installers", "plugin_core")
_OF_THE_PROJECT = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")
_WORK = "--work"


def begin(host: str, state: Path) -> str:
    """Start the work if there is any, and return what to tell the person."""
    if WINDOWS:
        return "holdover's plugin is for Linux and macOS. On Windows, run scripts/install.py in a clone instead."
    import fcntl

    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    is_installed = os.access(_read(state / "python"), os.X_OK)
    # The lock passes to the process that does the work, and is free again however that ends.
    with open(state / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return "" if is_installed else "holdover is still setting itself up. Memory starts when that is done."
        unseen = json.loads(_read(state / "notice") or "{}").get("systemMessage", "")
        failure = _read(state / "failure")
        for name in ("notice", "failure"):
            (state / name).unlink(missing_ok=True)
        if is_installed and _read(state / host) == _digest():
            return str(unseen)
        if not is_installed:  # The program was deleted. Its interpreter will be back before its libraries are.
            (state / "python").unlink(missing_ok=True)
            supported_python(shutil.which("uv"))  # A refusal is better given now than at a later prompt.
        if failure:
            line = f"{failure} Trying again now."
        elif is_installed and (state / host).exists():
            line = "holdover is updating itself in the background."
        else:
            line = "holdover is setting itself up in the background, for a minute or two. It will say when it is done."
        _start_work(host, state, lock.fileno())
    return line if failure else f"{unseen} {line}"


def _start_work(host: str, state: Path, lock: int) -> None:
    """A host waits for any child that holds the hook's pipes, and may end the hook's process group."""
    with open(state / "log", "wb") as log:
        subprocess.Popen(
            [sys.executable, "-I", "-B", __file__, host, state, _WORK],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=state,
            env={name: value for name, value in os.environ.items() if name not in _OF_THE_PROJECT},
            pass_fds=[lock],
            start_new_session=True,
        )


def work(host: str, state: Path) -> None:
    digest, python, advice = _digest(), Path(_read(state / "python")), ""
    is_update = (state / host).exists()
    try:
        if _read(state / "source") != digest or not works(python, "-I", "-c", "import holdover"):
            python = program_in(environment_folder(), "python")
            if installed := _installed_version(python):  # Perhaps by the other route. It can serve meanwhile.
                _write(state / "python", str(python))
            if installed <= _version_in(_read(SOURCE / "holdover" / "__init__.py")):
                advice = how_to_call(install())
            _write(state / "source", digest)
        prepared = subprocess.run([python, "-I", "-m", "holdover.cli.first_use", host], stdout=subprocess.PIPE)
    except (SetupError, OSError, subprocess.CalledProcessError) as error:
        print(error)
        cause = "Its libraries could not be downloaded or installed." if isinstance(error, StepFailed) else error
        failure = " ".join(f"holdover could not be set up. {cause} The details are in {state / 'log'}.".split())
        _write(state / "notice", _as_output(f"{failure} The next session tries again."))
        _write(state / "failure", failure)
        return
    report = prepared.stdout.decode(errors="replace")
    _write(state / "python", str(python))
    _write(state / "notice", _as_output(f"holdover is {'updated' if is_update else 'set up'}. {report} {advice}"))
    _write(state / host, digest)


def _digest() -> str:
    """Not the version, since a plugin can be updated to any commit."""
    digest = hashlib.sha256((SOURCE / "pyproject.toml").read_bytes() + (SOURCE / "constraints.txt").read_bytes())
    for path in sorted(path for package in _PACKAGES for path in (SOURCE / package).rglob("*")):
        if path.is_file() and path.parent.name != "__pycache__":
            digest.update(bytes(path.relative_to(SOURCE)) + path.read_bytes())
    return digest.hexdigest()


def _installed_version(python: Path) -> list[int]:
    """A newer program is never replaced: it may have changed the databases."""
    if not python.exists():
        return []
    asking = "import holdover; print(f'__version__ = \"{holdover.__version__}\"')"
    return _version_in(subprocess.run([python, "-I", "-c", asking], capture_output=True, text=True).stdout)


def _version_in(text: str) -> list[int]:
    match = re.search(r'^__version__ = "(\d+(?:\.\d+)*)', text, re.MULTILINE)
    return [int(number) for number in match[1].split(".")] if match else []


def _as_output(line: str) -> str:
    """Both hosts show this to the person, and keep it from the model."""
    return json.dumps({"systemMessage": " ".join(line.split())})


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\n") if path.exists() else ""


def _write(path: Path, line: str) -> None:
    """Atomically, since hooks read these files at any moment."""
    (temporary := path.with_suffix(".new")).write_bytes(os.fsencode(line + "\n"))
    temporary.replace(path)


def main(host: str, state: str, *options: str) -> None:
    if _WORK in options:
        work(host, Path(state))
        return
    try:
        line = begin(host, Path(state))
    except SetupError as error:
        line = str(error)
    except OSError as error:
        line = f"holdover could not be set up: {error}"
    if line:
        print(_as_output(line))


if __name__ == "__main__":
    main(*sys.argv[1:])
