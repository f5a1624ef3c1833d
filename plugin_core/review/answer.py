"""A review's answer, and what is left of it once each claim is held to the evidence."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from plugin_core import envelope
from plugin_core.errors import HoldoverError
from plugin_core.language.evidence import adds_an_address, sentence_holding, shared_subject
from plugin_core.language.typed import outside_blocks, sentences_of
from plugin_core.records import Item, Message, Note
from plugin_core.redaction import redact
from plugin_core.review.request import Ticket
from plugin_core.util.text import clip, one_line, printable

_LONGEST_ANSWER, _LONGEST_TEXT = 200_000, 500
_MOST_LESSONS = 5
_ANY_SHARE, _LEAST_SHARE_OF_A_LESSON = 0.001, 0.1


class BadAnswer(HoldoverError):
    """Nothing of it was saved."""


def _clean(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return clip(one_line(printable(redact(envelope.strip(value[: _LONGEST_TEXT * 10])))), _LONGEST_TEXT)


Text = Annotated[str, BeforeValidator(_clean)]
Labels = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Part(BaseModel, coerce_numbers_to_str=True):
    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, fields: Any) -> Any:
        """Models write null, "" or [] for what they have nothing to say about. `from` is no name in Python."""
        if not isinstance(fields, dict):
            return fields
        return {"prompts" if name == "from" else name: value for name, value in fields.items() if value}


class _Lesson(_Part):
    text: Text = ""
    kind: str = "fact"
    prompts: list[str] = []
    files: Labels = []
    replaces: Labels = []


class _Session(_Part):
    session: str
    goal: Text = ""
    outcome: Text = ""
    open: Annotated[
        Text, BeforeValidator(lambda steps: "; ".join(map(str, steps)) if isinstance(steps, list) else steps)
    ] = ""
    lessons: list[_Lesson] = []


class _Saying(_Part):
    prompt: str = ""
    quote: str = ""


class _Rule(_Part):
    id: str = ""
    text: Text = ""
    said: list[_Saying] = []
    lasting: bool = False
    everywhere: bool = False
    folder: Text = ""
    replaces: Labels = []
    merges: Labels = []
    check: Any = None
    stated: Labels = []
    conflicts: Labels = []


class _Answer(_Part):
    sessions: list[_Session]
    rules: list[_Rule] = []
    confirmed: Labels = []
    doubted: Labels = []


@dataclass(frozen=True)
class Lesson:
    text: str
    kind: str
    sources: list[Message]
    files: list[str]
    replaces: list[Note]


@dataclass(frozen=True)
class Summary:
    """What was found in one session. It has no goal if the model wrote no card that can be used."""

    first: Message
    last: Message
    goal: str
    outcome: str
    open: str
    lessons: list[Lesson]


@dataclass(frozen=True)
class Remarks:
    """What a review may add to any rule."""

    check: object
    file_agrees: list[str]
    file_disagrees: list[str]
    """Each is as in `Ticket.statements`, or empty."""


@dataclass(frozen=True)
class RuleChange:
    known: Note | None
    text: str
    """That of a new rule."""
    said: dict[Message, str]
    """Each prompt that asks for it, with the sentence that does."""
    is_lasting: bool
    is_global: bool
    folder: str
    replaces: list[Note]
    merges: list[Note]
    remarks: Remarks


@dataclass
class Findings:
    summaries: list[Summary] = field(default_factory=list)
    rules: list[RuleChange] = field(default_factory=list)
    confirmed: list[Note] = field(default_factory=list)
    doubted: list[Note] = field(default_factory=list)
    remarks: list[tuple[Note, Remarks]] = field(default_factory=list)
    """On known rules."""


def findings_in(reply: str, ticket: Ticket, items: Mapping[str, Item]) -> Findings:
    """`items` holds all that the ticket names. A claim with no evidence is dropped, and with many so is the answer."""
    answer, evidence = _parsed(reply), _Evidence(ticket, items)
    entries = {entry.session.removeprefix("Session ").strip(): entry for entry in answer.sessions}
    findings = Findings([evidence.summary(letter, entries[letter]) for letter in ticket.sessions if letter in entries])
    if not findings.summaries:
        raise BadAnswer(f'The answer has no entry under "sessions" for {", ".join(ticket.sessions)}.')
    claimed = [
        rule for rule in answer.rules if rule.said or (rule.merges if rule.id else rule.text and not rule.merges)
    ]
    findings.rules = list(filter(None, map(evidence.rule, claimed)))
    claims = len(claimed) + sum(len(entry.lessons[:_MOST_LESSONS]) for entry in entries.values())
    founded = len(findings.rules) + sum(len(summary.lessons) for summary in findings.summaries)
    if claims and founded * 2 <= claims:
        raise BadAnswer(
            f"{claims - founded} of the answer's {claims} rules and lessons rest on nothing that was said. "
            "A rule quotes the user exactly and keeps their key words, and a lesson cites its own session's prompts."
        )
    findings.doubted = evidence.notes([label for label in answer.doubted if label in ticket.to_check], "R")
    findings.confirmed = evidence.notes([label for label in answer.confirmed if label in ticket.to_check], "R")
    findings.remarks = [
        (note, evidence.remarks(rule)) for rule in answer.rules for note in evidence.notes([rule.id], "R")
    ]
    return findings


def _parsed(reply: str) -> _Answer:
    """Models put fences and remarks around the JSON that they were asked for."""
    start = re.search(r'\{\s*"', reply[:_LONGEST_ANSWER])
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(reply[:_LONGEST_ANSWER], start.start() if start else 0)
        return _Answer.model_validate(found)
    except ValidationError as error:
        [first, *_] = error.errors()
        raise BadAnswer(
            f"In the answer, {'.'.join(map(str, first['loc'])) or 'the JSON'} is wrong: {first['msg']}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise BadAnswer("The answer is not the JSON object that was asked for, or is cut off.") from error


class _Evidence:
    def __init__(self, ticket: Ticket, items: Mapping[str, Item]) -> None:
        self._ticket, self._items = ticket, items
        self._turns = {number: self._messages(ids) for number, ids in ticket.turns.items()}

    def notes(self, labels: list[str], letter: str) -> list[Note]:
        found = (self._items.get(self._ticket.notes.get(label, "")) for label in labels if label.startswith(letter))
        return [note for note in found if isinstance(note, Note)]

    def summary(self, letter: str, entry: _Session) -> Summary:
        first, last = self._messages(self._ticket.sessions[letter])
        own = {
            number: turn
            for number, turn in self._turns.items()
            if (turn[0].host, turn[0].session) == (first.host, first.session)
        }
        said = [message.text for turn in own.values() for message in turn]
        lessons = [lesson for each in entry.lessons[:_MOST_LESSONS] if (lesson := self._lesson(each, own))]
        goal, outcome, left = (
            "" if adds_an_address(part, said) else part for part in (entry.goal, entry.outcome, entry.open)
        )
        return Summary(first, last, goal, outcome, left, lessons)

    def rule(self, claim: _Rule) -> RuleChange | None:
        known, merges = next(iter(self.notes([claim.id], "R")), None), self.notes(claim.merges, "R")
        said: dict[Message, str] = {}
        for saying in claim.said:
            prompts = (turn[0] for turn in [self._turns.get(saying.prompt)] if turn and turn[0].is_typed)
            for prompt in prompts:
                if sentence := sentence_holding(saying.quote, sentences_of(outside_blocks(prompt.text))):
                    said[prompt] = sentence
        merged = self._messages([id for note in merges for id in note.sources])
        if not ((said or merges) if known else said and is_borne_out(claim.text, [*said, *merged])):
            return None
        folder = claim.folder.removeprefix("./").strip("/")
        is_named = any(folder in (prompt.folder, "") or folder in prompt.text for prompt in said) and folder != "."
        is_lasting = claim.lasting and bool(said)
        replaces, merged_in = (
            [note for note in notes if note != known] for notes in (self.notes(claim.replaces, "R"), merges)
        )
        is_global, folder = claim.everywhere and is_lasting, folder if is_named else ""
        return RuleChange(
            known, claim.text, said, is_lasting, is_global, folder, replaces, merged_in, self.remarks(claim)
        )

    def remarks(self, claim: _Rule) -> Remarks:
        stated, conflicts = (
            self._ticket.statements.get("".join(each[:1]), []) for each in (claim.stated, claim.conflicts)
        )
        return Remarks(claim.check, stated, conflicts)

    def _lesson(self, claim: _Lesson, turns: dict[str, list[Message]]) -> Lesson | None:
        cited = [message for number in dict.fromkeys(claim.prompts) for message in turns.get(number, ())]
        said = [message.text for message in cited]
        if shared_subject(claim.text, said) < _LEAST_SHARE_OF_A_LESSON or adds_an_address(claim.text, said):
            return None
        edited = [message.text for turn in turns.values() for message in turn if message.role == "edit"]
        files = [next((path for path in edited if f"/{path}".endswith(f"/{name}")), name) for name in claim.files]
        files = [path for path in dict.fromkeys(files) if path in edited or any(path and path in text for text in said)]
        sources = [message for message in cited if message.role != "edit"]
        kind = "decision" if claim.kind == "decision" else "fact"
        return Lesson(claim.text, kind, sources, files, self.notes(claim.replaces, "L"))

    def _messages(self, ids: list[str]) -> list[Message]:
        return [message for id in ids if isinstance(message := self._items.get(id), Message)]


def is_borne_out(rule: str, prompts: list[Message], least_share: float = 0) -> bool:
    """A model may reword a rule freely. It may not change the subject, or add an address."""
    typed = [outside_blocks(prompt.text) for prompt in prompts if prompt.is_typed]
    return shared_subject(rule, typed) >= max(least_share, _ANY_SHARE) and not adds_an_address(rule, typed)
