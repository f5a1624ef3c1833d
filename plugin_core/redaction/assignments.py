"""Finds values given to a name that marks them as secret, in settings, code, commands and prose."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plugin_core.redaction.patterns import Finder, Hit, compiled
from plugin_core.redaction.values import JUDGED_LENGTH, is_location, is_name, is_opaque, is_placeholder, looks_random

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_SUFFIX = r"(?:[_-]?(?:base|value|hex|b64|prod|production|staging|dev|test|live|old|new|\d{1,2}))?"
_LINK = r"""(?x:
    ["']?,?\s{1,40}+["']?value["']?:[ ]?
  | (?:\\?["']\]?|`|\*\*)?[ \t]{0,40}+
    (?: (?::[ ]?[\w&\[\]| ]{1,24}?[ ])?(?::=|=>|\?=|=(?![=~])) | :(?!:)(?:\*\*(?=[ ]))? | ： )[ \t]{0,40}+
  | (?P<prose> `?[ ](?:(?:for|of|on|to)[ ](?:[\w.@-]{1,40}+[ ]){1,3}?)?(?:is[ ]now|is[ ]set[ ]to|is|was|to):?[ ]
             | [ ]?(?:是|为|は|는)[:：]?[ ]? )
  | (?P<argument> ["'],[ ]?(?=["']) | [ ]{1,8}+ )
  | (?P<element> >(?=[^<\s]{1,200}+</) )
)"""
# A quoted value ends at the next quote of its own sort, so the searches for one sort never overlap.
_QUOTED = r"""(?x) (?:[bru]|\"\"|'')? (?:
    "((?:[^"\\\n]++|\\.)*)" | '([^'\n]*+)' | `([^`\n]*+)` | \\"([^"\n]*)\\" | “([^“”\n]*+)” | 「([^「」\n]*+)」 )"""
_BARE = r"""(?x) (?:\\?["'])? ( (?>(?:
    [^\s"'`\\;&,<\u2000-\U0010ffff]++
  | [;&,](?!(?:[A-Z]?[a-z_]{2}|[A-Z_]{2}|[a-z](?==))[\w.-]{0,40}+[=:])
  | \\(?![nrt"']) | <(?!/|(?i:private))
)*) )"""
_CALL_OR_INDEX = r"[*&!]{0,2}(?:[A-Za-z_$][\w.:?>-]*+!?)?[(\[{<][\w.,=*()\[\]{}<>:+/%$&?-]*+"
_SIGIL = r"[*&@!:]{1,2}[A-Za-z_.]++|[|>][+-]?|\{[\w.]++![rs]"
_KEY_TYPE = r"[\w.]*(?:Private|Secret|Signing)Key"
_ATTRIBUTE = r"[A-Za-z_$]++\d?(?:(?:\??\.|->|::)[A-Za-z_]++\d{0,3}+)+!?"
_TERM = (
    r"(?i)(?:sha|md|base|utf|aes|argon|pbkdf|oauth|rsa|[hre]s|u?int|bytes|ed|x|v)-?\d{1,5}+(?:id)?(?:-[a-z]++)?"
    r"|\d{1,4}+\+?(?:-\d{1,4}+)?(?:-[a-z]++|[ ]?(?:bits?|bytes|chars))|\d{1,3}+[+-]?\d?"
)
_ORDINARY_WORD = (
    r"(?i)(?:secret|optional)?str(?:ing)?|bytes|int|bool(?:ean)?|any|text|varchar|object|unknown|required|optional"
    r"|yes|off|empty|hidden|missing|invalid|incorrect|wrong|unset|default|await|lambda|value|name|env|read|write"
    r"|flags?|options?|arguments?|parameters?|switch|and|for|from|the|with|when|which|that|will|was|not|instead"
    r"|requires|takes|does|can|should|must|via|are|but|only|because|prompts?|inherit|auto|enabled|disabled"
)
_SETTER = r"(?i)(?:set|put|add|define|env)\w{0,12}+\([\"']\Z"
_SETTING_COMMAND = r"\b(?:(?:ENV|setx?|set -\w{1,3}) [A-Z0-9_]++|login \S{1,40}+ password)\Z"
_OTHER_PASS = r"(?i)(?:by|com|sur|over|under|low|high|band|(?:first|second|last|next|one|render|multi|num)[_-]?)pass\Z"
_REFERENCE = r"(?i:[a-z_.]*[_.](?:password|passwd|secret|token|key))|[a-z]++(?:Password|Secret|Key)"
_SECRET_KEY = r"(?i)(?:secret|(?:api|access|private|encryption|signing|master|license|auth)[_ -]?key)"
_PLAIN_KEY = (
    r"(?i)(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|row|object|s3|hash|gpg|ssh|host"
    r"|lookup|index|group|routing|project|issue|unique|dedupe?|mon|hot)[_ -]?key"
)


class Assignment(NamedTuple):
    before: str
    name: str
    link: str
    value: str
    after: str
    quoted: bool
    in_prose: bool
    is_element: bool


def assigned_to(name_endings: str, accepts: Callable[[Assignment], bool]) -> Finder:
    pattern = rf"(?i)(?P<ending>(?:{name_endings}){_SUFFIX}){_LINK}"

    def find(text: str) -> Iterator[Hit]:
        position = 0
        while found := compiled(pattern).search(text, position):
            position = found.end()
            lead = text[max(0, found.start() - 60) : found.start()]
            before = lead.rstrip(_NAME_CHARACTERS)
            name = lead[len(before) :] + found["ending"]
            if found["argument"] and not _takes_argument(before, name, found["argument"]):
                continue
            quoted = compiled(_QUOTED).match(text, position)
            # A refused value is searched again for names, so it may only be read up to a bound.
            start, end = quoted.span(quoted.lastindex or 0) if quoted else _bare(text, position, JUDGED_LENGTH)
            assignment = Assignment(
                before=before,
                name=name,
                link=text[found.end("ending") : position],
                value=text[start : min(end, start + JUDGED_LENGTH)],
                after=text[end : end + 2],
                quoted=bool(quoted),
                in_prose=bool(found["prose"]),
                is_element=bool(found["element"]),
            )
            if end - start >= 3 and accepts(assignment):
                start, position = (start, end) if quoted else _bare(text, position, len(text))
                yield Hit(start, position, is_guess=assignment.in_prose)

    return find


def _takes_argument(before: str, name: str, gap: str) -> bool:
    if name.startswith("--"):
        return not name.startswith(("--no-", "--ask-"))
    found = compiled(_SETTER).search(before) if "," in gap else compiled(_SETTING_COMMAND).search(before + name)
    return found is not None


def _bare(text: str, position: int, limit: int) -> tuple[int, int]:
    found = compiled(_BARE).match(text, position, position + limit)
    if found is None:
        return position, position
    return found.start(1), found.start(1) + len(found[1].rstrip(".,;:)]}\\"))


def holds_password(assignment: Assignment) -> bool:
    """People choose passwords, so where only a literal can stand, even a plain word counts."""
    if compiled(_OTHER_PASS).search(assignment.name):
        return False
    if assignment.name.lower() in ("pass", "pw") and not assignment.quoted:
        return _holds_opaque(assignment)
    return _holds_literal(assignment)


def holds_secret(assignment: Assignment) -> bool:
    """Lexers have tokens and tables have keys, so those names count only with an opaque value."""
    name = (assignment.before + assignment.name)[-32:]
    if compiled(rf"{_SECRET_KEY}{_SUFFIX}\Z").search(name):
        return _holds_opaque(assignment) or (not assignment.in_prose and _holds_literal(assignment))
    if not compiled(rf"(?i)key{_SUFFIX}\Z").search(name):
        return _holds_opaque(assignment)
    if compiled(rf"{_PLAIN_KEY}\Z").search(name):
        return False
    if assignment.name.lower() == "key" and not assignment.before.endswith(("?", "&")):
        return False
    return compiled(r"[\w+/=-]{16,}").fullmatch(assignment.value) is not None and _holds_opaque(assignment)


def _holds_opaque(assignment: Assignment) -> bool:
    value = assignment.value
    if not assignment.quoted and _is_expression(value):
        return False
    return is_opaque(value) and not compiled(_TERM).fullmatch(value)


def _holds_literal(assignment: Assignment) -> bool:
    value = assignment.value
    if is_placeholder(value) or is_location(value) or compiled(_TERM).fullmatch(value):
        return False
    if compiled(_ORDINARY_WORD).fullmatch(value) or compiled(_REFERENCE).fullmatch(value):
        return False
    if assignment.quoted and not assignment.after.startswith("`"):
        return not _is_message(value)
    if _is_expression(value):
        return False
    if is_name(value) and not looks_random(value) and not compiled(r"\d").search(value):
        return _only_a_literal_fits(assignment)
    return not assignment.in_prose or compiled(r"\d|[!@#$%^&*+=].|[a-z][A-Z]").search(value.strip("*_")) is not None


def _is_message(value: str) -> bool:
    """A label or sentence, or the code between the end of one string and the start of the next."""
    return " " in value and bool(compiled(r"(?i)password|secret|\bkey\b|[.:?]\Z|\A[\s),]|\s\Z").search(value))


def _is_expression(value: str) -> bool:
    if len(value) >= 10 and "." not in value and not value.endswith("Key") and looks_random(value):
        return False
    return any(compiled(form).fullmatch(value) for form in (_ATTRIBUTE, _CALL_OR_INDEX, _SIGIL, _KEY_TYPE))


def _only_a_literal_fits(assignment: Assignment) -> bool:
    """True in a shell word, a flag or a YAML line; false where the word could be a variable or part of a sentence."""
    if assignment.in_prose or assignment.after.startswith((",", ")", "}")):
        return False
    if assignment.link.strip() == ":":
        starts_line = compiled(r"(?:\A|\n)[ \t-]*+\Z").search(assignment.before) is not None
        is_type = compiled(r"(?:[A-Z]++[a-z]++){2,}").fullmatch(assignment.value) is not None
        return starts_line and not is_type and assignment.after[:1] in ("", "\r", "\n")
    if assignment.link.isspace():
        return not assignment.value.isupper()
    return assignment.link == "=" or assignment.is_element
