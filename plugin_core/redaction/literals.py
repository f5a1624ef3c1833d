"""Judges a value beside a secret's name: is it the secret itself, or code, a reference or a remark?"""

from typing import NamedTuple

from plugin_core.redaction.names import Evidence, Meaning
from plugin_core.redaction.patterns import compiled
from plugin_core.redaction.values import is_location, is_name, is_noise, is_opaque, is_placeholder, looks_random

_CALL_OR_INDEX = r"[*&!]{0,2}(?:[A-Za-z_$][\w.:?>-]*+!?)?[(\[{<][\w.,=*()\[\]{}<>:+/%$&?-]*+|[A-Za-z_]++\)\.[a-z].*"
_REGEX = r"\[[^\]]{0,200}(?:a-z|A-Z|0-9)|\{\d,\d*\}|\\[wds][+*]"
_SIGIL = r"[*&@!:]{1,2}[A-Za-z_.]++|[|>][+-]?|\{[\w.]++![rs]"
_KEY_TYPE = r"[\w.]*(?:Private|Secret|Signing)Key(?:Types?)?"
_ATTRIBUTE = r"[A-Za-z_$]++\d?(?:(?:\??\.|->|::)[A-Za-z_]++\d{0,3}+)+!?"
_TERM = (
    r"(?i)(?:sha|md|base|utf|aes|argon|pbkdf|oauth|rsa|[hre]s|u?int|bytes|ed|x|v)-?\d{1,5}+(?:id)?(?:-[a-z]++)?"
    r"|\d{1,4}+\+?(?:-\d{1,4}+)?(?:-[a-z]++|[ ]?(?:bits?|bytes|chars))|\d{1,3}+[+-]?\d?"
    r"|scram-sha-256|1password|v?\d{1,3}+(?:\.\d{1,3}+){1,2}|[\^~]\d[\d.]++|\d{4}-\d\d-\d\d[\dT:.Z+-]*+|\d++/\d++"
    r"|[a-z_]++=(?:\?|\d{1,7}+)"
)
_ORDINARY_WORD = (
    r"(?i)(?:secret|optional)?str(?:ing)?|bytes|int|bool(?:ean)?|any|text|varchar|object|unknown|required|optional"
    r"|yes|off|empty|hidden|missing|invalid|incorrect|wrong|unset|default|await|lambda|value|name|env|read|write"
    r"|flags?|options?|arguments?|parameters?|switch|and|for|from|the|with|when|which|that|will|was|not|instead"
    r"|requires|takes|does|can|should|must|via|are|but|only|because|prompts?|inherit|auto|enabled|disabled"
    r"|not[-_ ](?:required|needed|set|used)|n/a"
    r"|unchanged|rotated|expired|sensitive|generated|random|bcrypt|hashed|encrypted|number|present|valid"
    r"|allowed|denied|never|always|(?:required|nullable|sometimes)\|.*"
)
_REFERENCE = r"(?i:[a-z_.]*[_.](?:password|passwd|secret|token|key)\d?)|[a-z]++(?:Password|Secret|Key)"
_VARIABLE = r"(?:[A-Z][A-Z0-9]*+_)+(?:PASSWORD|PASS|SECRET|TOKEN|KEY)(?:_[A-Z0-9]++)*+"
_NAMES_A_RESOURCE = r"(?i)(?:cred(?:ential)?s?|password|cert(?:ificate)?|registry|config|env)Secret\Z"
_RESOURCE = r"[a-z]++(?:-[a-z]++\d?)++"
_STORED_SECRET = r"[a-z0-9-]*-(?:credentials?|creds|secrets|tls|certs?|auth)|projects/[\w-]++/secrets/.*"


class Assignment(NamedTuple):
    before: str
    name: str
    meaning: Meaning
    form: str
    """How the value is joined to the name: "assignment", "prose", "argument" and so on.

    A "block" is indented under the name, while "below" is just the next line. A "cell" stands beside it in a table.
    """
    link: str
    value: str = ""
    after: str = ""
    quoted: bool = False


def is_secret(given: Assignment) -> bool:
    name, needs = given.name.lower(), given.meaning.needs
    if name.rstrip("0123456789") == "key" and needs is Evidence.LONG_OPAQUE and not given.before.endswith(("?", "&")):
        return False
    is_test_result_or_file = (given.before + name).endswith(("--- pass", "etc/passwd"))
    if is_test_result_or_file or (given.after == ".." and len(given.value) < 8) or given.value.lower() == name:
        return False
    if given.quoted and is_noise(given.value):
        return True
    if needs is Evidence.LONG_OPAQUE:
        return compiled(r"(?:base64:)?[\w+/=-]{16,}").fullmatch(given.value) is not None and _is_opaque(given)
    is_in_passing = given.form in ("prose", "below", "cell")
    if needs is Evidence.OPAQUE or (given.meaning.kind == "secret" and is_in_passing) or _may_be_a_verb(given):
        return _is_opaque(given)
    if needs is Evidence.NOT_WORDS or given.form in ("below", "cell", "list") or "==" in given.link:
        return _is_opaque(given) or (_is_literal(given) and _is_unlike_words(given.value))
    return _is_literal(given) or (given.meaning.kind == "secret" and _is_opaque(given))


