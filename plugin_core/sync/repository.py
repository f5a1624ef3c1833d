"""The vault's own git repository, driven through plumbing commands.

It is not called .git, so the vault may be, or lie inside, a repository of the user's. It is inside the vault so that
a vault which was lost or replaced starts afresh, and is never taken for a wish to delete everything everywhere.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from filelock import FileLock, Timeout

from plugin_core.errors import HoldoverError
from plugin_core.sync.outgoing import as_sent, may_hold_secrets
from plugin_core.sync.remotes import Remote
from plugin_core.util.files import make_private_folder, replace_file
from plugin_core.util.text import one_line
from plugin_core.vault.layout import Vault

FOLDER = ".holdover-sync"
BRANCH = "main"

_PATIENCE_SECONDS = 900
_FOR_THE_NETWORK = ("GIT_SSH", "GIT_SSL", "GIT_PROXY", "GIT_HTTP_", "GIT_CONFIG_")
_OTHER_HASH = re.compile(r"mismatched algorithms|does not support this repository's hash algorithm")
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "0"}
_NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.logAllRefUpdates=false",
    "core.fsmonitor=false",
    "core.fileMode=false",
    "gc.autoDetach=false",
    "maintenance.auto=false",
    "user.name=holdover",
    "user.email=holdover@localhost",
)

Files = dict[str, str]
"""The hash of each file's content, by its path in the vault."""


class OtherHash(HoldoverError):
    """One repository names its objects by SHA-1, and the other by SHA-256."""


