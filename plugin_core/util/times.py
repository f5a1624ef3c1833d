"""Times are seconds since 1970 in memory, ISO 8601 in UTC in files and JSON, and local wherever they are read."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo

from plugin_core.errors import HoldoverError

_NAMED_MONTH_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)")
_set_time: ContextVar[str] = ContextVar("HOLDOVER_NOW", default="")
_set_zone: ContextVar[str] = ContextVar("TZ", default="")


def now() -> float:
    """The core's one clock."""
    try:
        return parse_time(_set_time.get()) if _set_time.get() else time.time()
    except ValueError as error:
        raise HoldoverError(f"HOLDOVER_NOW cannot be used: {error}.") from error


@contextmanager
def clock_from(environment: Mapping[str, str]) -> Iterator[None]:
    """Stop the clock at `HOLDOVER_NOW`, and keep to `TZ`, for one hook or command. Other requests have their own."""
    time_token = _set_time.set(environment.get("HOLDOVER_NOW", ""))
    zone_token = _set_zone.set(environment.get("TZ", ""))
    try:
        yield
    finally:
        _set_time.reset(time_token)
        _set_zone.reset(zone_token)


def zone() -> tzinfo | None:
    """The caller's, since a worker outlives a journey and a server is elsewhere. None is this process's own."""
    from zoneinfo import ZoneInfo  # A hook that shows no date need not load it.

    name = (_set_zone.get() or os.environ.get("TZ") or "/etc/localtime").removeprefix(":")
    with suppress(KeyError, ValueError, OSError):
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo
        return ZoneInfo((os.path.realpath(name) if os.path.isabs(name) else name).rpartition("zoneinfo/")[2])
    return None


def zone_name() -> str:
    """What another machine can take as `TZ`: the zone's name, or else its present offset."""
    return getattr(zone(), "key", "") or f"{_local(now()):%z}"


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def day(time: float) -> str:
    return _local(time).date().isoformat()


def day_and_time(time: float) -> str:
    return f"{day(time)} {_local(time):%H:%M}"


def utc_day(time: float) -> str:
    return iso(time)[:10]


def parse_local_time(text: str) -> float:
    """As a person writes it: in their own zone, unless it names another."""
    return parse_time(text, zone())


def parse_time(text: str, assumed: tzinfo | None = UTC) -> float:
    """A date or a time. 01/02/2026 is refused: it could be either month."""
    text = text.strip()
    assumed = UTC if text.upper().endswith(" UTC") else assumed
    if match := _YEAR_FIRST.match(text):
        text = f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}{text[match.end() :]}"
    try:
        parsed = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        parsed = _with_named_month(text)
    try:
        return parsed.replace(tzinfo=parsed.tzinfo or assumed).astimezone(UTC).timestamp()
    except (OverflowError, OSError) as error:  # It could never be shown again.
        raise ValueError(f"{text!r} is outside the years 1 to 9999") from error


def _local(time: float) -> datetime:
    moment = datetime.fromtimestamp(time, UTC)
    with suppress(OverflowError, OSError, ValueError):  # The calendar's first and last day.
        return moment.astimezone(zone())
    return moment


def _with_named_month(text: str) -> datetime:
    words = " ".join(re.sub(r"[,-]|(?<=\d)(?:st|nd|rd|th)\b", " ", text).split())
    for spelling in _NAMED_MONTH_FORMATS:
        try:
            return datetime.strptime(words, spelling)
        except ValueError:
            continue
    raise ValueError(f"{text!r} is not a date that can be read only one way; write it as 2026-03-31")
