"""Reading the data sets, which the user supplies, into the rows that `holdover import` takes."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.harness import Row

_ADVERSARIAL = 5


@dataclass(frozen=True)
class Question:
    text: str
    evidence: set[str]
    """The ids of the messages that answer it."""


@dataclass(frozen=True)
class Haystack:
    """What goes into one store, and what is asked of it."""

    rows: list[Row]
    questions: list[Question]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))


def locomo(path: Path) -> list[Haystack]:
    return [
        Haystack(_locomo_rows(sample["conversation"]), _locomo_questions(sample["qa"])) for sample in read_json(path)
    ]


def longmemeval(path: Path) -> list[Haystack]:
    """Each question has a history of its own. Those that ask for what was never said have no evidence to find."""
    haystacks = []
    for sample in read_json(path):
        rows, evidence = [], set()
        sessions = zip(
            sample["haystack_session_ids"], sample["haystack_dates"], sample["haystack_sessions"], strict=True
        )
        for session, date, turns in sessions:
            time = datetime.strptime(re.sub(r" \(\w+\)", "", date), "%Y/%m/%d %H:%M").isoformat()
            for number, turn in enumerate(turns):
                id = f"{session}:{number}"
                rows.append({"session": session, "id": id, "role": turn["role"], "text": turn["content"], "time": time})
                evidence |= {id} if turn.get("has_answer") else set()
        if evidence and not sample["question_id"].endswith("_abs"):
            haystacks.append(Haystack(rows, [Question(sample["question"], evidence)]))
    return haystacks


def conversations(sessions: list[Row]) -> list[Row]:
    """The coding history's sessions or amendments."""
    return [{"session": session["id"], **message} for session in sessions for message in session["messages"]]


def _locomo_rows(conversation: Row) -> list[Row]:
    rows = []
    for session in (name for name in conversation if re.fullmatch(r"session_\d+", name)):
        time = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
        for turn in conversation[session]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            role = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
            said = {"id": turn["dia_id"], "speaker": turn["speaker"], "text": turn["text"] + image}
            rows.append({"session": session, "role": role, "time": time, **said})
    return rows


def _locomo_questions(asked: list[Row]) -> list[Question]:
    kept = (each for each in asked if each["category"] != _ADVERSARIAL and each.get("evidence"))
    return [Question(each["question"], set(each["evidence"])) for each in kept]
