"""Every labelled prompt, put to the core in this process, so that many gates can be tried on one search."""

import operator
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from benchmarks import datasets
from benchmarks.harness import MODELS, Bench, Row, fresh_bench
from benchmarks.histories import SETTLE, calls_in, prompt_in
from benchmarks.scoring import Given, Stored
from holdover.backend import open_capture
from hosts import claude_code
from plugin_core.language.commentary import says_nothing
from plugin_core.lifecycle.handle import answer
from plugin_core.lifecycle.observing import context_of, observed
from plugin_core.projects import project_at
from plugin_core.recall.cue import Cue
from plugin_core.recall.evidence import Option
from plugin_core.recall.pipeline import gather, searchable
from plugin_core.records import Note, derived_id
from plugin_core.search.engine import Engine
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.embedder import Vectors
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.transfer.conversations import import_file
from plugin_core.util.times import clock_from, iso, now

_FEW = 3
_EVERY_NTH_REAL_PROMPT = 5


class CachingEmbedder:
    """The default model. Each text is embedded once, however many stores it goes into."""

    def __init__(self) -> None:
        self._model = load_embedder(Settings.model, MODELS, lambda: None)
        self.name, self.is_local = self._model.name, True
        self.made: dict[str, Vectors] = {}

    def documents(self, texts: Sequence[str]) -> Vectors:
        for text in set(texts) - self.made.keys():
            self.made[text] = self._model.documents([text])[0]
        return np.array([self.made[text] for text in texts])

    def query(self, text: str) -> Vectors:
        return self._model.query(text)

    def queries(self, texts: Sequence[str]) -> Vectors:
        return self._model.queries(texts)


@dataclass(frozen=True)
class Asked:
    """A prompt after its search, with the store as it was then."""

    engine: Engine
    cue: Cue
    options: list[Option]
    shown: set[str]


class Listener(Protocol):
    def __call__(self, given: Given, asked: Asked | None) -> None:
        """`given` has what the hook gave besides recall. `asked` is None unless it was a prompt worth a search."""


class Core:
    def __init__(self, bench: Bench, embedder: CachingEmbedder) -> None:
        self.bench, self.settings = bench, Settings()
        self.store = Store(bench.home, self.settings)
        self.capture = open_capture(self.store, self.settings)
        self.engine = Engine(self.store, Meaning(self.store, _fail), _fail)
        self.engine.meaning.use(embedder)

    def settle(self) -> None:
        self.store.refresh()
        self.engine.wake()
        self.engine.wait(3_600)

    def source_of(self, id: str) -> str:
        """The data set's name for the conversation or note."""
        return item.session if (item := self.store.catalog.get(id)) else ""

    def ask(self, prompt: str, context: Context) -> Asked | None:
        if not prompt or says_nothing(prompt):
            return None
        found = gather(self.engine, prompt, project_at(context.folder, self.settings), context)
        return Asked(self.engine, *found, self.store.state.shown(context))


@contextmanager
def fresh_core(embedder: CachingEmbedder) -> Iterator[Core]:
    with fresh_bench() as bench:
        yield Core(bench, embedder)


def replay(core: Core, sessions: list[Row], listener: Listener, one_branch: bool = False) -> Stored:
    """As `benchmarks.replay` does it, less the processes and tool time."""
    bench, store = core.bench, core.store
    subprocess.run(["git", "init", "-q", bench.project], check=True)
    for call in (call for call in calls_in(sessions, bench.folder, bench.project, one_branch) if call.moment != "tool"):
        with clock_from({"HOLDOVER_NOW": call.time}):
            if call.event != SETTLE and (events := claude_code.parse(call.payload, core.settings)):
                with observed(events, core.capture, operator.call) as hook:
                    text, asked = answer(hook, store, operator.call).text, None
                if call.moment == "prompt":
                    core.settle()
                    context = context_of(events[0].session, store.state, hook.branch)
                    asked = core.ask(hook.query, context)
                if call.moment:
                    listener(Given(call.moment, call.session, call.exchange, text, hook.query), asked)
    behind = {each.id: [(each.session, iso(each.time))] for said in store.catalog.all_sessions() for each in said}
    notes = store.catalog.notes()
    behind |= {note.id: [each for id in note.sources for each in behind.get(id, [])] for note in notes}
    return Stored(behind, {note.id: {"kind": note.kind} for note in notes}, [])


@dataclass(frozen=True)
class Setup:
    """A store of imported conversations and notes, and the prompts for it. Each names what it expects, or None."""

    name: str
    sessions: list[Row]
    notes: list[Row]
    prompts: list[Row]


def setups(coding: Row, everyday: Row, real: Iterable[Row]) -> Iterator[Setup]:
    """A new user's store is small, and a fact may have been said in passing, so both sets are also tried that way."""
    typed = [text for session in real for row in session["rows"] if (text := prompt_in(row))]
    foreign = [{"text": text, "expect": None} for text in typed[::_EVERY_NTH_REAL_PROMPT]]
    said = [{"id": note["id"], "messages": [{"role": "user", "text": note["text"]}]} for note in everyday["notes"]]
    expected = {prompt["expect"] for prompt in coding["prompts"]}
    wanted = [session for session in coding["sessions"] if session["id"] in expected]
    yield Setup("Coding history", coding["sessions"], [], coding["prompts"])
    yield Setup("Coding history, real prompts from another project", coding["sessions"], [], foreign)
    yield Setup("Everyday notes", [], everyday["notes"], everyday["prompts"])
    yield Setup("Everyday notes, real prompts from another project", [], everyday["notes"], foreign)
    yield Setup("Everyday notes beside the coding history", coding["sessions"], everyday["notes"], everyday["prompts"])
    yield Setup("Everyday notes as things said", said, [], everyday["prompts"])
    for start in range(0, len(said), _FEW):
        notes, few = everyday["notes"][start : start + _FEW], said[start : start + _FEW]
        yield _among_few(Setup("Everyday notes, three at a time", [], notes, everyday["prompts"]))
        yield _among_few(Setup("Everyday notes as things said, three at a time", few, [], everyday["prompts"]))
    for start in range(0, len(wanted), _FEW):
        yield _among_few(Setup("Coding history, three at a time", wanted[start : start + _FEW], [], coding["prompts"]))
        yield _among_few(Setup("Coding history, one conversation", [wanted[start]], [], coding["prompts"]))


def ask_all(core: Core, setup: Setup) -> Iterator[tuple[Row, Asked | None]]:
    """Each prompt opens a new session."""
    folder = core.bench.project
    project = project_at(str(folder), core.settings).name
    list(import_file(core.capture, core.bench.write_rows(datasets.conversations(setup.sessions)), project))
    for note in setup.notes:
        core.store.add_note(
            Note(derived_id("n", project, note["id"]), note["text"], now(), project=project, session=note["id"])
        )
    core.settle()
    for prompt in setup.prompts:
        yield prompt, core.ask(searchable(prompt["text"]), Context("claude-code", "new", str(folder)))


def _among_few(setup: Setup) -> Setup:
    held = {None, *(each["id"] for each in (*setup.sessions, *setup.notes))}
    return replace(setup, prompts=[prompt for prompt in setup.prompts if prompt["expect"] in held])


def _fail(place: str, error: BaseException) -> None:
    raise SystemExit(f"{place}: {error}") from error
