"""All that the worker holds: the store at once, then the model, then search."""

import os
import threading
import time
from typing import TYPE_CHECKING

from plugin_core.errors import HoldoverError
from plugin_core.network.llm import Readers
from plugin_core.projects import Project
from plugin_core.settings import Settings
from plugin_core.store.faults import report_fault
from plugin_core.store.store import Store
from plugin_core.util.right_of_way import lower_thread_priority

if TYPE_CHECKING:
    from plugin_core.recall.pipeline import Recall
    from plugin_core.search.engine import Engine
    from plugin_core.search.index.index import Storage
    from plugin_core.search.meaning import Meaning
    from plugin_core.search.models.local import Reranker

_LOAD_SECONDS = 60.0
_RETRY_SECONDS = 60.0
_SECONDS_FOR_THE_DISTANT_PAST = 3.0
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
        self._storage: Storage | None = None
        self._meaning: Meaning | None = None
        self._engine: Engine | None = None
        self._recall: Recall | None = None
        self._building = threading.Lock()
        self._loading_model = threading.Lock()
        self._loading_reranker = threading.Lock()
        self._next_reranker_try = 0.0
        self._model_retry: threading.Timer | None = None
        self._is_following = self._is_loading = False

    def load(self, storage: "Storage | None" = None) -> None:
        """It runs beside the first requests. Without `storage`, LanceDB is started in a child process when needed."""
        self._is_loading, self._storage = True, storage
        self.store.wants_refresh.set()
        threading.Thread(target=self._follow_vault, name="vault", daemon=True).start()
        self.load_model()
        self._start_indexing()
        self.loaded.set()
        self._is_loading = False

    def _start_indexing(self) -> None:
        """The prompt that has waited for the model goes first."""
        self.searchable.set()
        self.store.right_of_way.give()
        try:
            self.engine().wake()
        except Exception as error:
            self.report("index", error)
            retry = threading.Timer(_RETRY_SECONDS, self._start_indexing)  # The cause may pass.
            retry.daemon = True
            retry.start()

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
            if self._meaning and self._meaning.embedder:
                return
            name = self.settings.model
            if self._model_retry:
                self._model_retry.cancel()
            try:
                if name.lower() in (local.NO_MODEL, ""):
                    self.model_problem = 'The `model` setting is "none".'
                    return
                if local.runs_here(name):
                    self.meaning(0).use(local.load_embedder(name, self.store.home.models, self._start_indexing))
                else:
                    from plugin_core.search.models.services import EndpointEmbedder

                    threading.Timer(1, self._start_indexing).start()  # A slow service must not hold up the rest.
                    self.meaning(0).use(service := EndpointEmbedder(self.settings, os.environ))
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

    def meaning(self, patience: float = _LOAD_SECONDS) -> "Meaning":
        """Waits for the model to load, but not to be downloaded. Until it has, there are no vectors."""
        from plugin_core.search.meaning import Meaning

        self.searchable.wait(max(patience, 0))
        with self._building:
            if self._meaning is None:
                self._meaning = Meaning(self.store, self.report)
                if self._storage:
                    self._meaning.may_embed = self._storage.may_write
            return self._meaning

    def recall(self, patience: float = _LOAD_SECONDS) -> "Recall":
        """Waits for the model in the same way."""
        from plugin_core.recall.pipeline import Recall

        meaning = self.meaning(patience)
        with self._building:
            if self._recall is None:
                self._recall = Recall(self.store, meaning, self._search_all, is_shared=bool(self._storage))
            return self._recall

    def recall_by(self, deadline: float, waits: bool) -> "Recall | None":
        """For a hook. Only a prompt waits, and only until that monotonic time."""
        return self.recall(deadline - time.monotonic()) if waits else self._recall

    def _search_all(self, question: str, project: Project) -> list[str]:
        try:
            return self.engine(0).answers(question, project.names, _SECONDS_FOR_THE_DISTANT_PAST)
        except HoldoverError:  # LanceDB is slow to start, or cannot. `doctor` tells of the latter.
            return []

    def engine(self, patience: float = _LOAD_SECONDS) -> "Engine":
        """Waits for the model in the same way. LanceDB is started by the first search that needs it."""
        from plugin_core.search.engine import Engine

        meaning = self.meaning(patience)
        with self._building:
            if self._engine is None:
                self._engine = Engine(self.store, meaning, self.report, self._storage)
            return self._engine

    def changed(self) -> None:
        # Indexing beside a bulk read would leave no core for hooks.
        if self._engine and not self.store.is_reading_many:
            self._engine.wake()

    @property
    def busy(self) -> bool:
        is_indexing = bool(self._engine and self._engine.busy)
        return self._is_loading or self._is_following or self.store.is_reading_many or is_indexing

    def has_lost_a_database(self) -> bool:
        """It was deleted, or thrown away as damaged. Only a new process can go on with the new one."""
        databases = [self.store.catalog.db, self.store.state.db, *([self._meaning.file.db] if self._meaning else [])]
        return any(database.was_replaced() for database in databases)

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
