"""holdover as users and hosts run it: in processes of its own."""

import gc
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from holdover.worker import client
from installers.edits import HOOK
from plugin_core.home import Home
from plugin_core.util.jsonl import read_segments
from tests.support import forking
from tests.support.environment import clean_environment
from tests.support.models import ensure_model


def contents_under(folder):
    """Every file's bytes. SQLite removes its side files when a connection is collected, which may be at any moment."""
    gc.collect()
    contents = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        with suppress(FileNotFoundError):
            contents[path] = path.read_bytes()
    return contents


class Holdover:
    def __init__(self, home, python=sys.executable):
        self.python = python
        self.env = clean_environment(home)
        self.root = home / ".holdover"
        self.vault = self.root / "vault"
        self.project = home / "project"
        self.project.mkdir(exist_ok=True)
        self.root.mkdir(mode=0o700, exist_ok=True)
        if not (self.root / "models").exists():
            (self.root / "models").symlink_to(ensure_model())

    def run(self, *arguments, cwd=None, stdin="", env=None, check=True, timeout=300):
        command = ["holdover", *map(str, arguments)]
        options = {"cwd": cwd or self.project, "env": self.env | (env or {}), "input": stdin, "timeout": timeout}
        if self.may_fork():
            done = forking.run(command, encoding="utf-8", **options)
        else:
            done = subprocess.run([self.python, "-I", "-m", *command], capture_output=True, encoding="utf-8", **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, stdout, stdin=None, stderr=None, env=None):
        """A command that runs on, with these open files as its streams."""
        command, env = ["holdover", *map(str, arguments)], self.env | (env or {})
        with open(os.devnull, "r+b") as null:
            streams = {"stdin": stdin or null, "stdout": stdout, "stderr": stderr or null}
            if self.may_fork():
                return forking.Forked(command, self.project, env, streams.values())
            return subprocess.Popen([self.python, "-I", "-m", *command], cwd=self.project, env=env, **streams)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def ask(self, operation, folder=None, **arguments):
        """An operation, straight from the worker: the command line's path without its start-up time."""
        return client.ask(Home(self.root), operation, folder=str(folder or self.project), **arguments)

    def found(self, query, **options):
        return [hit["text"] for hit in self.ask("recall", query=query, **options)["hits"]]

    def settle(self):
        assert self.ask("settle", refresh=True, seconds=120)["settled"]

    def hook(self, host, payload, env=None):
        """What the hook printed. `payload` is bytes, or anything that JSON can hold."""
        given = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        options = {"cwd": self.project, "env": self.env | (env or {}), "input": given, "timeout": 60}
        if self.may_fork() and not (self.root / "run" / "address").exists():
            done = forking.run(["holdover.hook", host], **options)
        else:
            done = subprocess.run([self.python, "-I", "-c", HOOK, host], capture_output=True, **options)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    def configure(self, text):
        (self.root / "config.toml").write_text(text)

    def messages(self):
        """Every line of history, from the vault's own files. Sessions come in the order of their ids, not of time."""
        paths = sorted(self.vault.glob("history/**/*.jsonl"))
        return [row for path in paths for segment in read_segments(path) for row in segment.rows]

    def faults(self):
        from holdover.doctor import recorded_faults

        return [f"{fault.place}: {fault.detail}" for fault in recorded_faults(Home(self.root))]

    def files_holding(self, text):
        return [path for path, content in contents_under(self.root).items() if text.encode() in content]

    def stop(self):
        client.stop(Home(self.root))

    def may_fork(self):
        return forking.address and self.python == sys.executable
