"""The user's own git, odd remotes, and the command."""

import base64
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.sync.remotes import parse_remote
from tests.support.repositories import git, make_repository

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses sh, modes and symlinks")


def publish(remote, folder, files):
    make_repository(folder)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "By hand")
    git(folder, "push", remote, "HEAD:refs/heads/main")


def test_the_users_git_settings_and_repositories_play_no_part(laptop, desktop, converge, home, monkeypatch):
    outer = make_repository(laptop.root.parent)
    inner = make_repository(desktop.root)
    heads = [git(folder, "rev-parse", "HEAD") for folder in (outer, inner)]
    (home / "hooks").mkdir()
    for hook in ("pre-push", "pre-commit"):
        (home / "hooks" / hook).write_text("#!/bin/sh\nexit 1\n")
        (home / "hooks" / hook).chmod(0o755)
    (home / ".gitconfig").write_text(
        f"[core]\nautocrlf = true\nhooksPath = {home}/hooks\n[user]\nuseConfigOnly = true\n"
        "[commit]\ngpgSign = true\n[push]\ngpgSign = true\n"
    )
    laptop.note("Private.")
    (laptop.root / ".gitignore").write_text("*.md\n")
    (laptop.root / ".gitattributes").write_text("* text=auto\n")
    (laptop.root / "Zoë's [1].md").write_bytes(b"One\r\nTwo\r\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", str(outer / ".git" / "index"))
        patch.setenv("PATH", "")
        converge()

    assert len(desktop.items()) == 2
    assert {path.stat().st_mode & 0o077 for path in desktop.root.rglob("*") if ".git" not in path.parts} == {0}
    assert [git(folder, "rev-parse", "HEAD") for folder in (outer, inner)] == heads
    assert git(outer, "ls-files") == b""
    assert b".holdover-sync" not in git(outer, "status", "--porcelain", "--untracked-files=all")


@pytest.mark.parametrize(
    ("files", "complaint"),
    [({"holdover-format": "2\n", "a.md": "New."}, "newer format"), ({"main.py": "", "a.md": "Docs."}, "not a vault")],
)
def test_a_remote_that_is_not_ours_to_write_is_refused(files, complaint, laptop, remote, tmp_path):
    publish(remote, tmp_path / "clone", files)
    laptop.note("Private.")
    before = laptop.files(), git(remote, "rev-parse", "main")
    with pytest.raises(HoldoverError, match=complaint):
        laptop.sync()
    assert (laptop.files(), git(remote, "rev-parse", "main")) == before


def test_only_the_vaults_own_kinds_of_file_travel(laptop, remote, tmp_path, home):
    foreign = {".obsidian/a.md": "", "run.sh": "", "linked/a.md": "Theirs."}
    publish(remote, tmp_path / "clone", {"holdover-format": "1\n", **foreign})
    laptop.root.mkdir()
    (home / "diary.md").write_text("Dear diary")
    (laptop.root / "diary.md").symlink_to(home / "diary.md")
    (laptop.root / "linked").symlink_to(home)
    (laptop.root / "keys.env").write_text("")
    (laptop.root / "mine.md").write_text("Mine.")
    laptop.sync()
    sent = git(remote, "ls-tree", "-r", "--name-only", "main").decode().split()
    assert set(sent) == {*foreign, "holdover-format", "mine.md"}
    assert not any(path.exists() for path in (home / "a.md", laptop.root / "run.sh", laptop.root / ".obsidian"))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://me:p@ss/word@example.com/a.git", "https://example.com/a.git"),
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("https://example.com/@me/a.git", "https://example.com/@me/a.git"),
        ("ssh://git:word@example.com:22/a.git", "ssh://git@example.com:22/a.git"),
        ("git@example.com:me/a.git", "git@example.com:me/a.git"),
    ],
)
def test_an_address_is_kept_without_credentials(given, kept):
    assert parse_remote(given).address == kept


class AsksForAPassword(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + base64.b64encode(b"someone:marzipan").decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()


def test_credentials_are_used_once_and_neither_shown_nor_stored(holdover, laptop, remote):
    laptop.note("Deploy on Tuesdays.")
    laptop.sync()
    git(remote, "update-server-info")
    with HTTPServer(("127.0.0.1", 0), partial(AsksForAPassword, directory=remote)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run = partial(holdover.run, "sync", env={"no_proxy": "127.0.0.1"}, check=False)
        given = run(f"http://someone:marzipan@127.0.0.1:{server.server_port}/")
        without = run()
        server.shutdown()
    assert (given.returncode, without.returncode) == (0, 1), given.stderr
    assert holdover.found("deploy") == ["Deploy on Tuesdays."]
    assert "marzipan" not in given.stdout + given.stderr + without.stderr
    assert holdover.files_holding("someone:marzipan") == []
    assert holdover.faults()[0].startswith("sync: Cannot fetch")


def test_settings_in_the_environment_hold_beside_the_credentials(laptop, desktop, remote, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": f"url.{remote}.insteadOf", "VALUE_0": "mirror:memory"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    laptop.remote = "mirror:memory"
    laptop.note("Deploy on Tuesdays.")
    laptop.sync()
    git(remote, "update-server-info")
    agents = []

    class Watched(AsksForAPassword):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            return super().do_GET()

    for name, value in {"GIT_CONFIG_KEY_0": "http.userAgent", "GIT_CONFIG_VALUE_0": "mine", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    with HTTPServer(("127.0.0.1", 0), partial(Watched, directory=remote)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        desktop.remote = f"http://someone:marzipan@127.0.0.1:{server.server_port}/"
        desktop.sync()
        server.shutdown()
    assert desktop.holds("Tuesdays") and set(agents) == {"mine"}


def test_a_remote_may_use_sha_256(laptop, desktop, converge, remote, tmp_path):
    git(tmp_path, "init", "--bare", "--object-format=sha256", "--initial-branch=main", "long.git")
    laptop.note("Deploy on Tuesdays.")
    laptop.sync()
    for place, text in ((tmp_path / "long.git", "Prices are in cents."), (remote, "Tax is added last.")):
        laptop.remote = desktop.remote = place
        desktop.note(text)
        converge()
    assert len(laptop.items()) == 3


def test_the_command_remembers_only_a_remote_that_worked(holdover, remote):
    assert "holdover sync REMOTE" in holdover.run("sync", check=False).stderr
    assert holdover.json("sync", os.path.relpath(remote, holdover.project))["sent"] == 1
    assert holdover.run("sync", "a-typo", check=False).returncode == 1
    assert holdover.json("sync", cwd=holdover.root) == {
        "remote": str(remote),
        "received": 0,
        "sent": 0,
        "conflicts": [],
    }
    assert holdover.faults() == []


def test_a_git_command_that_never_ends_is_given_up(laptop, monkeypatch):
    laptop.note("Prices are in cents.")
    monkeypatch.setattr("plugin_core.sync.repository._command", lambda *arguments: ["sleep", "600"])
    monkeypatch.setattr("plugin_core.sync.repository._PATIENCE_SECONDS", 0.2)
    with pytest.raises(HoldoverError, match="did not end"):
        laptop.sync()
