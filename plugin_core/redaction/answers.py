"""Finds the secret in the answer to a question that asks for one."""

import re
from collections.abc import Iterator
from enum import IntEnum

from plugin_core.redaction.literals import is_ordinary
from plugin_core.redaction.names import Evidence, meaning_of
from plugin_core.redaction.nearby import ENDS_THE_NOUN, KEY_WORDS, LOGIN_WORDS, NAME_START, PASSWORD_WORDS, any_of
from plugin_core.redaction.patterns import Hit, compiled
from plugin_core.redaction.shapes import Shape, bare, is_unmistakable, shape_of
from plugin_core.redaction.values import is_location, is_name

_READ, _REACH = 2_000, 120
_CODES = ("otp", "totp", "(?:2fa|mfa|verification|security|access|recovery|one-time|authenticator|digit) code")
_NAMES = "|".join(
    (
        r"(?P<constant>\b[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++)",
        f"(?P<chosen>{any_of(PASSWORD_WORDS + _CODES)})",
        f"(?P<pin>{any_of(('pin',))})",
        f"(?P<login>{any_of(LOGIN_WORDS)})",
        any_of((*KEY_WORDS, "keys", "tokens", "secrets")),
    )
)
_NAMING = f"{NAME_START}(?:{_NAMES})"
_HAND_OVER = r"(?:paste|provide|send|enter|type|give|share|supply)"
# The verb has to be addressed to the reader, which it is not in "users now enter a password".
_ASKS_FOR = rf"""(?ix) (?:
      (?:\A|[,:;—(]|\b(?:please|(?:can|could|would|will)[ ]you|need[ ]you[ ]to)) [\W\d]{{0,8}}+
        (?:(?:just|now|then|also|first|so)[ ])? {_HAND_OVER}(?:[ ](?:me|in))?
    | \b(?:(?:{_HAND_OVER}|tell)[ ]me|let[ ]me[ ]know|reply[ ]with|you[ ](?:have|know)|i[ ](?:have|get)(?=.{{0,80}}\?))
    | \b{_HAND_OVER}(?=[ ].{{0,80}}\b(?:here|below)\b)
    | \b(?:i|we)(?:['’]ll)?(?:[ ](?:will|still|also|just|do))?[ ]need(?:[ ]to[ ]know)?
    | \bwhat[ ](?:should|shall|would|will|do|did)
        (?:[ ](?:i|you|we)(?:[ ]\w++){{0,4}}?[ ](?:as|for|set|want)(?=[ ](?:the|your)[ ])|(?=.{{0,60}}\bbe\b))
    | \b(?:what|which|wie[ ]lautet|cuál|quel|qual)(?:['’]s|[ ](?:is|are|was|es|est|é))?
    ) :?[ ]"""
# The secret has to be what is asked for, which it is not in "which library should hash the password?"
_NOUN_PHRASE = r"""(?:both[ ])?(?:(?:the|an?|your|my)[ ])?
    (?:(?!(?:the|an?|your|to|for|with|on|in|about|if|how|where|why|when|i|you|we|should|do|does|is)[ ])\S++[ ]){0,4}"""
_ITS_OBJECT = rf"(?ix) (?:{_NOUN_PHRASE}(?:of|and|(?<=value[ ])for)[ ])? {_NOUN_PHRASE} \S*+\Z"
# "The server wants a password. What is it?"
_REFERS_BACK = rf"{_ASKS_FOR}(?:it|one|them)\b"
_LEAD_IN = r"""(?ix) \s*+
    (?:(?:A|sure|ok|okay|yes|(?P<it>it['’]?s|it[ ]is|that['’]s)|use|try|just|here[ ]it[ ]is|here)[,:!.]?\s++){0,3}+"""
_PARAGRAPH = r"(?m)^(?!```)[^\S\n]*+\S.*+(?:\n(?!```)[^\S\n]*+\S.*+)*+"
_NO_ANSWER = r"""(?ix) yeah|yep|nope|okay|sure|skip|cancel|stop|wait|later|done|continue|proceed|thanks|same|blank|dunno
    |nothing|whatever|other|both|neither|either|generate|retry|again|keep|existing|current|nevermind|why|what|nein
    |none|password|\.env\S*+|\$\{?(?-i:[A-Z_]++)\}?|\S*?redacted:\S*+|</?private>\S*+|/[a-z:-]++"""
_QUOTED_QUESTION = r"(?m)(?:^>[^\n]*+\n)++\n?|(?<=[?？])[ \t]{0,8}+\n{1,2}+(?=(?:A: )?\S++[ \t]*+$)"


class Asking(IntEnum):
    NOTHING = 0
    IN_PASSING = 1
    """A secret was only spoken of, so the answer holds one only if a word of it can be nothing else."""
    A_PIN = 2
    """Only digits are one, since a board has pins too."""
    A_SECRET = 3
    """The answer may hold one, if a word of it looks so."""
    A_PASSWORD = 4
    """People choose these, so any word that is the whole answer is one."""
    A_PASSPHRASE = 5


