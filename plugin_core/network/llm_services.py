"""The language models that are reached over HTTP: OpenAI's, Anthropic's and Ollama's protocols."""

import os
import re
import time
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any
from urllib.parse import urlsplit

from plugin_core.errors import HoldoverError, RateLimited
from plugin_core.network.http import api_key, json_client, post_json
from plugin_core.network.keys import USUAL_VARIABLES
from plugin_core.network.llm import NOT_SET, USUAL_OUTPUT, Model, Reply, estimated_tokens, room_in, tokens_in
from plugin_core.network.llm_windows import Window, is_local, ollama_window, window_behind
from plugin_core.settings import Settings

_USUAL_URLS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com/v1",
    "ollama": "http://127.0.0.1:11434",
}
_SECONDS, _ATTEMPTS = 120.0, 3
_LOCAL_SLOWNESS = 5
_OUTPUT_LIMITS = (USUAL_OUTPUT, 16_384)
"""Reasoning counts against the limit, so even a short answer needs room. Older models refuse more than the first."""
_WINDOW_KEPT_SECONDS = 120
_TOO_LONG = re.compile(r"(?i)answered (?:400|413|500).{0,1000}(?:context[ _](?:length|size|window)|prompt is too long)")
_COMMON_WINDOWS = (1_024, 2_048, 4_096, 8_192, 16_384)


@dataclass(frozen=True)
class _Service:
    provider: str
    model: str
    chosen_url: str
    key_variable: str

    @property
    def url(self) -> str:
        return (self.chosen_url or _USUAL_URLS[self.provider]).rstrip("/")

    @property
    def headers(self) -> dict[str, str]:
        key = api_key(os.environ, self.key_variable, USUAL_VARIABLES.get(self.provider, ""), self.chosen_url)
        if self.provider == "anthropic":
            return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        return {"Authorization": f"Bearer {key}"} if key else {}


def service_model(settings: Settings) -> Model:
    provider, _, model = settings.llm.partition(":")
    if provider not in _USUAL_URLS or not model:
        raise HoldoverError(NOT_SET)
    service = _Service(provider, model, settings.llm_url, settings.llm_key_variable)
    window = _window(service, period=time.monotonic() // _WINDOW_KEPT_SECONDS)
    if isinstance(window, str):
        raise HoldoverError(window)
    window = Window(int(settings.llm_window) or window.tokens, window.ollama)
    name = f"{model}, at {urlsplit(service.url).netloc.rpartition('@')[2]}"
    return Model(name, f"{provider}:{name}", room_in(window.tokens), partial(_ask, service, window), _OUTPUT_LIMITS)


@lru_cache(maxsize=4)
def _window(service: _Service, period: float) -> Window | str:
    """A failure is kept too, or each of a thousand sessions would wait for a server that is down."""
    try:
        urlsplit(service.url)
    except ValueError:
        return "`llm_url` is not an address."
    if service.provider != "ollama":
        return window_behind(service.url, service.model, service.headers)
    return (
        ollama_window(service.url.removesuffix("/v1"), service.model, service.headers)
        or f"Ollama is not running, or lacks the model. Run `ollama pull {service.model}`."
    )


def _ask(service: _Service, window: Window, instructions: str, text: str, most_tokens: int) -> Reply:
    question = {"role": "user", "content": text}
    request: dict[str, Any] = {
        "model": service.model,
        "messages": [{"role": "system", "content": instructions}, question],
    }
    if window.ollama:
        url, read = f"{window.ollama}/api/chat", _ollama_reply
        request |= {"stream": False, "think": False, "truncate": False, "shift": False}
        request["options"] = {"num_ctx": window.tokens, "num_predict": most_tokens}
    elif service.provider == "anthropic":
        url, read = f"{service.url}/messages", _anthropic_reply
        request |= {"system": instructions, "messages": [question], "max_tokens": most_tokens}
    else:
        url, read = f"{service.url}/chat/completions", _openai_reply
        # OpenAI's newer models refuse max_tokens, and many servers that copy its protocol know nothing else.
        request["max_tokens" if service.chosen_url else "max_completion_tokens"] = most_tokens

    client = json_client(url, service.headers, keep_connections=False)
    try:
        body = post_json(client, url, request, _SECONDS * (_LOCAL_SLOWNESS if is_local(url) else 1), _ATTEMPTS)
    except HoldoverError as error:
        if isinstance(error, RateLimited) or not _TOO_LONG.search(str(error)):
            raise
        return Reply("", tokens=1, is_input_cut=True)  # With no count at all, the estimate would be charged.
    try:
        answer, is_cut, usage = read(body)
    except (AttributeError, LookupError, TypeError):
        answer, is_cut, usage = "", False, body.get("usage") if isinstance(body, dict) else None
    is_input_cut = bool(service.chosen_url or window.ollama) and _read_too_little(usage, instructions + text)
    return Reply(answer if isinstance(answer, str) else "", tokens_in(usage), is_cut, is_input_cut)


def _openai_reply(body: Any) -> tuple[Any, bool, Any]:
    choice = body["choices"][0]
    return choice["message"].get("content"), choice.get("finish_reason") == "length", body.get("usage")


def _anthropic_reply(body: Any) -> tuple[Any, bool, Any]:
    text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
    return text, body.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"), body.get("usage")


def _ollama_reply(body: Any) -> tuple[Any, bool, Any]:
    usage = {"prompt_tokens": body.get("prompt_eval_count"), "completion_tokens": body.get("eval_count")}
    return body["message"].get("content"), body.get("done_reason") == "length", usage


def _read_too_little(usage: Any, sent: str) -> bool:
    """The count is the only sign of truncation: fewer tokens than words, or just as many as a common window holds.

    A very low count means nothing, since some servers leave out what they had cached.
    """
    read = usage.get("prompt_tokens", usage.get("input_tokens")) if isinstance(usage, dict) else None
    if not isinstance(read, int) or not _COMMON_WINDOWS[0] - 2 <= read < estimated_tokens(sent):
        return False
    return read < len(sent.split()) or any(abs(read - window) <= 2 for window in _COMMON_WINDOWS)
