"""Who is asking, and how the things that they name are looked up."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.network import llm
from plugin_core.projects import Project, folder_in_repository, is_in_repository, project_given, project_of_session
from plugin_core.records import GLOBAL, Item, Note
from plugin_core.redaction import redact
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.store import links, queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip

Data = dict[str, Any]

LIVE_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    settings: Settings
    folder: str
    host: str = ""
    """Empty when a person asks."""

    @property
    def store(self) -> Store:
        return self.runtime.store

    @property
    def catalog(self) -> Catalog:
        return self.runtime.store.catalog

    def catch_up(self) -> None:
        self.store.complete_catalog()
        self.store.refresh_notes()
        self.store.glance()

    def complete(self, instructions: str, text: str) -> str:
        """The optional language model's answer."""
        return llm.complete(self.settings, self.store.state, self.runtime.agents, instructions, text)

    def project(self, given: str | None = None) -> Project:
        folder = self.working_folder()
        if self.host and not (given or self.settings.project) and folder and os.path.dirname(folder) == folder:
            return Project(GLOBAL)  # A desktop program starts us in "/", where no session would ever find a note.
        return project_given(given, folder, self.projects() if given else [], self.settings)

    def projects(self) -> list[str]:
        """All that the caller may see."""
        return [name for name in (GLOBAL, *self.catalog.projects()) if self.sees(name)]

    def sees(self, project: str) -> bool:
        return True

    def bans_for_caller(self, forgotten: Sequence[Item]) -> list[str]:
        return []

    def scope(self, given: str | None, all_projects: bool) -> tuple[str, ...]:
        scope = self.project(given).scope
        return (*scope, *self.projects()) if all_projects else scope

    def working_folder(self) -> str:
        """An IDE may start our server in its own folder. Then the hooks know better where the user is."""
        if not self.host or self.settings.project or is_in_repository(self.folder):
            return self.folder
        folders = [context.folder for context in self.store.state.recent_contexts(3600) if context.host == self.host]
        return folders[0] if folders and self.folder not in folders else self.folder

    def folder_in_repository(self) -> str:
        """Empty at its top, outside any, and on a server."""
        return redact(folder_in_repository(Path(self.working_folder()))) if os.path.isabs(self.folder) else ""

    def session(self) -> Context | None:
        """The caller's session. No host tells a server which it is, so it is the one that last had a prompt here."""
        return next(self.live_sessions(), None)

    def live_sessions(self) -> Iterator[Context]:
        here, home = self.project().name, self.store.home
        for context in self.store.state.recent_contexts(LIVE_SECONDS):
            is_callers = self.host in ("", context.host)
            if (
                is_callers
                and project_of_session(context.folder, context.project_override, home, self.settings).name == here
            ):
                yield context

    def item(self, name: str) -> Item:
        """By its id, however that was copied, or a note by its title. A session's id gives its first message."""
        match = re.search(r"\b[mn][a-z2-7]{12}\b", name.lower())
        found = self._visible(self.catalog.with_ids([match[0]] if match else []))
        found = found or self._visible(queries.first_messages(self.catalog, name.strip()))[:1]
        if not found:
            found = self._visible(self.catalog.with_ids(links.named(self.catalog, name)))
            found = [each for each in found if each.project in self.project().scope] or found
        if len(found) > 1:
            raise HoldoverError(f"{clip(name, 40)!r} could be {' or '.join(each.id for each in found)}. Give the id.")
        if not found:
            raise HoldoverError(f"No memory has the id {clip(name, 40)!r}. Search with recall to get one.")
        return found[0]

    def note(self, name: str) -> Note:
        item = self.item(name)
        if not isinstance(item, Note):
            raise HoldoverError(
                f"{item.id} is a message, and history is not edited. Supersede it with a note, or forget it."
            )
        return item

    def _visible(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if self.sees(item.project)]
