"""The optional language model. It is off by default, capped by the day, and never on the path of a hook."""

import json
import os
from typing import Any, TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.state import State
from plugin_core.util.times import day, now

NOT_SET = 'This needs a language model. Set `llm` to "openai:NAME" or "anthropic:NAME".'
_PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "/messages", "ANTHROPIC_API_KEY"),
}
_SECONDS, _ATTEMPTS = 120.0, 3
_BYTES_PER_TOKEN = 3


def complete(settings: Settings, state: State, instructions: str, text: str, most_tokens: int) -> str:
    from plugin_core.network.http import (
        api_key,  # Here, so that the worker starts without httpx.
        json_client,
        post_json,
    )

    provider, _, model = settings.llm.partition(":")
    if provider not in _PROVIDERS or not model:
        raise HoldoverError(NOT_SET)
    usual_url, path, usual_variable = _PROVIDERS[provider]
    key = api_key(os.environ, settings.llm_key_variable, usual_variable, settings.llm_url)
    question = {"role": "user", "content": redact(text)}
    if provider == "anthropic":
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        request = {"model": model, "system": instructions, "messages": [question], "max_tokens": most_tokens}
    else:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # OpenAI's newer models refuse max_tokens, and many servers that copy its protocol know nothing else.
        limit = {"max_tokens" if settings.llm_url else "max_completion_tokens": most_tokens}
        request = {"model": model, "messages": [{"role": "system", "content": instructions}, question], **limit}

    reserved = len((instructions + text).encode(errors="replace")) // _BYTES_PER_TOKEN + most_tokens
    reserve(state, reserved, settings.llm_daily_tokens)
    client = json_client(settings.llm_url or usual_url, headers, keep_connections=False)
    reply = post_json(client, (settings.llm_url or usual_url).rstrip("/") + path, request, _SECONDS, _ATTEMPTS)
    state.spend(day(now()), (_tokens_used(reply) or reserved) - reserved)
    return _text_of(reply, provider)


def json_list_in(reply: str) -> list[Any]:
    """Models put fences and remarks around the JSON that they were asked for."""
    for start in [position for position, character in enumerate(reply) if character == "["][:20]:
        try:
            found: list[Any] = json.JSONDecoder().raw_decode(reply, start)[0]
        except (ValueError, RecursionError):
            continue
        return found
    raise HoldoverError("The language model did not answer with the JSON list that it was asked for.")


def _text_of(reply: Any, provider: str) -> str:
    try:
        if provider == "anthropic":
            text = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
        else:
            text = reply["choices"][0]["message"]["content"]
        if not text.strip():
            raise ValueError
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise HoldoverError("The language model's answer held no text.") from error
    return str(text)


def _tokens_used(reply: Any) -> int:
    usage = reply.get("usage") if isinstance(reply, dict) else None
    names = ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens")
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int) and count > 0)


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
