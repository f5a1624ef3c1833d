"""The person's rules, as every brief, checkpoint and subagent gets them."""

import os
from dataclasses import replace
from pathlib import Path

from plugin_core.envelope import RULES_HEADING, Injection, Line, Section, fit, indented, note_line
from plugin_core.projects import Project, folder_in_repository
from plugin_core.records import Item, Message, Note, is_global, is_within
from plugin_core.store import queries, rules
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.standing import current, in_force
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip

SUBAGENT_CHARACTERS = 1_500
_ROOM, _SHARED_ROOM = 4_000, 1_000
"""What rules may take in a brief or a checkpoint, and how much of that the other sections give up."""
_SUBAGENT_ROOM, _SUBAGENT_ROOM_BESIDE_PINS = 1_050, 800
_RULE_CHARACTERS, _PINNED_CHARACTERS = 400, 900
_SHORTEST_LINE = 30
_MOST_PINNED, _MOST_SOURCES = 50, 20
_BEFORE_ALL_ELSE = 1_000.0


def extra_room(sections: list[Section]) -> int:
    """How much longer than usual a text with these sections may be, for the sake of its rules."""
    taken = sum(len(line.text) + 1 for each in sections if each.heading == RULES_HEADING for line in each.lines)
    return max(taken - _SHARED_ROOM, 0)


def with_rules(sections: list[Section], catalog: Catalog, project: Project, context: Context) -> list[Section]:
    """The rules first. The other sections lose what that repeats, and the rules that do not apply here."""
    holding = _holding(catalog, project)
    applying = _applying(holding, context)
    section = _section(catalog, applying, _ROOM)
    left_out = {rule.id for rule in holding if rule not in applying} | {line.quoted[0] for line in section.lines}
    return [
        section,
        *(replace(each, lines=[line for line in each.lines if left_out.isdisjoint(line.quoted)]) for each in sections),
    ]


def subagent_context(store: Store, project: Project, context: Context) -> Injection:
    """Rules and pinned notes. `context` is that of the session which starts the subagent."""
    catalog = store.catalog
    notes = queries.notes_for_brief(catalog, project.scope, (), _MOST_PINNED)
    holding = current(catalog, notes) - {rule.id for rule in rules.rules_among(catalog, notes)}
    holding -= withheld_ids(catalog, project)
    pinned = [Line(note_line(note, _RULE_CHARACTERS), quoted=(note.id,)) for note in notes if note.id in holding]
    room = _SUBAGENT_ROOM_BESIDE_PINS if pinned else _SUBAGENT_ROOM
    section = _section(catalog, _applying(_holding(catalog, project), context), room)
    return fit([section, Section("Pinned", pinned)], SUBAGENT_CHARACTERS)


def strongest_first(notes: list[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.pinned, max(len(note.sources), 1), note.time), reverse=True)


def _holding(catalog: Catalog, project: Project) -> list[Note]:
    muted = withheld_ids(catalog, project)
    return strongest_first([rule for rule in in_force(catalog, project.scope) if rule.id not in muted])


def _applying(holding: list[Note], context: Context) -> list[Note]:
    """A session above a rule's folder may come to work in it."""
    here = folder_in_repository(Path(context.folder)) if os.path.isabs(context.folder) else ""
    return [rule for rule in holding if is_within(here, rule.folder) or is_within(rule.folder, here)]


def _section(catalog: Catalog, applying: list[Note], room: int) -> Section:
    """The strongest that fit. They are listed by when they were last said, since the newer of two wins."""
    lines = []
    for rule in applying:
        if room < _SHORTEST_LINE:
            break
        sources = catalog.with_ids(rule.sources[-_MOST_SOURCES:])
        reach = " · global preference" if is_global(rule.project) else ""
        whole = f"[{rule.id}{reach}] {indented(_worded(rule, sources))}"
        text = clip(whole, _PINNED_CHARACTERS if rule.pinned else _RULE_CHARACTERS)
        if len(given := text + _quote_beside(catalog, rule)) < room:
            room -= len(given) + 1
            told = (source.id for source in sources if rules.stands_for(rule, source))
            line = Line(given, (rule.id, *told) if text == whole else (), (rule.id,))
            lines.append((rules.last_said(catalog, rule), line))
    newest_first = [line for _, line in sorted(lines, key=lambda each: -each[0])]
    return Section(RULES_HEADING, newest_first, weight=_BEFORE_ALL_ELSE, left_out=len(applying) - len(lines))


def _worded(rule: Note, sources: list[Item]) -> str:
    """A rule that was only ever said in one folder may be about that folder, though it does not say so."""
    text = f"{rule.title}: {rule.text}" if rule.title else rule.text
    if rule.folder:
        return f"Only in {rule.folder}: {text}"
    folders = {source.folder or "." for source in sources if isinstance(source, Message)}
    is_from_one_part = len(folders) == 1 and "." not in folders and not is_global(rule.project)
    return f"{text} (said in {min(folders)})" if is_from_one_part else text


def _quote_beside(catalog: Catalog, rule: Note) -> str:
    """An agent may have got it wrong, or the wrong way round."""
    if not rules.is_in_an_agents_words(rule) or rules.wording(rule.quote) == rules.wording(rule.text):
        return ""
    return f' (the user\'s own words, which prevail: "{rule.quote}")' if rules.is_unconfirmed(catalog, rule) else ""
