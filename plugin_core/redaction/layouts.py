"""Finds secrets by the layout around them: a table's column, an env file's line, a file's name, an argument list."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate

from plugin_core.redaction.commands import COMMAND_RULES
from plugin_core.redaction.hints import rule_picker
from plugin_core.redaction.names import Evidence, meaning_of
from plugin_core.redaction.nearby import PASSWORD_WORDS
from plugin_core.redaction.patterns import Hit, compiled
from plugin_core.redaction.shapes import Shape, bare, shape_of

_LINED_UP = r"\S++(?: \S++)*+"
_CELLS = (*(rf'(?<![^{edge}])(?:"[^"]*+"|[^{edge}])*+' for edge in "|\t,;"), _LINED_UP)
_HEADING = r"(?u:#?|[^\W\d][\w/-]{0,30}+(?: [\w/-]{1,20}+){0,2}+)"
_ENV_LINE = r"(?m)^[ \t+-]{0,12}+(?:export )?([A-Za-z][\w.]{0,80}+)=(?![\s\"'`$])([^\r\n]{1,200}+)$"
_WRITTEN = r"""(?x) \b(?:echo(?:[ ]-[neE]{1,2})?|printf(?:[ ]["']?%s(?:\\n)?["']?)?)[ ]
    (?P<value>"[^"\n]{1,200}+"|'[^'\n]{1,200}+'|[^\s>|]{1,200}+)
    [ ]?(?:>>?|\|[ ]?(?:sudo[ ])?tee(?:[ ]-a)?)[ ]?(?P<file>[^\s;&|]{1,200}+)"""
_HERE_DOCUMENT = r"""\b(?:cat[ ]?>>?|tee)[ ]?(?P<file>[^\s<]{1,200}+)[ ]?<<-?[ ]?\S{2,20}+\n(?P<value>\S{1,200}+)\n"""
_ITEM = r"""b?\\?(?:'([^'\n]{0,400}?)\\?'|"([^"\n]{0,400}?)\\?")|([^\s,'"\[\]()]{1,400}+)"""
_LIST = rf"[\[(]\s{{0,40}}+(?>{_ITEM})(?:\s{{0,40}}+,\s{{0,40}}+\[?(?>{_ITEM}))++"
_command_rules_to_run = rule_picker(COMMAND_RULES)


def find_in_tables(text: str) -> Iterator[Hit]:
    """Markdown, CSV, a spreadsheet's tabs, or columns that are lined up with spaces."""
    cell_pattern, width, columns = "", 0, dict[int, Shape]()
    for line in compiled(r"[^\r\n]++|\n(?=\r?\n)").finditer(text):
        if columns and compiled(r"[-=+|:\t ]++").fullmatch(line[0]):
            continue
        cells = _cells(cell_pattern, line[0]) if columns else []
        if len(cells) != width or not columns:
            cell_pattern, width, columns = _as_heading(line[0])
            continue
        for column, least in columns.items():
            start, end = bare(line[0], *cells[column])
            if " " not in line[0][start:end] and (shape := shape_of(line[0][start:end])) >= least:
                yield Hit(line.start() + start, line.start() + end, is_guess=shape is Shape.WORD)


def find_in_env_lines(text: str) -> Iterator[Hit]:
    """An env file's value runs to the end of its line, through brackets and spaces."""
    for line in compiled(_ENV_LINE).finditer(text):
        least, value = _least_under(line[1]), line[2].partition(" #")[0].rstrip()
        if least is None or "[redacted:" in value or value.endswith((",", "\\")):
            continue
        first, *rest = value.split(" ")
        pieces = compiled(r"[^\s()\[\]{}<>;,&'\"]++").findall(value)
        has_password = any(shape_of(piece) >= max(least, Shape.PASSWORD) for piece in pieces)
        if rest:  # In a shell, what follows the first word is a command.
            neighbours = text[max(0, line.start() - 300) : line.start()].splitlines()[-1:]
            neighbours += text[line.end() + 1 : line.end() + 300].splitlines()[:1]
            is_in_a_file = any(compiled(r"[A-Z][A-Z\d_]*+=\S*+").fullmatch(each) for each in neighbours)
            are_words = first.isalpha() and all(word.isalnum() or shape_of(word) >= Shape.PASSWORD for word in rest)
            is_grouped = len(rest) > 2 and {len(word) for word in rest} == {len(first)}  # As app passwords are.
            has_password = are_words and (has_password or is_grouped or (least is Shape.WORD and is_in_a_file))
        if has_password:
            yield Hit(line.start(2), line.start(2) + len(value), is_guess=bool(rest))


def find_written_to_files(text: str) -> Iterator[Hit]:
    """As in `echo VALUE > .db_password`."""
    for command in (*compiled(_WRITTEN).finditer(text), *compiled(_HERE_DOCUMENT).finditer(text)):
        *folders, name = command["file"].strip("\"'`").split("/")
        least = _least_under(name.strip(".").removesuffix(".txt"))
        if least is None and folders and folders[-1].strip(".") == "secrets":
            least = Shape.MIXED
        start, end = bare(text, *command.span("value"))
        has_fields = " " in text[start:end] or text.count(":", start, end) > 1
        if least is not None and not has_fields and shape_of(text[start:end]) >= least:
            yield Hit(start, end)


def find_in_argument_lists(text: str) -> Iterator[Hit]:
    """Code and error messages give a command as a list. It is judged as the line that a shell would be given."""
    for listed in compiled(_LIST).finditer(text):
        if not compiled(r"[\s,'\"]-|login|passw|user").search(listed[0]):
            continue
        words, starts = [], []
        for item in compiled(_ITEM).finditer(text, *listed.span()):
            word, start = item[item.lastindex or 0], item.start(item.lastindex or 0)
            needs_quotes = compiled(r"\Z|.*[\s|;&]").match(word) is not None and not word.startswith("-")
            words.append(f"'{word}'" if needs_quotes else word)
            starts.append(start - needs_quotes)
        line, places = " ".join(words), [0, *accumulate(len(word) + 1 for word in words)]
        for index in _command_rules_to_run(line):
            for hit in COMMAND_RULES[index].find(line):
                number = bisect(places, hit.start) - 1
                start = starts[number] + hit.start - places[number]
                is_literal = text[starts[number] - 1] in "'\"" or words[number].startswith("'")
                if hit.end < places[number + 1] and (is_literal or shape_of(line[hit.start : hit.end]) > Shape.WORD):
                    yield Hit(start, start + hit.end - hit.start)


def _as_heading(line: str) -> tuple[str, int, dict[int, Shape]]:
    """The pattern of its cells, their number, and what a value must look like in each column of secrets."""
    if len(line) <= 400 and compiled(r"(?i)pass|pw|secret|token|key|contras|senha|kennw|пароль|密码").search(line):
        for pattern in _CELLS:
            names = [line[slice(*bare(line, *cell))] for cell in _cells(pattern, line)]
            if sum(map(bool, names)) > 1 and all(map(compiled(_HEADING).fullmatch, names)):
                floor = Shape.MIXED if ", " in line or pattern == _LINED_UP else Shape.WORD  # These may be code.
                leasts = {column: _least_under(name) for column, name in enumerate(names)}
                return pattern, len(names), {column: max(least, floor) for column, least in leasts.items() if least}
    return "", 0, {}


def _cells(pattern: str, line: str) -> list[tuple[int, int]]:
    return [
        (cell.end() - len(cell[0].lstrip()), cell.start() + len(cell[0].rstrip()))
        for cell in compiled(pattern).finditer(line)
    ]


def _least_under(name: str) -> Shape | None:
    if name.lower() in PASSWORD_WORDS:
        return Shape.WORD
    if not (meaning := meaning_of(name)):
        return None
    if meaning.needs is not Evidence.ANY_LITERAL:
        return Shape.KEY
    return Shape.WORD if meaning.kind == "password" and name.lower() != "pass" else Shape.MIXED
