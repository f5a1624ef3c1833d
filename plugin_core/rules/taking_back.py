"""Keeping the sentences that stated a rule from agents, once the rule is rejected, muted or forgotten."""

from collections.abc import Sequence

from plugin_core.calls.call import Call
from plugin_core.language.evidence import shared_subject
from plugin_core.language.typed import sentences_of
from plugin_core.records import RULE, Message, Note
from plugin_core.rules.phrases import MAY_BE_A_RULE
from plugin_core.store.muted import ids_for_sentences
from plugin_core.util.text import one_line

_QUOTED_START = 200
_MOST = 0.6


def mute_statements_of(call: Call, taken_back: Sequence[Note], undo: bool = False) -> None:
    """The prompts that stated these rules stay, and an agent could take those for wishes too."""
    if sentences := {id for rule in taken_back for id in statements_of(call, rule)}:
        call.store.set_muted(
            call.project().everywhere,
            sentences,
            not undo,
            {id for rule in taken_back for id in (rule.id, *rule.sources)},
        )


def statements_of(call: Call, rule: Note) -> list[str]:
    """Ids for the sentences of its sources that say it and little else. A request with a task in it stays."""

    def says_it(sentence: str) -> bool:
        is_quoted = bool(rule.quote) and one_line(sentence)[:_QUOTED_START] in rule.quote
        is_stated = (is_quoted or shared_subject(rule.text, [sentence]) >= _MOST) and MAY_BE_A_RULE.matches(sentence)
        return bool(is_stated) or shared_subject(sentence, [rule.text]) >= _MOST

    ids = []
    for prompt in call.catalog.with_ids(rule.sources) if rule.kind == RULE else ():
        if isinstance(prompt, Message) and prompt.role == "user" and call.sees(prompt.project):
            sentences = list(filter(says_it, sentences_of(prompt.text)))
            ids += ids_for_sentences(prompt, sentences) if sentences else []
    return ids
