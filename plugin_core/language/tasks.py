"""What the words of a task in progress show: an instruction, a plan."""

import re
from itertools import pairwise

from plugin_core.language.markup import CODE_BLOCK, without_bold
from plugin_core.language.quotes import sentences_in
from plugin_core.language.wording import phrase
from plugin_core.util.text import clip

_LONGEST_TYPED, _LONGEST_READ = 600, 30_000
_STEP = re.compile(r"\s{0,3}(?:#|\d{1,2}[.)]|[-*] |Option )")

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
PLAN = phrase(
    r"\A\s*# .*(?:\bplan\b|(?:\n.*)*?\n## )|\A.{0,200}\bplan\b.{0,40}:\**[^\S\n]*+\n\s*+(?:1[.)]|#)",
    examples=["# Plan: coupons", "# Coupons\n\n## Steps", "Here is my plan:\n\n1. Add the table"],
    near_misses=["## Summary\n\nThe plan worked.", "# Coupons"],
)


def instructions_in(prompt: str) -> list[str]:
    """Its sentences that say how to work, which go on holding after the request is done."""
    sentences = list(filter(None, sentences_in(prompt, is_typed=True)))
    if len(prompt) > _LONGEST_TYPED:  # In the middle there may be somebody else's review, or a program's output.
        sentences = [each for each in (*sentences[:2], *sentences[2:][-2:]) if each[-1] in ".!"]
    return [
        each
        for each in sentences
        if "?" not in each and len(each) <= 250 and INSTRUCTION.matches(each) and not FOR_THE_MOMENT.matches(each)
    ]


def outline_of(plan: str, limit: int) -> str:
    """All its steps or options. Code goes first, then the prose between steps, then the ends of long lines."""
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
