"""One sync: fetch, merge into the vault, and push the result on top of the remote's latest commit.

History is a straight line. A machine has no commits of its own to bring along, so what it wrote and forgot between two
syncs never reaches the remote. Only the merge holds the store's lock: capture never waits for a network.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plugin_core.checkouts import RENAMES
from plugin_core.errors import HoldoverError
from plugin_core.store.store import Store
from plugin_core.sync.accidents import Losses, SuspectLosses, find_losses
from plugin_core.sync.merge import differing, drop_forgotten, forgotten_by_name, merge, only_grows, remove, restore
from plugin_core.sync.remotes import Remote
from plugin_core.sync.renames import publish_renames
from plugin_core.sync.repository import BRANCH, Files, OtherHash, Repository
from plugin_core.util.times import now
from plugin_core.vault import attachments, conflicts, history, notes, tombstones
from plugin_core.vault.layout import FORMAT, FORMAT_FILE, Vault, is_in, is_note_path

_MERGED = "refs/holdover/merged"
"""The last commit whose changes are all in the vault."""
_SENT = "refs/holdover/sent"
"""The last commit that we tried to push. Whether it arrived shows at the next fetch."""
_ATTEMPTS = 5
_FROM_A_TEMPLATE = re.compile(r"\.|README|LICENSE", re.IGNORECASE)
_SUFFIXES = {history.FOLDER: (".jsonl",), tombstones.FOLDER: (".txt",), attachments.FOLDER: ("",), RENAMES: (".json",)}
_NOT_IN_A_NAME = "\\:" if os.name == "nt" else ""


@dataclass(frozen=True)
class Synced:
    remote: str
    received: int
    sent: int
    """Both count files."""


OnLosses = Literal["ask", "restore", "accept"]
"""What to do when the vault has lost notes in a way that looks like an accident.

