"""Finds the values given to a secret's name, in settings, code, commands and prose."""

import re
from collections.abc import Iterator

from plugin_core.redaction.literals import Assignment, is_guess, is_secret
from plugin_core.redaction.names import meaning_of
from plugin_core.redaction.patterns import Finder, Hit, compiled
from plugin_core.redaction.values import JUDGED_LENGTH, is_noise

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_NAME_END = r"(?:[.-]{0,2}+\w){0,60}+"

_Q = r"""(?:\\?["'])"""
_GAP = r"(?:\s|\\[nrt]){0,80}+"
_NEW_LINE = r"(?:\r?\n|(?:\\r)?\\n)"
_LITERAL_NEXT = rf"(?=[bruN@]?{_Q}|`)"
_OR_ELSE = rf"""(?: {_GAP}(?:\|\|=?|\?\?=?|\?:|or\b|\|[ ]?default\(){_GAP} | [ ]?\{{[ ]?
    | \.(?:unwrap_or|orElse|getOrElse|default|fill|type)\( | \.unwrap_or_else\(\|_?\|[ ] )"""
_VALUE_FIELD = rf"""{_Q}?(?:[Pp]arameter)?(?:[Vv]alue|[Dd]efault(?:_?[Vv]alue)?|SecretString|secret_string){_Q}?
    [ ]{{0,40}}+[:=][ ]{{0,8}}+"""
_SIBLING_FIELD = rf"""\#[^\n]{{0,200}}+{_GAP}
  | {_Q}?(?i:type|description|sensitive|nullable|required|secret|noecho|version|secure){_Q}?
    [ ]{{0,40}}+[:=][ ]{{0,8}}+(?:"[^"\n]{{0,200}}+"|\\"\w{{1,20}}+\\"|[^\n,{{}}\\]{{1,200}}+),?{_GAP}"""
