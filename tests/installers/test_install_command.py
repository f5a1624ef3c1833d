"""`holdover install` and `uninstall` as processes. Most leave out the model and the worker, to stay quick."""

import json
import os
import subprocess
import sys

import pytest

from installers.writer.formats import read_config
from tests.installers.helpers import snapshot
from tests.support import forking

WITHOUT_WORKER = """
import holdover.cli, holdover.cli.install, installers, pathlib
from tests.installers.helpers import typical_host

holdover.cli.install.prepare_memory = lambda home, hosts, import_past: [f"prepared {hosts}, import {import_past}"]
installers.INSTALLERS["made-up"] = typical_host(pathlib.Path.home() / "made-up.json")
holdover.cli.main()
"""


@pytest.fixture
def run(pytestconfig, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("HOLDOVER_HOME", str(tmp_path / "holdover home"))

    def run(*arguments, status=0, program=("-m", "holdover")):
        if forking.address and program[0] == "-m":
            done = forking.run([*program[1:], *map(str, arguments)], os.getcwd(), os.environ, "", 300, "utf-8")
        else:
            done = subprocess.run([sys.executable, *program, *arguments], capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stdout + done.stderr

    return run


@pytest.fixture
def wire(run):
    return lambda *arguments, **options: run("install", *arguments, program=("-c", WITHOUT_WORKER), **options)


@pytest.fixture
def settings(home):
    path = home / ".claude" / "settings.json"
    path.parent.mkdir()
    path.write_text('{\n\t"model": "x"\n}')
    return path


def test_install_says_what_it_did_and_uninstall_undoes_it(run, wire, settings, home, tmp_path):
    before = snapshot(home)
    said = wire("claude-code", "--no-import", "--vault", "my notes")
    assert str(settings) in said and "skills in" in said and "SKILL.md" not in said
    assert "prepared ['claude-code'], import False" in said
    assert "/holdover:recall" in said
    assert read_config(tmp_path / "holdover home" / "config.toml") == {"vault": str(home / "my notes")}
    assert "already up to date" in wire("claude-code")

    assert f"Your memory is kept in {home / 'my notes'}" in run("uninstall", "--all")
    assert snapshot(home) == before


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_the_installed_hook_works_with_an_empty_path_and_the_memory_outlives_it(holdover, settings):
    original = settings.read_bytes()
    [host] = holdover.json("install", "claude-code")["hosts"]
    assert host["error"] is None
    holdover.run("remember", "We deploy on Tuesdays.", "--pin")

    hooks = read_config(settings.parent / "skills" / "holdover" / "hooks" / "hooks.json")["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    payload = {
        "hook_event_name": "SessionStart",
        "source": "startup",
        "session_id": "first",
        "transcript_path": str(settings.parent / "projects" / "project" / "first.jsonl"),
        "cwd": str(holdover.project),
    }
    only_home = {"HOME": holdover.env["HOME"], "PATH": ""}
    assert "Tuesdays" in subprocess.check_output(
        command, shell=True, env=only_home, input=json.dumps(payload), text=True
    )

    holdover.run("uninstall", "claude-code")
    assert settings.read_bytes() == original
    assert holdover.json("worker", "status", check=False)["running"] is False
    assert list(holdover.vault.glob("notes/**/*.md"))


def test_the_dry_run_diff_is_what_install_then_does(run, wire, settings, tmp_path):
    before = snapshot(tmp_path)
    shown = run("install", "claude-code", "--dry-run", "--vault", "elsewhere")
    assert snapshot(tmp_path) == before

    wire("claude-code")
    hunk = shown.partition(f"+++ {settings}\n")[2].splitlines()
    assert [line[1:] for line in hunk if line.startswith(("+", " "))] == settings.read_text().splitlines()

    before = snapshot(tmp_path)
    assert f"--- {settings}\n" in run("uninstall", "claude-code", "--dry-run")
    assert snapshot(tmp_path) == before


def test_with_no_host_it_only_previews(run, settings, tmp_path):
    before = snapshot(tmp_path)
    report = json.loads(run("install", "--json"))
    assert report["dry_run"] is True
    assert [host["host"] for host in report["hosts"]] == ["claude-code"]
    assert snapshot(tmp_path) == before


def test_print_gives_snippets_even_when_the_file_is_broken(run, settings, tmp_path):
    settings.write_text("{ oops")
    before = snapshot(tmp_path)
    assert f'# {settings}\n{{\n  "permissions"' in run("install", "claude-code", "--print")
    server = json.loads(run("install", "--print"))["mcpServers"]["holdover"]
    assert server["args"] == ["-I", "-m", "holdover", "mcp", "--home", str(tmp_path / "holdover home")]
    assert snapshot(tmp_path) == before


def test_one_refusal_does_not_stop_the_other_hosts(wire, settings, home):
    settings.write_text("{\n oops")
    said = wire("--all", status=1)
    assert f"{settings}, line 2" in said
    assert "prepared ['made-up'], import True" in said
    assert set(snapshot(home)) == {".claude", ".claude/settings.json", "made-up.json"}


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [(["install", "claud"], 1, "claude-code"), (["install", "--all"], 1, "No host"), (["uninstall"], 2, "Name a host")],
)
def test_mistakes_name_the_fix(arguments, status, complaint, run):
    assert complaint in run(*arguments, status=status)
