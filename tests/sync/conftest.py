"""Machines that are just a home and a store, and a bare repository between them."""

import time

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.home import Home
from plugin_core.records import Message, Note, derived_id
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from plugin_core.sync.exchange import sync
from plugin_core.sync.remotes import parse_remote
from tests.support.repositories import git


class Machine:
    def __init__(self, folder, remote):
        self.store = Store(Home(folder), Settings())
        self.root = self.store.vault.root
        self.remote = remote

    def sync(self, *on_losses):
        return sync(self.store, parse_remote(str(self.remote)), *on_losses)

    def note(self, text):
        note = Note(derived_id("n", text), text, time.time(), title="A note")
        self.store.add_note(note)
        return note.id

    def capture(self, text, session="one"):
        message = Message(derived_id("m", text), "shop", "made-up", session, "user", text, 1e9)
        self.store.add_messages([message])
        return message.id

    def path_of(self, id):
        return self.root / self.store.catalog.file_of(id)

    def forget(self, id):
        self.store.refresh()
        erase(self.store, [self.store.catalog.get(id)])

    def files(self):
        names = (path.relative_to(self.root).as_posix() for path in self.root.rglob("*") if path.is_file())
        return {name: (self.root / name).read_bytes() for name in names if not name.startswith(".")}

    def holds(self, text):
        return any(text.encode() in content for content in self.files().values())

    def items(self):
        return {item.id: item.text for item in self.store.catalog.items("true")}


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "the remote.git")
    return tmp_path / "the remote.git"


@pytest.fixture
def laptop(tmp_path, remote):
    return Machine(tmp_path / "laptop", remote)


@pytest.fixture
def desktop(tmp_path, remote):
    return Machine(tmp_path / "desktop", remote)


@pytest.fixture
def converge(laptop, desktop):
    def converge(first=laptop):
        second = desktop if first is laptop else laptop
        for machine in (first, second, first):
            machine.sync()
        assert laptop.files() == desktop.files()
        assert laptop.items() == desktop.items()

    return converge
