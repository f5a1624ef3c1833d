"""What must stay out of one session's capture, although later messages and the reader's cursor may repeat it.

A compaction summary retells paused and forgotten turns, each plan repeats the steps of the last, and an agent repeats
a secret or what it was told in private. state.db keeps only hashes of these, and if it is lost,
reading the transcript again finds them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from plugin_core.envelope import as_stored
from plugin_core.events import HELD_TEXT, Cursor
from plugin_core.language.private_words import everyday_words, fingerprints_of_private, hide_private_words
from plugin_core.records import GLOBAL, MAX_MESSAGE_CHARACTERS, Message, derived_id, owner_of
from plugin_core.redaction import Span, find_secrets
from plugin_core.redaction.answers import Asking, asking_in, find_in_answer
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.redaction.repeats import KnownSecrets, fingerprints_of_secret
from plugin_core.redaction.shapes import is_unmistakable
from plugin_core.redaction.spans import replace_spans
from plugin_core.store import chunks
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import State
from plugin_core.util.text import clip_middle

_READ_IN_A_HOOK = 40_000
"""Capture reads the rest of a prompt, when nobody is waiting."""

_WORD = "private word"
_SECRET = "secret"
_QUESTION = "question"
"""When the agent's latest reply was given, if it asks for a secret, and for which sort."""
_STEP = "step"
_PROMPT = "paused prompt"
_TURN = "paused turn"
_ANSWERING = "answering a paused prompt"
_GAP = "gap"
"""The time of the first message that was paused or forgotten."""


class Withholding:
    def __init__(self, state: State, host: str, session: str) -> None:
        self._state = state
        self._host, self._session = host, session
        self._marks = state.withheld(host, session)
        self._everywhere = ("", owner_of(session))
        """In place of a host and a session, for what stays out of all of this person's."""
        self._secrets: KnownSecrets | None = None
        self._answers: dict[str, set[str]] = {}
        """By message, the secrets in an answer. An everyday word is kept out of that message alone."""
        self._prompts_answer: set[str] = set()

    def learn_from(self, said: str, message: Message, catalog: Catalog) -> None:
        """`said` is the message's text before redaction. Call this for every message, in order."""
        if message.role == "user":
            self._answers[message.id] = self._learn_answer(said, message.time, catalog)
        elif message.role == "assistant":
            self._remove(_QUESTION, self._questions_before(message.time))
            self._add(_QUESTION, [f"{message.time!r} {asking}"] if (asking := asking_in(message.text)) else [])
        if said.strip() != message.text:
            self.learn_secrets(said, catalog)
            if message.role != "error":  # A file that it prints may mention the tag.
                self._learn_private(said, catalog)

    def learn_from_prompt(self, said: str, time: float, catalog: Catalog) -> None:
        """From now on `hide_private` is for this prompt."""
        self._prompts_answer = self._learn_answer(said, time, catalog)
        self.learn_secrets(clip_middle(said, _READ_IN_A_HOOK), catalog)
        self._learn_private(said, catalog)

    def learn_secrets(self, said: str, catalog: Catalog) -> None:
        text = clip_middle(said, MAX_MESSAGE_CHARACTERS)
        self._learn_values(text, [span for span in find_secrets(text) if span.kind != "private"], catalog)

    def hide_private(self, text: str) -> str:
        """Without the secrets and the private words that this session has had, and the others' plain secrets."""
        if not self._secrets:
            from_others = self._state.withheld(*self._everywhere)[_SECRET]
            self._secrets = KnownSecrets(self._marks[_SECRET] | from_others | self._prompts_answer)
        return hide_private_words(self._secrets.hidden_in(text), self._marks[_WORD])

    def _learn_private(self, said: str, catalog: Catalog) -> None:
        self._add(_WORD, fingerprints_of_private(said, partial(chunks.frequencies, catalog)))

    def _learn_answer(self, said: str, time: float, catalog: Catalog) -> set[str]:
        """Returns the fingerprints of all its secrets, everyday words included."""
        asking = max((Asking(int(each.split()[1])) for each in self._questions_before(time)), default=Asking.NOTHING)
        if spans := [Span(hit.start, hit.end, 0, "secret") for hit in find_in_answer(said, asking)]:
            self._learn_values(said, spans, catalog)
        return {mark for span in spans for mark in fingerprints_of_secret(said[span.start : span.end], span.kind)}

    def _learn_values(self, said: str, spans: list[Span], catalog: Catalog) -> None:
        """A password such as "postgres" is also an everyday word, which the session cannot do without."""
        values = {said[span.start : span.end]: span.kind for span in spans}
        words = [value for value in values if value.isalpha()]
        everyday = everyday_words(words, replace_spans(said, spans), partial(chunks.frequencies, catalog))
        for value in values.keys() - everyday:
            self._add(_SECRET, marks := fingerprints_of_secret(value, values[value]))
            if is_unmistakable(value) and not find_secrets(value):  # A rule finds the others wherever they are.
                self._state.withhold(*self._everywhere, _SECRET, marks)
        self._secrets = None

    def _questions_before(self, time: float) -> list[str]:
        return [question for question in self._marks[_QUESTION] if float(question.split()[0]) <= time]

    def see_prompt(self, text: str, is_paused: bool) -> None:
        """A hook saw this prompt. Whatever reads it from the transcript later may not know of the pause."""
        if is_paused or self._marks[_PROMPT]:
            (self._add if is_paused else self._remove)(_PROMPT, [_fingerprint(as_stored(text))])
        (self._add if is_paused else self._remove)(_ANSWERING, [""])

    def see_turn_end(self) -> None:
        self._remove(_ANSWERING, [""])

    @property
    def is_answering_paused_prompt(self) -> bool:
        return bool(self._marks[_ANSWERING])

    def is_paused(self, message: Message, begins_turn: bool, during_pause: bool, is_new: bool) -> bool:
        """A turn that began in a pause is paused to its end. Call this for every message, in order."""
        if not begins_turn:
            return during_pause or any(float(since) <= message.time for since in self._marks[_TURN])
        seen_paused = self._marks[_PROMPT] & {_fingerprint(message.text)} if is_new else set()
        self._remove(_PROMPT, seen_paused)
        self._remove(_TURN, [since for since in self._marks[_TURN] if float(since) <= message.time])
        if is_paused := during_pause or bool(seen_paused) or message.id in self._marks[_PROMPT]:
            self._add(_PROMPT, [message.id])  # A host may hand us the prompt again, ahead of the rest of its turn.
            self._add(_TURN, [repr(message.time)])
        return is_paused

    def learn_gap(self, messages: Sequence[Message], known_steps: Iterable[str] = ()) -> None:
        """These were paused or forgotten. `known_steps` were planned before them, and are kept."""
        if messages and (first := min(message.time for message in messages)) < self._gap():
            self._add(_GAP, [repr(first)])
        steps = {step for message in messages if message.role == "plan" for step in message.text.splitlines()}
        self._add(_STEP, map(_fingerprint, steps - {*known_steps, Message.NO_OPEN_STEPS}))

    def cleaned(self, message: Message) -> Message | None:
        """Its id stays, so that it is the same message whatever was known when it was read."""
        if message.role == "summary" and message.time >= self._gap():
            return None
        if message.role == "undone":  # Its hashes must stay whole.
            return message
        answers = self._answers.get(message.id)
        text = KnownSecrets(answers).hidden_in(message.text) if answers else message.text
        if message.role == "plan":
            text = "\n".join(step for step in text.splitlines() if not self._is_withheld_step(step))
        hide = self.hide_private
        text = clip_middle(hide(text), MAX_MESSAGE_CHARACTERS)  # A marker may be longer than what it hides.
        text, branch, folder = text or Message.NO_OPEN_STEPS, hide(message.branch), hide(message.folder)
        if (text, branch, folder) == (message.text, message.branch, message.folder):
            return message
        return replace(message, text=text, branch=branch, folder=folder)

    def cleaned_cursor(self, cursor: Cursor) -> Cursor:
        cursor = with_held_text(cursor, lambda text: redact_and_clip(text, MAX_MESSAGE_CHARACTERS))
        return with_held_text(cursor, lambda text: "" if self._is_withheld_step(text) else self.hide_private(text))

    @property
    def in_paused_turn(self) -> bool:
        return bool(self._marks[_TURN])

    def _is_withheld_step(self, step: str) -> bool:
        return _fingerprint(step) in self._marks[_STEP]

    def _gap(self) -> float:
        return min(map(float, self._marks[_GAP]), default=float("inf"))

    def _add(self, kind: str, values: Iterable[str]) -> None:
        new = set(values) - self._marks[kind]
        self._state.withhold(self._host, self._session, kind, new)
        self._marks[kind] |= new

    def _remove(self, kind: str, values: Iterable[str]) -> None:
        self._state.release(self._host, self._session, kind, old := self._marks[kind].intersection(values))
        self._marks[kind] -= old


