"""The cue: why memory is being asked, and what the session that asks has been working on."""

from collections import Counter
from dataclasses import dataclass

from plugin_core.language.periods import Period, period_in
from plugin_core.language.pointers import LOOKS_BACK, REFERENCES
from plugin_core.language.specificity import is_chore
from plugin_core.language.terms import terms_of
from plugin_core.projects import Project, is_default_branch
from plugin_core.recall.outlines import Outline, Part, Shelf, Weights, shelf_of
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import Context
from plugin_core.util.times import now

_TYPED_CHARACTERS = 600
"""A pointer further into a prompt is likelier to be part of something pasted."""
_MOST_TERMS, _MOST_FILES = 100, 100
_EXCHANGES_IN_SUBJECT = 12


@dataclass(frozen=True)
class Cue:
    text: str
    project: Project
    context: Context
    shelf: Shelf
    own: Outline | None
    """This session so far. None at its first prompt."""
    terms: list[str]
    words: Weights
    subject: Weights
    """The words of the text, the session so far and the branch's name together."""
    files: Weights
    branch: str
    """Empty if it is one that all work shares."""
    is_chore: bool
    looks_back: bool
    period: Period | None
    references: set[str]
    time: float

    def is_from(self, outline: Outline) -> bool:
        return (outline.host, outline.session) == (self.context.host, self.context.session)

    def subject_for(self, outline: Outline) -> Weights:
        return self.words if self.is_from(outline) else self.subject

    def holds(self, outline: Outline, part: Part) -> bool:
        """Whether the agent's context still has that exchange itself."""
        return self.is_from(outline) and part.exchange.time >= self.context.since


def cue_of(catalog: Catalog, text: str, project: Project, context: Context) -> Cue:
    shelf, typed = shelf_of(catalog, project.names), text[:_TYPED_CHARACTERS]
    own = next((each for each in shelf.outlines if (each.host, each.session) == (context.host, context.session)), None)
    branch = "" if is_default_branch(context.branch) else context.branch
    terms, chore = terms_of(text), is_chore(text)
    asked = Counter(() if chore else set(terms))
    subject = asked + Counter(set(terms_of(branch.rpartition("/")[2])))
    for part in own.parts[-_EXCHANGES_IN_SUBJECT:] if own else ():
        subject.update(part.words.counts)
    return Cue(
        *(text, project, context, shelf, own, terms),
        words=shelf.words.probe(asked, _MOST_TERMS),
        subject=shelf.words.probe(subject, _MOST_TERMS),
        files=shelf.files.probe(own.files.counts if own else {}, _MOST_FILES),
        branch=branch,
        is_chore=chore,
        looks_back=bool(LOOKS_BACK.matches(typed)),
        period=period_in(typed, now()),
        references=REFERENCES.matches(typed),
        time=now(),
    )