# What can stand between a name and its value. The first that fits is taken, and its group names the form.
_LINK = rf"""(?x)
    (?P<field> {_Q}?(?:[ ]?[:=])?[ ]?[{{,]?(?<![\w]){_GAP}(?:{_SIBLING_FIELD}){{0,5}}+{_VALUE_FIELD}
             | {_GAP}(?<!\w)(?:{_SIBLING_FIELD}){{0,5}}+{_VALUE_FIELD} )
  | (?P<fallback> {_Q}?[\])]?(?:{_OR_ELSE}|[ ]?[=!]==?[ ]?){_LITERAL_NEXT} )
  | (?P<expansion> :?[-=](?=[^\s{{}}]{{1,200}}+\}}) (?<=:.) )
  | (?P<assignment> (?:{_Q}\]?|`|\*\*|\[\d{{0,4}}\]|[ ]string(?=[ ]=))?[ \t]{{0,40}}+
      (?: (?::[ ]?[\w&\[\]|?' ]{{1,24}}?[ ])?(?::=|=>|\?=|=(?![=~](?!\S{{40}})))
        | :(?!:)(?:\*\*(?=\s))? | ： )[ \t]{{0,40}}+ )
  | (?P<prose> `?[ ](?:(?:for|of|on|to)[ ](?:[\w.@-]{{1,40}}+[ ]){{1,3}}?)?
               (?:is[ ]now|is[ ]set[ ]to|is|was|to)(?::?[ ]|:(?=\r?\n))
             | [ ](?:for|of)(?:[ ][\w.@-]{{1,40}}+){{1,3}}+:[ ]?
             | [ ]?(?:是|为|は|는)[:：]?[ ]? )
  | (?P<call> \({_GAP}{_LITERAL_NEXT} )
  | (?P<cell> `?[ ]{{1,40}}+\|[ ]{{1,40}}+(?=[^\s|]{{1,200}}+[ ]{{1,80}}+\|) )
  | (?P<argument> {_Q}[ ]?,{_GAP}{_LITERAL_NEXT} | {_Q}?[ \t]{{1,40}}+ )
  | (?P<element> (?:"?>|</(?:key|name)>\s{{0,80}}+<(?:string|value)>)\s{{0,80}}+(?:<!\[CDATA\[)?
      (?=[^<\s]{{1,200}}+\s{{0,80}}+</) )
"""
# Code that leads from an equals sign to the literal: a default after a look-up, a conversion, or a line break.
_LEAD_IN = rf"""(?x) (?:
    [\w.$:]{{1,60}}+(?:[(\[]{_Q}[\w.:-]{{1,60}}+{_Q}[)\]])?{_OR_ELSE}(?<!\{{[ ])(?<!\{{)
  | [\w.$:]{{0,40}}?(?i:env|get|fetch|config)[\w.]{{0,20}}+\({_GAP}{_Q}[\w.:-]{{1,60}}+{_Q},{_GAP}
    (?:default[ ]?[=:][ ]?)?
  | (?:new[ ])?(?:\[\]byte|Secret\w{{0,8}}+|String(?:::from)?|Buffer\.from|bytes|sensitive|Some|aws\.String)\(
  | [\w.]{{1,20}}+\({_GAP}default[ ]?=[ ]?
  | (?:\((?:sensitive|sensitive[ ]value)\)|null|"")[ ]->[ ]
  | [(\[]{_GAP} | \\\r?\n{_GAP}
){_LITERAL_NEXT}"""
_YAML_TAG = r"(?:!!\w{3,6}+|!unsafe|&[\w-]{1,40}+)[ ](?![#/])"
_SHELL_DEFAULT = r"""["']?\$\{[\w.]{1,60}+:[-=]?(?=[^\s{}?+]{1,200}+\})"""
_NEXT_LITERAL = rf"(?:[ ](?:->|=>|→|to)[ ]|{_NEW_LINE}[ ]{{1,40}}+){_LITERAL_NEXT}"
_VALUE_FIRST = r"""(?:-[ ]value|\{\s{0,40}+"value"):[ ]?(?=[^\s,]{1,200}+,?\s{1,80}+"?name"?:[ ]?["']?[\w.-]*+\Z)"""
_NEXT_ITEM = rf",{_GAP}{_LITERAL_NEXT}"
_NEXT_LINE = rf"""(?x) (?:{_NEW_LINE}[ \t]{{0,80}}+){{1,2}}+(?:```\w{{0,12}}+{_NEW_LINE}|-[ ])?
    (?= (?:"[^"\n]{{1,400}}+"|'[^'\n]{{1,400}}+'|\\"[^"\n]{{1,400}}+"|[^\s\\]{{1,4000}}+(?<!:))
        [,;]?[ \t]{{0,8}}+(?:{_NEW_LINE}|\Z) )"""
_BLOCK_START = rf"(?:[|>][+-]?\d?|<<[-~]?['\"]?[A-Z]{{2,12}}+['\"]?|\"\"\"|''')[ ]{{0,8}}+(?={_NEW_LINE})"
_LINE = rf"{_NEW_LINE}([ \t]*+)((?:[^\r\n\\]|\\(?![n\"]))*+)"

# A quoted value ends at the next quote of its own sort, so the searches for one sort never overlap.
_QUOTED = r"""(?x) (?:[bruN@]|\"\"|'')? (?:
    "((?:[^"\\\n]++|\\.)*+)" | '([^'\n]*+)' | `([^`\n]*+)` | \\"([^"\n]*)\\" | “([^“”\n]*+)” | 「([^「」\n]*+)」 )"""
_BARE = r"""(?x) (?:\\?["'])? ( (?>(?:
    [^\s"'`\\;&,<\u2000-\U0010ffff]++
  | [;&,](?!(?:[A-Z]?[a-z_]{2}|[A-Z_]{2}|[a-z](?==))[\w.-]{0,40}+[=:]|[A-Z][a-z]{2,12}+[ ][A-Z]\w{1,12}+=)
  | \\(?![nrt"']) | <(?!/|(?i:private))
)*) )"""
_GENERATED = r"[\w!@#$%^&*()=+~?/-]{20,200}+(?![^\s\"'`\\,;.<}])"
_SETTER = r"""(?ix)
    (?:set|put|add|define|env|get|fetch|config|const|option|header|insert|default|\.string|\.fill)[\w.]{0,24}+
    [(,]\s{0,40}+\\?["']\#?\Z"""
