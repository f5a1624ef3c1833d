"""Asking a language model, within a daily cap and never on the path of a hook."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.errors import RateLimited as RateLimited
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.state import State
from plugin_core.util.times import now, utc_day

NOT_SET = (
    'This needs a language model. Set `llm` to "host:claude-code", "host:codex", "ollama:NAME", "openai:NAME" '
    'or "anthropic:NAME".'
)
USUAL_WINDOW = 32_768
"""No hosted model has less."""
USUAL_OUTPUT = 4_096
_CHAT_TEMPLATE_TOKENS = 128
_SHORTEST_ANSWER = 256
_WIDE = re.compile("[\u2e80-\U0010ffff]")
_USAGE = (
    "prompt_tokens completion_tokens input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens"
)


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int = 0
    """All that was read and written, or 0 if the model did not say."""
    is_cut: bool = False
    is_input_cut: bool = False


@dataclass(frozen=True)
class Model:
    name: str
    """For people. It holds no secret."""
    key: str
    """Equal for the same host, provider and account, whose sessions may share a call."""
    room: int
    """The most tokens, by `estimated_tokens`, that instructions and text may take. A third as much is left over."""
    ask: Callable[[str, str, int], Reply] = field(compare=False, repr=False)
    """Takes instructions, a text, and the most tokens to write. Call `complete`, which redacts and keeps the cap."""
    output_limits: tuple[int, ...] = (USUAL_OUTPUT,)
    """An answer that is cut off at one is asked for again with the next."""


class Readers(Protocol):
    """Who may read which session. Both questions are cheap enough to ask of every session."""

    def for_session(self, settings: Settings, host: str, session: str) -> Model | str:
        """A text says why the session waits. With `llm` set, every session gets the same answer."""

    def account_of(self, host: str, session: str) -> str:
        """An opaque key for the host, provider and account that it ran under. Empty if that is unknown."""


class CutShort(HoldoverError):
    """The model did not read all of the text, or could not finish its answer."""


class OverCap(HoldoverError):
    """The call could pass the daily cap, so it was not made."""


def estimated_tokens(text: str) -> int:
    """On the high side: three bytes to a token, and one and a half tokens to a Chinese or Japanese character."""
    wide = 0 if text.isascii() else len(_WIDE.findall(text))
    return -(-len(text.encode(errors="replace")) // 3) + wide // 2


def room_in(window: float) -> int:
    return max(int(window) - _CHAT_TEMPLATE_TOKENS, 0) * 3 // 4


def complete(model: Model, settings: Settings, state: State, instructions: str, text: str) -> str:
    text = redact(text)
    sent = estimated_tokens(instructions + text)
    too_long = CutShort(f"The text was too long for {model.name}. Set `llm_window` to the window that it really has.")
    if (left := model.room * 4 // 3 - sent) < _SHORTEST_ANSWER:
        raise too_long
    for limit in sorted({min(each, left) for each in model.output_limits}):
        reply = _charged(state, sent + limit, settings.llm_daily_tokens, partial(model.ask, instructions, text, limit))
        if reply.is_input_cut:
            raise too_long
        if not reply.is_cut:
            # Some servers put a model's reasoning into its answer.
            if answer := re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply.text).strip():
                return answer
            raise HoldoverError("The language model's answer held no text.")
    raise CutShort(
        "The language model's answer was cut off at its limit on output. Choose a model that reasons less, or set "
        "`llm_window` if its window is larger than holdover knows."
    )


def json_list_in(reply: str) -> list[Any]:
    """Models put fences and remarks around the JSON that they were asked for."""
    for start in [position for position, character in enumerate(reply) if character == "["][:20]:
        try:
            found: list[Any] = json.JSONDecoder().raw_decode(reply, start)[0]
        except (ValueError, RecursionError):
            continue
        return found
    raise HoldoverError("The language model did not answer with the JSON list that it was asked for.")


def tokens_in(usage: Any) -> int:
    """Some services leave reasoning out of the parts, and count it only in the total."""
    counts = {name: count for name, count in usage.items() if isinstance(count, int)} if isinstance(usage, dict) else {}
    return max(sum(max(counts.get(name, 0), 0) for name in _USAGE.split()), counts.get("total_tokens", 0))


def _charged(state: State, estimate: int, cap: float, attempt: Callable[[], Reply]) -> Reply:
    """A call that was refused cost nothing. One that ran out of time may have cost all of the estimate."""
    today = utc_day(now())
    reserve(state, estimate, cap)
    try:
        reply = attempt()
    except HoldoverError as error:
        if not isinstance(error.__cause__, TimeoutError):
            state.spend(today, -estimate, calls=-1)
        raise
    state.spend(today, (reply.tokens or estimate) - estimate)
    return reply


class Spending(TypedDict):
    tokens_today: int
    calls_today: int


def spent_today(state: State) -> Spending:
    tokens, calls = state.spending(utc_day(now()))
    return {"tokens_today": tokens, "calls_today": calls}


def reserve(state: State, tokens: int, cap: float) -> None:
    with state.db.transaction():
        if (spent := spent_today(state)["tokens_today"]) + tokens > cap:
            raise OverCap(
                f"The language model has used {spent:,} of today's {cap:,.0f} tokens, and this could take {tokens:,}. "
                "Wait for midnight UTC, or raise `llm_daily_tokens`."
            )
        state.spend(utc_day(now()), tokens, calls=1)
