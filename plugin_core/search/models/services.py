"""Embedding services, for those who opt in: Ollama, Voyage, and anything that speaks OpenAI's protocol."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from plugin_core.errors import HoldoverError, RateLimited
from plugin_core.network.http import TooSlow, api_key, json_client, post_json
from plugin_core.network.keys import USUAL_VARIABLES
from plugin_core.redaction import redact
from plugin_core.search.models.embedder import Vectors, unit
from plugin_core.search.models.prefixes import prefixes_of
from plugin_core.settings import Settings

_QUERY_SECONDS = 1.5
_BATCH_SECONDS = 120.0
_ATTEMPTS = 4
_REST_SECONDS = 30.0
_SMALLEST_BATCH = 8
_LONGEST_KEEP_ALIVE_SECONDS = 86_400


@dataclass(frozen=True)
class Provider:
    url: str
    path: str
    batch: int
    """Texts a request. With chunks of at most 1,000 characters, this is far within each service's token limit."""
    loads_on_demand: bool = False
    """It unloads an idle model, and gives up loading one when the client that asked hangs up."""


PROVIDERS = {
    "ollama": Provider("http://127.0.0.1:11434", "/api/embed", 16, loads_on_demand=True),
    "openai": Provider("https://api.openai.com/v1", "/embeddings", 128),
    "voyage": Provider("https://api.voyageai.com/v1", "/embeddings", 128),
}


class EndpointEmbedder:
    is_local = False

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._service, _, self._model = settings.model.partition(":")
        if self._service not in PROVIDERS:
            raise HoldoverError(f"The `model` setting names no known service. Use one of: {', '.join(PROVIDERS)}.")
        self._provider = PROVIDERS[self._service]
        self._url = (settings.model_url or self._provider.url).rstrip("/") + self._provider.path
        self._label = f"{settings.model} at {redact(self._url)}"
        self._prefixes = prefixes_of(self._model)
        self.name = self._prefixes.added_to_name(self._label)
        key = api_key(
            environment, settings.model_key_variable, USUAL_VARIABLES.get(self._service, ""), settings.model_url
        )
        self._client = json_client(self._url, {"Authorization": f"Bearer {key}"} if key else {}, keep_connections=True)
        self._batch = self._provider.batch
        self._keep_alive = int(min(max(settings.idle_seconds, 300), _LONGEST_KEEP_ALIVE_SECONDS))
        self._resting_until = 0.0
        self._loading = threading.Lock()

    def documents(self, texts: Sequence[str]) -> Vectors:
        return self._in_batches(texts, "document")

    def queries(self, texts: Sequence[str]) -> Vectors:
        return self._in_batches(texts, "query")

    def query(self, text: str) -> Vectors:
        """One quick try. After a failure, prompts go by keyword for a while instead of each waiting in turn."""
        if time.monotonic() < self._resting_until:
            raise HoldoverError(f"{self._label} failed a moment ago, so search is by keyword for now.")
        try:
            return unit(self._embed([redact(text)], "query", is_patient=False)[0])
        except HoldoverError as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            if isinstance(error, TooSlow):
                self.warm_up()
            raise

    def warm_up(self) -> None:
        """Have the service load its model, in a request that outlasts any prompt's."""

        def wait_for_load() -> None:
            with suppress(HoldoverError):  # The next prompt meets the same fault, and records it.
                self.queries(["-"])
                self._resting_until = 0.0
            self._loading.release()

        if self._provider.loads_on_demand and self._loading.acquire(blocking=False):
            threading.Thread(target=wait_for_load, name="warm-up", daemon=True).start()

    def _in_batches(self, texts: Sequence[str], purpose: str) -> Vectors:
        size = self._batch
        try:
            batches = (texts[start : start + size] for start in range(0, len(texts), size))
            return np.concatenate([self._embed(batch, purpose, is_patient=True) for batch in batches])
        except RateLimited:  # Waiting did not help, so one batch may be more than a minute's allowance of tokens.
            self._batch = max(size // 4, _SMALLEST_BATCH)
            raise

    def _embed(self, texts: Sequence[str], purpose: str, is_patient: bool) -> Vectors:
        prefix = self._prefixes.query if purpose == "query" else self._prefixes.passage
        request: dict[str, Any] = {"model": self._model, "input": [prefix + (text.strip() or "-") for text in texts]}
        if self._service == "voyage":
            request["input_type"] = purpose
        if self._service == "ollama":
            request["keep_alive"] = f"{self._keep_alive}s"
        seconds, attempts = (_BATCH_SECONDS, _ATTEMPTS) if is_patient else (_QUERY_SECONDS, 1)
        reply = post_json(self._client, self._url, request, seconds, attempts, outwaits_limits=is_patient)
        try:
            if self._service == "ollama":
                rows = reply["embeddings"]
            else:
                rows = [each["embedding"] for each in sorted(reply["data"], key=lambda each: each.get("index", 0))]
            vectors = np.array(rows, np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise HoldoverError(f"{self._label} did not answer with one vector for each text.") from error
        return unit(vectors)