_SETTING_COMMAND = r"""(?x)
    (?: \b(?:ENV|ARG|setx?|setenv|SetEnv|set[ ]-\w{1,3}|define)[ ](?=[A-Z0-9_]++\Z)
      | \b(?:(?i:config(?:ure)?[ :]set)|secrets?[ ]set|git[ ]config)(?:[ ]--?[\w-]{1,20}+){0,3}+[ ]["']?(?:\S{1,60}:)?
      | (?:\A|\n)[ \t]{0,40}+(?=(?:requirepass|masterauth|auth_pass|rootpw|bindpw|wpa-psk)\Z)
    )[\w.-]++\Z"""
_CHECKS_OR_SETS = r"(?:\A|\.)(?i:(?:set|with|using|check|verify|hash)\w*+|password|secret|api_?key|token|auth)\Z"


def assigned_to(stems: str, kind: str) -> Finder:
    """Finds values under each name that contains one of the stems, and whose meaning is of this kind."""
    pattern = rf"(?i:{stems}){_NAME_END}"

    def find(text: str) -> Iterator[Hit]:
        position = 0
        while found := compiled(pattern).search(text, position):
            position = found.end()
            lead = text[max(0, found.start() - 80) : found.start()]
            before = lead.rstrip(_NAME_CHARACTERS)
            name = lead[len(before) :] + found[0]
            if before.endswith("\\") and name[0] in "nrt":
                before, name = before[:-1] + "\n", name[1:]
            meaning = meaning_of(_with_leading_word(before, name))
            if meaning is None or meaning.kind != kind:
                continue
            if "name" in before[-10:]:
                yield from _secret_above(text, found.start(), Assignment(before, name, meaning, "field", ":"))
            link = compiled(_LINK).match(text, position)
            if link and (form := _form_of(before, name, link)):
                for hit in _secrets_at(text, link.end(), Assignment(before, name, meaning, form, link[0])):
                    position = hit.end
                    yield hit

    return find


def _with_leading_word(before: str, name: str) -> str:
    """Prose writes a name as two words: "API key", "primary key", "tests pass"."""
    if name.lower() in ("key", "pass") and before.endswith(" "):
        return f"{before[:-1].rpartition(' ')[2][-20:]} {name}"
    return name


def _form_of(before: str, name: str, link: re.Match[str]) -> str | None:
    """A comma, a space or a bracket after a name mostly leads to something other than its value, and has no form."""
    form = link.lastgroup
    if form == "call":
        return form if compiled(_CHECKS_OR_SETS).search(name) else None
    if form == "cell":
        return form if before.rstrip(" `").endswith("|") else None
    if form != "argument":
        return form
    if name.startswith("-"):
        return form if compiled(r"--|-(?:[A-Z]\w++|\w*pass(?:word)?|token)\Z").match(name) else None
    if "," in link[0]:
        return form if compiled(_SETTER).search(before) else None
    if before.endswith((" ", "\n", "\t", ":", '"', "'")) or not before:
        if compiled(r"\S{1,200}+[ ]?(?![^\r\n])").match(link.string, link.end()) and _is_lone_password(before, name):
            return "cell"
        return form if compiled(_SETTING_COMMAND).search(before + name) else None
    return None


def _is_lone_password(before: str, name: str) -> bool:
    """Gradle, msmtp and others write `password VALUE` on a line of its own."""
    return name.lower().endswith("password") and not before.rpartition("\n")[2].strip()


def _secret_above(text: str, name_start: int, given: Assignment) -> Iterator[Hit]:
    """A list item can give its value before its name."""
    if item := compiled(_VALUE_FIRST).search(text, max(0, name_start - 300), name_start):
        hit, _ = _secret_at(text, item.end(), given)
        if hit:
            yield hit


