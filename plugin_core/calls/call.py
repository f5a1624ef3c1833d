"""Who is asking, and how the things that they name are looked up."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from plugin_core.errors import HoldoverError
from plugin_core.network import llm
from plugin_core.projects import (
    Project,
    folder_in_repository,
    is_in_repository,
    project_given,
    project_of_session,
    top_of,
)
from plugin_core.records import GLOBAL, IMPORTED, SHARED, Item, Note, author_of, owner_of
from plugin_core.redaction import redact
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.store import links, prefixes, queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import corrections_of
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip
from plugin_core.vault.links import link_name

Data = dict[str, Any]
"""Arguments or a result, on their way between processes."""
P = ParamSpec("P")
R = TypeVar("R")

LIVE_SECONDS = 12 * 3600

_ID = re.compile(r"\b[mn][a-z2-7]{12}\b")
_SHORTEST_PREFIX, _SHORTEST_PREFIX_TO_DESTROY = 4, 8
"""Ids are made of letters. Among 100,000, a word such as "mango" starts one by a chance of 1 in 10, and one of eight
letters by 1 in 300,000."""
_MOST_LISTED = 8


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    settings: Settings
    folder: str
    host: str = ""
    """Empty when a person asks."""
    server: Callable[[str, Data], Data] | None = None
    """For an operation that runs on the person's machine though their memory is not there: carries out another."""

    @property
    def store(self) -> Store:
        return self.runtime.store

    @property
    def catalog(self) -> Catalog:
        return self.runtime.store.catalog

    def ask(self, operation: "Callable[Concatenate[Call, P], R]", /, *args: P.args, **arguments: P.kwargs) -> R:
        """Another operation, wherever the memory is. Give its arguments by name."""
        return (
            cast(R, self.server(operation.__name__, arguments)) if self.server else operation(self, *args, **arguments)
        )

    def catch_up(self) -> None:
        self.store.complete_catalog()
        self.store.refresh_notes()
        self.store.glance()

    def complete(self, instructions: str, text: str) -> str:
        """The optional language model's answer."""
        readers = self.runtime.readers
        model = readers.for_session(self.settings, "", "") if readers and self.settings.llm else llm.NOT_SET
        if isinstance(model, str):
            raise HoldoverError(model)
        return llm.complete(model, self.settings, self.store.state, instructions, text)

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

    def may_change(self, item: Item) -> bool:
        return True

    def answers_for(self, item: Item) -> bool:
        """False for a teammate's, unless the caller owns the server."""
        return True

    def check_may_change(self, item: Item) -> None:
        if not self.may_change(item):
            raise HoldoverError(
                f"{item.id} is from a conversation of {author_of(item)}'s, which only they or the server's owner can "
                "change or forget. To keep it from your own agents, mute it."
            )

    def muted(self) -> frozenset[str]:
        return muted_ids(self.catalog, self.project().everywhere)

    def signature(self, project: str) -> str:
        """The `saved_by` of a note that the caller saves there."""
        return self.project().everywhere.removeprefix("@") if owner_of(project) == SHARED else ""

    def bans_for_caller(self, forgotten: Sequence[Item]) -> list[str]:
        return []

    def scope(self, given: str | None, all_projects: bool) -> tuple[str, ...]:
        scope = self.project(given).scope
        return (*scope, *self.projects()) if all_projects else scope

    def working_folder(self) -> str:
        """Our server stays where its session began, or where an IDE started it. The hooks know where the user is."""
        if not self.host or self.settings.project:
            return self.folder
        recent = [context for context in self.store.state.recent_contexts(3600) if context.host == self.host]
        own = [context for context in recent if self.folder in (context.first_folder, context.folder)]
        followed = own if own or is_in_repository(self.folder) else recent
        return followed[0].folder if followed else self.folder

    def folder_in_repository(self) -> str:
        """Empty at its top, outside any, and on a server."""
        return redact(folder_in_repository(Path(self.working_folder()))) if os.path.isabs(self.folder) else ""

    def session(self) -> Context | None:
        """The caller's session. No host tells a server which it is, so it is the one that last had a prompt here.

        One in the caller's own working tree comes before any in the project's other worktrees and clones.
        """
        live, top = list(self.live_sessions()), top_of(Path(self.working_folder()))
        nearby = (
            each for each in live if top in (top_of(Path(each.folder)), top_of(Path(each.first_folder or each.folder)))
        )
        return next(nearby, live[0] if live else None)

    def live_sessions(self) -> Iterator[Context]:
        here, home = self.project().name, self.store.home
        for context in self.store.state.recent_contexts(LIVE_SECONDS):
            is_callers = self.host in ("", context.host)
            if (
                is_callers
                and project_of_session(context.folder, context.project_override, home, self.settings).name == here
            ):
                yield context

    def item(self, name: str, *, to_destroy: bool = False, as_named: bool = False) -> Item:
        """By its id, however that was copied, or its start; or a note by its title. A session gives its first message.

        The title of a superseded note means its correction, unless `as_named`.
        """
        found = self._named(name) or self._named(self.completed(name, to_destroy))
        if not as_named:
            titled = set(links.named(self.catalog, name)) - {link_name(name)}
            corrections = corrections_of(self.catalog, [each for each in found if each.id in titled], sees=self.sees)
            found = list({(note := corrections.get(each.id, each)).id: note for each in found}.values())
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

    def completed(self, name: str, to_destroy: bool = False, only_sessions: bool = False) -> str:
        """The whole id of the one memory or session that begins so. Any other name comes back as it is."""
        start, projects = name.strip(), self.projects()
        is_known = queries.first_messages(self.catalog, start) if only_sessions else self._named(name)
        length = len(start.rpartition("/")[2])
        if self._visible(is_known) or length < _SHORTEST_PREFIX:
            return start
        sessions: dict[str, str] = {}
        for spelling in dict.fromkeys((start, self.filed_session(start))):
            sessions |= prefixes.sessions_beginning(self.catalog, spelling, projects, _MOST_LISTED + 1)
        ids = [] if only_sessions else prefixes.ids_beginning(self.catalog, start.lower(), projects, _MOST_LISTED + 1)
        found = [*ids, *sessions]
        shown = [each.removeprefix(self.filed_session("")) for each in found]
        if len(found) > 1:
            listed = ", ".join(shown[:_MOST_LISTED]) + (" and more" if len(found) > _MOST_LISTED else "")
            raise HoldoverError(f"Several ids begin with {clip(start, 40)!r}: {listed}. Give more of the one you mean.")
        # People name imported sessions, and once "support-1" is gone its name must not reach "support-12".
        if to_destroy and IMPORTED in sessions.values():
            raise HoldoverError(f"No session is named {clip(start, 40)!r}. Give an imported one in full: {shown[0]}.")
        if to_destroy and found and length < _SHORTEST_PREFIX_TO_DESTROY:
            raise HoldoverError(
                f"{start!r} is the start of {shown[0]}. "
                f"To change or delete it, give at least {_SHORTEST_PREFIX_TO_DESTROY} characters."
            )
        return found[0] if found else start

    def filed_session(self, session: str) -> str:
        """The store's name for a session of the caller's own."""
        return session

    def _named(self, name: str) -> list[Item]:
        match = _ID.search(name.lower())
        found = self._visible(self.catalog.with_ids([match[0]] if match else []))
        found = found or self._visible(queries.first_messages(self.catalog, name.strip()))[:1]
        if not found:
            found = self._visible(self.catalog.with_ids(links.named(self.catalog, name)))
            found = [each for each in found if each.project in self.project().scope] or found
        return found

    def _visible(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if self.sees(item.project)]
