"""Finds a value that stands near a word for a secret, however the sentence joins the two.

The further it stands from the word, the less like a name it has to look. What could be a product or a commit
counts only where the sentence says that it is the secret.
"""

import re
from collections.abc import Iterator

from plugin_core.redaction.names import meaning_of
from plugin_core.redaction.patterns import Hit, compiled
from plugin_core.redaction.shapes import Shape, bare, is_product, is_revision, shape_of

PASSWORD_WORDS = (
    *("password", "passwords", "passwd", "passphrase", "passcode", "pw", "passwort", "kennwort", "contraseña"),
    *("contrasena", "clave", "mot de passe", "mdp", "senha", "palavra-passe", "wachtwoord", "lösenord", "hasło"),
    *("пароль", "密码", "密碼", "パスワード", "비밀번호"),
)
KEY_WORDS = (
    *("token", "pat", "key", "apikey", "secret"),
    *("schlüssel", "jeton", "clé", "chave", "токен", "ключ", "密钥", "令牌"),
)
LOGIN_WORDS = (
    *("creds", "credentials", "pass", "authenticate", "login", "log in", "logged in", "sign in"),
    *("zugangsdaten", "credenciales"),
)


def any_of(words: tuple[str, ...]) -> str:
    """To follow `NAME_START`, which is kept apart so that it is tested once for all the lists of a pattern."""
    return f"(?u:(?i:{'|'.join(words)}))(?![A-Za-z0-9_])"


# German puts such a word at the end of a longer one.
NAME_START = "(?:(?<![A-Za-z0-9])|(?=(?i:passwort|kennwort)))"
_INITIALS = "".join(sorted({word[0] for word in (*PASSWORD_WORDS, *KEY_WORDS, *LOGIN_WORDS)}))
_NAMING = (
    f"(?=(?u:(?i:[{_INITIALS}]))){NAME_START}"  # Most places fail the first test, which is the cheapest.
    f"(?:(?P<password>{any_of(PASSWORD_WORDS)})|(?P<key>{any_of(KEY_WORDS)})|(?P<login>{any_of(LOGIN_WORDS)}))"
)
# In "which password hashing scheme?" the word only describes another.
ENDS_THE_NOUN = r"""(?ix) [`*"']*+ (?: \s*+(?:[^\w\s-]|\Z) | [ ](?:for|to|of|on|in|from|with|at|as|and|or|so|that|if
    |when|you|i|we|it|is|was|do|does|did|should|shall|would|will|can|here|now|again|below|please|value|used?|set|be
    |the|before|first|then|handy|para|del?|du|pour|für|der|des|da|soll|debo)\b )"""
_MOST_WORDS, _REACH = 6, 300
_WORD = r"""["'`]?(?:[^\s"'`\\\u3000-\U0010ffff]|\\(?![nrt"]))++["'`]?"""
_END_OF_NAME = r"""(?:['’]s\b|\*\*|\))?(?:[ ]?[:=：](?!=)|(?=[\s\u3000-\U0010ffff]|\Z))"""
_ALONE_BELOW = r"(?:\*\*)?[:?]?[ \t]{0,8}+(?:\r?\n[ \t]{0,40}+){1,2}+(\S{1,200}+)[ \t\r]{0,8}+(?:\n|\Z)"
_ANOTHER = r"""["'`]?(?:,| and| or) (\S{1,200}+)"""
_EQUATES = r"(?i)is|are|was|be|ist|lautet|es|est|é|è|[:=/-]|[-=]>|—|→"
_USER = r"[\"'`]?[a-z][\w.@+-]{1,60}+[\"'`]?"
# A login is also a page and a feature. What follows it is a password only after a colon, an "is" or a user's name.
_LEADS_TO_A_LOGIN = rf"""(?x) (?:\*\*)?(?:[ ](?:for|to)[ ][\w.-]++)?(?:[ ]?[:=：]|[ ]is|[ ]are)\W*+
    | .*\w: | (?:.*(?::|[ ](?:as|with|is|are)))?[ ]{_USER}[ ]?/[ ]?
    | .*[ ](?:as[ ]\S++[ ](?:with|using|and)|with[ ]{_USER}[ ]and)[ ]"""
_MAKES_PASS_A_NOUN = r"(?i)\A\W*+\Z|\buser(?:name)?\b|\b(?:my|your|the) \Z"
# What follows one of these is a user, a host or a revision.
_NAMES_ANOTHER_THING = r"(?i)for|of|on|in|at|from|by|via|as|user(?:name)?|für|de|para|pour|commit|sha|hash|id|session"
_BEFORE_THE_NAME = r"(?i)(\S{1,200}+) (?:as|is|was|for|als|ist|como|es|comme|est) (?:[^\s.,;]{1,20}+ ){0,3}\Z"


