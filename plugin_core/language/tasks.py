"""What the words of a task in progress show: a choice among options, a finding, an instruction, a plan."""

import re
from itertools import pairwise

from plugin_core.language.markup import without_bold
from plugin_core.language.sentences import CODE_BLOCK
from plugin_core.language.subjects import prose_sentences, typed_part
from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, one_line

_LONGEST_CHOICE, _LONGEST_TYPED = 300, 600
_LONGEST_READ = 30_000
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_OPTION = re.compile(
    r"^(?:#+ )?\**(?:(?P<named>(?:option|approach|alternative|fix|issue) #?)(?P<name>\d{1,2}|[a-e])\b"
    r"|(?P<number>\d{1,2}|[a-e])[.)]\**\s)",
    re.IGNORECASE | re.MULTILINE,
)
_STEP = re.compile(r"\s{0,3}(?:#|\d{1,2}[.)]|[-*] )")

CHOICE = phrase(
    r"\b(?:option|approach|alternative|number|issue|point|item)s? #?(?:\d{1,2}|[a-e])\b(?:\W+(?:and |or )?\d\b)*"
    r"|(?:\A|\b(?:do|try|take|use|fix|with|for|like|prefer|pick|think) )\W*\d\b(?:[\s,+&]+(?:and )?\d\b)*"
    r"(?=\s*\Z|[,:=)!?+]|\.(?!\d)| (?:is|and|then|first|please|sounds|but)\b)"
    rf"|\bthe (?:{'|'.join(_ORDINALS)})(?= one| option| approach|\W*\Z)",
    examples=["1+2", "yes, do option B", "let's try 2", "I think 2 is right", "the second one"],
    near_misses=["use 4 spaces", "update to 1.25", "the first commit is wrong", "try 2.5"],
)
FINDING = phrase(
    r"\b(?:root cause|caused by|(?:issue|problem|bug|cause|reason|culprit|fix)(?: here)? (?:is|was)\b|turns out"
    r"|(?:fail|happen|break|occur)\w* because|(?:found|see) the (?:issue|problem|bug)\W+\w)",
    examples=["The problem is a stale lock.", "It fails because the clock is frozen."],
    near_misses=["Let me look for the problem.", "I see the issue."],
)
INSTRUCTION = phrase(
    r"(?:\A|[,:;-] )\W*(?:(?:and|but|please|so|just|also|ok|let['’]s) )*"
    r"(?:always|never|don['’]?t|do not|avoid|make sure|only (?:use|change|touch|edit)|keep (?!in mind|going)|leave"
    r"|stick (?:to|with)|stop \w+ing|no (?:new|more) \w+)\b(?! (?:know|think|see|understand|get|mind)\b)"
    r"|\A(?:no|without) (?!\w+ (?:is|was|it|i)\b|wait|worries|problem|idea|thanks)\w+(?: \w+){0,2}\W*\Z"
    r"|\b(?:from now on|going forward|make sure|please (?:don['’]?t|do not|never|always))\b"
    r"|\b(?:(?:we|you) (?:must|should(?:n['’]t| not| never| always)|never|always))\b"
    r"|\bI (?:don['’]t|do not|never) want\b",
    examples=["Never touch the legacy folder.", "No mocks.", "Port it, but don't commit yet.", "We must stay on 3.9."],
    near_misses=["I don't see it.", "It only fails on CI.", "No, the other one.", "The tests don't pass."],
)
FOR_THE_MOMENT = phrase(
    r"\b(?:don['’]?t|do not|no|without) (?:\w+ )?(?:any(?:thing| changes)|changes)\b"
    r"(?! (?:in|to|under|outside|else)\b)",
    examples=["Don't fix anything, just look.", "No changes for now."],
    near_misses=["Don't change anything in vendor/.", "Don't commit."],
)
REFERS_BACK = phrase(
    r"\A\W*(?:yes|yeah|yep|ok|okay|and|but|also|hmm+|so|then|sorry)\b"
    r"|\A(?:\S+ ){0,7}(?:it|this|that|these|those|them|both|again|too|still)\b(?! (?:branch|repo|pr|project)\b)"
    r"|\A.{0,100}\b(?:(?:if|whether) this|(?:this|that|the same) (?:issue|bug|problem|fix|approach))\b",
    examples=["ok, add a test", "can you apply this to refunds too?", "The build still fails."],
    near_misses=["Add coupons to the cart.", "Review this branch."],
)
CHANGES_SUBJECT = phrase(
    r"\A(?:\S+ ){0,3}(?:unrelated|(?:another|different|separate|new|next|other) ?(?:thing|topic|task|issue|bug)"
    r"|(?:back|return) to|moving on)\b",
    examples=["Unrelated: the cart is slow.", "ok, back to the login bug"],
    near_misses=["Add another test.", "Roll it back."],
)
PLAN = phrase(
    r"\A\s*# .*(?:\bplan\b|(?:\n.*)*?\n## )|\A.{0,200}\bplan\b.{0,40}:\**[^\S\n]*+\n\s*+(?:1[.)]|#)",
    examples=["# Plan: coupons", "# Coupons\n\n## Steps", "Here is my plan:\n\n1. Add the table"],
    near_misses=["## Summary\n\nThe plan worked.", "# Coupons"],
)


