"""How much a model behind an address can read at once. A local server drops in silence what does not fit."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from plugin_core.errors import HoldoverError
from plugin_core.network.http import is_on_loopback, json_client, json_if_any
from plugin_core.network.llm import USUAL_WINDOW

_SMALL_WINDOW = 4_096
"""Ollama's and LM Studio's default on most machines."""
_OLLAMA_WINDOW = 16_384
"""Enough for a full review. Ollama sets memory aside for all that is asked for."""
_SECONDS = 5.0
_LOCAL_ENDINGS = (".local", ".lan", ".internal", ".home.arpa", ".ts.net")


@dataclass(frozen=True)
class Window:
    tokens: int
    ollama: str = ""
    """The address of Ollama's own API, if that is who serves. Only there can a request set the window."""


def ollama_window(root: str, model: str, headers: dict[str, str]) -> Window | None:
    """None if no Ollama with that model answers."""
    match _look_up(f"{root}/api/show", headers, {"model": model}):
        # Servers that only imitate this route name no architecture.
        case {"model_info": {"general.architecture": str(architecture), **facts}}:
            trained = facts.get(f"{architecture}.context_length")
            return Window(min(trained if isinstance(trained, int) else _SMALL_WINDOW, _OLLAMA_WINDOW), root)
    return None


def window_behind(url: str, model: str, headers: dict[str, str]) -> Window:
    """For a server that speaks OpenAI's or Anthropic's protocol, neither of which tells a model's window."""
    if not is_local(url):
        return Window(USUAL_WINDOW)
    if (root := url.removesuffix("/v1")) == url:
        return Window(_SMALL_WINDOW)
    return ollama_window(root, model, headers) or Window(_stated_window(root, model, headers) or _SMALL_WINDOW)


def is_local(url: str) -> bool:
    """On this machine or its network."""
    host = ""
    try:
        host = urlsplit(url).hostname or ""
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return is_on_loopback(url) or "." not in host or host.endswith(_LOCAL_ENDINGS)


def _stated_window(root: str, model: str, headers: dict[str, str]) -> int:
    match _look_up(f"{root}/props", headers):  # llama.cpp
        case {"default_generation_settings": {"n_ctx": int(tokens)}} if tokens:
            return tokens
    for path, key in (("/v1/models", "max_model_len"), ("/api/v0/models", "loaded_context_length")):  # vLLM, LM Studio
        with suppress(LookupError, StopIteration, TypeError, ValueError):
            return next(int(each[key]) for each in _look_up(root + path, headers)["data"] if each["id"] == model)
    return 0


def _look_up(url: str, headers: dict[str, str], request: Any = None) -> Any:
    with suppress(HoldoverError):
        return json_if_any(json_client(url, headers, keep_connections=False), url, request, _SECONDS)
    return None
