"""Files, links, folders, backups, and runs that do not finish."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from installers import claude_code
from installers.edits import File, Item
from installers.writer import apply as writer
from installers.writer.changes import to_install
from installers.writer.formats import jsonc, read_config
from plugin_core.errors import HoldoverError
from tests.installers.helpers import install, made_up_host, snapshot, typical_host, uninstall
from tests.support.marks import slow

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes, symlinks or signals")
SKILL = "<!-- holdover:recall -->\nOurs.\n"


def test_what_we_made_goes_and_what_was_there_stays(context, home):
    (home / "host" / "empty").mkdir(parents=True)
    before = snapshot(home)
    files = [File(home / "host" / name / "SKILL.md", SKILL) for name in ("empty", "new/deep")]
    host = made_up_host(home / "host", *files, Item(home / "else" / "a.json", ("allow",), "holdover"))
    install(host, context)
    install(host, context)
    assert snapshot(home) != before
    uninstall(host, context)
    assert snapshot(home) == before


@posix_only
@pytest.mark.parametrize("dangling", [False, True])
def test_symlinks_and_modes_survive(dangling, context, home):
    target, link = home / "dotfiles" / "real.json", home / "settings.json"
    link.symlink_to("dotfiles/real.json")
    if not dangling:
        target.parent.mkdir()
        target.write_text("{}")
        target.chmod(0o664)
    before = snapshot(home)
    install(typical_host(link), context)
    assert link.is_symlink()
    assert "holdover" in target.read_text()
    assert target.stat().st_mode & 0o777 == (0o600 if dangling else 0o664)
    uninstall(typical_host(link), context)
    assert snapshot(home) == before


@posix_only
@pytest.mark.parametrize("mode", [0o400, 0o600, 0o644])
def test_a_backup_holds_the_files_keys_and_is_no_more_readable(mode, context, home):
    path = home / "a.json"
    path.write_text(original := '{"env": {"API_KEY": "made-up-key-1234"}}')
    path.chmod(mode)
    install(typical_host(path), context)
    [backup] = [each for each in context.holdover_home.rglob("*.*") if b"made-up-key" in each.read_bytes()]
    assert backup.read_text() == original
    assert backup.stat().st_mode & 0o444 == 0o400


@posix_only
def test_backups_are_private_and_never_overwritten(context, home):
    path = home / "a.json"
    path.write_text('{"a": 1}')
    install(typical_host(path), context)
    edited = path.read_text().replace('"a": 1', '"a": 2')
    path.write_text(edited)
    install(typical_host(path, "/new/python"), context)

    assert {each.read_text() for each in context.holdover_home.glob("backups/*/a.*")} == {'{"a": 1}', edited}
    assert not any(each.stat().st_mode & 0o077 for each in context.holdover_home.rglob("*"))
    uninstall(typical_host(path), context)
    assert read_config(path) == {"a": 2}


def holding(text, context):
    return [each for each in context.holdover_home.rglob("*.*") if text in each.read_text()]


@pytest.mark.parametrize("is_edited_meanwhile", [False, True])
def test_no_backup_keeps_a_key_after_uninstall(is_edited_meanwhile, context, home):
    path = home / "a.json"
    path.write_text('{"env": {"ANY": "made-up-key"}}')
    install(typical_host(path), context)
    if is_edited_meanwhile:
        path.write_text(path.read_text().replace("ANY", "OTHER"))
        install(typical_host(path, "/new/python"), context)
    uninstall(typical_host(path), context)
    assert "made-up-key" in path.read_text() and holding("made-up-key", context) == []


def test_uninstalling_again_clears_what_an_earlier_release_left(context, home):
    host = typical_host(home / "a.json")
    (folder := context.holdover_home / "backups" / host.NAME).mkdir(parents=True)
    (folder / "a.0123456789ab.json").write_text('{"ANY": "made-up-key"}')
    uninstall(host, context)
    assert holding("made-up-key", context) == []


def test_the_backup_of_our_own_file_loses_a_key_that_was_added_to_it(context, home):
    host = made_up_host(home, File(home / "recall.md", SKILL))
    install(host, context)
    (home / "recall.md").write_text(SKILL + "Mine: DB_PASSWORD=marmalade")
    uninstall(host, context)
    assert holding("Mine: ", context) and not holding("marmalade", context)


@pytest.mark.parametrize("damaged", ["a.*", "receipt-*"])
def test_a_damaged_backup_or_receipt_is_not_believed(damaged, context, home):
    path = home / "a.json"
    path.write_text('{"a": 1}')
    install(typical_host(path), context)
    next(context.holdover_home.glob(f"backups/*/{damaged}")).write_text("{}")
    uninstall(typical_host(path), context)
    assert path.read_text() == '{"a": 1}'


def test_a_users_file_of_the_same_name_is_left_and_reported(context, home):
    path = home / "recall.md"
    path.write_text("My own: run /holdover:recall, or python -m holdover recall.")
    before = snapshot(home)
    host = made_up_host(home, File(path, SKILL))
    [reason] = install(host, context).skipped
    assert str(path) in reason
    uninstall(host, context)
    assert snapshot(home) == before


def test_our_file_that_the_user_changed_is_backed_up_before_it_goes(context, home):
    host = made_up_host(home, File(home / "recall.md", SKILL))
    install(host, context)
    (home / "recall.md").write_text(SKILL + "And mine.")
    uninstall(host, context)
    assert snapshot(home) == {}
    assert next(context.holdover_home.glob("backups/*/recall.*")).read_text() == SKILL + "And mine."


def test_an_upgrade_clears_out_what_the_new_plan_lacks(context, home):
    config = home / "a.json"
    kept = [File(home / "kept.md", SKILL), Item(config, ("allow",), "holdover_kept")]
    dropped = [File(home / "old" / "x.txt", "unmarked"), Item(config, ("allow",), "holdover_old")]
    install(made_up_host(home, *dropped, *kept), context)
    install(made_up_host(home, *kept), context)
    assert set(snapshot(home)) == {"kept.md", "a.json"}
    assert read_config(config) == {"allow": ["holdover_kept"]}
    uninstall(made_up_host(home, *kept), context)
    assert snapshot(home) == {}


def test_one_unparsable_file_leaves_all_as_they_were(context, home):
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text("{ oops")
    before = snapshot(home)
    with pytest.raises(HoldoverError, match=r"settings\.json, line 1"):
        install(claude_code, context)
    assert uninstall(claude_code, context).changes == []
    assert snapshot(home) == before
    assert not context.holdover_home.exists()


def test_a_failed_write_is_rolled_back(context, home, monkeypatch):
    (home / "first.json").write_text("{}")
    before = snapshot(home)
    items = [Item(home / name, ("allow",), "holdover") for name in ("first.json", "new/second.json", "last.json")]
    replace_file = writer.replace_file

    def fill_the_disk(path, *arguments, **options):
        if path.name == "last.json":
            raise OSError(28, "No space left on device")
        replace_file(path, *arguments, **options)

    monkeypatch.setattr(writer, "replace_file", fill_the_disk)
    with pytest.raises(HoldoverError, match=r"last\.json: No space left"):
        install(made_up_host(home, *items), context)
    assert snapshot(home) == before
    assert not list(context.holdover_home.rglob("receipt-*"))


def test_a_file_that_changed_after_planning_is_not_overwritten(context, home):
    changeset = to_install(claude_code, context)
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text('{"model": "just chosen"}')
    before = snapshot(home)
    with pytest.raises(HoldoverError, match="changed while"):
        writer.apply(changeset)
    assert snapshot(home) == before


def test_without_a_receipt_the_plugin_folder_still_goes(context, home):
    install(claude_code, context)
    shutil.rmtree(context.holdover_home)
    uninstall(claude_code, context)
    assert set(snapshot(home / ".claude")) == {"settings.json"}
    assert read_config(home / ".claude" / "settings.json") == {}


KILLED_RUN = """
import os, pathlib, signal, sys
from installers import claude_code, protocol
from installers.writer import apply as writer, changes

