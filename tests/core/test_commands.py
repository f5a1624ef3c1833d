"""The spellings and JSON shapes that scripts rely on."""

import json
import re

import pytest
from typer.main import get_command

from holdover.cli import build_app
from tests.support.conversation import Conversation

SPELLINGS = {
    "install": "--all --dry-run --print --vault --no-import --json",
    "uninstall": "--all --json",
    "remember": "--kind --global --pin --supersedes --json",
    "recall": "--limit --project --all-projects --deep --json",
    "forget": "--yes --json",
    "config": "--init --json",
    "mcp": "--home",
    **dict.fromkeys(("show", "sweep", "import", "reindex", "doctor", "worker status", "worker stop"), "--json"),
}
HIT_KEYS = {"id", "kind", "text", "project", "host", "session", "message_id", "time", "status", "score"}


@pytest.mark.parametrize(("name", "flags"), SPELLINGS.items())
def test_a_command_has_its_fixed_flags(name, flags):
    command = get_command(build_app())
    for word in name.split():
        command = command.commands[word]
    assert set(flags.split()) <= {flag for parameter in command.params for flag in parameter.opts}


def every_command(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from every_command(command, (*words, name))
        else:
            yield (*words, name), command


def test_help_fits_one_screen_and_names_every_command_the_everyday_ones_first(holdover):
    lines = holdover.run("--help", env={"COLUMNS": "80"}).stdout.splitlines()
    everyday, _, rest = "\n".join(lines).partition("Everyday commands:")[2].partition("More (")
    assert "..." not in everyday and "\n  recall " in everyday and "reindex" not in everyday
    assert set(get_command(build_app()).commands) <= set(re.findall(r"\w+", everyday + rest))
    assert len(lines) <= 24


def test_every_command_has_an_example():
    commands = every_command(get_command(build_app()))
    assert [words for words, command in commands if "\b\nholdover " not in command.help] == []


def test_the_json_of_each_command(holdover):
    assert holdover.json("worker", "status").items() >= {"running": False, "pid": None}.items()

    row = {"session": "s", "role": "user", "text": "Café runs on walrus.", "id": "D1:3", "time": "2024-05-01"}
    (holdover.project / "chats.jsonl").write_text(json.dumps(row))
    assert holdover.json("import", "chats.jsonl") == {"project": str(holdover.project), "messages": 1, "added": 1}
    assert holdover.ask("settle")["waiting"] == 0

    old = holdover.json("remember", "We deploy on Tuesdays.", "--kind", "decision", "--global", "--pin")["id"]
    new = holdover.json("remember", "We deploy on Mondays.", "--supersedes", old)["id"]
    shown = holdover.json("show", old)
    assert (shown["kind"], shown["status"], shown["superseded_by"]) == ("decision", "superseded", new)

    lines = holdover.run("recall", "-", "--limit", 1, "--json", stdin="café walrus\n\ndeploy\n").stdout.splitlines()
    walrus, blank, deploy = map(json.loads, lines)
    assert (walrus["query"], blank["hits"], [hit["id"] for hit in deploy["hits"]]) == ("café walrus", [], [new])
    [hit] = walrus["hits"]
    assert hit.keys() >= HIT_KEYS and deploy["hits"][0].keys() >= HIT_KEYS
    assert (hit["kind"], hit["session"], hit["message_id"]) == ("message", "s", "D1:3")
    assert (hit["text"], hit["time"], hit["status"]) == (row["text"], "2024-05-01T00:00:00Z", "current")

    notes = sorted(holdover.vault.glob("notes/*"))
    report = holdover.json("doctor")
    assert (report["ok"], report["faults"]) == (True, [])
    assert {"search", "model", "vault"} <= {check["subject"] for check in report["checks"]}
    assert sorted(holdover.vault.glob("notes/*")) == notes, "doctor takes its test note away again"

    missing = holdover.run("show", "naaaaaaaaaaaa", "--json", check=False)
    assert (missing.returncode, missing.stdout) == (1, "") and "naaaaaaaaaaaa" in missing.stderr

    status = holdover.json("worker", "status")
    assert status["running"] is True and isinstance(status["pid"], int)
    assert holdover.json("worker", "stop").items() >= {"running": False, "pid": None}.items()


def test_with_no_command_it_shows_the_project_at_a_glance(holdover):
    assert "holdover install" in holdover.run().stdout and not (holdover.root / "run").exists()

    holdover.run("install", "claude-code", "--no-import")
    chat = Conversation(holdover).exchange("From now on, use pnpm and never npm.")
    chat.user("Make the kiosk start faster.").tool("Edit", {"file_path": str(holdover.project / "kiosk.py")})
    chat.shell("pytest tests/test_kiosk.py", 1).assistant("The font cache is warmed now, but a test fails.").stop()
    candidate = holdover.ask("remember", host="codex", text="Prefer small commits.", kind="preference")["id"]
    shown = holdover.run().stdout
    parts = ("All is well", "use pnpm", "Unfinished work", "pytest tests/test_kiosk.py", candidate, "The review is off")
    assert sorted(parts, key=shown.index) == list(parts)

    holdover.run("pause", "recall")
    assert "All is well" not in (paused := holdover.run().stdout) and "recall: Paused" in paused
    assert [each["id"] for each in holdover.json()["candidates"]] == [candidate]