def hider_for_project(state: State, catalog: Catalog, host: str, project: str) -> Callable[[str], str]:
    """As `hide_private`, for all of a host's sessions but those known to be another project's."""
    others = "SELECT session FROM sessions WHERE host = ?1 EXCEPT SELECT session FROM sessions WHERE project = ?2"
    elsewhere = set(catalog.db.column(others, host, project)) if project != GLOBAL else set()
    words, secrets = (
        {value for session, value in state.withheld_by_session(host, kind) if session not in elsewhere}
        for kind in (_WORD, _SECRET)
    )
    known = KnownSecrets(secrets | state.withheld("", owner_of(project))[_SECRET])
    return lambda text: hide_private_words(known.hidden_in(text), words)


def held_text(cursor: Cursor) -> set[str]:
    held = (cursor[key] for key in cursor.keys() & HELD_TEXT)
    values = (value for each in held for value in (each.values() if isinstance(each, dict) else each))
    return {value[-1] if isinstance(value, list) else value for value in values}


def with_held_text(cursor: Cursor, change: Callable[[str], str]) -> Cursor:
    """What `change` leaves empty is dropped."""

    def changed(held: Any) -> Any:
        if isinstance(held, list):  # A call that waits for its result. It ends with the text.
            return [*held[:-1], text] if (text := change(held[-1])) or not held[-1] else None
        return change(held) or None

    def each_changed(held: Any) -> Any:
        if isinstance(held, dict):
            return {name: new for name, old in held.items() if (new := changed(old)) is not None}
        return list(filter(None, map(changed, held)))

    return {key: each_changed(value) if key in HELD_TEXT else value for key, value in cursor.items()}


def _fingerprint(text: str) -> str:
    return derived_id("", "".join(text.split()))
