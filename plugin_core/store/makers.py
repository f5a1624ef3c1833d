"""Which checkout made an item, where several have had its project's name. Its work goes with it to its new name."""

import json
import math
import os
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import PurePath

from plugin_core.checkouts import Tenure, folder_id
from plugin_core.projects import Project
from plugin_core.records import Item, Message, owner_of
from plugin_core.store import queries
from plugin_core.store.catalog import IN_LIST, Catalog

_STAMP = f"""SELECT count(*), total(places), max(time) FROM sessions WHERE project {IN_LIST} UNION ALL
SELECT count(*), total(length(record)), max(key) FROM items WHERE kind != 'message' AND project {IN_LIST}"""


def others_ids(catalog: Catalog, project: Project) -> frozenset[str]:
    """What is filed under its names and is not its own. In doubt, it keeps what was there when it gave a name up."""
    if not project.tenures:
        return frozenset()
    # Its own sessions are left out of the stamp, or each turn would have all history read again.
    names = json.dumps([each.name for each in project.tenures])
    stamp = catalog.db.rows(_STAMP, json.dumps(list(_given_up(project.tenures))), names)
    return _others_ids(catalog, project, tuple(stamp))


def only_its_own(catalog: Catalog, project: Project, items: Sequence[Item]) -> list[Item]:
    """For forgetting, so in doubt it stays. A note that came from no conversation does not tell where it was saved."""
    tenures, given_up = project.tenures, _given_up(project.tenures)
    contested, makers_of = {each.name for each in tenures}, _maker_finder(catalog, project)

    @cache
    def had_alone(name: str) -> bool:
        if not all(each.is_ours for each in tenures if each.name == name):
            return False
        return all(None not in makers_of(item) for item in queries.items_matching(catalog, queries.Filter((name,))))

    def is_own(item: Item) -> bool:
        makers = makers_of(item)
        if item.project in given_up:
            return makers == {True} if makers else item.time <= given_up[item.project] and had_alone(item.project)
        departures = (each.until for each in tenures if each.name == item.project and each.until)
        return False not in makers if makers else item.time > max(departures, default=0)

    return [item for item in items if item.project not in contested or is_own(item)]


@lru_cache(maxsize=16)
def _others_ids(catalog: Catalog, project: Project, stamp: object) -> frozenset[str]:
    given_up, makers_of = _given_up(project.tenures), _maker_finder(catalog, project)

    def is_anothers(item: Item) -> bool:
        makers = makers_of(item)
        return True not in makers and (False in makers or item.time > given_up.get(item.project, math.inf))

    items = queries.items_matching(catalog, queries.Filter(tuple({each.name for each in project.tenures})))
    return frozenset(item.id for item in items if is_anothers(item))


def _given_up(tenures: Sequence[Tenure]) -> dict[str, float]:
    """When the last of the project's checkouts left each name."""
    return dict(sorted((each.name, each.until) for each in tenures if each.is_ours and each.until))


def _maker_finder(catalog: Catalog, project: Project) -> Callable[[Item], set[bool | None]]:
    """For each message that an item is or came from, whether a checkout of ours made it. None if no known one did."""
    tenures = project.tenures

    @cache
    def nearest(name: str, cwd: str) -> list[Tenure]:
        folder = PurePath(cwd if owner_of(name) else os.path.realpath(cwd))  # A server has none of the person's files.
        for tree in map(folder_id, (folder, *folder.parents)):
            if there := [each for each in tenures if each.name == name and tree in each.trees]:
                return sorted(there, key=lambda each: each.until or math.inf)
        return []

    def maker(message: Message) -> bool | None:
        if not any(each.name == message.project for each in tenures):  # A rule may be said again under a new name.
            return message.project in project.names or None
        there = nearest(message.project, message.cwd) if message.cwd else []  # A folder may have held several in turn.
        return next((each.is_ours for each in there if message.time <= (each.until or math.inf)), None)

    def makers_of(item: Item) -> set[bool | None]:
        if isinstance(item, Message):
            return {maker(item)}
        sources = [each for each in catalog.with_ids(item.sources) if isinstance(each, Message)]
        sources = sources or (queries.first_messages(catalog, item.session) if item.session else [])
        return {maker(each) for each in sources}

    return makers_of
