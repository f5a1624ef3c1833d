"""Set up .venv when needed, then run the project's checks.

python3 scripts/test.py [PYTEST ARGUMENTS]           the tests, but for those marked `slow`
python3 scripts/test.py --all [PYTEST ARGUMENTS]     every test that needs no real host
python3 scripts/test.py --lint                       ruff, mypy and import-linter
python3 scripts/test.py --hosts [PYTEST ARGUMENTS]   the real hosts, offline (needs Linux and npm)
python3 scripts/test.py --long [PYTEST ARGUMENTS]    load and crashes at full size, with their figures (needs Linux)
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from environments import SetupError, make_venv, pip_command, program_in, run_step, works

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
PYTHON = program_in(VENV, "python")
STAMP = VENV / "requirements.sha256"
PYTEST: list[str | Path] = [PYTHON, "-m", "pytest"]
SIDE_BY_SIDE = ["-n", "3", "--dist", "loadfile"]
"""Three keep two cores busy, since some tests wait. A file's tests stay together and in order, to share fixtures."""
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def requirements_digest() -> str:
    """Covers the checkout's path too, because an editable install does not survive a move."""
    files = [(CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(b"\0".join([bytes(CHECKOUT), *files])).hexdigest()


def prepare_venv() -> None:
    digest = requirements_digest()
    if STAMP.is_file() and STAMP.read_text() == digest and works(PYTHON, "-c", "import pytest"):
        return
    print("Installing the development environment into .venv", flush=True)
    uv = shutil.which("uv") or shutil.which("uv", path=PYTHON.parent)
    requirements = ["--quiet", "--editable", ".[dev]", "--constraint", "constraints.txt"]
    make_venv(VENV, uv)
    if uv:
        run_step(uv, "pip", "install", "--python", PYTHON, "--compile-bytecode", *requirements)
    else:
        run_step(*pip_command(VENV), "install", *requirements)
    STAMP.write_text(digest)


def lint() -> int:
    """Runs every linter, so that one pass shows everything there is to fix."""
    statuses = [subprocess.call([program_in(VENV, tool), *arguments]) for tool, *arguments in LINTERS]
    return int(any(statuses))


def test_real_hosts(arguments: list[str]) -> int:
    if sys.platform != "linux":
        raise SetupError("The real hosts run in a network namespace, which needs Linux.")
    run_step(PYTHON, "-m", "tests.hosts.rig.programs")
    run_step(PYTHON, "-m", "tests.hosts.rig.wheels")
    run_step(PYTHON, "-m", "tests.support.models")  # The namespace has no network to download it with.
    run_step(PYTHON, "-m", "benchmarks.seaweed")
    isolated: list[str | Path] = [PYTHON, "-m", "tests.hosts.rig.isolation"]
    return subprocess.call([*isolated, *PYTEST, "-n", "2", "-o", "testpaths=tests/hosts", *arguments])


def main(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    os.chdir(CHECKOUT)
    prepare_venv()
    if arguments == ["--lint"]:
        return lint()
    if arguments[:1] == ["--hosts"]:
        return test_real_hosts(arguments[1:])
    if arguments[:1] == ["--long"]:
        alone: list[str | Path] = [*PYTEST, "-s", "-o", "testpaths=tests/endurance", *arguments[1:]]
        return subprocess.call(alone, env={**os.environ, "ENDURANCE_LONG": "1"})
    chosen = arguments[1:] if arguments[:1] == ["--all"] else ["-m", "not slow", *arguments]
    return subprocess.call([*PYTEST, *SIDE_BY_SIDE, *chosen])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as error:
        sys.exit(str(error))
