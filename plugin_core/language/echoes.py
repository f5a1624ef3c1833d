"""Which sentences of a message only say again what was said elsewhere, and what is left without them."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache

from plugin_core.language.commentary import is_pleasantry
from plugin_core.language.phrases import NEGATION
from plugin_core.language.requests import DEFAULT_REQUEST
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import sentences_of
from plugin_core.language.wording import phrase
from plugin_core.util.text import letters_of, one_line

_OF_REMEMBERING = frozenset(
    terms_of("remember memory memorize save note noted record mind forget understood future forward session sure")
)
_FEWEST_TERMS = 3
"""Fewer, as in "All tests pass", are said again without being an echo."""
_MOST_NEW_IN_A_RECEIPT = 2
"""Where nothing else was asked, "I'll use it when connecting" and "Stored: …" may have words of their own."""
_LEAD_IN = re.compile(r"\A.{0,60}?(?::|\bthat) ")
_PROMISE = phrase(r"\bI(?:['’]ll| will)\b", ["I'll use it when connecting."], ["It will fail."])
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def specific_terms(text: str) -> list[str]:
    return list(dict.fromkeys(term for term in terms_of(text) if weight_of(term) > 0.25 or is_value(term)))


def is_value(term: str) -> bool:
    return any(map(str.isdigit, term))


def new_terms(text: str, known: str) -> set[str]:
    return set(specific_terms(text)) - set(terms_of(known)) - _OF_REMEMBERING


def echoes_of(said: str, text: str) -> list[str]:
    """The sentences of `text` that repeat one of `said`."""
    statements = [terms for each in sentences_of(said) if len(terms := _subject_first(each)) >= _FEWEST_TERMS]
    held = {sentence: set(terms_of(sentence)) for sentence in sentences_of(text)}
    return [sentence for sentence, terms in held.items() if any(_repeats(terms, each) for each in statements)]


def without_sentences(text: str, unwanted: Container[str]) -> str:
    """The others keep their lines and their indentation."""
    lines: list[str] = []
    follows_a_gap = False
    for line in text.split("\n"):
        sentences = sentences_of(line)
        kept = [sentence for sentence in sentences if sentence not in unwanted]
        if kept or not (sentences or (follows_a_gap and lines[-1:] == [""])):
            lines.append(line if kept == sentences else " ".join(kept))
        follows_a_gap = not kept and (follows_a_gap or bool(sentences))
    return "\n".join(lines).strip()


@lru_cache(maxsize=1_000)
def request_in(prompt: str, noted: str) -> tuple[str, ...]:
    """The sentences of a prompt that asked for this note, which may have been reworded since."""
    whole, parts = one_line(noted), [one_line(each).rstrip(".!?。") for each in sentences_of(noted)]
    found, has_asked = [], False
    for paragraph in prompt.split("\n\n"):
        runs_on = False
        for sentence in sentences_of(paragraph):
            asks = not has_asked and bool(DEFAULT_REQUEST.matches(sentence))
            has_asked |= asks
            runs_on |= asks and bool(new_terms(sentence, "") or sentence.endswith(":"))  # Unlike "Save this."
            line = one_line(sentence)
            if asks or runs_on or line in whole or any(" " in part and part in line for part in parts):
                found.append(sentence)
    return tuple(found or sentences_of(prompt.partition("\n\n")[0]))


def rest_of_prompt(prompt: str, noted: str) -> str:
    """What it says besides asking for this note."""
    rest = without_sentences(prompt, request_in(prompt, noted))
    return "" if is_pleasantry(rest) else rest


def rest_of_reply(reply: str, prompt: str, noted: str) -> str:
    """What it says besides "Noted: …". What goes is gone for good, so a sentence with anything new stays."""
    said = "\n".join((*request_in(prompt, noted), noted))
    was_all = not rest_of_prompt(prompt, noted) and len(sentences_of(noted)) == 1
    subject, known = set(specific_terms(said)) - _OF_REMEMBERING, _OF_REMEMBERING.union(terms_of(said))
    code = {sentence for block in _FENCED.findall(reply) for sentence in sentences_of(block)}
    letters, is_negative = letters_of(noted), NEGATION.matches(noted)

    def is_echo(sentence: str) -> bool:
        terms = terms_of(sentence)
        if subject.isdisjoint(terms) or (NEGATION.matches(sentence) and not is_negative):
            return False
        if sentence in code:  # Code that uses the note's words is work. A file that was given the note is not.
            return letters_of(sentence) == letters
        is_receipt = bool(_PROMISE.matches(sentence)) or letters_of(_LEAD_IN.sub("", sentence)) == letters
        if not ((is_receipt and was_all) or _acknowledges(sentence)):
            return known.issuperset(terms)
        new = set(specific_terms(sentence)) - known
        return len(new) <= (_MOST_NEW_IN_A_RECEIPT if is_receipt and was_all else 0) and not any(map(is_value, new))

    rest = without_sentences(reply, set(filter(is_echo, sentences_of(reply))))
    says_more = new_terms(rest, said) or not subject.isdisjoint(terms_of(rest))
    return rest if says_more or (rest and not was_all and not is_pleasantry(rest)) else ""


def tasks_in(noted: str, prompt: str, replies: Iterable[str]) -> list[str]:
    """A note takes its request's whole paragraph. These sentences of it were something to do, which the agent did."""
    rest = "\n".join(rest_of_reply(reply, prompt, noted) for reply in replies).strip()
    stated, *others = sentences_of(noted) or [""]
    answered = set(terms_of(rest)) - set(terms_of(stated)) - _OF_REMEMBERING
    return [each for each in others if rest and (each.endswith("?") or not answered.isdisjoint(terms_of(each)))]


def _acknowledges(sentence: str) -> bool:
    return is_pleasantry(re.split("[,:—–]", sentence)[0]) or not _OF_REMEMBERING.isdisjoint(terms_of(sentence))


def _subject_first(statement: str) -> list[str]:
    return [term for term in specific_terms(statement) if term not in _OF_REMEMBERING]


def _repeats(held: set[str], statement: list[str]) -> bool:
    """With the same subject and the same values, half of the words will do. With no values it takes nearly all."""
    missing = [term for term in statement if term not in held]
    if statement[0] in missing or any(map(is_value, missing)):
        return False
    return len(missing) * (2 if any(map(is_value, statement)) else 4) < len(statement)