def find_nearby(text: str) -> Iterator[Hit]:
    for name in compiled(_NAMING).finditer(text):
        before = text[max(0, name.start() - _REACH) : name.start()].rpartition("\n")[2]
        if name[0].lower() == "key" and not meaning_of(f"{before[:-1].rpartition(' ')[2][-20:]} key"):
            continue
        if hit := _below(name, before) or _beside(name, before) or _after(name, before) or _before(name, before):
            yield hit
            if other := compiled(_ANOTHER).match(text, hit.end):
                yield from filter(None, [_hit(text, *other.span(1), Shape.PASSWORD)])


def _below(name: re.Match[str], before: str) -> Hit | None:
    """A form or a page that was copied has each label and each value on a line of its own."""
    line = compiled(_ALONE_BELOW).match(name.string, name.end())
    is_label = compiled(r"\W*+(?:\w++ ){0,2}+\w*+").fullmatch(before) is not None
    is_label &= not name["login"] or (_is_a_noun(name, before) and name.string.startswith(":", name.end()))
    return _value(name, *line.span(1), _least(name, is_label), is_label) if line else None


def _beside(name: re.Match[str], before: str) -> Hit | None:
    """`Passwort: sonnenblume` on a line of its own, which `assignments.py` finds only in English."""
    line = compiled(r"[ ]?[:=][ ]?(\w{1,200}+)[ \r]{0,8}+(?:\n|\Z)").match(name.string, name.end())
    if line and name["password"] and not meaning_of(name[0]) and " " not in before.strip(" -*"):
        return _hit(name.string, *line.span(1), Shape.WORD)
    return None


def _after(name: re.Match[str], before: str) -> Hit | None:
    text = name.string
    if not (link := compiled(_END_OF_NAME).match(text, name.end())):
        return None
    if link[0].endswith("=") and meaning_of(name[0]):  # `assignments.py` knows where such a value ends.
        return None
    line = text[link.end() : link.end() + _REACH].partition("\n")[0].partition("\\n")[0]
    previous = ""
    for place, word in zip(range(_MOST_WORDS), compiled(_WORD).finditer(line), strict=False):
        start, end = link.end() + word.start(), link.end() + word.end()
        if "[redacted:" in word[0] or word[0].startswith("$(") or word.end() == _REACH:
            return None
        is_joined = not previous or compiled(_EQUATES).fullmatch(previous) is not None or previous.endswith(":")
        least = _least(name, is_joined)
        if name["login"] and (user := compiled(r"\W?[\w.@+-]{2,60}+[:/](?![/\d]++\b)").match(word[0])):
            start, least = start + user.end(), Shape.MIXED if user[0].endswith(":") else Shape.PASSWORD
        elif name["login"] and previous == "/":
            least = Shape.MIXED
        elif name["password"] and not (place or link[0]) and compiled(r"""(["'])\w++\1""").fullmatch(word[0]):
            least = Shape.WORD
        is_given = is_joined or previous == "to"
        if name["login"]:
            is_led_to = compiled(_LEADS_TO_A_LOGIN).fullmatch(text, name.end(), start)
            is_given = _is_a_noun(name, before) and bool(is_led_to or (name[0].lower() == "pass" and not place))
        is_another_thing = compiled(_NAMES_ANOTHER_THING).fullmatch(previous)
        if not is_another_thing and (hit := _value(name, start, end, least, is_given)):
            return hit
        if word[0].endswith((".", ";")):
            return None
        previous = word[0]
    return None


def _before(name: re.Match[str], before: str) -> Hit | None:
    """As in "use X as the password"."""
    offset = name.start() - len(before)
    for word in list(compiled(r"\S++").finditer(before))[-5:]:
        if compiled(_BEFORE_THE_NAME).match(before, word.start()):
            is_named = before.startswith((" as ", " is the ", " is my "), word.end())
            # In "X is the token fix" the word only describes another.
            is_whole = before.startswith(" as ", word.end()) or compiled(ENDS_THE_NOUN).match(name.string, name.end())
            is_given = bool(is_whole) and not name["login"]
            if hit := _value(name, offset + word.start(), offset + word.end(), _least(name, is_named), is_given):
                return hit
    return None


def _least(name: re.Match[str], is_joined: bool) -> Shape:
    if name["password"]:
        return Shape.MIXED if is_joined else Shape.PASSWORD
    return Shape.PASSWORD if name["login"] or is_joined else Shape.KEY


def _is_a_noun(name: re.Match[str], before: str) -> bool:
    return name[0].lower() != "pass" or compiled(_MAKES_PASS_A_NOUN).search(before) is not None


def _value(name: re.Match[str], start: int, end: int, least: Shape, is_given: bool) -> Hit | None:
    """`is_given` says that the sentence gives this word as the secret, and does not merely have it nearby."""
    word = name.string[slice(*bare(name.string, start, end))]
    if not is_given and name["login"]:
        least = Shape.PASSWORD
    if not is_given and (is_revision(word) or (name["login"] and is_product(word))):
        return None
    return _hit(name.string, start, end, least)


def _hit(text: str, start: int, end: int, least: Shape) -> Hit | None:
    start, end = bare(text, start, end)
    shape = shape_of(text[start:end])
    return Hit(start, end, is_guess=shape == least) if shape >= least else None
