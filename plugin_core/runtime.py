"""All that the worker holds: the store at once, and search as soon as its libraries have loaded."""

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from plugin_core.errors import HoldoverError
from plugin_core.network.llm import Readers
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.store import Store
from plugin_core.util.right_of_way import lower_thread_priority

if TYPE_CHECKING:
    from plugin_core.search.engine import Engine
    from plugin_core.search.index.index import Index
    from plugin_core.search.models.local import Reranker

_LOAD_SECONDS = 60.0
_RETRY_SECONDS = 60.0
_FIRST_MODEL_RETRY_SECONDS = 2.0
_LONGEST_MODEL_RETRY_SECONDS = 120.0
_LONGEST_REST_SECONDS = 5.0


class Runtime:
    def __init__(self, store: Store, settings: Settings, readers: Readers | None = None) -> None:
        self.store = store
        self.readers = readers
        """Who may read which session. A server has none."""
        self.settings = settings
        self.model_problem = "The model is still loading."
        self.reranker: Reranker | None = None
        self.reranker_problem = ""
        self.searchable = threading.Event()
        """Set when search is as good as it will be without a download."""
        self.loaded = threading.Event()
        self._engine: Engine | None = None
        self._engine_problem = "Search is still starting. Try again in a moment."
        self._loading_model = threading.Lock()
        self._loading_reranker = threading.Lock()
        self._next_reranker_try = 0.0
        self._model_retry: threading.Timer | None = None
        self._is_following = self._is_loading = False

    def load(self, survived: Callable[[], None], index: "Index | None" = None) -> None:
        """Takes seconds, so it runs beside the first requests. On some processors importing LanceDB is fatal."""
        self._is_loading = True
        self.store.wants_refresh.set()
        threading.Thread(target=self._follow_vault, name="vault", daemon=True).start()
        self._start_search(survived, index)

    def _start_search(self, survived: Callable[[], None], index: "Index | None") -> None:
        try:
            from plugin_core.search.engine import Engine

            survived()
            self._engine = Engine(self.store, self.report, index)
            self.load_model()
        except Exception as error:
            self._engine_problem = f"Search could not start: {error}. Run `holdover doctor`."
            self.report("index", error)
            retry = threading.Timer(_RETRY_SECONDS, self._start_search, [survived, index])  # The cause may pass.
            retry.daemon = True
            retry.start()
        finally:
            self.searchable.set()
            self.loaded.set()
            self._is_loading = False

    def retry_model(self) -> None:
        """At once, for somebody who waits on `loaded`. A service may take minutes, so it runs beside their request."""

        def load() -> None:
            self.load_model()
            self.loaded.set()

        if self.loaded.is_set() and self._model_retry:
            self.loaded.clear()
            threading.Thread(target=load, name="model", daemon=True).start()

    def load_model(self, pause: float = _FIRST_MODEL_RETRY_SECONDS) -> None:
        """After a failure it tries again by itself, for as long as the worker lives, at growing intervals."""
        from plugin_core.search.models import local

        with self._loading_model:
            engine, name = self._engine, self.settings.model
            if not engine or engine.upkeep.embedder:
                return
            if self._model_retry:
                self._model_retry.cancel()
            try:
                if name.lower() in (local.NO_MODEL, ""):
                    self.model_problem = 'The `model` setting is "none".'
                    return
                if local.runs_here(name):
                    engine.use(local.load_embedder(name, self.store.home.models, self.searchable.set))
                else:
                    from plugin_core.search.models.services import EndpointEmbedder

                    threading.Timer(1, self.searchable.set).start()  # A slow service must not keep prompts waiting.
                    engine.use(service := EndpointEmbedder(self.settings, os.environ))
                    service.warm_up()
                self.model_problem, self._model_retry = "", None
                self.store.state.clear_faults("model")
            except Exception as error:
                self.model_problem = str(error)
                self.report("model", error)
                # A damaged model is thrown away, and should not be fetched over and over.
                pause = (
                    max(pause, _RETRY_SECONDS) if local.runs_here(name) else min(pause, _LONGEST_MODEL_RETRY_SECONDS)
                )
                self._model_retry = threading.Timer(pause, self.load_model, [2 * pause])
                self._model_retry.daemon = True
                self._model_retry.start()

    def load_reranker(self) -> "Reranker | None":
        """Only deep search calls this, so nobody else pays for its download or its memory."""
        from plugin_core.search.models import local

        with self._loading_reranker:
            if self.reranker is None and time.monotonic() >= self._next_reranker_try:
                try:
                    if self.settings.reranker.lower() in (local.NO_MODEL, ""):
                        raise HoldoverError('The `reranker` setting is "none".')
                    self.reranker = local.load_reranker(self.settings.reranker, self.store.home.models)
                    self.reranker_problem = ""
                except HoldoverError as error:
                    self.reranker_problem = str(error)
                    self._next_reranker_try = time.monotonic() + _RETRY_SECONDS
            return self.reranker

    def engine(self, patience: float = _LOAD_SECONDS) -> "Engine":
        self.searchable.wait(max(patience, 0))
        if self._engine is None:
            raise HoldoverError(self._engine_problem)
        return self._engine

    def changed(self) -> None:
        # Indexing beside a bulk read would leave no core for hooks.
        if self._engine and not self.store.is_reading_many:
            self._engine.upkeep.wake()

    @property
    def busy(self) -> bool:
        is_indexing = bool(self._engine and self._engine.upkeep.busy)
        return self._is_loading or self._is_following or self.store.is_reading_many or is_indexing

    def report(self, place: str, error: BaseException) -> None:
        report_fault(self.store, place, error)

    def _follow_vault(self) -> None:
        """Does what the hooks' glances leave. A large vault is looked through after each, but not without a rest."""
        lower_thread_priority()
        while self.store.wants_refresh.wait():
            self._is_following = True
            self.store.right_of_way.give()
            self.store.wants_refresh.clear()
            started = time.monotonic()
            try:
                self.store.refresh(pace=lambda _: self.store.right_of_way.give())
            except Exception as error:
                self.report("vault", error)
            self.changed()
            self._is_following = False
            time.sleep(min((time.monotonic() - started) * 10, _LONGEST_REST_SECONDS))