class Repository:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.folder = vault.root / FOLDER
        self._scratch = self.folder / "merging"
        self._redacted: dict[str, str] = {}
        """For the hash of each note that was looked at, that of what is sent."""

    def remembered_remote(self) -> str:
        path = self.folder / "remote"
        return os.fsdecode(path.read_bytes()).strip() if path.exists() else ""

    def remember_remote(self, remote: Remote) -> None:
        replace_file(self.folder / "remote", os.fsencode(remote.address))

    @contextmanager
    def opened(self) -> Iterator[None]:
        """One sync at a time, so any lock of git's that is found here was left by one that was killed."""
        make_private_folder(self.folder)
        try:
            lock = FileLock(self.folder / "running", timeout=60, mode=0o600).acquire()
        except Timeout:
            raise HoldoverError("Another holdover sync is running. Try again when it ends.") from None
        with lock:
            for leftover in (*self.folder.rglob("*.lock"), self.folder / "packed-refs.new"):
                leftover.unlink(missing_ok=True)
            shutil.rmtree(self._scratch, ignore_errors=True)  # Its copies of a note must not outlive the note.
            replace_file(self.folder / ".gitignore", b"*\n")
            replace_file(self.folder / "info" / "attributes", b"* -text -filter -ident -working-tree-encoding\n")
            self._git("init", "--quiet", "--template=")
            yield

    def change_hash(self) -> None:
        """git cannot convert. Nothing is lost, since a remote with another hash shares no commit with the last one."""
        self._redacted.clear()
        other = "sha1" if self._git("rev-parse", "--show-object-format") == "sha256" else "sha256"
        for folder in ("refs", "objects"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        for name in ("packed-refs", "index", "config", "HEAD"):
            (self.folder / name).unlink(missing_ok=True)
        self._git("init", "--quiet", "--template=", f"--object-format={other}")

    def fetch(self, remote: Remote) -> str:
        """The remote's latest commit. Empty if it has none."""
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._git("fetch", *options, "--", remote.address, "+refs/heads/*:refs/fetched/*", remote=remote)
        return self.commit_at(f"refs/fetched/{BRANCH}")

    def push(self, remote: Remote, commit: str) -> None:
        options = ("--quiet", "--no-signed", "--no-follow-tags", "--no-recurse-submodules")
        self._git("push", *options, "--", remote.address, f"{commit}:refs/heads/{BRANCH}", remote=remote)

    def commit_at(self, ref: str) -> str:
        return self._git("for-each-ref", "--format=%(objectname)", ref)

    def point(self, ref: str, commit: str) -> None:
        self._git("update-ref", ref, commit)

    def leads_to(self, earlier: str, later: str) -> bool:
        return bool(earlier and later) and self._run("merge-base", "--is-ancestor", earlier, later).returncode == 0

    def files(self, tree: str) -> Files:
        """Plain files only: no symlinks and no submodules."""
        rows = self._git("ls-tree", "-r", "-z", tree).split("\0") if tree else []
        entries = (row.partition("\t") for row in rows if row.startswith("100"))
        return {name: about.split()[2] for about, _, name in entries}

    def versions(self, commit: str) -> set[tuple[str, str]]:
        """Each name with each hash that it had and then lost, up to that commit."""
        words = self._git("log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", commit).split("\0")
        return {(name, change.split()[2]) for change, name in zip(words[::2], words[1::2], strict=False)}

    def time_of(self, commit: str) -> int:
        return int(self._git("log", "-1", "--format=%ct", commit))

    def snapshot(self, parent: str, names: Iterable[str]) -> str:
        """The tree of `parent`, with these files as they now are in the vault, or without them if they are gone.

        A note that has changed goes in without its secrets.
        """
        self._git("read-tree", *(("--reset", parent) if parent else ("--empty",)))
        listed = b"".join(os.fsencode(name) + b"\0" for name in sorted(names))
        self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=listed)
        tree, known = self._git("write-tree"), self.files(parent)
        changed = {name: hash for name, hash in self.files(tree).items() if hash != known.get(name)}
        self._redact({name: hash for name, hash in changed.items() if may_hold_secrets(name)})
        clean = {name: self._redacted[hash] for name, hash in changed.items() if self._redacted.get(hash, hash) != hash}
        if not clean:
            return tree
        entries = b"".join(os.fsencode(f"100644 {hash}\t{name}\0") for name, hash in clean.items())
        self._git("update-index", "-z", "--index-info", given=entries)
        return self._git("write-tree")

    def _redact(self, notes: Files) -> None:
        if new := {name: hash for name, hash in notes.items() if hash not in self._redacted}:
            with self.reading() as read:
                for name, hash in new.items():
                    sent = as_sent(name, content := read(hash) or b"")
                    is_clean = sent == content
                    self._redacted[hash] = hash if is_clean else self._git("hash-object", "-w", "--stdin", given=sent)

    def commit(self, tree: str, parent: str) -> str:
        return self._git("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", f"Sync {self.vault.machine}")

    def tidy(self) -> None:
        """A snapshot that was never sent may hold what has been forgotten since."""
        self._git("prune")
        self._git("gc", "--auto", "--quiet")

    @contextmanager
    def reading(self) -> Iterator[Callable[[str | None], bytes | None]]:
        """Gives content by its hash, through one process however many files there are."""
        command, environment = _command("cat-file", "--batch"), self._environment(None)
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

            def read(hash: str | None) -> bytes | None:
                if hash is None:
                    return None
                assert process.stdin and process.stdout
                process.stdin.write(f"{hash}\n".encode())
                process.stdin.flush()
                size = process.stdout.readline().rpartition(b" ")[2].strip()
                if not size.isdigit() or len(content := process.stdout.read(int(size) + 1)) <= int(size):
                    raise HoldoverError(f"{self.folder} is damaged. Delete it, and run `holdover sync REMOTE`.")
                return bytes(content[:-1])

            yield read

    def merge_text(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """None if the two changes touch."""
        make_private_folder(self._scratch)
        try:
            paths = [self._scratch / name for name in ("ours", "base", "theirs")]
            for path, content in zip(paths, (ours, base, theirs), strict=True):
                path.write_bytes(content)
            done = self._run("merge-file", "--stdout", *map(str, paths))
        finally:
            shutil.rmtree(self._scratch)
        return None if done.returncode else done.stdout

    def _git(self, *arguments: str, given: bytes = b"", remote: Remote | None = None) -> str:
        done = self._run(*arguments, given=given, remote=remote)
        if done.returncode == 0:
            return os.fsdecode(done.stdout).strip()
        said = one_line(done.stderr.decode(errors="replace"))
        if remote:
            kind = OtherHash if _OTHER_HASH.search(said) else HoldoverError
            raise kind(f"Cannot {arguments[0]} ({remote.address}). git said: {remote.scrubbed(said)}")
        raise HoldoverError(f"git {arguments[0]} failed in {self.folder}: {said}")

    def _run(
        self, *arguments: str, given: bytes = b"", remote: Remote | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                _command(*arguments),
                cwd=self.vault.root,
                env=self._environment(remote),
                input=given,
                capture_output=True,
                timeout=_PATIENCE_SECONDS,
                umask=-1 if os.name == "nt" else 0o077,
                start_new_session=bool(remote),  # With no terminal, ssh cannot ask a question.
            )
        except subprocess.TimeoutExpired:
            raise HoldoverError(f"git {arguments[0]} did not end in {_PATIENCE_SECONDS // 60} minutes.") from None

    def _environment(self, remote: Remote | None) -> Mapping[str, str]:
        """Only the network steps see the user's git settings, for their credential helper, proxy and ssh command."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or (remote and name.startswith(_FOR_THE_NETWORK)) or name == "GIT_EXEC_PATH"
        }
        kept |= _NO_PROMPTS | {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(self.vault.root)}
        if remote is None:
            return kept | _NO_USER_SETTINGS
        if remote.secret:  # On a command line, other users could read it.
            number = int(count) if (count := kept.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
            kept[f"GIT_CONFIG_KEY_{number}"] = f"url.{remote.as_given}.insteadOf"
            kept |= {f"GIT_CONFIG_VALUE_{number}": remote.address, "GIT_CONFIG_COUNT": str(number + 1)}
        return kept | {"LANGUAGE": "en"}  # Some of its errors are known by their words.


def _command(*arguments: str) -> list[str]:
    git = shutil.which("git") or shutil.which("git", path=os.defpath)
    if not git:
        raise HoldoverError("Syncing needs git 2.32 or later, and none was found. Install it.")
    return [git, *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
