"""Reads a setting's or variable's name: does it hold a secret, or only say something about one?"""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from plugin_core.redaction.patterns import compiled

PASSWORD_STEMS = "pass(?:word|wd|_?phrase|code)?|pwd?|psk|pswd|密码|密碼|パスワード|비밀번호"
SECRET_STEMS = "secret|token|key|cred(?:ential)?|auth(?:orization)?|salt|pepper|_pat(?![a-z])|密钥|令牌"


class Evidence(IntEnum):
    """What a value must look like to count. The more a name says, the less the value has to."""

    ANY_LITERAL = 1
    NOT_WORDS = 2
    OPAQUE = 3
    LONG_OPAQUE = 4


class Meaning(NamedTuple):
    needs: Evidence
    kind: str


# Words that tell one copy of a secret from another.
_VARIANT = r"""(?x) \d++ | v | base | value | val | hex | b | raw | plain | plaintext | text | str | string | data
    | prod | production | staging | stage | dev | development | test | qa | live | local | sandbox | default | old | new
    | current | previous | next | primary | secondary | backup | fallbacks? | ro | rw | readonly | admin | root | db"""
# Words that make the name one of a fact about a secret, such as its length or where it is kept.
_PROPERTY = r"""(?x) (?: len | length | size | count | min | max | limit | bit | byte | char | round | cost | iteration
    | url | uri | endpoint | host | port | path | file | filename | dir | directory | folder | location | route | link
    | name | namespace | id | ref | reference | arn | alias | version | env | var | variable | source | provider | store
    | manager | backend | class | type | kind | format | encoding | encoder | algorithm | alg | method | mode | scheme
    | hash | hashed | hasher | digest | sha | fingerprint | checksum | prefix | suffix | pattern | regex | regexp | re
    | policy | rule | requirement | strength | complexity | validator | validation | check | history | attempt
    | ttl | age | expiry | expire | expiration | lifetime | timeout | duration | interval | rotation | time | date | at
    | day | hour | minute | second | ms | field | column | attr | attribute | param | parameter | header | cookie | arg
    | label | title | hint | help | prompt | placeholder | message | msg | error | description | desc | template | mask
    | input | button | btn | icon | form | page | view | screen | selector | style | color | toggle | visible
    | enabled | disabled | required | optional | valid | invalid | set | changed | change | reset | forgot | mismatch
    | authentication | encryption | protected | status | state | flag | option | command | cmd | helper | stdin | fd
    | scope | issuer | audience | usage | index | mount | volume | annotation | engine | scanning | strategy | handler
    | public | pub | region | project | owner | address | py | go | js | ts | tsx | rs | rb | java | md | txt | yaml
    | yml | json | toml | pem | html | sh | php ) s?"""
_POINTS_ELSEWHERE = (
    r"(?:\A|_)(?:existing|pull|tls|external|sealed|has|is|use|show|hide|needs?|requires?|forgot|ask|no)_"
)
_OTHER_PASS = r"""(?x) (?:by|com|sur|over|under|tres|ask|(?:\A|_)(?:low|high|band|first|second|third|last|next|one
    |two|single|final|render|multi|num|tests?|checks?|lint|all|should|must|will|did|forward|backward|shadow
    |depth)_?)\Z"""
_SECRET_KEY = r"""(?x) (?:secret|api|access|private|priv|encryption|encrypt|signing|master|licen[sc]e|auth|hmac|jwt|aes
    |crypto|cipher|shared|fernet)_?\Z"""
_PLAIN_KEY = r"""(?x) (?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|row|object|s_3|hash|gpg
    |ssh|host|lookup|index|group|routing|project|issue|unique|dedupe?|mon|hot|storage_item|translation|query)_?\Z"""
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]++|\d++|[^\x00-\x7f]++"


@lru_cache(maxsize=2048)
def meaning_of(name: str) -> Meaning | None:
    """`DB_PASSWORD_RO` and `dbPasswordRo` hold a password. `PASSWORD_MIN_LENGTH` and `tokenizer` hold no secret."""
    words = "_".join(compiled(_WORD).findall(name)).lower()
    words = compiled(r"pass_(?=word)").sub("pass", words)
    meanings = []
    for stem in compiled(f"({PASSWORD_STEMS})|{SECRET_STEMS}").finditer(words):
        needs = _evidence(words[: stem.start()], stem[0], words[stem.end() :], is_constant=name.isupper())
        if needs:
            meanings.append(Meaning(needs, "password" if stem[1] else "secret"))
    return min(meanings, default=None)


def _evidence(prefix: str, stem: str, suffix: str, is_constant: bool) -> Evidence | None:
    needs = _evidence_for_stem(prefix, stem, is_constant)
    if needs is None:
        return None
    is_telling = needs <= Evidence.NOT_WORDS and (len(stem) > 4 or prefix != "")
    rest_of_word, *later_words = suffix.split("_")
    if rest_of_word == "s":
        needs, rest_of_word = max(needs, Evidence.OPAQUE), ""
    if compiled(_POINTS_ELSEWHERE).search(prefix):
        needs = max(needs, Evidence.OPAQUE)
    qualifiers = [word for word in (rest_of_word, *later_words) if word and not compiled(_VARIANT).fullmatch(word)]
    if not qualifiers:
        return needs
    is_another_word = rest_of_word in qualifiers and not (stem == "password" or (stem == "key" and is_telling))
    if is_another_word or rest_of_word == "less" or compiled(_PROPERTY).fullmatch(qualifiers[-1]):
        return None
    if stem == "token" and is_constant:
        return Evidence.OPAQUE
    if not is_telling:
        return Evidence.LONG_OPAQUE if stem == "token" or (is_constant and stem != "auth") else None
    if any(compiled(_PROPERTY).fullmatch(word) for word in qualifiers) or (stem != "secret" and "key" in qualifiers):
        return Evidence.OPAQUE
    return needs if is_constant else max(needs, Evidence.NOT_WORDS)


def _evidence_for_stem(prefix: str, stem: str, is_constant: bool) -> Evidence | None:
    """People choose passwords, so even a plain word counts. But lexers have tokens, and tables have keys."""
    if stem == "key":
        if compiled(_SECRET_KEY).search(prefix):
            return Evidence.ANY_LITERAL
        return None if compiled(_PLAIN_KEY).search(prefix) else Evidence.LONG_OPAQUE
    if (stem == "pass" and compiled(_OTHER_PASS).search(prefix)) or prefix.endswith("public_key_"):
        return None
    if stem in ("salt", "pepper") and prefix.endswith("_"):
        return Evidence.ANY_LITERAL if is_constant else Evidence.NOT_WORDS
    if stem == "token" and compiled(r"(?:api|auth|access|bearer|refresh|bot|admin|root)_?\Z").search(prefix):
        return Evidence.NOT_WORDS
    return Evidence.ANY_LITERAL if stem == "secret" or compiled(PASSWORD_STEMS).fullmatch(stem) else Evidence.OPAQUE