def asking_in(text: str) -> Asking:
    """What the end of a reply, or a dialog's question, asks for."""
    sentences = compiled(r"[^\n.!?？]*+(?:\.(?=\w)[^\n.!?？]*+)*+[.!?？]?").findall(text[-_READ:])
    asked = [Asking.NOTHING]
    named_before: list[Asking] = []
    for sentence in filter(None, map(str.strip, sentences)):
        named = [(name, sort) for name in compiled(_NAMING).finditer(sentence) if (sort := _sort_of(name))]
        for name, sort in named:
            if _is_asked_for(name):
                asked.append(sort)
            elif not name["pin"]:  # It is mostly the verb.
                is_asked_about = _awaits_an_answer(sentence) and not name["login"]
                asked.append(Asking.A_SECRET if is_asked_about else Asking.IN_PASSING)
        sorts = [sort for _, sort in named]
        if (sorts or named_before) and compiled(_REFERS_BACK).search(sentence):
            asked += sorts + named_before
        named_before = sorts
    return max(asked)


def find_in_answer(answer: str, asking: Asking) -> list[Hit]:
    """Any paragraph may be the answer. Where one is plainly the secret, a word such as "Certainly" is not."""
    paragraphs = list(compiled(_PARAGRAPH).finditer(answer, 0, _READ)) if asking else []
    hits = [hit for paragraph in paragraphs for hit in _in_paragraph(answer, *paragraph.span(), asking)]
    is_plain = any(" " not in each[0] and shape_of(each[0]) >= Shape.PASSWORD for each in paragraphs)
    return [hit for hit in hits if not (is_plain and answer[hit.start : hit.end].rstrip("!").isalpha())]


def _in_paragraph(answer: str, first: int, last: int, asking: Asking) -> Iterator[Hit]:
    lead_in = compiled(_LEAD_IN).match(answer, first, last)
    words = list(compiled(r"[^\s\u3000-\U0010ffff]++").finditer(answer, lead_in.end() if lead_in else first, last))
    if asking is Asking.A_PASSPHRASE and len(words) > 1 and all(len(word[0]) > 3 for word in words):
        yield Hit(words[0].start(), words[-1].end(), is_guess=True)
    for place, word in enumerate(words):
        start, end = bare(answer, *word.span())
        if user := compiled(r"[\w.@+-]{2,60}+:(?=[^/]{6})").match(answer, start, end):
            start = user.end()
        is_led_to = place == 0 or words[place - 1][0] in ("/", "is", "it's")
        least = Shape.MIXED if is_led_to and asking >= Asking.A_PASSWORD else Shape.PASSWORD
        shape = shape_of(value := answer[start:end])
        is_alone = len(words) == 1 or (place == 0 and lead_in and lead_in["it"] and word[0].endswith((",", ".")))
        if asking is Asking.IN_PASSING:
            if is_alone and is_unmistakable(value):
                yield Hit(start, end, is_guess=True)
        elif shape >= least or (is_alone and _is_the_secret_alone(value, asking)):
            yield Hit(start, end, is_guess=shape < Shape.PASSWORD)


def _is_the_secret_alone(answer: str, asking: Asking) -> bool:
    """An answer of one word may look like code or like a name, since nothing else is left to be the secret."""
    if len(answer) < 4 or is_location(answer) or compiled(_NO_ANSWER).fullmatch(answer.rstrip("!")):
        return False
    if asking is Asking.A_SECRET:
        is_long_noise = len(answer) >= 12 and answer.isalnum() and not is_name(answer)
        return is_long_noise or shape_of(answer) >= Shape.MIXED
    return answer.isdigit() or (asking > Asking.A_PIN and not is_ordinary(answer))


def find_answers(text: str) -> Iterator[Hit]:
    """Where one text holds both, as a dialog's message does: the question as a quotation, and then the answer."""
    for found in compiled(_QUOTED_QUESTION).finditer(text):
        question = found[0].strip() or text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        answer = text[found.end() : found.end() + _READ].partition("\n>")[0]
        for hit in find_in_answer(answer if found[0].strip() else answer.partition("\n")[0], asking_in(f"{question}?")):
            yield Hit(found.end() + hit.start, found.end() + hit.end, hit.is_guess)


def _sort_of(name: re.Match[str]) -> Asking:
    sentence, word = name.string, name[0].lower()
    if word == "pass" or not compiled(ENDS_THE_NOUN).match(sentence, name.end()):  # "Pass" is mostly the verb.
        return Asking.NOTHING
    if name["constant"]:
        if not (meaning := meaning_of(name[0])):
            return Asking.NOTHING
        is_chosen = meaning.kind == "password" and meaning.needs is Evidence.ANY_LITERAL
        return Asking.A_PASSWORD if is_chosen else Asking.A_SECRET
    if word == "key" and not meaning_of(" ".join(sentence[: name.end()].split()[-2:])):
        return Asking.NOTHING
    if name["chosen"] and not word.endswith("s"):  # One word is no list of passwords.
        return Asking.A_PASSPHRASE if "phrase" in word else Asking.A_PASSWORD
    return Asking.A_PIN if name["pin"] else Asking.A_SECRET


def _is_asked_for(name: re.Match[str]) -> bool:
    sentence, start = name.string, name.start()
    requests = compiled(_ASKS_FOR).finditer(sentence, max(0, start - _REACH), name.end() + _REACH)
    ends = [each.end() for each in requests if each.end() <= start]
    if _awaits_an_answer(sentence) and compiled(r"\W*+").fullmatch(sentence, name.end()):  # "Database password:"
        ends.append(0)
    return any(compiled(_ITS_OBJECT).match(sentence, end, start) for end in ends)


def _awaits_an_answer(sentence: str) -> bool:
    return sentence.rstrip(" *").endswith(("?", "？", ":"))
