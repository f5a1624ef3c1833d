"""The stretch of time that a query names: "yesterday", "last week", "in March", "on 5 May 2026"."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from plugin_core.language.wording import phrase
from plugin_core.util.times import zone

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "a few": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = r"(?P<month>(?:jan|febr)uary|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber|%s)\b" % "|".join(  # noqa: UP031
    (*_MONTHS, "sept")
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_START = r"\b(?P<since>since )?"
DATES = [
    # A date followed by a clock time is a pasted log line, not a question about that day.
    phrase(rf"{_START}{_YEAR}-(?P<month>[01]\d)-{_DAY}(?! \d\d:)", ["2026-05-04"], ["2026-05-04 10:15"]),
    phrase(rf"{_START}{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}|(?<!may))", ["4th of June", "4 May 2026"], ["4 may fail"]),
    phrase(rf"{_START}{_MONTH} {_DAY}(?:,? ?{_YEAR})?(?! \d\d:)", ["June 4, 2026"], ["Jun 4 10:15"]),
    phrase(rf"{_START}{_MONTH},? (?:of )?{_YEAR}", ["March 2026"], ["march 2500 rows"]),
    phrase(rf"{_START}(?:(?:in|during|last|from|early|late) |(?<=since )){_MONTH}", ["in March"], ["in marketing"]),
    phrase(rf"{_START}(?:(?:in|during) |(?<=since )){_YEAR}", ["since 2025"], ["port 2025"]),
]
RELATIVE_TIME = phrase(
    rf"{_START}(?:(?P<today>today|this morning)|(?P<yesterday>yesterday|last night)"
    rf"|(?:(?:on|last) |(?<=since ))(?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?P<which>this|last|past) (?P<named>week|month|year)"
    rf"|(?P<within>(?:last|past) )?{_COUNT} {_UNIT}(?(within)| ago))\b",
    examples=["yesterday", "on Monday", "last week", "three days ago", "the past 2 months"],
    near_misses=["every Monday", "it takes three days"],
)


@dataclass(frozen=True)
class Period:
    since: float
    until: float
    words: str

    def holds(self, time: float) -> bool:
        return self.since <= time < self.until


def period_in(text: str, now: float) -> Period | None:
    """Days begin at the user's own midnight."""
    today = datetime.fromtimestamp(now, zone()).replace(hour=0, minute=0, second=0, microsecond=0)
    for wording in (*DATES, RELATIVE_TIME):
        if match := wording.matches(text):
            try:
                start, end = _relative(match, today) if wording is RELATIVE_TIME else _dated(match, today)
                return Period(start.timestamp(), now + 86_400 if match["since"] else end.timestamp(), match[0])
            except (ValueError, OverflowError, OSError):  # 31 February, or 999 years ago.
                continue
    return None


def _dated(match: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    month, day, year = (match.groupdict().get(part) for part in ("month", "day", "year"))
    if not month:
        return (start := today.replace(int(match["year"]), 1, 1)), start.replace(start.year + 1)
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    start = today.replace(int(year or today.year), number, int(day or 1))
    if not year and start > today:
        start = start.replace(year=start.year - 1)
    return start, start + timedelta(days=1 if day else calendar.monthrange(start.year, number)[1])


def _relative(match: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    one_day = timedelta(days=1)
    if match["named"]:
        unit, which = match["named"].lower(), match["which"].lower()
        if which == "past":
            return today - _DAYS_IN[unit] * one_day, today + one_day
        start = _start_of(unit, today)
        return (start, today + one_day) if which == "this" else (_start_of(unit, start - one_day), start)
    if match["unit"]:
        unit_days = _DAYS_IN[match["unit"].lower()]
        then = today - (_NUMBERS.get(match["count"].lower()) or int(match["count"])) * unit_days * one_day
        vagueness = unit_days // 2 * one_day
        return (then, today + one_day) if match["within"] else (then - vagueness, then + vagueness + one_day)
    back = 1 if match["yesterday"] else 0
    if match["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(match["weekday"].lower())) % 7 or 7
    return today - back * one_day, today - (back - 1) * one_day


def _start_of(unit: str, day: datetime) -> datetime:
    if unit == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1, month=day.month if unit == "month" else 1)
