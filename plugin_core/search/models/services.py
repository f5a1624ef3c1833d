"""Embedding services, for those who opt in: Ollama, Voyage, and anything that speaks OpenAI's protocol."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plugin_core.errors import HoldoverError
from plugin_core.network.http import api_key, json_client, post_json
from plugin_core.redaction import redact
from plugin_core.search.models.embedder import Vectors, unit
from plugin_core.settings import Settings

_QUERY_SECONDS = 1.5
_BATCH_SECONDS = 120.0
_ATTEMPTS = 4
_REST_SECONDS = 30.0


@dataclass(frozen=True)
class Provider:
    url: str
    path: str
    key_variable: str
    batch: int
    """Texts a request. With chunks of at most 1,000 characters, this is far within each service's token limit."""


PROVIDERS = {
    "ollama": Provider("http://127.0.0.1:11434", "/api/embed", "", 16),
    "openai": Provider("https://api.openai.com/v1", "/embeddings", "OPENAI_API_KEY", 128),
    "voyage": Provider("https://api.voyageai.com/v1", "/embeddings", "VOYAGE_API_KEY", 128),
}


class EndpointEmbedder:
    is_local = False

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._service, _, self._model = settings.model.partition(":")
        if self._service not in PROVIDERS:
            raise HoldoverError(f"The `model` setting names no known service. Use one of: {', '.join(PROVIDERS)}.")
        self._provider = PROVIDERS[self._service]
        self._url = (settings.model_url or self._provider.url).rstrip("/") + self._provider.path
        self.name = f"{settings.model} at {redact(self._url)}"
        key = api_key(environment, settings.model_key_variable, self._provider.key_variable, settings.model_url)
        self._client = json_client({"Authorization": f"Bearer {key}"} if key else {}, keep_connections=True)
        self._resting_until = 0.0

    def documents(self, texts: Sequence[str]) -> Vectors:
        size = self._provider.batch
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        return np.concatenate([self._embed(batch, "document", _BATCH_SECONDS, _ATTEMPTS) for batch in batches])

    def query(self, text: str) -> Vectors:
        """One quick try. After a failure, prompts go by keyword for a while instead of each waiting in turn."""
        if time.monotonic() < self._resting_until:
            raise HoldoverError(f"{self.name} failed a moment ago, so search is by keyword for now.")
        try:
            return unit(self._embed([redact(text)], "query", _QUERY_SECONDS, 1)[0])
        except HoldoverError:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise

    def _embed(self, texts: Sequence[str], purpose: str, seconds: float, attempts: int) -> Vectors:
        request: dict[str, Any] = {"model": self._model, "input": [text.strip() or "-" for text in texts]}
        if self._service == "voyage":
            request["input_type"] = purpose
        reply = post_json(self._client, self._url, request, seconds, attempts)
        try:
            if self._service == "ollama":
                rows = reply["embeddings"]
            else:
                rows = [each["embedding"] for each in sorted(reply["data"], key=lambda each: each.get("index", 0))]
            vectors = np.array(rows, np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise HoldoverError(f"{self.name} did not answer with one vector for each text.") from error
        return unit(vectors)
