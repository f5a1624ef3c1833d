"""What must stay out of one session's capture, although later messages and the reader's cursor may repeat it.

A compaction summary retells paused and forgotten turns, each plan repeats the steps of the last, and an agent repeats
what it was told in private. state.db keeps only hashes of these, and if it is lost,
reading the transcript again finds them.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from plugin_core.events import HELD_TEXT, Cursor, Entry
from plugin_core.language.private_words import fingerprints_of_private, hide_private_words
from plugin_core.records import Message, derived_id
from plugin_core.store import chunks
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import State

_WORD = "private word"
_STEP = "step"
_PROMPT = "paused prompt"
_TURN = "paused turn"
_GAP = "gap"
"""The time of the first message that was paused or forgotten."""


class Withholding:
    def __init__(self, state: State, host: str, session: str) -> None:
        self._state = state
        self._host, self._session = host, session
        self._marks = state.withheld(host, session)

    def learn_private(self, text: str, catalog: Catalog) -> None:
        self._add(_WORD, fingerprints_of_private(text, partial(chunks.frequencies, catalog)))

    def hide_private(self, text: str) -> str:
        return hide_private_words(text, self._marks[_WORD])

    def pause_prompt(self, text: str) -> None:
        """A hook saw this prompt while capture was off. Whatever reads it later may not know of that pause."""
        self._add(_PROMPT, [_fingerprint(text)])

    def is_paused(self, entry: Entry, message: Message, during_pause: bool) -> bool:
        """A turn that began in a pause is paused to its end. Call this for each new message, in order."""
        if message.role != "user":
            turns = map(json.loads, self._marks[_TURN])
            in_turn = (turn == entry.turn if entry.time is None else since <= entry.time for since, turn in turns)
            return during_pause or any(in_turn)
        seen_paused = self._marks[_PROMPT] & {_fingerprint(message.text)}
        self._remove(_PROMPT, seen_paused)
        self._remove(_TURN, [mark for mark in self._marks[_TURN] if json.loads(mark)[0] <= message.time])
        if during_pause or seen_paused:
            self._add(_TURN, [json.dumps([message.time, entry.turn])])
        return during_pause or bool(seen_paused)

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
        text = message.text
        if message.role == "plan":
            text = "\n".join(step for step in text.splitlines() if not self._is_withheld_step(step))
        hide = self.hide_private
        return replace(message, text=hide(text) or Message.NO_OPEN_STEPS, branch=hide(message.branch))

    def cleaned_cursor(self, cursor: Cursor) -> Cursor:
        return without_held_text(cursor, lambda text: self._is_withheld_step(text) or self.hide_private(text) != text)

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
        self._state.release(self._host, self._session, kind, old := set(values))
        self._marks[kind] -= old


def held_text(cursor: Cursor) -> set[str]:
    held = (each for key in HELD_TEXT for each in _values(cursor.get(key, ())))
    return set(map(_text_of, held))


def without_held_text(cursor: Cursor, is_unwanted: Callable[[str], bool]) -> Cursor:
    cleaned = dict(cursor)
    for key in cursor.keys() & HELD_TEXT:
        held = cursor[key]
        if isinstance(held, dict):
            cleaned[key] = {name: each for name, each in held.items() if not is_unwanted(_text_of(each))}
        else:
            cleaned[key] = [each for each in held if not is_unwanted(_text_of(each))]
    return cleaned


def _values(held: dict[str, object] | Sequence[object]) -> Iterable[object]:
    return held.values() if isinstance(held, dict) else held


def _text_of(held: object) -> str:
    """A call that waits for its result may be a list, which ends with the text."""
    return str(held[-1] if isinstance(held, list) else held)


def _fingerprint(text: str) -> str:
    return derived_id("", "".join(text.split()))
