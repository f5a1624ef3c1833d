"""A throwaway home with holdover in it, driven as users and hosts drive it."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holdover.worker import client
from installers.protocol import Context
from plugin_core.home import Home

MODELS = Path(__file__).resolve().parents[1] / ".cache" / "models"
_KEPT = ("PATH", "SYSTEMROOT", "HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "REQUESTS_CA_", "HTTPS_PROXY", "https_proxy")

Row = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    folder: Path

    @property
    def home(self) -> Home:
        return Home(self.folder / ".holdover")

    @property
    def project(self) -> Path:
        return self.folder / "project"

    def run(self, *arguments: str, stdin: str = "") -> str:
        return self.python("-m", "holdover", *arguments, stdin=stdin)[0]

    def python(self, *arguments: str, stdin: str = "") -> tuple[str, float]:
        """The output, and the seconds that the whole process took."""
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-I", *arguments],
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            cwd=self.project,
            check=True,
        )
        return done.stdout.decode(), time.perf_counter() - started

    def ask(self, operation: str, **arguments: Any) -> Row:
        return client.ask(self.home, operation, folder=str(self.project), **arguments)

    def write_rows(self, rows: Iterable[Row]) -> Path:
        path = self.folder / f"{uuid.uuid4()}.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def load(self, rows: Iterable[Row]) -> None:
        self.run("import", str(self.write_rows(rows)))

    def search(self, queries: Sequence[str], *flags: str) -> list[list[Row]]:
        lines = "".join(" ".join(query.split()) + "\n" for query in queries)
        results = [json.loads(line) for line in self.run("recall", "-", "--json", *flags, stdin=lines).splitlines()]
        if notice := results[0].get("notice"):
            raise SystemExit(notice)
        return [result["hits"] for result in results]

    def send(self, payload: Row) -> tuple[str, float]:
        """Run the command that `install` gives Claude Code for this event."""
        context = Context({}, Path(sys.executable), self.home.root)
        argv_for = context.before_tool_argv if payload["hook_event_name"] == "PreToolUse" else context.hook_argv
        _python, _isolated, *arguments = argv_for("claude-code")
        return self.python(*arguments, stdin=json.dumps(payload))

    def hook(self, event: str, session: str = "", **fields: str) -> tuple[str, float]:
        """What Claude Code's hook gives the model, and its time. Unless one is named, the session is a new one."""
        payload = {"hook_event_name": event, "session_id": session or str(uuid.uuid4()), "cwd": str(self.project)}
        output, seconds = self.send(payload | fields)
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""), seconds

    def prompt(self, text: str) -> str:
        return self.hook("UserPromptSubmit", prompt=text)[0]

    def configure(self, **settings: str) -> None:
        self.home.config.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))

    def settle(self) -> None:
        self.run("sweep")


@dataclass(frozen=True)
class Installed(Bench):
    """With whichever release that interpreter has."""

    interpreter: str

    def python(self, *arguments: str, stdin: str = "") -> tuple[str, float]:
        started = time.perf_counter()
        output = subprocess.check_output([self.interpreter, "-I", *arguments], input=stdin.encode(), cwd=self.project)
        return output.decode(), time.perf_counter() - started


@contextmanager
def fresh_bench(kept: Path | None = None, /, **settings: str) -> Iterator[Bench]:
    """Default settings unless others are named, and nothing of this machine's own setup."""
    original = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="holdover-bench-") as folder:
        bench = Bench((kept or Path(folder)).resolve())
        for made in (bench.project, bench.home.root, MODELS):
            made.mkdir(parents=True, exist_ok=True)
        if not bench.home.models.exists():
            bench.home.models.symlink_to(MODELS)
        bench.configure(**settings)
        os.environ.clear()
        os.environ.update({name: value for name, value in original.items() if name.startswith(_KEPT)})
        os.environ.update(HOME=str(bench.folder), USERPROFILE=str(bench.folder), LANG="C.UTF-8")
        try:
            yield bench
        finally:
            client.stop(bench.home)
            os.environ.clear()
            os.environ.update(original)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def share(hits: Sequence[bool]) -> str:
    return f"{sum(hits) / len(hits):.2f} ({sum(hits)} of {len(hits)})" if hits else ""
