"""When capture was off. No hook may have seen what was said then, and a later sweep must still leave it out.

Pauses that are over are in a file of their own, since state.db may be thrown away.
"""

import json
import math
from collections.abc import Callable
from functools import lru_cache

from plugin_core.home import Home
from plugin_core.settings import Settings, load_settings
from plugin_core.store.state import State
from plugin_core.util.files import append_lines
from plugin_core.util.jsonl import read_segments
from plugin_core.util.times import now

_EVERYWHERE = ""


def record_pauses(home: Home, state: State) -> None:
    """Note which pauses config.toml has begun or ended since this was last called. Call it before changing the file."""
    try:
        status = home.config.stat()
        changed = max(status.st_mtime, status.st_ctime)  # A copy may keep an old mtime.
        paused = _paused_scopes(home, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    except FileNotFoundError:
        changed, paused = now(), ()
    known = state.open_pauses()
    if known.keys() != set(paused):
        ended = [
            {"scope": scope, "since": since, "until": changed} for scope, since in known.items() if scope not in paused
        ]
        if ended:
            append_lines(home.pauses, [json.dumps(pause) for pause in ended])
        state.set_open_pauses({scope: known.get(scope, changed) for scope in paused})


def pause_finder(home: Home, state: State, settings: Settings, tables: tuple[str, ...]) -> Callable[[float], bool]:
    """Tells whether capture was off at a given time, for a project that these `[projects]` tables apply to."""
    record_pauses(home, state)
    ended = (row for segment in read_segments(home.pauses) for row in segment.rows)
    pauses = [(row.get("scope"), row["since"], row["until"]) for row in ended]
    if not settings.captures(tables):  # The environment may overrule config.toml.
        pauses += [(scope, since, math.inf) for scope, since in state.open_pauses().items()]
    periods = [(since, until) for scope, since, until in pauses if scope in (_EVERYWHERE, *tables)]
    return lambda moment: any(since <= moment <= until for since, until in periods)


@lru_cache(maxsize=4)
def _paused_scopes(home: Home, config_stamp: object) -> tuple[str, ...]:
    """The environment is left out: it pauses one process, and not the others."""
    settings = load_settings(home, {})
    return (
        tuple(name for name, table in settings.projects.items() if not table.capture)
        if settings.capture
        else (_EVERYWHERE,)
    )
