"""Times are seconds since 1970 in memory, and ISO 8601 in files and output."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from plugin_core.errors import HoldoverError

_NAMED_MONTH_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)")
_set_time: ContextVar[str] = ContextVar("HOLDOVER_NOW", default="")


def now() -> float:
    """The core's one clock."""
    try:
        return parse_time(_set_time.get()) if _set_time.get() else time.time()
    except ValueError as error:
        raise HoldoverError(f"HOLDOVER_NOW cannot be used: {error}.") from error


@contextmanager
def clock_from(environment: Mapping[str, str]) -> Iterator[None]:
    """Stop the clock at `HOLDOVER_NOW` for one hook or command. A worker's other requests keep the real time."""
    token = _set_time.set(environment.get("HOLDOVER_NOW", ""))
    try:
        yield
    finally:
        _set_time.reset(token)


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def day(time: float) -> str:
    return iso(time)[:10]


def parse_time(text: str) -> float:
    """A date or a time, in UTC unless it names an offset. 01/02/2026 is refused: it could be either month."""
    text = text.strip()
    if match := _YEAR_FIRST.match(text):
        text = f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}{text[match.end() :]}"
    try:
        parsed = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        parsed = _with_named_month(text)
    try:
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC).timestamp()
    except OverflowError as error:  # It could never be shown again.
        raise ValueError(f"{text!r} is outside the years 1 to 9999") from error


def _with_named_month(text: str) -> datetime:
    words = " ".join(re.sub(r"[,-]|(?<=\d)(?:st|nd|rd|th)\b", " ", text).split())
    for spelling in _NAMED_MONTH_FORMATS:
        try:
            return datetime.strptime(words, spelling)
        except ValueError:
            continue
    raise ValueError(f"{text!r} is not a date that can be read only one way; write it as 2026-03-31")
