"""What must hold of every installer, including one that is added later."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from installers import INSTALLERS
from installers.edits import File
from installers.writer.formats import read_config
from installers.writer.preview import snippets
from tests.installers.helpers import install, snapshot
from tests.support.repositories import git

each_host = pytest.mark.parametrize("host", INSTALLERS.values(), ids=list(INSTALLERS))


@pytest.fixture
def context(context, tmp_path):
    return replace(context, python=tmp_path / "an environment" / "python")


def commands_in(value):
    """Each shell command and argument list that starts holdover, in a configuration of any shape."""
    if isinstance(value, str) and "-m holdover" in value:
        yield ["/bin/sh", "-c", value]
    elif isinstance(value, dict) and "args" in value:
        yield [value["command"], *value["args"]]
    elif isinstance(value, list) and "-m" in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from commands_in(inner)


@each_host
@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_every_command_starts_with_an_empty_path_and_spaces_in_its_own(host, context, tmp_path):
    context.python.parent.mkdir()
    context.python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    context.python.chmod(0o755)
    install(host, context)
    paths = [path for path in snippets(host.plan(context)) if path.suffix in (".json", ".toml")]
    if host.NAME == "opencode":  # Its commands are a line of the plugin.
        plugin = (host.folder(context) / "plugins" / "holdover.js").read_text()
        paths = [tmp_path / "commands.json"]
        paths[0].write_text(plugin.partition("const COMMANDS = ")[2].partition(";\n")[0])
    commands = [command for path in paths for command in commands_in(read_config(path))]
    assert commands
    for command in commands:
        words = subprocess.check_output(command, env={"PATH": ""}, text=True).splitlines()
        assert words[:2] == ["-I", "-m"] and words[words.index("--home") + 1] == str(context.holdover_home)


@each_host
def test_nothing_is_written_into_the_repository_that_the_user_is_in(host, context, home, monkeypatch):
    git(home, "init", "shop")
    monkeypatch.chdir(home / "shop")
    before = snapshot(home / "shop")
    assert install(host, context).changes
    assert snapshot(home / "shop") == before


@each_host
def test_with_no_receipt_and_a_new_interpreter_entries_are_replaced_and_not_doubled(host, context, home):
    install(host, replace(context, python=home / "old" / "python"))
    shutil.rmtree(context.holdover_home)
    assert install(host, context).skipped == []
    plan = host.plan(context)
    for path, fresh in snippets(plan).items():
        if any(isinstance(edit, File) and edit.path == path for edit in plan):
            assert path.read_text("utf-8") == fresh
        else:
            (expected := home / f"expected{path.suffix}").write_text(fresh, "utf-8")
            assert read_config(path) == read_config(expected)
