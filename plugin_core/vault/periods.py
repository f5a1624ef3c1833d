"""Tombstones for a stretch of time. What was said in it, and is captured only later, is forgotten as well."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import product

from plugin_core.records import derived_id, owner_of

ANY = "*"
_PREFIX = "period"
_LINE = re.compile(rf"{_PREFIX}(?P<place>[a-z2-7]{{12}})(?P<since>\d{{1,16}})to(?P<until>\d{{1,16}})")


def period_ban(owner: str, project: str, host: str, session: str, since: float, until: float) -> str:
    """Each of `project`, `host` and `session` may be `ANY`."""
    milliseconds = (math.ceil(max(each, 0) * 1000) for each in (since, until))
    return f"{_PREFIX}{derived_id('', owner, project, host, session)}{'to'.join(map(str, milliseconds))}"


def is_in_forgotten_period(lines: frozenset[str], project: str, host: str, session: str, time: float) -> bool:
    periods = _periods_in(lines)
    places = product((project, ANY), (host, ANY), (session, ANY)) if periods else ()
    known = (period for place in places for period in periods.get(derived_id("", owner_of(project), *place), ()))
    return any(since <= time * 1000 < until for since, until in known)


@lru_cache(maxsize=2)
def _periods_in(lines: frozenset[str]) -> dict[str, list[tuple[int, int]]]:
    periods = defaultdict(list)
    for match in filter(None, (_LINE.fullmatch(line) for line in lines if line.startswith(_PREFIX))):
        periods[match["place"]].append((int(match["since"]), int(match["until"])))
    return periods