def _secrets_at(text: str, position: int, given: Assignment) -> Iterator[Hit]:
    if given.form in ("assignment", "field", "prose"):
        if tag := compiled(_YAML_TAG).match(text, position):
            position = tag.end()
        if block := compiled(_BLOCK_START).match(text, position):
            yield from _secret_in_block(text, block, given)
            return
        if next_line := compiled(_NEXT_LINE).match(text, position):
            is_nested = given.form != "prose" and _indent_of(next_line[0]) > _indent_of(given.before)
            position, given = next_line.end(), given._replace(form="block" if is_nested else "below")
        elif lead_in := compiled(_LEAD_IN).match(text, position):
            position = lead_in.end()
            given = given._replace(form="list" if lead_in[0].rstrip() == "[" else "fallback")
        elif default := compiled(_SHELL_DEFAULT).match(text, position):
            position, given = default.end(), given._replace(form="expansion")
    while True:
        hit, position = _secret_at(text, position, given)
        if hit is None:
            return
        yield hit
        # A plan shows the old value and the new, and a list holds several.
        following = compiled(_NEXT_ITEM if given.form == "list" else _NEXT_LITERAL).match(text, position)
        if following is None or (following[0].isspace() and given.form != "fallback"):
            return
        position = following.end()


def _secret_at(text: str, position: int, given: Assignment) -> tuple[Hit | None, int]:
    """The value that starts here if it is a secret, and the position after its closing quote."""
    quoted = compiled(_QUOTED).match(text, position)
    if quoted is None and given.before.endswith(";"):
        quoted = compiled(r"\{((?:[^{}\n]|\}\}){1,200}+)\}(?![^;\s\"'])").match(text, position)
        quoted = quoted if quoted and not quoted[1].replace("_", "").isalpha() else None
        quoted = quoted or compiled(r"([^\s;={]{1,60}+(?: [^\s;=]{1,60}+){1,6}+);").match(text, position)
    if quoted is None and not given.before.endswith(("?", "&")):
        # A generated key is full of the punctuation that would otherwise end a value.
        generated = compiled(_GENERATED).match(text, position)
        quoted = generated if generated and is_noise(generated[0]) else None
    # A refused value is searched again for names, so it may only be read up to a bound.
    start, end = quoted.span(quoted.lastindex or 0) if quoted else _bare(text, position, JUDGED_LENGTH)
    given = given._replace(
        value=text[start : min(end, start + JUDGED_LENGTH)], after=text[end : end + 2], quoted=bool(quoted)
    )
    if end - start < 3 or not is_secret(given):
        return None, position
    if quoted is None:
        start, end = _bare(text, position, len(text))
    return Hit(start, end, is_guess(given)), quoted.end() if quoted else end


def _bare(text: str, position: int, limit: int) -> tuple[int, int]:
    found = compiled(_BARE).match(text, position, position + limit)
    if found is None:
        return position, position
    return found.start(1), found.start(1) + len(found[1].removesuffix("]]>").rstrip(".,;:)]}\\"))


def _secret_in_block(text: str, opening: re.Match[str], given: Assignment) -> Iterator[Hit]:
    """A YAML block scalar goes on while its lines are indented. Of a here-document, the first line is taken."""
    first = compiled(_LINE).match(text, opening.end())
    is_yaml = opening[0][0] in "|>"
    if first is None or (is_yaml and len(first[1]) <= _indent_of(given.before)):
        return
    given = given._replace(form="block", value=first[2][:JUDGED_LENGTH].rstrip(), quoted=True)
    if len(given.value) < 3 or given.value.startswith("-----") or not is_secret(given):
        return
    last = first
    while is_yaml and (line := compiled(_LINE).match(text, last.end())) and len(line[1]) >= len(first[1]) and line[2]:
        last = line
    yield Hit(first.start(2), last.start(2) + len(last[2].rstrip()))


def _indent_of(text: str) -> int:
    """Of the text's last line, counting the dash of a list item."""
    line = text.replace("\\n", "\n").rpartition("\n")[2]
    return len(line) - len(line.lstrip(" \t-"))
