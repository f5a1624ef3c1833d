"""The filters that search, browsing and forgetting share."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.language.periods import period_in
from plugin_core.operations.call import Call
from plugin_core.records import KINDS, Item, Message, Note
from plugin_core.search.query import Filter
from plugin_core.store.catalog import IN_LIST
from plugin_core.util.times import parse_time

_IN_SESSION = """key IN (SELECT key FROM items WHERE session_key IN (SELECT key FROM sessions WHERE session = ?)
                 UNION SELECT key FROM items WHERE kind != 'message' AND json_extract(record, '$.session') = ?)"""


@dataclass(frozen=True)
class Selection:
    project: str | None = None
    all_projects: bool = False
    hosts: Sequence[str] = ()
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    session: str | None = None
    since: str | None = None
    until: str | None = None

    def filter(self, call: Call) -> Filter:
        """What the indexes can apply. `admits` checks the rest."""
        known = (Message.kind, "note", *KINDS)
        kinds = [kind.strip().lower() for kind in self.kinds] or (["note"] if self.tags else [])
        if unknown := [kind for kind in kinds if kind not in known]:
            raise HoldoverError(f"There is no kind named {unknown[0]}. Use one of: {', '.join(known)}.")
        return Filter(
            call.scope(self.project, self.all_projects or bool(self.session and not self.project)),
            tuple(host.strip().lower() for host in self.hosts),
            tuple(each for kind in kinds for each in (KINDS if kind == "note" else (kind,))),
            moment(self.since, "since") if self.since else None,
            moment(self.until, "until", end=True) if self.until else None,
        )

    def admits(self, item: Item) -> bool:
        tags = {tag.lower() for tag in item.tags} if isinstance(item, Note) else set()
        return tags.issuperset(self._tags) and self.session in (None, "", item.session)

    def sql(self, filter: Filter) -> tuple[str, list[Any]]:
        """A condition on the catalog's items, and its values."""
        parts: list[tuple[str, list[Any]]] = [(f"project {IN_LIST}", [json.dumps(filter.projects)])]
        lists = {"host": filter.hosts, "kind": filter.kinds}
        parts += [(f"{column} {IN_LIST}", [json.dumps(names)]) for column, names in lists.items() if names]
        bounds = {">=": filter.since, "<": filter.until}
        parts += [(f"time {sign} ?", [bound]) for sign, bound in bounds.items() if bound is not None]
        parts += [
            ("EXISTS (SELECT 1 FROM json_each(record, '$.tags') WHERE lower(value) = ?)", [tag]) for tag in self._tags
        ]
        if self.session:
            parts.append((_IN_SESSION, [self.session, self.session]))
        return " AND ".join(condition for condition, _ in parts), [value for _, values in parts for value in values]

    @property
    def _tags(self) -> list[str]:
        return [tag.strip().lstrip("#").lower() for tag in self.tags]


def moment(text: str, name: str, end: bool = False) -> float:
    """The start or the end of a date or of words such as "last week", or else an exact time."""
    period = period_in(text, time.time()) or period_in(f"in {text}", time.time())
    if period and period.words.removeprefix("in ") == text.strip().removeprefix("in "):
        return period.until if end else period.since
    try:
        return parse_time(text)
    except ValueError as error:
        raise HoldoverError(f"{name}: {error}.") from error