def is_guess(given: Assignment) -> bool:
    """The value may be ordinary writing or code: part of a sentence, a name, or words after "Secret:"."""
    if given.form in ("prose", "below", "cell"):
        return True
    if given.link == " = " and not given.quoted and "_" in given.value and is_name(given.value):
        return True
    if given.name == "secret" and compiled(_RESOURCE).fullmatch(given.value) and given.link.strip() == ":":
        return True
    is_heading = ":" in given.link and (given.name.istitle() or compiled(r"\w \Z").search(given.before) is not None)
    return is_heading and not _is_unlike_words(given.value) and not is_opaque(given.value)


def is_ordinary(value: str) -> bool:
    """A term of the trade, or a word that says something about a secret."""
    return any(compiled(form).fullmatch(value) for form in (_TERM, _ORDINARY_WORD))


def _may_be_a_verb(given: Assignment) -> bool:
    """A bare "pass" is the verb, unless code gives it a one-word string."""
    is_string = given.quoted and " " not in given.value and not given.after.startswith("`")
    return given.name.lower() in ("pass", "pw") and not is_string


def _is_unlike_words(value: str) -> bool:
    if len(value) < 6 or " " in value or compiled(r"[A-Za-z]").search(value) is None:
        return False
    return compiled(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}|[!@#$%^&*+]").search(value) is not None


def _is_opaque(given: Assignment) -> bool:
    value = given.value
    if compiled(_REGEX).search(value) or (not given.quoted and _is_expression(value)):
        return False
    return is_opaque(value) and not compiled(_TERM).fullmatch(value)


def _is_literal(given: Assignment) -> bool:
    value = given.value
    if is_placeholder(value) or is_location(value) or _names_a_secret(given):
        return False
    if is_ordinary(value):
        return False
    if given.quoted and not given.after.startswith("`"):
        return not _is_message(value)
    if _is_expression(value) or (" " in value and "phrase" not in given.name.lower()):
        return False
    if is_name(value) and not looks_random(value) and not compiled(r"\d").search(value):
        return _only_a_literal_fits(given)
    return given.form != "prose" or compiled(r"\d|[!@#$%^&*+=].|[a-z][A-Z]").search(value.strip("*_")) is not None


def _names_a_secret(given: Assignment) -> bool:
    """The value is another variable, or the name under which a cluster or a vault keeps the secret."""
    if any(compiled(form).fullmatch(given.value) for form in (_REFERENCE, _VARIABLE)):
        return True
    if given.meaning.kind != "secret" or given.name.isupper():
        return False
    if compiled(_NAMES_A_RESOURCE).search(given.name) and compiled(_RESOURCE).fullmatch(given.value):
        return True
    if given.name in ("secret", "secretKey") and compiled(r"[a-z-]+-(?:password|token|key)").fullmatch(given.value):
        return given.link.strip() == ":" and not given.quoted
    return compiled(_STORED_SECRET).fullmatch(given.value) is not None


def _is_message(value: str) -> bool:
    """A label or sentence, or the code between the end of one string and the start of the next."""
    return " " in value and bool(compiled(r"(?i)password|secret|\bkey\b|[.:?]\Z|\A[\s),]|\s\Z").search(value))


def _is_expression(value: str) -> bool:
    if len(value) >= 10 and "." not in value and not value.endswith("Key") and looks_random(value):
        return False
    return any(compiled(form).fullmatch(value) for form in (_ATTRIBUTE, _CALL_OR_INDEX, _SIGIL, _KEY_TYPE))


def _only_a_literal_fits(given: Assignment) -> bool:
    """True in a shell word, a flag or a YAML line; false where the word could be a variable or part of a sentence."""
    if given.form == "expansion" or (given.before.endswith("${") and given.link == ":"):
        return True
    if given.form == "prose" or given.after.startswith((",", ")", "}")):
        return False
    if given.link.rstrip().endswith(":"):
        starts_line = compiled(r"(?:\A|\n)[ \t+-]*+\Z").search(given.before) is not None or given.form == "field"
        is_type = compiled(r"(?:[A-Z]++[a-z]++){2,}").fullmatch(given.value) is not None
        ends_line = compiled(r"\Z|[\r\n]| #|\\n").match(given.after) is not None
        return starts_line and ends_line and not is_type
    if given.link.isspace():
        return not given.value.isupper()
    return given.link == "=" or given.form == "element"
