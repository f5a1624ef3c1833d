"""The daily cap on tokens. A call is charged its worst case before it is made, and corrected afterwards."""

import time

from plugin_core.errors import HoldoverError
from plugin_core.state import State
from plugin_core.times import day


def spent_today(state: State) -> dict[str, int]:
    rows = state.db.rows("SELECT tokens, calls FROM spending WHERE day = ?", day(time.time()))
    tokens, calls = rows[0] if rows else (0, 0)
    return {"tokens_today": tokens, "calls_today": calls}


def reserve(state: State, tokens: int, cap: float) -> None:
    with state.db.transaction():
        if (spent := spent_today(state)["tokens_today"]) + tokens > cap:
            raise HoldoverError(
                f"The language model has used {spent:,} of today's {cap:,.0f} tokens, and this could take {tokens:,}. "
                "Wait for midnight UTC, or raise `llm_daily_tokens`."
            )
        charge(state, tokens, calls=1)


def charge(state: State, tokens: int, calls: int = 0) -> None:
    sql = """INSERT INTO spending VALUES (?1, max(?2, 0), ?3)
             ON CONFLICT DO UPDATE SET tokens = max(tokens + ?2, 0), calls = calls + ?3"""
    state.db.run(sql, day(time.time()), tokens, calls)
