from datetime import datetime

import pytest

from plugin_core.language.periods import period_in

FRIDAY = datetime(2026, 2, 13, 15).timestamp()


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("what broke yesterday?", "2026-02-12", "2026-02-13"),
        ("last week", "2026-02-02", "2026-02-09"),
        ("this month", "2026-02-01", "2026-02-14"),
        ("last year", "2025-01-01", "2026-01-01"),
        ("on Monday", "2026-02-09", "2026-02-10"),
        ("3 days ago", "2026-02-10", "2026-02-11"),
        ("in the past two weeks", "2026-01-30", "2026-02-14"),
        ("the bug in March", "2025-03-01", "2025-04-01"),
        ("in January", "2026-01-01", "2026-02-01"),
        ("on 5 May, 2023", "2023-05-05", "2023-05-06"),
        ("Oct 3rd", "2025-10-03", "2025-10-04"),
        ("around 2024-12-31", "2024-12-31", "2025-01-01"),
        ("since January", "2026-01-01", "2026-02-14"),
    ],
)
def test_a_period_is_found(words, since, until):
    period = period_in(words, FRIDAY)
    assert [str(datetime.fromtimestamp(time).date()) for time in (period.since, period.until)] == [since, until]


@pytest.mark.parametrize(
    "words", ["step 3 may fail", "march the pointer on", "2026-01-05 10:00:01 INFO", "31 February"]
)
def test_other_words_name_no_period(words):
    assert period_in(words, FRIDAY) is None
