"""The optional language model. It is off by default, capped by the day, and never on the path of a hook."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.state import State
from plugin_core.util.times import day, now

NOT_SET = (
    'This needs a language model. Set `llm` to "host:claude-code", "host:codex", "openai:NAME" or "anthropic:NAME".'
)
_PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "/messages", "ANTHROPIC_API_KEY"),
}
_SECONDS, _ATTEMPTS = 120.0, 3
_BYTES_PER_TOKEN = 3
_OUTPUT_LIMITS = (4_096, 16_384)
"""Reasoning counts against the limit, so even a short answer needs room. Older models refuse more than the first."""
_USAGE = (
    "prompt_tokens completion_tokens input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens"
)


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int = 0
    """All that was read and written, or 0 if the model did not say."""
    is_cut: bool = False


Agent = Callable[[str, str, str], Reply]
"""A coding agent run without a person. It takes instructions, a text, and a model's name or none."""


class CutShort(HoldoverError):
    """The reply ended at the limit on output, so it cannot be relied on."""


def complete(settings: Settings, state: State, agents: Mapping[str, Agent], instructions: str, text: str) -> str:
    provider, _, model = settings.llm.partition(":")
    host, _, hosts_model = model.partition(":")
    text = redact(text)
    if provider == "host" and host in agents:
        attempts = {_OUTPUT_LIMITS[0]: partial(agents[host], instructions, text, hosts_model)}
    elif provider in _PROVIDERS and model:
        attempts = {limit: partial(_ask_service, settings, instructions, text, limit) for limit in _OUTPUT_LIMITS}
    else:
        raise HoldoverError(NOT_SET)

    sent = len((instructions + text).encode(errors="replace")) // _BYTES_PER_TOKEN
    for limit, attempt in attempts.items():
        if not (reply := _charged(state, sent + limit, settings.llm_daily_tokens, attempt)).is_cut:
            # Some servers put a model's reasoning into its answer.
            if answer := re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply.text).strip():
                return answer
            raise HoldoverError("The language model's answer held no text.")
    raise CutShort("The language model's answer was cut off at its limit on output. Choose a model that reasons less.")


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
    today = day(now())
    reserve(state, estimate, cap)
    try:
        reply = attempt()
    except HoldoverError as error:
        if not isinstance(error.__cause__, TimeoutError):
            state.spend(today, -estimate, calls=-1)
        raise
    state.spend(today, (reply.tokens or estimate) - estimate)
    return reply


def _ask_service(settings: Settings, instructions: str, text: str, most_tokens: int) -> Reply:
    from plugin_core.network.http import (
        api_key,  # Here, so that the worker starts without httpx.
        json_client,
        post_json,
    )

    provider, _, model = settings.llm.partition(":")
    usual_url, path, usual_variable = _PROVIDERS[provider]
    key = api_key(os.environ, settings.llm_key_variable, usual_variable, settings.llm_url)
    question = {"role": "user", "content": text}
    if provider == "anthropic":
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        request = {"model": model, "system": instructions, "messages": [question], "max_tokens": most_tokens}
    else:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # OpenAI's newer models refuse max_tokens, and many servers that copy its protocol know nothing else.
        limit = {"max_tokens" if settings.llm_url else "max_completion_tokens": most_tokens}
        request = {"model": model, "messages": [{"role": "system", "content": instructions}, question], **limit}

    client = json_client(settings.llm_url or usual_url, headers, keep_connections=False)
    body = post_json(client, (settings.llm_url or usual_url).rstrip("/") + path, request, _SECONDS, _ATTEMPTS)
    return _reply_in(body, provider)


def _reply_in(body: Any, provider: str) -> Reply:
    tokens = tokens_in(body.get("usage")) if isinstance(body, dict) else 0
    try:
        if provider == "anthropic":
            text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
            is_cut = body.get("stop_reason") in ("max_tokens", "model_context_window_exceeded")
        else:
            text = body["choices"][0]["message"].get("content")
            is_cut = body["choices"][0].get("finish_reason") == "length"
    except (AttributeError, LookupError, TypeError):
        return Reply("", tokens)
    return Reply(text if isinstance(text, str) else "", tokens, is_cut)


class Spending(TypedDict):
    tokens_today: int
    calls_today: int


def spent_today(state: State) -> Spending:
    tokens, calls = state.spending(day(now()))
    return {"tokens_today": tokens, "calls_today": calls}


def reserve(state: State, tokens: int, cap: float) -> None:
    with state.db.transaction():
        if (spent := spent_today(state)["tokens_today"]) + tokens > cap:
            raise HoldoverError(
                f"The language model has used {spent:,} of today's {cap:,.0f} tokens, and this could take {tokens:,}. "
                "Wait for midnight UTC, or raise `llm_daily_tokens`."
            )
        state.spend(day(now()), tokens, calls=1)
