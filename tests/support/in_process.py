"""The core without a worker, for tests whose subject is not search."""

import json
import operator
import os
import time
import uuid

from holdover.backend import open_capture
from holdover.dispatch import answer_hook
from holdover.sweep import sweep
from plugin_core.home import Home
from plugin_core.lifecycle.handle import answer
from plugin_core.lifecycle.observing import observed
from plugin_core.projects import project_at
from plugin_core.records import Note, derived_id
from plugin_core.settings import load_settings
from plugin_core.store.store import Store
from tests.support.product import Holdover


class InProcess(Holdover):
    """Hooks and sweeps run here and raise their faults. `run` still starts a process."""

    @property
    def settings(self):
        return load_settings(Home(self.root), os.environ)

    @property
    def store(self):
        """Opened afresh, as by a new process."""
        return Store(Home(self.root), self.settings)

    def hook(self, host, payload):
        def handle_here(events, settings):
            store = self.store
            with observed(events, open_capture(store, settings), operator.call) as hook:
                return answer(hook, store, operator.call)

        def report(place, error):
            raise error

        return answer_hook(host, json.dumps(payload).encode(), lambda: self.settings, handle_here, report).decode()

    @property
    def capture(self):
        return open_capture(self.store, self.settings)

    def sweep(self):
        swept = sweep(self.store, self.settings, self.env, ["claude-code"], iter)
        assert swept.problems == []
        return swept

    def note(self, text, **fields):
        fields.setdefault("project", project_at(str(self.project), self.settings).name)
        note = Note(derived_id("n", uuid.uuid4().hex), text, time.time(), **fields)
        self.store.add_note(note)
        return note

    def notes(self):
        store = self.store
        store.refresh()
        return store.catalog.notes("true ORDER BY key")

    def texts(self):
        return [message["text"] for message in self.messages()]
