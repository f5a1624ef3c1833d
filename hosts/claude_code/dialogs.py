"""What a person says in a dialog: on refusing or allowing a call or a plan, or in answer to a question.

The host files all of it with the tool's result, inside notices of its own.
"""

import re

from hosts.claude_code.rows import blocks_of, content_text, is_typed, without_additions
from hosts.shared.reading import dict_at, dicts_at, text_at, time_at
from plugin_core.events import Entry, answer_entry
from plugin_core.util.jsonl import Row

_REFUSAL = re.compile(
    r"(?:Error: )?(?:The user doesn't want to|Permission for this tool use was denied)[^\n]*?the user said:\s(.*)",
    re.DOTALL,
)
_AFTER_A_REFUSAL = "\n\nNote: The user's next message may contain"
_LEFT_THE_QUESTIONS = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
_ANSWER_ON_LEAVING = re.compile(r'^[ \t]*- "([^\n]*)"\n +Answer: (.*?)(?=\n\s{0,40}- "|\Z)', re.DOTALL | re.MULTILINE)
_ANSWERED = ("User has answered your question", "The user answered: ", "Your questions have been answered")
_ANSWER = re.compile(r'"(.+?)(?:"="(.*?)(?:"(?=, "|\. [A-Z]|\.?\Z)|\Z)|\Z)', re.DOTALL)
_BESIDE_A_RESULT = ("Tool loaded.", "[Image: ", "(See attached image)")

_HANDED_OVER = "Implement the following plan:"
_AFTER_A_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


def feedback(row: Row, turn: str) -> list[Entry]:
    """The reason for a refusal, or the note that came with a permission."""
    said = [words for words in _feedback_in(row) if not words.startswith(_LEFT_THE_QUESTIONS)]
    time, id = time_at(row, "timestamp"), _id_of(row)
    return [Entry(turn, "user", words, time, f"{id}/feedback/{n}", within_turn=True) for n, words in enumerate(said)]


def answers(row: Row, result: Row, turn: str) -> list[Entry]:
    """`result` is the block that ends a call of AskUserQuestion."""
    pairs = _recorded_answers(dict_at(row, "toolUseResult")) or _answers_in_notices(row, content_text(result))
    time, id = time_at(row, "timestamp"), _id_of(row)
    return [answer_entry(turn, *pair, time, f"{id}/answer/{n}") for n, pair in enumerate(pairs) if pair[1].strip()]


def handed_plan(row: Row, text: str) -> tuple[str, str]:
    """The plan that the host sends to a fresh session as if it were a prompt, and what the person added to it."""
    plan = text_at(row, "planContent")
    if not plan and text.startswith(_HANDED_OVER) and _AFTER_A_PLAN in text:  # A person may begin with those words too.
        plan = text.removeprefix(_HANDED_OVER).rpartition(_AFTER_A_PLAN)[0]
    if not (plan := plan.strip()):
        return "", ""
    added = text_at(row, "planFeedback") or text.replace(plan, "", 1).partition(_PLAN_FEEDBACK)[2]
    return plan, without_additions(added).strip()


def _feedback_in(row: Row) -> list[str]:
    said = [text_at(row, "userFeedback")]
    if not said[0]:  # Older releases.
        refusals = (
            _REFUSAL.match(content_text(each)) for each in blocks_of(row, "tool_result") if each.get("is_error")
        )
        said = [refusal[1].partition(_AFTER_A_REFUSAL)[0] for refusal in refusals if refusal]
    # Where a rule or a hook decided, no dialog was shown.
    if not row.get("isMeta") and (text_at(row, "permissionDecision", "source") or "user").startswith("user"):
        said += [text_at(block, "text") for block in blocks_of(row, "text")]
    stripped = dict.fromkeys(without_additions(words).strip() for words in said)
    return [words for words in stripped if is_typed(words) and not words.startswith(_BESIDE_A_RESULT)]


def _recorded_answers(result: Row) -> list[tuple[str, str]]:
    chosen, pairs = dict_at(result, "answers"), []
    for question in chosen | dict_at(result, "annotations"):
        several = chosen.get(question)
        answer = ", ".join(map(str, several)) if isinstance(several, list) else text_at(chosen, question)
        pairs.append((question, f"{answer}\n{text_at(result, 'annotations', question, 'notes')}".strip()))
    if response := text_at(result, "response"):  # Written for the whole dialog.
        pairs.append(("\n".join(text_at(each, "question") for each in dicts_at(result, "questions")), response))
    return pairs


def _answers_in_notices(row: Row, notice: str) -> list[tuple[str, str]]:
    if notice.startswith(_ANSWERED):
        return _ANSWER.findall(notice)
    # Someone who leaves the dialog early may have answered part of it.
    left = [words for words in _feedback_in(row) if words.startswith(_LEFT_THE_QUESTIONS)]
    return [pair for words in left for pair in _ANSWER_ON_LEAVING.findall(words)]


def _id_of(row: Row) -> str:
    return text_at(blocks_of(row, "tool_result")[0], "tool_use_id") or text_at(row, "uuid")
