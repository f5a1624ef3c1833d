"""holdover's libraries and build tool as a folder of wheels, for installing it with no network.

`python -m tests.hosts.rig.wheels` downloads them into .cache/wheels/.
"""

import hashlib
import shutil
import subprocess
import sys
import tomllib

from tests.support.environment import CACHE, CHECKOUT

FOLDER = CACHE / "wheels"
_STAMP = FOLDER / "downloaded.txt"
_CONSTRAINTS = CHECKOUT / "constraints.txt"


def folder():
    if not is_downloaded():
        raise RuntimeError("holdover's libraries are not downloaded: run `python3 scripts/test.py --hosts`")
    return FOLDER


def is_downloaded():
    return _STAMP.is_file() and _STAMP.read_text() == _digest()


def download():
    print("Downloading holdover's libraries", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    pip = [sys.executable, "-m", "uv", "--quiet", "tool", "run", "--python", sys.executable, "pip"]
    options = ["--quiet", "--only-binary", ":all:", "--constraint", _CONSTRAINTS, "--dest", FOLDER]
    subprocess.run([*pip, "download", *options, *_requirements()], check=True)
    _STAMP.write_text(_digest())


def _requirements():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    return project["build-system"]["requires"] + project["project"]["dependencies"]


def _digest():
    return hashlib.sha256(repr([sys.version, _requirements(), _CONSTRAINTS.read_text()]).encode()).hexdigest()


if __name__ == "__main__" and not is_downloaded():
    download()
