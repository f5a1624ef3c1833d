"""Sentences that lay down something lasting about a file: an instruction, or a decision."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from plugin_core.language.typed import sentences_of
from plugin_core.language.wording import Wording, phrase
from plugin_core.records import Item, Message, Note

NOTE_KINDS = ("preference", "decision", "fact", "procedure", "entity")
_TYPED_CHARACTERS = 4_000
_LONGEST_SENTENCE = 400
_MOST_FILES_OF_A_FACT = 4

# Any verb in the imperative, but for those that tell what the person knows or wants.
_DO = (
    r"(?!(?:see|know|think|understand|have|want|need|get|like|care|forget|worry|remember|find|mind|seem|work|believe"
    r"|exist|match|look|show|be|the|an?|in|on|at|bother|recall|got|saw|had|ran)\b)"
    r"[a-z-]+(?<![^e]ed)(?<![^s]s)(?<!ing)\b"
)
_CLAUSE = r"(?:^\W*|[,;:(—–-] ?|\b(?:and|but|so|please|(?<!so )we|(?<!so )you|to|also|just|remember|that) )"
INSTRUCTION = phrase(
    rf"{_CLAUSE}(?:never|always|do not|don['’]?t) {_DO}"
    rf"|^\W*(?:in|for) \S+ (?:always|never) {_DO}|{_CLAUSE}(?:only (?:ever )?(?:change|edit|touch|modify)|no new)\b"
    r"|\b(?:must|ha(?:s|ve) to) be\b|\bmake sure\b.{0,400}\b(?:whenever|every time|always|never|stays?)\b"
    r"|\b(?:should|must|shall|may)(?: not|n['’]t| never| always| only| stay| remain)\b"
    r"|\b(?:must|has to) (?:be kept|match)\b"
    r"|\b(?:should|must) be (?:commit+ed|checked in|tracked|kept|regenerated)\b"
    r"|\b(?:has|have|needs?) to (?:stay|remain)\b|\b(?:from now on|going forward|in (?:the )?future)\b"
    r"|\b(?:whenever|every time|each time|any time|when|if|after) you (?:edit|touch|change|modify|update|add)\b"
    r"|\b(?:stop|avoid) (?:hand-?)?(?:editing|touching|changing|modifying|using|importing|adding|putting)\b"
    r"|\bleave \S+ (?:alone|untouched|as it is)\b|\b(?:hands off|off[- ]limits|source of truth)\b"
    r"|\b(?:is|are|['’]s) (?:all )?(?:auto-?|machine-)?(?:generated(?= (?:by|from|code)\b|[,.;:]|$)|vendored|frozen"
    r"|append-only|deprecated|managed by)"
    r"|\bkeep \S+ (?:sorted|in sync|free of|alphabeti\w+|backwards?[- ]compatible)\b",
    examples=[
        "Never edit generated/client.ts by hand.",
        "No, don't touch schema.sql, it is generated.",
        "Whenever you change api.yaml, run make client.",
        "config.py must stay free of imports.",
    ],
    near_misses=[
        "The helper in env.go is never called.",
        "I don't see it in metadata.json.",
        "Edit cart.py so that it rounds.",
        "It always fails in cart_test.go.",
    ],
)
SETTLED = phrase(
    r"\bwe(?:['’]ve| have)? (?:decided|agreed|settled on|chose)\b|^\W*(?:decision|decided|agreed)\W{0,2}:"
    r"|\bthe decision (?:is|was)\b",
    examples=["We decided to keep the limits in config.py.", "Decision: prices stay in cents."],
    near_misses=["We have to decide.", "The router decided on a path."],
)
CHOICE = phrase(
    r"\bI(?:['’]ve| have)? decided\b|\b(?:let['’]s|we(?:['’]ll| will)?) (?:keep|stick with|go with)\b"
    r"|\bwe(?:['’]re| are) (?:keeping|sticking|going with)\b|^\W*keep\b.* in\b"
    r"|\bwe use\b.{0,400}\b(?:not|instead of|rather than)\b"
    r"|\b(?:is|are|that['’]s) (?:deliberate|intentional)|\b(?:on purpose|deliberately|by design)\b"
    r"|\b(?:belongs?|stays?) in\b|\ball \w+(?: \w+)? (?:go|goes|live|lives) in\b",
    examples=["Let's keep the retries in client.py.", "The sleep in poll.py is deliberate.", "SQL belongs in db.py."],
    near_misses=["Let's look at client.py.", "Go in and fix db.py."],
)
REVOCATION = phrase(
    r"\b(?:is|are) no longer (?:\w+-)?(?:generated|frozen|vendored|off)|\b(?:is|are)(?: not|n['’]t) \w+ any ?more\b"
    r"|\b(?:you (?:can|may)|(?:ok|okay|fine|safe|free) to) (?:now )?(?:edit|change|touch|modify)\b.{0,400}"
    r"\b(?:now|again|by hand|directly|from now on)\b|\bchanged (?:our|my) minds?\b",
    examples=["client.ts is no longer generated.", "It is fine to edit client.ts by hand now."],
    near_misses=["cart.py no longer compiles.", "You can edit cart.py."],
)
FOR_THE_MOMENT = phrase(
    r"\b(?:for now|for the moment|right now|this time|today|yet|for this (?:one|task|change|fix|step|pr|ticket)"
    r"|in this (?:pr|task|change|commit|branch|session|step|pass)|just (?:read|look|review|explain|tell|answer)"
    r"|until (?:I|we|you)"
    r"|(?:can|could) (?:you|we)(?!(?: please)? (?:never|always|stop))|consider|fix (?:it|this|that))\b|\?[^\w?]*$",
    examples=["Don't touch cart.py for now.", "Should we never edit it?", "Don't change cart.py, just explain it."],
    near_misses=["From now on, leave cart.py alone."],
)
REPORTS_AN_EDIT = phrase(
    r"\A\W*(?:(?:I|we) )?(?:edited|updated|changed|modified|added|fixed|refactored|created|removed|renamed|touched"
    r"|worked on|read|reviewed)\b|\b(?:was|were) (?:edited|updated|changed|modified|touched)\b",
    examples=["Updated cart.py and its test.", "cart.py was edited on Monday."],
    near_misses=["cart.py keeps prices in cents."],
)
POINTS_BACK = phrase(
    r"\b(?:it|them|there|(?:that|this|the|those|these) (?:files?|folder|directory))\b",
    examples=["Never edit it by hand."],
    near_misses=["Never push to main."],
)
THAT_FILE = phrase(
    r"\b(?:that|this) file\b|\b(?:edit|touch|change|modify)(?:ing)? (?:it|that|this) (?:by hand|directly|manually)\b",
    examples=["Never touch that file.", "Don't edit it by hand."],
    near_misses=["Never do that."],
)
COMMON_NAME = phrase(
    r"\A(?:\.gitignore|index|main|mod|lib|__init__|readme|utils?|types|conftest|package|page|route|layout|makefile)(?:\.\w+)?\Z",
    examples=["index.ts", "README.md"],
    near_misses=["client.ts"],
)
FILE_NAME = Wording(
    lambda text: _file_names(text),
    examples=["see `src/cart.py:12`", "under vendor/", "the Makefile", "all *.pb.go", "in .env", "the legacy folder"],
    near_misses=["see https://example.com/a.html", "version 1.2", "the cart"],
)


@dataclass(frozen=True)
class Statement:
    text: str
    """The sentence, and the next if that goes on about the same."""
    names: tuple[str, ...]
    """Files, folders and patterns, as they were written."""


def statements_in(item: Item, file_before: Callable[[Message], str] = lambda _: "") -> list[Statement]:
    """The agent's own words count only where they record what was decided.

    `file_before` gives the file that the agent had just worked on, which is what "that file" means.
    """
    if isinstance(item, Note):
        if item.kind not in NOTE_KINDS or not item.is_injectable:
            return []
        text = f"{item.title}\n{item.text}"[:_TYPED_CHARACTERS]
    elif item.role == "user" or (
        item.role == "assistant" and re.search(r"(?i)deci[ds]|agreed|settled|chose", item.text)
    ):
        text = _without_pasted(item.text)
    else:
        return []
    if not (all_names := set(_file_names(text))):
        path = (
            file_before(item) if isinstance(item, Message) and item.role == "user" and _points_at_a_file(text) else ""
        )
        return [Statement(text.strip(), (path,))] if path else []

    def lays_down(sentence: str) -> bool:
        if not isinstance(item, Note):
            kinds = (INSTRUCTION, SETTLED, CHOICE, REVOCATION) if item.role == "user" else (SETTLED,)
            return any(kind.matches(sentence) for kind in kinds) and not FOR_THE_MOMENT.matches(sentence)
        # Someone chose to keep a note, so it need not be worded as an order. A tour of the code is about no one file.
        is_about_it = len(all_names) <= _MOST_FILES_OF_A_FACT and not REPORTS_AN_EDIT.matches(sentence)
        return item.kind in ("preference", "decision") or is_about_it or bool(INSTRUCTION.matches(sentence))

    sentences, found = sentences_of(text), []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        if len(sentence) <= _LONGEST_SENTENCE and (names := _file_names(sentence)):
            goes_on = POINTS_BACK.matches(following) and not _file_names(following)
            if lays_down(sentence) or (goes_on and lays_down(following)):
                found.append(Statement(f"{sentence} {following}" if goes_on else sentence, tuple(names)))
    return found


def last_part(name: str) -> str:
    """What a name is looked up by: that of the file or folder, or for a pattern its extension."""
    part = name.rpartition("/")[2].lower()
    return "*." + part.rpartition(".")[2] if "*" in part else part


def last_parts_for(path: str) -> list[str]:
    """`last_part` of every name that could mean this file."""
    parts = path.lower().split("/")
    return [*filter(None, parts), "*." + parts[-1].rpartition(".")[2]]


def means(name: str, path: str) -> bool:
    """`path` is from the top of the repository. A name may give only its end, or begin further up, or be its folder."""
    name, path = name.lower(), path.lower()
    if re.match(r"/|~|[a-z]:", name) and "/" in path and name.endswith(f"/{path}"):
        return True
    pattern = "*/" + name.lstrip("/").replace("**/", "*").replace("[", "[[]")
    return fnmatchcase(f"/{path}", pattern) or fnmatchcase(f"/{path}", f"{pattern}/*")


def _file_names(text: str) -> list[str]:
    names = re.findall(r"\bthe `?([\w.-]+)`? (?:folder|directory)\b", text)
    for word in re.findall(r"[\w@~*./\\\[\]-]+", re.sub(r"\b\w+://\S+", " ", text), re.ASCII):
        name = word.replace("\\", "/").strip("[]").lstrip("@").rstrip(".").removeprefix("./")
        name = name[2:-2] if name.startswith("**") and name.endswith("**") else name  # Bold, in Markdown.
        if re.search(r"[\w*]/|(?:^|[\w*/])\.[A-Za-z][\w-]*$|^(?:Make|Docker|Just|Gem|Proc|Jenkins)file$", name):
            names.append(re.sub(r"(?:/\*{0,3}){1,8}$", "", name))
    return list(dict.fromkeys(filter(None, names)))


def _points_at_a_file(text: str) -> bool:
    is_about_one = len(text) <= _LONGEST_SENTENCE and THAT_FILE.matches(text)
    return bool(is_about_one and any(map(INSTRUCTION.matches, sentences_of(text))) and not FOR_THE_MOMENT.matches(text))


def _without_pasted(text: str) -> str:
    """Code blocks, quotations and indented output are not the person's words, nor is most of a very long prompt."""
    typed = re.sub(r"(?ms)```.*?(?:```|\Z)|^(?:[ \t]*>|    |\t)[^\n]*", "", text)
    return typed if len(typed) <= _TYPED_CHARACTERS else typed[:_TYPED_CHARACTERS].partition("\n\n")[0]