steps = int(sys.argv[3])

def die_on_cue(event, arguments):
    global steps
    if event in ("os.rename", "os.remove", "os.rmdir") and (steps := steps - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

context = protocol.Context(os.environ, pathlib.Path(sys.executable), pathlib.Path(sys.argv[2]))
sys.addaudithook(die_on_cue)
writer.apply(getattr(changes, sys.argv[1])(claude_code, context))
"""


@posix_only
@pytest.mark.parametrize("interrupted", ["to_install", *slow("to_uninstall")])
def test_a_run_killed_at_any_step_is_recovered_from(interrupted, context, home):
    settings = home / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text('{"permissions": { }}')
    clean = snapshot(home)
    install(claude_code, context)
    installed = snapshot(home)
    uninstall(claude_code, context)

    for steps in range(100):
        if interrupted == "to_uninstall":
            install(claude_code, context)
        command = [sys.executable, "-B", "-c", KILLED_RUN, interrupted, context.holdover_home, str(steps)]
        status = subprocess.run(command).returncode
        assert snapshot(home)[".claude/settings.json"] in [each[".claude/settings.json"] for each in (clean, installed)]
        if steps % 2:
            install(claude_code, context)
            assert snapshot(home) == installed
        uninstall(claude_code, context)
        assert snapshot(home) == clean
        if status != -signal.SIGKILL:
            break
    assert status == 0
    assert steps > 5


def test_an_edit_that_would_change_anything_else_is_refused(context, home, monkeypatch):
    (home / "a.json").write_text('{"model": "theirs"}')
    before, put = snapshot(home), jsonc.put
    monkeypatch.setattr(jsonc, "put", lambda *arguments: put(*arguments).replace("theirs", "spoilt"))
    with pytest.raises(HoldoverError, match="without changing more"):
        install(made_up_host(home, Item(home / "a.json", ("allow",), "holdover")), context)
    assert snapshot(home) == before