"ask" syncs all else, then raises `SuspectLosses`.
"""


def sync(store: Store, remote: Remote, on_losses: OnLosses = "ask") -> Synced:
    was_absent = store.vault.is_absent
    store.vault.create()  # A lost vault is filled again from the remote.
    store.vault.check_format()
    repository = Repository(store.vault)
    with repository.opened():
        if was_absent and (
            synced := repository.files(repository.commit_at(_SENT)) | repository.files(repository.commit_at(_MERGED))
        ):
            store.rebuild_vault(apart_from=synced.keys())  # Only the catalog has what was never sent.
        store.refresh()
        publish_renames(store)
        try:
            return _exchange(store, repository, remote, on_losses)
        except OtherHash:  # An empty remote shows its hash only when it is pushed to.
            repository.change_hash()
            return _exchange(store, repository, remote, on_losses)
        finally:
            store.refresh()
            repository.tidy()


def _exchange(store: Store, repository: Repository, remote: Remote, on_losses: OnLosses) -> Synced:
    received: set[str] = set()
    latest = repository.fetch(remote)
    for _ in range(_ATTEMPTS):
        theirs = repository.files(latest)
        _check_format(repository, remote, theirs)
        repository.remember_remote(remote)
        with store.locked():
            arrived, tree, held = _take_in(store, repository, latest, theirs, on_losses)
        received |= arrived
        sent = differing(theirs, repository.files(tree))
        if sent:
            commit = repository.commit(tree, latest)
            repository.point(_SENT, commit)
            try:
                repository.push(remote, commit)
            except HoldoverError:
                before, latest = latest, repository.fetch(remote)
                if latest == before:
                    raise
                continue  # Another machine got there first.
        if held:
            raise SuspectLosses(held)
        store.catalog.set_mark("accident", None)
        return Synced(remote.address, len(received), len(sent))
    raise HoldoverError(f"{remote.address} kept changing while holdover was syncing. Try again.")


def _take_in(
    store: Store, repository: Repository, latest: str, theirs: Files, on_losses: OnLosses
) -> tuple[set[str], str, Losses | None]:
    """The names that arrived, the tree to send back, and the losses that it leaves out until the person answers."""
    vault = store.vault
    vault.remove_unfinished_files()  # The catalog never saw what they hold, so forgetting it would miss them.
    common = _common_commit(repository, latest)
    base, evicted = repository.files(common), vault.evicted_files()

    def travelling(names: Iterable[str]) -> set[str]:
        return {name for name in names if _travels(vault, name)} - evicted

    ours = repository.files(repository.snapshot(common, travelling(_local_names(vault) | base.keys())))
    losses = find_losses(store, repository, common, ours)
    # A vanished note that another machine has changed comes back by the merge.
    at_stake = {name for name in losses.names if name in ours or theirs.get(name) == base[name]}
    held = at_stake & theirs.keys() if losses.is_suspect and on_losses == "ask" else set()
    if held:
        store.catalog.set_mark("accident", now())  # The merge mends history, which was part of the evidence.
    restored = losses.names if on_losses == "restore" else []
    restore(repository, restored, base)

    arrived = travelling(differing(base, theirs)) - held
    # History and tombstones are merged even if only this side changed them, since it may have lost some.
    to_merge = arrived | travelling(filter(only_grows, differing(ours, theirs) & theirs.keys()))
    forgetting = {name for name in to_merge if is_in(tombstones.FOLDER, name)}
    merge(repository, forgetting, base, theirs)
    store.purge_forgotten()  # While the catalog still has the items, so that the index's copies are erased too.
    gone = forgotten_by_name(repository, base, theirs, store.tombstones.ids())
    merge(repository, to_merge - forgetting - gone, base, theirs)

    names = travelling(_local_names(vault) | theirs.keys()) - held
    for name in names:
        if name in gone or conflicts.original_name(name) in gone:
            remove(vault, name)
    changed = differing(base, repository.files(repository.snapshot(latest, names))) & names
    anything_forgotten = any(is_in(tombstones.FOLDER, name) for name in changed)
    drop_forgotten(vault, names if anything_forgotten else changed | to_merge, store.tombstones.ids())
    if latest:
        repository.point(_MERGED, latest)
    return arrived.union(restored), repository.snapshot(latest, names | {FORMAT_FILE}), losses if held else None


def _common_commit(repository: Repository, latest: str) -> str:
    """Empty for a remote that is new or was rewritten. Both sides then count as added, so nothing is deleted."""
    merged, sent = (repository.commit_at(ref) for ref in (_MERGED, _SENT))
    if not repository.leads_to(merged, latest):
        merged = ""
    return sent if repository.leads_to(sent, latest) and not repository.leads_to(sent, merged) else merged


def _check_format(repository: Repository, remote: Remote, theirs: Files) -> None:
    if FORMAT_FILE not in theirs:
        if not all(map(_FROM_A_TEMPLATE.match, theirs)):
            raise HoldoverError(f"The {BRANCH} branch of {remote.address} is not a vault. Use an empty repository.")
        return
    with repository.reading() as read:
        found = (read(theirs[FORMAT_FILE]) or b"").strip()
    if not found.isdigit() or int(found) > FORMAT:
        raise HoldoverError(
            f"The vault at {remote.address} has a newer format than {FORMAT}, so nothing was synced. Upgrade holdover."
        )


def _local_names(vault: Vault) -> set[str]:
    """The files that travel. A vault may share its folder with other things."""
    places = {"": notes.SUFFIXES, **_SUFFIXES}
    return {name for folder, suffixes in places.items() for name in vault.stamps(folder, suffixes)}


def _travels(vault: Vault, name: str) -> bool:
    """Nothing hidden, and nothing through a symlink, so a remote cannot make us read or write outside the vault."""
    parts = name.split("/")
    if any(not part or part.startswith(".") for part in parts) or any(sign in name for sign in _NOT_IN_A_NAME):
        return False
    if not (is_note_path(name, notes.SUFFIXES) or (parts[1:] and name.lower().endswith(_SUFFIXES.get(parts[0], ())))):
        return False
    return not any(Path(vault.root, *parts[: depth + 1]).is_symlink() for depth in range(len(parts)))
