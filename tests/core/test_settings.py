"""config.toml, the environment, and `holdover config`."""

import re
from dataclasses import replace

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import MEANINGS, Settings, save_setting
from tests.support.conversation import Conversation


def test_config_shows_each_value_and_its_origin(core):
    core.configure("idle_seconds = 5\nrecall = false\n")
    shown = core.json("config", env={"HOLDOVER_IDLE_SECONDS": "7"})
    assert list(shown["settings"]) == list(MEANINGS)
    assert shown["settings"]["idle_seconds"] == {"value": 7, "origin": "HOLDOVER_IDLE_SECONDS"}
    assert shown["settings"]["recall"] == {"value": False, "origin": "config.toml"}
    assert shown["settings"]["capture"] == {"value": True, "origin": "default"}
    assert shown["project"] == str(core.project)


def test_init_writes_the_defaults_as_comments_and_never_overwrites(core):
    core.run("config", "--init")
    written = (core.root / "config.toml").read_text()
    assert set(core.settings.origins.values()) == {"default"}
    assert "exists already" in core.run("config", "--init", check=False).stderr
    assert (core.root / "config.toml").read_text() == written

    core.configure(re.sub(r"^# (?=\w+ = |\[)", "", written, flags=re.MULTILINE))
    assert set(core.settings.origins.values()) == {"config.toml"}
    assert replace(core.settings, origins={}, projects={}) == Settings()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("capture = ", "Cannot read"),
        ('capture = "maybe"', "true or false"),
        ("idle_seconds = -1", "not negative"),
        ("vault = 3", "text in quotes"),
        ('remember_patterns = ["("]', "remember_patterns"),
        ('remember_patterns = ["(?s)jot down"]', "remember_patterns"),
        ("gateway_users = {a = 1}", "use a list"),
        ("projects = 1", "table of its own"),
        ('[projects.shop]\nrecall = "sometimes"', "true or false"),
    ],
)
def test_an_error_names_the_file_and_the_fix(text, complaint, core):
    core.configure(text)
    with pytest.raises(HoldoverError, match=complaint) as error:
        core.sweep()
    assert "config.toml" in str(error.value)


def test_an_error_in_the_environment_names_the_variable(core):
    done = core.run("config", env={"HOLDOVER_CAPTURE": "perhaps"}, check=False)
    assert done.returncode == 1 and "HOLDOVER_CAPTURE" in done.stderr


def test_a_misspelt_name_gets_a_guess(core):
    core.configure("captur = false")
    assert "Did you mean capture?" in core.settings.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_is_read_and_keeps_its_form(encoding, core):
    path = core.root / "config.toml"
    path.write_bytes("# mine\r\nIdle-Seconds = 9\r\nCapture = true\r\n".encode(encoding))
    save_setting(Home(core.root), "capture", False)
    assert (core.settings.idle_seconds, core.settings.capture) == (9, False)
    assert path.read_bytes() == "# mine\r\nIdle-Seconds = 9\r\nCapture = false\r\n".encode(encoding)


def test_the_vault_can_live_anywhere(core, home):
    core.configure('vault = "~/Obsidian/memory"')
    Conversation(core).exchange("Remember that prices are in cents.")
    assert {path.suffix for path in (home / "Obsidian" / "memory").glob("*/**/*.*")} == {".md", ".jsonl"}
    assert not core.vault.exists()
