"""Finds the secret in the answer to a question that asks for one."""

from collections.abc import Iterator
from enum import IntEnum

from plugin_core.redaction.literals import is_ordinary
from plugin_core.redaction.names import Evidence, meaning_of
from plugin_core.redaction.nearby import KEY_WORDS, LOGIN_WORDS, PASSWORD_WORDS, any_of
from plugin_core.redaction.patterns import Hit, compiled
from plugin_core.redaction.shapes import Shape, bare, shape_of
from plugin_core.redaction.values import is_location, is_name

_READ = 2_000
_CODES = ("pin", "otp", "totp", "(?:2fa|mfa|verification|security|access|recovery|one-time|authenticator|digit) code")
_NAMING = rf"(?P<constant>\b[A-Z][A-Z\d]*+(?:_[A-Z\d]++)++)|(?P<chosen>{any_of(PASSWORD_WORDS + _CODES)})"
_ANY_NAMING = rf"{_NAMING}|{any_of((*KEY_WORDS, *LOGIN_WORDS, 'keys', 'tokens', 'secrets'))}"
# In "which password hashing scheme?" the word only describes another.
_ENDS_THE_NOUN = r"""(?ix) [`*"']*+ (?: \s*+(?:[^\w\s-]|\Z) | [ ](?:for|to|of|on|in|from|with|at|as|and|or|so|that|if
    |when|you|i|we|it|is|was|do|does|did|should|shall|would|will|can|here|now|again|below|please|value|used?|set|be
    |the|before|first|then|handy|para|del?|du|pour|für|der|des|da|soll|debo)\b )"""
_REQUEST = r"""(?ix) \b(?:paste|provide|send|enter|type|give|share|supply|tell[ ]me|let[ ]me[ ]know|reply[ ]with
    |(?:i|we)(?:['’]ll|[ ]will|[ ]still|[ ]also|[ ]just)?[ ]need)\b"""
_WANTS_THE_VALUE = rf"{_REQUEST}|\b(?:what|which|wie[ ]lautet|cuál|quel|qual)\b|\A\W*+(?:\w++[ ]){{0,2}}\w++\W*+\Z"
_WANTS_A_CHOICE = r"(?i)\b(?:how|where|why|when|whether)\b|\b(?:do|happen|happens)\b (?:with|about|if|to)\b"
# "The server wants a password. What is it?"
_REFERS_BACK = (
    r"(?i)\b(?:what is|what['’]s|paste|provide|send|enter|type|give|share|have|know)(?: me)? (?:it|one|them)\b"
)
_LEAD_IN = r"(?i)\s*+(?:(?:A|sure|ok|okay|yes|it['’]?s|it is|that['’]s|use|try|just|here|here it is)[,:]? ){0,3}+"
_NO_ANSWER = r"""(?ix) yeah|yep|nope|okay|sure|skip|cancel|stop|wait|later|done|continue|proceed|thanks|same|blank|dunno
    |nothing|whatever|other|both|neither|either|generate|retry|again|keep|existing|current|nevermind|why|what|nein
    |none|password|\.env\S*+|\$\{?(?-i:[A-Z_]++)\}?|\S*?redacted:\S*+|</?private>\S*+|/[a-z:-]++"""
_QUOTED_QUESTION = r"(?m)(?:^>[^\n]*+\n)++\n?|(?<=[?？])[ \t]{0,8}+\n{1,2}+(?=(?:A: )?\S++[ \t]*+$)"


class Asking(IntEnum):
    NOTHING = 0
    A_SECRET = 1
    """The answer may hold one, if a word of it looks so."""
    A_PASSWORD = 2
    """People choose these, so any word that is the whole answer is one."""
    A_PASSPHRASE = 3


