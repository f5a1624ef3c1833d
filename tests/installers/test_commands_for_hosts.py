"""The commands that get written into hosts, and the interpreter that they name."""

import json
import os
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from installers.edits import HOOK
from installers.interpreter import check_interpreter
from plugin_core.errors import HoldoverError


def test_the_two_commands(context):
    home = ["--home", str(context.holdover_home)]
    assert context.hook_argv("codex") == [sys.executable, "-I", "-c", HOOK, "codex", *home]
    assert context.mcp_argv("codex") == [sys.executable, "-I", "-m", "holdover", "mcp", "--host", "codex", *home]


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_sh_gets_back_the_same_words(context):
    words = ["two words", "it's", '"quoted"', "$HOME", "`x`", "a;b", "back\\slash", "Zoë"]
    command = context.shell_command([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words])
    assert json.loads(subprocess.check_output(["/bin/sh", "-c", command], env={})) == words


def test_powershell_gets_the_call_operator_and_literal_strings(context):
    argv = [
        r"C:\Program Files\python.exe",
        "-I",
        "-m",
        "holdover.hook",
        "claude-code",
        "--home",
        "C:\\O'Neil\u2019s $x",
    ]
    assert replace(context, windows=True).shell_command(argv) == (
        "& 'C:\\Program Files\\python.exe' -I -m holdover.hook claude-code --home 'C:\\O''Neil\u2019\u2019s $x'"
    )


@pytest.mark.parametrize(("value", "expected"), [("", ".host"), ("~/work", "work"), ("relative", "relative")])
def test_a_hosts_folder_variable(value, expected, context, home, monkeypatch):
    monkeypatch.setenv("HOST_HOME", value)
    assert context.folder("HOST_HOME", ".host") == home / expected


@pytest.mark.parametrize(
    "python",
    [
        "/home/a/.cache/uv/archive-v0/Zq3/bin/python",
        "/data/any-cache/builds-v0/.tmpAb/bin/python",
        "/home/a/.cache/pipx/0123456789abcde/bin/python",
        "/home/a/.local/pipx/.cache/0123456789abcde/bin/python",
        "C:/Users/a/AppData/Local/pipx/pipx/Cache/0123456789abcde/Scripts/python.exe",
    ],
)
def test_a_throwaway_environment_is_refused(python):
    with pytest.raises(HoldoverError, match=r"temporary environment.*uv tool install.*pipx install.*install\.py"):
        check_interpreter(Path(python))


@pytest.mark.skipif(os.name == "nt", reason="uses the POSIX layout of a virtual environment")
def test_the_import_must_work_without_pythonpath(tmp_path, monkeypatch):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv" / "bin" / "python"
    (tmp_path / "source" / "holdover").mkdir(parents=True)
    (tmp_path / "source" / "holdover" / "hook.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"))
    with pytest.raises(HoldoverError, match="cannot import"):
        check_interpreter(python)

    (next(tmp_path.glob("venv/lib/*/site-packages")) / "holdover.pth").write_text(str(tmp_path / "source"))
    check_interpreter(python)
