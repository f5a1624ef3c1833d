"""What reaches Codex's agent besides prompts: answers to its questions, plans handed over and subagents' reports."""

import re

from hosts.codex.tool_calls import hold, release
from hosts.shared.reading import dict_at, dicts_at, object_in, text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row

_HANDED_OVER = re.compile(
    r"\s*(?:A previous agent produced the plan below to accomplish.*?implementation and verification\."
    r"|A previous agent produced the plan below[^\n]*\n|PLEASE IMPLEMENT THIS PLAN:)\s*"
)
_LATE_ANSWERS = re.compile(r"\s*<(send_user_message_question_reply)>(.*)</\1>\s*", re.DOTALL)
_NOTIFICATION = re.compile(r"\s*<(subagent_notification)>(.*)</\1>\s*", re.DOTALL)
_NOT_TYPED = re.compile(r"^(?:user_note: |None of the above\n(?=user_note: ))", re.MULTILINE)


def handed_over_plan(prompt: str) -> str:
    """On approval, some clients send the agent's own plan back to it as a prompt."""
    return prompt[opening.end() :] if (opening := _HANDED_OVER.match(prompt)) else ""


def late_answers(prompt: str) -> list[tuple[str, str]]:
    """Questions and answers. If the agent asked without waiting, they arrive as a prompt that holds JSON."""
    wrapped = _LATE_ANSWERS.fullmatch(prompt)
    given = object_in(f'{{"replies": {wrapped[2]}}}') if wrapped else {}
    return _pairs(dicts_at(given, "replies") or [dict_at(given, "replies")])


def note_questions(call: Row, cursor: Cursor) -> None:
    """The answers name their questions by id only, so those wait in the cursor."""
    if call.get("name") != "request_user_input":
        return
    cursor["asking"] = text_at(call, "call_id")
    for question in dicts_at(object_in(text_at(call, "arguments")), "questions"):
        if not (question.get("isSecret") or question.get("is_secret")):
            text = text_at(question, "question") or text_at(question, "header")
            hold(f"question {call.get('call_id')} {question.get('id')}", text, cursor)


def answers(result: Row, cursor: Cursor) -> list[tuple[str, str]]:
    given = dict_at(object_in(text_at(result, "output")), "answers")
    replies = []
    for id in given:
        question = release(f"question {result.get('call_id')} {id}", cursor)
        if question and isinstance(lines := dict_at(given, id).get("answers"), list):
            replies.append({"question": question, "answer": "\n".join(map(str, lines))})
    return _pairs(replies)


def answers_to_a_script(record: Row, cursor: Cursor) -> list[tuple[str, str]]:
    """In code mode the question is asked from JavaScript, and only Codex's own record of the answer shows it."""
    is_new = record.get("type") == "verified_answer" and record.get("call_id") != cursor.get("asking")
    return _pairs(dicts_at(record, "questions")) if is_new else []


def reports(body: Row, text: str) -> dict[str, str]:
    """Final answers by subagent: in a message from one, in a notification, or in the result of waiting for some."""
    if body.get("type") == "agent_message":
        is_final = text.startswith("Message Type: FINAL_ANSWER")
        return {text_at(body, "author"): text.partition("\nPayload:\n")[2]} if is_final else {}
    if body.get("role") == "user" and (wrapped := _NOTIFICATION.fullmatch(text)):
        notice = object_in(wrapped[2])
        return {text_at(notice, "agent_path") or text_at(notice, "agent_id"): text_at(notice, "status", "completed")}
    statuses = dict_at(object_in(text_at(body, "output")), "status")
    return {agent: text_at(statuses, agent, "completed") for agent in statuses}


def _pairs(replies: list[Row]) -> list[tuple[str, str]]:
    pairs = ((text_at(reply, "question"), _NOT_TYPED.sub("", text_at(reply, "answer"))) for reply in replies)
    return [(question, answer) for question, answer in pairs if answer.strip()]
