"""The labelled sets, put to the core in this process. That is quick, and shows the evidence behind each decision."""

import json
import operator
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from benchmarks import datasets
from benchmarks.harness import MODELS, Bench, Row, fresh_bench
from benchmarks.histories import SETTLE, Call, calls_in, prompt_in
from benchmarks.scoring import Given, Scorer, Stored
from holdover.backend import open_capture
from hosts import claude_code
from plugin_core.envelope import Injection, searchable
from plugin_core.lifecycle.handle import answer
from plugin_core.lifecycle.observing import observed
from plugin_core.projects import project_at
from plugin_core.recall.evidence import Gate, Match
from plugin_core.recall.pipeline import Recall
from plugin_core.records import LESSON, Note, derived_id
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.embedder import Vectors
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store.recall_log import Weighed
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
        return np.array([self.query(text) for text in texts])

    queries = documents

    def query(self, text: str) -> Vectors:
        if text not in self.made:
            self.made[text] = self._model.query(text)
        return self.made[text]


class Core(Recall):
    """Recall in a home of its own. With no gate it gives nothing, and only shows each match to `listen`."""

    def __init__(self, bench: Bench, embedder: CachingEmbedder, gate: Gate | None) -> None:
        self.bench, self.settings = bench, Settings()
        self.store = Store(bench.home, self.settings)
        self.capture, self.meaning = open_capture(self.store, self.settings), Meaning(self.store, _fail)
        self.meaning.use(embedder)
        super().__init__(self.store, self.meaning, lambda *_: [])
        self.listen: Callable[[Match], None] = lambda _: None
        self.call: Call | None = None
        self.gate, self._is_silent = gate or self.gate, not gate

    def decide(self, match: Match, threshold: float) -> tuple[Injection, list[Weighed]]:
        self.listen(match)
        return (Injection(), []) if self._is_silent else super().decide(match, threshold)

    def settle(self) -> None:
        self.meaning.wake()
        self.meaning.wait(3_600)

    def source_of(self, id: str) -> str:
        """The data set's name for the conversation or note."""
        return item.session if (item := self.store.catalog.get(id)) else ""


@contextmanager
def fresh_core(embedder: CachingEmbedder, gate: Gate | None) -> Iterator[Core]:
    with fresh_bench() as bench:
        yield Core(bench, embedder, gate)


def replay(core: Core, sessions: list[Row], scorer: Scorer, teach: bool) -> tuple[list[Given], Stored]:
    """As `benchmarks.replay` does it, less the processes and the rules. `teach` saves the labels' lessons."""
    bench, store, given = core.bench, core.store, []
    subprocess.run(["git", "init", "-q", bench.project], check=True)
    store.refresh()
    for call in calls_in(sessions, bench.folder, bench.project):
        if call.event in (SETTLE, "PreToolUse") or not (events := claude_code.parse(call.payload, core.settings)):
            continue
        core.call = call
        with clock_from({"HOLDOVER_NOW": call.time}):
            if call.moment == "prompt":
                core.settle()
            with observed(events, core.capture, operator.call) as hook:
                text = answer(hook, store, operator.call, lambda _: core).text
            if call.moment == "prompt" or (call.moment and text):
                asked = hook.query or json.dumps(call.payload.get("tool_input", ""))
                given.append(Given(call.moment, call.session, call.exchange, text, asked))
            if teach and call.event == "SessionEnd":
                _teach(store, call, scorer)
    behind = {each.id: [(each.session, iso(each.time))] for said in store.catalog.all_sessions() for each in said}
    notes = store.catalog.notes()
    behind |= {note.id: [each for id in note.sources for each in behind.get(id, [])] for note in notes}
    return given, Stored(behind, {note.id: {"kind": note.kind, "text": note.text} for note in notes}, [])


def _teach(store: Store, call: Call, scorer: Scorer) -> None:
    """Each lesson cites the last message of each of its exchanges."""
    said = store.catalog.session(claude_code.NAME, call.payload["session_id"])
    last = {scorer.exchange_at(message.session, iso(message.time)): message.id for message in said}
    for review in (review for review in scorer.labels["reviews"] if review["session"] == call.session and said):
        for lesson in review["lessons"]:
            kind, sources = "decision" if lesson["kind"] == "decision" else "fact", map(last.get, lesson["from"])
            note = Note(derived_id("n", lesson["text"]), lesson["text"], now(), kind, said[0].project, tags=(LESSON,))
            store.add_note(replace(note, sources=tuple(filter(None, sources)), files=tuple(lesson["files"])))


@dataclass(frozen=True)
class Setup:
    """A store of imported conversations and notes, and the prompts for it. Each names what it expects, or None."""

    name: str
    sessions: list[Row]
    notes: list[Row]
    prompts: list[Row]
    tags: tuple[str, ...] = ()

    @property
    def is_small(self) -> bool:
        return len(self.sessions) + len(self.notes) <= _FEW

    @property
    def is_stated(self) -> bool:
        """Whether its prompts expect a note or a remark, rather than a conversation."""
        return bool(self.notes) or all(len(session["messages"]) == 1 for session in self.sessions)


def setups(coding: Row, everyday: Row, real: Iterable[Row]) -> Iterator[Setup]:
    """A new user's store is small, and a fact may be a lesson or have been said in passing, so those are tried too."""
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
    yield Setup("Everyday notes as lessons", [], everyday["notes"], everyday["prompts"], (LESSON,))
    for start in range(0, len(said), _FEW):
        notes, few = everyday["notes"][start : start + _FEW], said[start : start + _FEW]
        yield _among_few(Setup("Everyday notes, three at a time", [], notes, everyday["prompts"]))
        yield _among_few(Setup("Everyday notes as things said, three at a time", few, [], everyday["prompts"]))
        yield _among_few(Setup("Everyday notes as lessons, three at a time", [], notes, everyday["prompts"], (LESSON,)))
    for start in range(0, len(wanted), _FEW):
        yield _among_few(Setup("Coding history, three at a time", wanted[start : start + _FEW], [], coding["prompts"]))
        yield _among_few(Setup("Coding history, one conversation", [wanted[start]], [], coding["prompts"]))


def fill(core: Core, setup: Setup) -> None:
    project = project_at(str(core.bench.project), core.settings).name
    list(import_file(core.capture, core.bench.write_rows(datasets.conversations(setup.sessions)), project))
    for note in setup.notes:
        id = derived_id("n", project, note["id"])
        core.store.add_note(Note(id, note["text"], now(), project=project, session=note["id"], tags=setup.tags))
    core.store.refresh()
    core.settle()


def ask(core: Core, prompt: str) -> Injection:
    """As the first prompt of a session."""
    folder = str(core.bench.project)
    context, project = Context(claude_code.NAME, derived_id("", prompt), folder), project_at(folder, core.settings)
    return core.at_prompt(searchable(prompt), project, context, Settings.recall_threshold, log=False)


def _among_few(setup: Setup) -> Setup:
    held = {None, *(each["id"] for each in (*setup.sessions, *setup.notes))}
    return replace(setup, prompts=[prompt for prompt in setup.prompts if prompt["expect"] in held])


def _fail(place: str, error: BaseException) -> None:
    raise SystemExit(f"{place}: {error}") from error