def asking_in(text: str) -> Asking:
    """What the end of a reply, or a dialog's question, asks for."""
    sentences = compiled(r"[^\n.!?？]*+(?:\.(?=\w)[^\n.!?？]*+)*+[.!?？]?").findall(text[-_READ:])
    most = named_before = Asking.NOTHING
    for sentence in filter(str.strip, sentences):
        is_request = compiled(_REQUEST).search(sentence) is not None
        named = _named_in(sentence)
        if is_request or sentence.rstrip(" *").endswith(("?", "？", ":")):
            wants_value = compiled(_WANTS_THE_VALUE).search(sentence) and not compiled(_WANTS_A_CHOICE).search(sentence)
            refers_back = compiled(_REFERS_BACK).search(sentence)
            asked = max(named, named_before) if refers_back else named
            most = max(most, asked if wants_value else min(asked, Asking.A_SECRET))
        named_before = named
    return most


def find_in_answer(answer: str, asking: Asking) -> Iterator[Hit]:
    """Only its first paragraph is read."""
    answer = answer[:_READ].partition("\n\n")[0] if asking else ""
    lead_in = compiled(_LEAD_IN).match(answer)
    words = list(compiled(r"[^\s\u3000-\U0010ffff]++").finditer(answer, lead_in.end() if lead_in else 0))
    if asking is Asking.A_PASSPHRASE and len(words) > 1 and all(len(word[0]) > 3 for word in words):
        yield Hit(words[0].start(), words[-1].end(), is_guess=True)
    for place, word in enumerate(words):
        start, end = bare(answer, *word.span())
        if user := compiled(r"[\w.@+-]{2,60}+:(?=[^/]{6})").match(answer, start, end):
            start = user.end()
        is_led_to = place == 0 or words[place - 1][0] in ("/", "is", "it's")
        least = Shape.MIXED if is_led_to and asking >= Asking.A_PASSWORD else Shape.PASSWORD
        shape = shape_of(answer[start:end])
        if shape >= least or (len(words) == 1 and _is_the_secret_alone(answer[start:end], asking)):
            yield Hit(start, end, is_guess=shape < Shape.PASSWORD)


def _is_the_secret_alone(answer: str, asking: Asking) -> bool:
    """An answer of one word may look like code or like a name, since nothing else is left to be the secret."""
    if len(answer) < 4 or is_location(answer) or compiled(_NO_ANSWER).fullmatch(answer.rstrip("!")):
        return False
    if asking is Asking.A_SECRET:
        is_long_noise = len(answer) >= 12 and answer.isalnum() and not is_name(answer)
        return is_long_noise or shape_of(answer) >= Shape.MIXED
    return answer.isdigit() or not is_ordinary(answer)


def find_answers(text: str) -> Iterator[Hit]:
    """Where one text holds both, as a dialog's message does: the question as a quotation, and then the answer."""
    for found in compiled(_QUOTED_QUESTION).finditer(text):
        question = found[0].strip() or text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        answer = text[found.end() : found.end() + _READ].partition("\n>")[0]
        for hit in find_in_answer(answer if found[0].strip() else answer.partition("\n")[0], asking_in(f"{question}?")):
            yield Hit(found.end() + hit.start, found.end() + hit.end, hit.is_guess)


def _named_in(sentence: str) -> Asking:
    most = Asking.NOTHING
    for name in compiled(_ANY_NAMING).finditer(sentence):
        is_chosen = bool(name["chosen"])
        if name[0].lower() == "pass":  # It is mostly the verb.
            continue
        if name["constant"]:
            if not (meaning := meaning_of(name[0])):
                continue
            is_chosen = meaning.kind == "password" and meaning.needs is Evidence.ANY_LITERAL
        elif name[0].lower() == "key" and not meaning_of(" ".join(sentence[: name.end()].split()[-2:])):
            continue
        if compiled(_ENDS_THE_NOUN).match(sentence, name.end()):
            chosen = Asking.A_PASSPHRASE if "phrase" in name[0].lower() else Asking.A_PASSWORD
            most = max(most, chosen if is_chosen else Asking.A_SECRET)
    return most
