"""Keeping people apart in one store.

Alice's projects and sessions are filed as `@alice/NAME`, her global notes as `@alice`, and shared projects as
`@shared/NAME`. What a client calls a project is only ever a name here: no path on this machine is looked at.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from holdover.remote.protocol import Member
from plugin_core.calls.call import LIVE_SECONDS, Call
from plugin_core.checkouts import Tenure
from plugin_core.projects import Project, normalise_remote, whole_name
from plugin_core.records import CARD, GLOBAL, SHARED, Item, Message, Note, author_of
from plugin_core.store import queries
from plugin_core.store.state import Context
from plugin_core.util.text import one_line, printable
from plugin_core.vault.tombstones import line_bans

DEFAULT_PROJECT = "default"
_LONGEST_NAME = 1_000
_MOST_ALIASES = 50


@dataclass(frozen=True)
class Person:
    name: str
    shared_projects: Sequence[str] = ()

    @property
    def everywhere(self) -> str:
        return f"@{self.name}"

    @property
    def shared(self) -> list[str]:
        return [f"{SHARED}/{normalise_remote(name) or name}" for name in self.shared_projects]

    def own(self, name: str) -> str:
        return f"{self.everywhere}/{one_line(printable(name[:_LONGEST_NAME]))}"

    def owns(self, filed: str) -> bool:
        return filed.partition("/")[0] == self.everywhere

    def sees(self, project: str) -> bool:
        return self.owns(project) or project in self.shared

    def project(
        self, names: Sequence[str], tenures: Sequence[Tenure] = (), workspace: Sequence[Member] = ()
    ) -> Project:
        """In a shared project, what a person stored before it was shared stays in reach, and stays theirs."""
        names = names[:_MOST_ALIASES] or [DEFAULT_PROJECT]
        filed = [name for name in self.shared if name == f"{SHARED}/{names[0]}"] + [self.own(name) for name in names]
        own = tuple(replace(each, name=self.own(each.name)) for each in tenures if each.name in names)
        others = tuple(self.project(each.names, each.tenures) for each in workspace[:_MOST_ALIASES] if each.names)
        return Project(filed[0], tuple(filed[1:]), everywhere=self.everywhere, tenures=own, workspace=others)

    def as_known(self, data: Any, key: str = "") -> Any:
        """A result with this person's own names in it, as their machine knows them."""
        if isinstance(data, dict):
            named = (lambda name: self.as_known(name, "project") or "global") if key == "projects" else str
            return {named(name): self.as_known(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [self.as_known(each, key) for each in data]
        if isinstance(data, str) and key in ("project", "session", "sessions"):
            return None if data == self.everywhere else data.replace(self.own(""), "", 1)
        return data


@dataclass(frozen=True, kw_only=True)
class PersonalCall(Call):
    """`folder` is not used. A context's folder holds its project's filed name."""

    person: Person
    here: Project

    def sees(self, project: str) -> bool:
        return self.person.sees(project)

    def may_change(self, item: Item) -> bool:
        """The team keeps its notes together. A conversation, with the card that sums it up, is its author's."""
        is_conversation = isinstance(item, Message) or item.kind == CARD
        return self.answers_for(item) or not is_conversation

    def answers_for(self, item: Item) -> bool:
        return author_of(item) in ("", self.person.name) or self.person.name in self.settings.server_owners

    def filed_session(self, session: str) -> str:
        return self.person.own(session)

    def working_folder(self) -> str:
        return ""

    def projects(self) -> list[str]:
        """Never empty, since to search an empty list of projects means all of them."""
        return list(dict.fromkeys([self.person.everywhere, *super().projects()]))

    def project(self, given: str | None = None) -> Project:
        if not given or given in (self.here.name, self.here.everywhere) or self.person.own(given) in self.here.names:
            return self.here
        if given in self.person.shared:
            return self.person.project([given.partition("/")[2]])
        if self.person.owns(given):
            return Project(given, everywhere=self.person.everywhere)
        known = {each.partition("/")[2] for each in (*self.projects(), *self.person.shared)}
        return self.person.project([whole_name(normalise_remote(given) or given, sorted(known))])

    def bans_for_caller(self, forgotten: Sequence[Item]) -> list[str]:
        """Worked out from the names that the person's machine uses. Others' messages are in no file there."""
        bans: set[str] = set()
        for item in forgotten:
            if isinstance(item, Message) and self.person.owns(item.session):
                bans.add(replace(item, session=self.person.as_known(item.session, "session")).likeness)
            elif isinstance(item, Note) and item.imported_from:
                bans |= line_bans(replace(item, project=GLOBAL))
        return sorted(bans)

    def session(self) -> Context | None:
        live = (each for each in self.store.state.recent_contexts(LIVE_SECONDS) if self.person.owns(each.session))
        return next((each for each in live if self.host in ("", each.host) and each.folder == self.here.name), None)

    def as_filed(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments, with any of this person's sessions under the name that the store has for it."""

        def filed(name: Any) -> Any:
            session = self.person.own(str(name))
            return session if queries.first_messages(self.catalog, session) else name

        renamed = {key: filed(arguments[key]) for key in ("id", "session") if arguments.get(key)}
        return arguments | renamed | ({"ids": [filed(id) for id in arguments["ids"]]} if "ids" in arguments else {})
