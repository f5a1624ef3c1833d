"""config.toml, the environment, and `holdover config`."""

import re
from contextlib import suppress
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from holdover.cli import build_app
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


@pytest.fixture
def config(core):
    """Runs `holdover config` in this process."""
    return lambda *arguments: (
        CliRunner().invoke(build_app(), ["config", *map(str, arguments)], catch_exceptions=False).output
    )


MINE = '# Mine.\nIdle-Seconds = 9 # Short.\n\n# The shop.\n[projects."github.com/acme/shop"]\ncapture = true\n'


def test_set_and_unset_keep_the_rest_of_the_file(config, core):
    core.configure(MINE)
    config("set", "idle_seconds", "600")
    config("set", "recall", "off", "--project", "github.com/acme/shop")
    assert (core.root / "config.toml").read_text() == MINE.replace("= 9", "= 600") + "recall = false\n"

    config("set", "Gateway-Users", "[42, 43]")
    config("set", "llm", 'openai:a"\ncapture = false')
    config("set", "aliases", "['~/old']", "--project", core.project)
    settings = core.settings
    assert (settings.gateway_users, settings.llm, settings.capture) == (
        ("42", "43"),
        'openai:a"\ncapture = false',
        True,
    )
    assert settings.projects[str(core.project)].aliases == ("~/old",)

    for name in ("gateway_users", "llm", "idle-seconds"):
        assert "Removed" in config("unset", name)
    assert "Removed" in config("unset", "recall", "--project", "github.com/acme/shop")
    assert "is not set" in config("unset", "llm")
    assert set(core.settings.origins.values()) == {"default"} and core.settings.projects["github.com/acme/shop"].recall
    assert re.findall("#.*", (core.root / "config.toml").read_text()) == ["# Mine.", "# The shop."]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("set captur false", "Did you mean capture"),
        ("set capture maybe", "true or false"),
        ("set remember_patterns (", "remember_patterns"),
        ("set model none --project shop", "takes only capture"),
        ("unset projects", "no setting named"),
    ],
)
def test_a_wrong_name_or_value_changes_nothing(arguments, complaint, config, core):
    core.configure(MINE)
    with pytest.raises(HoldoverError, match=complaint):
        config(*arguments.split())
    assert (core.root / "config.toml").read_text() == MINE


@pytest.mark.parametrize(
    "text", ["projects.shop.recall = false\nllm = 'x'\n", "projects = {shop = {recall = false}}\n"]
)
def test_other_ways_to_write_a_table_are_changed_rightly_or_not_at_all(text, config, core):
    core.configure(text)
    expected = core.settings
    with suppress(HoldoverError):
        config("set", "recall", "false", "--project", "till")
        expected = replace(expected, projects=dict.fromkeys(("shop", "till"), expected.projects["shop"]))
    assert core.settings == expected


def test_set_and_unset_mend_a_file_and_say_what_else_matters(config, core, monkeypatch):
    core.configure('capture = "maybe"\nidle_seconds = -1\ncaptur = false\n')
    assert "not negative" in config("set", "capture", "true")
    config("unset", "idle_seconds")
    config("unset", "captur")
    assert (core.root / "config.toml").read_text() == "capture = true\n"

    assert "Nothing was moved" in config("set", "vault", "~/notes")
    monkeypatch.setenv("HOLDOVER_TOKEN", "other")
    said = config("set", "token", "marzipan")
    assert "HOLDOVER_TOKEN is set" in said and "marzipan" not in said


def test_what_is_said_while_capture_is_set_off_stays_out(config, core):
    config("set", "capture", "false")
    Conversation(core).user("The door opens with marzipan.")
    config("unset", "capture")
    Conversation(core).user("Prices are in cents.")
    core.sweep()
    assert core.texts() == ["Prices are in cents."]


def test_a_comment_in_another_encoding_does_not_turn_a_paused_folder_into_another(core):
    core.root.mkdir(exist_ok=True)
    paused = '[projects."/work/café"]\ncapture = false\n'
    (core.root / "config.toml").write_bytes(f"# naïve\n{paused}".encode("cp1252"))
    assert list(core.settings.projects) == ["/work/café"]
    (core.root / "config.toml").write_bytes("# naïve\n".encode("cp1252") + paused.encode())
    with pytest.raises(HoldoverError, match="mixes encodings"):
        assert core.settings
