"""An earlier release, installed from git's history in a home of its own."""

import json
import shutil
import subprocess
import sys
import uuid

import pytest
from uv import find_uv_bin

from tests.support.environment import CACHE, CHECKOUT, clean_environment


class Machine:
    """A home folder, and an environment in it that borrows every package but holdover from the tests' own."""

    def __init__(self, home):
        self.home, self.root, self.project = home, home / ".holdover", home / "project"
        self.env = clean_environment(home) | {"PATH": ""}
        self.python, self.command = home / "venv" / "bin" / "python", home / "venv" / "bin" / "holdover"
        for folder in (self.root, self.project, CACHE / "models"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / "models").symlink_to(CACHE / "models")
        self.uv("venv", home / "venv", "--python", sys.executable)
        [packages] = home.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(path for path in sys.path if path.endswith("-packages")))

    def uv(self, *arguments):
        environment = clean_environment(self.home) | {"UV_CACHE_DIR": str(CACHE / "uv")}
        subprocess.run([find_uv_bin(), *arguments, "--quiet"], env=environment, cwd=self.home, check=True, timeout=900)

    def install_wheel_of(self, source):
        built = self.home / f"wheel-{uuid.uuid4()}"
        self.uv("build", "--wheel", source, "--out-dir", built, "--python", sys.executable)
        self.uv("pip", "install", "--no-deps", "--reinstall", *built.glob("*.whl"), "--python", self.python)

    def output_of(self, command, given="", cwd=None, exit_code=0):
        options = {"cwd": cwd or self.project, "env": self.env, "shell": isinstance(command, str)}
        done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=300, **options)
        assert done.returncode == exit_code, done.stdout + done.stderr
        return done.stdout

    def run(self, *arguments, cwd=None):
        return self.output_of([self.command, *map(str, arguments)], cwd=cwd)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def exported(self):
        return [json.loads(line) for line in self.run("export").splitlines()]

    def wiring(self, path):
        return json.loads((self.home / path).read_text())

    def hook(self, host, payload):
        """Claude Code's, for `Conversation`."""
        [group] = self.wiring(".claude/skills/holdover/hooks/hooks.json")["hooks"][payload["hook_event_name"]]
        return self.output_of(group["hooks"][0]["command"], json.dumps(payload))


def released_source(folder, commit):
    git = ["git", "-C", CHECKOUT, "archive", "--format=tar", "--output", folder / "release.tar", commit]
    if not shutil.which("git") or subprocess.run(git, env=clean_environment(folder)).returncode:
        pytest.skip("needs git, and a clone with its history")
    shutil.unpack_archive(folder / "release.tar", folder / "release")
    return folder / "release"
