"""When capture was off. No hook may have seen what was said then, and a later sweep must still leave it out.

Pauses that are over are in a file of their own, since state.db may be thrown away.
"""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from plugin_core.home import Home
from plugin_core.settings import Settings, load_settings
from plugin_core.store.state import OpenPause, State
from plugin_core.util.files import append_lines
from plugin_core.util.jsonl import read_segments
from plugin_core.util.times import now

_EVERYWHERE = ""
_DRIFT_SECONDS = 1.0


def record_pauses(home: Home, state: State) -> None:
    """Note which pauses config.toml has begun or ended since this was last called. Call it before changing the file."""
    try:
        status = home.config.stat()
        changed = max(status.st_mtime, status.st_ctime)  # A copy may keep an old mtime.
        paused = _paused_scopes(home, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    except FileNotFoundError:
        changed, paused = math.inf, ()
    known = state.open_pauses()
    if known.keys() != set(paused):
        age = max(time.time() - changed, 0)  # noqa: TID251 - A file's time is the system's.
        moment, uptime = now() - age, _uptime() - age
        if ended := [_ended(scope, pause, moment) for scope, pause in known.items() if scope not in paused]:
            append_lines(home.pauses, [json.dumps(pause) for pause in ended])
        begun = OpenPause(moment, _boot(), uptime)
        state.set_open_pauses({scope: known.get(scope, begun) for scope in paused})


def pause_finder(
    home: Home, state: State, settings: Settings, tables: tuple[str, ...], is_live: bool = False
) -> Callable[[float], bool]:
    """Tells whether capture was off at a given time, for a project that these `[projects]` tables apply to.

    A clock that was set back in a pause shows some times twice. What a hook reports of the second round is wanted.
    """
    record_pauses(home, state)
    ended = [row for segment in read_segments(home.pauses) for row in segment.rows]
    pauses = [(row.get("scope"), row["since"], row["until"]) for row in ended]
    for row in (row for row in ended if "by_old_clock" in row):
        since, until = row["by_old_clock"]
        pauses.append((row.get("scope"), max(since, now()) if is_live else since, until))
    if not settings.captures(tables):  # The environment may overrule config.toml.
        pauses += [(scope, _beginning(pause), math.inf) for scope, pause in state.open_pauses().items()]
    periods = [(since, until) for scope, since, until in pauses if scope in (_EVERYWHERE, *tables)]
    return lambda moment: any(since <= moment <= until for since, until in periods)


def _ended(scope: str, pause: OpenPause, until: float) -> dict[str, object]:
    since = _beginning(pause)
    old_times = {"by_old_clock": [pause.since, pause.since + until - since]} if since < pause.since else {}
    return {"scope": scope, "since": since, "until": until} | old_times


def _beginning(pause: OpenPause) -> float:
    """By the clock as it is now, if that has been set back since."""
    if pause.uptime is None:
        return pause.since
    has_restarted = pause.boot != _boot() or pause.uptime > _uptime()
    measured = now() - _uptime() + (0 if has_restarted else pause.uptime)
    return measured if measured < pause.since - _DRIFT_SECONDS else pause.since


def _uptime() -> float:
    """With the time asleep, where the system tells."""
    clock = getattr(time, "CLOCK_BOOTTIME", getattr(time, "CLOCK_MONOTONIC", None))
    return time.monotonic() if clock is None else time.clock_gettime(clock)


@cache
def _boot() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


@lru_cache(maxsize=4)
def _paused_scopes(home: Home, config_stamp: object) -> tuple[str, ...]:
    """The environment is left out: it pauses one process, and not the others."""
    settings = load_settings(home, {})
    return (
        tuple(name for name, table in settings.projects.items() if not table.capture)
        if settings.capture
        else (_EVERYWHERE,)
    )