def options_chosen(prompt: str, offer: str) -> list[str] | None:
    """The items of the offer that a prompt such as "do 1 and 3" or "1. no 2. yes" names. None if it names none."""
    answered = re.findall(r"(?<!\S)(\d)[.)]\s", prompt[:_LONGEST_READ]) if re.match(r"\s*1[.)]\s", prompt) else []
    choice = CHOICE.matches(prompt) if len(prompt) <= _LONGEST_CHOICE and not answered else None
    if not (answered or choice):
        return None
    words = choice[0].lower() if choice else ""
    names = {*answered, *re.findall(r"\b(?:\d+|[a-e])\b", words)}
    names |= {str(number) for number, word in enumerate(_ORDINALS, 1) if word in words}
    offer = CODE_BLOCK.sub("", offer[-_LONGEST_READ:])
    starts = list(_OPTION.finditer(offer))
    starts = [start for start in starts if bool(start["named"]) != bool(answered)] or starts
    ends = [*(start.start() for start in starts[1:]), len(offer)]
    # Of several lists the last is the one to choose from, and of a named option its first mention says most.
    items = [((s["name"] or s["number"]).lower(), offer[s.start() : end]) for s, end in zip(starts, ends, strict=False)]
    found = dict(reversed(items) if starts and starts[0]["named"] else items)
    return [one_line(without_bold(found[name])).lstrip("# ") for name in sorted(names) if name in found]


def instructions_in(prompt: str) -> list[str]:
    """Its sentences that say how to work, which go on holding after the request is done."""
    sentences = prose_sentences(typed_part(prompt))
    if len(prompt) > _LONGEST_TYPED:  # In the middle there may be somebody else's review, or a program's output.
        sentences = [each for each in (*sentences[:2], *sentences[2:][-2:]) if each[-1] in ".!"]
    return [
        each
        for each in sentences
        if "?" not in each and len(each) <= 250 and INSTRUCTION.matches(each) and not FOR_THE_MOMENT.matches(each)
    ]


def whole_plan(plan: str, limit: int) -> str:
    """Every step of it, however long. Code goes first, then the prose between steps, then the ends of long lines."""
    lines = [line.rstrip() for line in without_bold(plan[:_LONGEST_READ]).splitlines() if line.strip("-| ")]

    def size() -> int:
        return sum(len(line) + 3 for line in lines)

    if size() > limit:
        lines = [line for line in CODE_BLOCK.sub("", "\n".join(lines)).splitlines() if line.strip()]
    for width in (240, 160, 120):
        if size() > limit:
            lines = [clip(line, width) for line in lines]
    if size() > limit:  # What follows a heading says what its part is about.
        lines = [line for before, line in pairwise(["", *lines]) if _STEP.match(line) or before.startswith("#")]
    for width in (100, 80, 60):
        if size() > limit:
            lines = [clip(line, width) for line in lines]
    if size() > limit:
        lines = [line for line in lines if re.match(r"#|\d", line)] or lines
    return clip("\n  ".join(lines), limit)
