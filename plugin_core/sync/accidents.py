"""Finding what may be an accident, such as a note that has vanished or an old backup copied over the vault."""

from dataclasses import dataclass

from plugin_core.errors import HoldoverError
from plugin_core.store.store import Store
from plugin_core.sync.merge import only_grows
from plugin_core.sync.repository import Files, Repository
from plugin_core.util.files import decode_text
from plugin_core.util.text import counted
from plugin_core.vault import attachments, conflicts, history, notes, tombstones
from plugin_core.vault.layout import FORMAT_FILE, is_in

_MANY = 5
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Losses:
    """What this machine's notes and attachments have lost since its last sync, with no `forget` to explain it."""

    vanished: list[str]
    rolled_back: list[str]
    """Each is as it was in some earlier commit."""
    is_suspect: bool

    @property
    def names(self) -> list[str]:
        return [*self.vanished, *self.rolled_back]


class SuspectLosses(HoldoverError):
    def __init__(self, losses: Losses) -> None:
        kinds = {"missing": losses.vanished, "back at an older version": losses.rolled_back}
        counts = " and ".join(f"{counted(len(names), 'file')} {kind}" for kind, names in kinds.items() if names)
        examples = ", ".join(losses.names[:_NAMES_SHOWN]) + (", …" if len(losses.names) > _NAMES_SHOWN else "")
        self.finding = f"Since the last sync, the vault has {counts} ({examples})."
        super().__init__(
            f"{self.finding} Your other machines keep what they have, and all else was synced. "
            "Run `holdover sync --restore` to get them back, "
            "or `holdover sync --accept-losses` to make your other machines the same."
        )


def find_losses(store: Store, repository: Repository, base_commit: str, ours: Files) -> Losses:
    base = repository.files(base_commit)
    changed = {name for name, hash in base.items() if ours.get(name) != hash and name != FORMAT_FILE}
    edited = [name for name in changed if name in ours and not only_grows(name)]
    earlier = repository.versions(base_commit) if edited else set()
    rolled_back = sorted(name for name in edited if (name, ours[name]) in earlier)
    renamed = {hash for name, hash in ours.items() if name not in base}
    gone = [name for name in changed if name not in ours and not only_grows(name) and base[name] not in renamed]
    emptied = {name for name in edited if not (store.vault.root / name).stat().st_size} - {*rolled_back}
    vanished = sorted([*_unexplained(store, repository, base, gone), *emptied])

    count, total = len(rolled_back), sum(not only_grows(name) for name in base) - 1
    is_many = count >= _MANY or (count > 1 and 2 * count > total)
    # Undoing an edit gives an earlier version too, but not an earlier modification time.
    synced_at = repository.time_of(base_commit) if rolled_back else 0
    from_backup = any((store.vault.root / name).stat().st_mtime < synced_at for name in rolled_back)
    # History and tombstones never shrink by a person's wish, so whatever took from them is an accident.
    others_lost = bool(store.catalog.mark("accident")) or _has_shrunk(store, repository, base, changed)
    return Losses(vanished, rolled_back, bool(vanished) or (bool(count) and (is_many or from_backup or others_lost)))


def _unexplained(store: Store, repository: Repository, base: Files, gone: list[str]) -> list[str]:
    """Less what was forgotten or renamed, and the second versions that people are told to delete."""
    forgotten = store.tombstones.ids() | tombstones.ids_for_sync(store.tombstones.ids())
    unexplained = []
    with repository.reading() as read:
        for name in (message for message in gone if conflicts.original_name(message) == message):
            if is_in(attachments.FOLDER, name):
                explained = not forgotten.isdisjoint((name.split("/")[1], notes.id_from_name(name)))
            else:
                id = notes.id_in(decode_text(read(base[name]) or b""), name)
                explained = not forgotten.isdisjoint((id, notes.id_from_name(name))) or bool(store.catalog.file_of(id))
            unexplained += [] if explained else [name]
    return unexplained


def _has_shrunk(store: Store, repository: Repository, base: Files, changed: set[str]) -> bool:
    with repository.reading() as read:
        for name in filter(only_grows, changed):
            path = store.vault.root / name
            before, now = read(base[name]) or b"", path.read_bytes() if path.is_file() else b""
            if is_in(history.FOLDER, name):
                if history.lines_by_id(before).keys() - history.lines_by_id(now).keys() - store.tombstones.ids():
                    return True
            elif set(before.split()) - set(now.split()):
                return True
    return False
