"""The person's rules, as every brief, checkpoint and subagent gets them, and a prompt those that are new."""

import os
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from plugin_core.envelope import (
    RULES_HEADING,
    RULES_OVERHEAD,
    Injection,
    Line,
    Section,
    fit,
    from_line,
    indented,
    note_line,
)
from plugin_core.projects import Project, folder_in_repository
from plugin_core.records import Item, Message, Note, derived_id, is_global, is_within
from plugin_core.rules import rule_log, rulebook
from plugin_core.rules.instruction_files import is_stated
from plugin_core.rules.phrases import in_its_folder
from plugin_core.rules.rulebook import in_force
from plugin_core.store import queries
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.standing import current, stands_for
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip

ROOM = 4_000
"""In characters, or pairs of bytes where those are more. Codex takes under 10,000 bytes from a hook."""
_PINS_FOR_A_SUBAGENT = 1_000
_RULE_CHARACTERS, _PINNED_CHARACTERS = 400, 900
_SHORTEST_LINE = 30
_MOST_PINNED, _MOST_SOURCES = 50, 20
_BEFORE_ALL_ELSE = 1_000.0


def extra_room(sections: list[Section]) -> int:
    """How much longer than usual a text with these sections may be, since its rules have a room of their own."""
    taken = sum(len(line.text) + 1 for each in sections if each.heading == RULES_HEADING for line in each.lines)
    return taken and taken + RULES_OVERHEAD


def with_rules(
    sections: list[Section], store: Store, project: Project, context: Context, stated: Container[str] = ()
) -> list[Section]:
    """The rules first, and in no other section. `stated` holds the ids of what the host's instruction files say."""
    binding = holding(store.catalog, project)
    section, ids = _section(store, project, binding, context, stated), {rule.id for rule in binding}
    return [
        section,
        *(replace(each, lines=[line for line in each.lines if ids.isdisjoint(line.quoted)]) for each in sections),
    ]


def new_rules(
    store: Store, project: Project, binding: list[Note], context: Context, stated: Container[str]
) -> Injection:
    """Those that have been made or reworded since the context was given its rules."""
    shown = store.state.shown(context)
    considered = {each.partition("/")[0] for each in shown if "/" in each}
    # A fork, or a context from before an upgrade, is known only to hold the rule's id.
    new = [rule for rule in binding if _version(rule) not in shown and (rule.id in considered or rule.id not in shown)]
    if not new:
        return Injection()
    store.state.unmark_shown(context, (each for each in shown if each.startswith(tuple(f"{rule.id}/" for rule in new))))
    said = fit(
        [section := _section(store, project, new, context, stated)], extra_room([section]) + _PINS_FOR_A_SUBAGENT
    )
    store.state.mark_shown(context, said.ids)
    return said


def subagent_context(store: Store, project: Project, context: Context) -> Injection:
    """Rules and pinned notes. Some subagents are given no instruction file, so no rule is left to those."""
    catalog = store.catalog
    notes = queries.notes_for_brief(catalog, project.scope, (), _MOST_PINNED)
    wanted = current(catalog, notes) - {rule.id for rule in rulebook.rules_among(catalog, notes)}
    wanted -= withheld_ids(catalog, project)
    pinned = [Line(note_line(note, _RULE_CHARACTERS), quoted=(note.id,)) for note in notes if note.id in wanted]
    sections = with_rules([Section("Pinned", pinned)], store, project, context)
    return fit(sections, _PINS_FOR_A_SUBAGENT + extra_room(sections))


def strongest_first(notes: list[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.pinned, max(len(note.sources), 1), note.time), reverse=True)


def holding(catalog: Catalog, project: Project) -> list[Note]:
    muted = withheld_ids(catalog, project)
    own = [rule for rule in in_force(catalog, project.scope) if rule.id not in muted]
    return strongest_first(own + rulebook.from_workspace(catalog, project, own, muted))


def fitting(catalog: Catalog, project: Project, strongest: Sequence[Note]) -> dict[Note, Line]:
    """If not all of them fit, the first to wait are those that can come at their own moment."""
    lines, room = {}, ROOM
    for rule in sorted(strongest, key=lambda each: bool(each.check or each.folder) and not each.pinned):
        if room < _SHORTEST_LINE:
            break
        line = line_for(catalog, project, rule)
        if (size := max(len(line.text), len(line.text.encode(errors="replace")) // 2) + 1) <= room:
            lines[rule], room = line, room - size
    return lines


def line_for(catalog: Catalog, project: Project, rule: Note) -> Line:
    sources = catalog.with_ids(rule.sources[-_MOST_SOURCES:])
    where = "global" if is_global(rule.project) else from_line(project.source_of(rule))
    whole = f"[{' · '.join(filter(None, (rule.id, where)))}] {indented(_worded(rule, sources))}"
    text = clip(whole, _PINNED_CHARACTERS if rule.pinned else _RULE_CHARACTERS)
    told = (source.id for source in sources if stands_for(rule, source))
    return Line(text + _quote_beside(catalog, rule), (rule.id, *told) if text == whole else (), (rule.id,))


def _section(store: Store, project: Project, binding: list[Note], context: Context, stated: Container[str]) -> Section:
    """They are listed by when they were last said, since the newer of two wins."""
    here = folder_in_repository(Path(context.folder)) if os.path.isabs(context.folder) else ""
    # A session above a rule's folder may come to work in it.
    applying = [rule for rule in binding if is_within(here, rule.folder) or is_within(rule.folder, here)]
    known = [rule for rule in applying if is_stated(rule, stated)]
    lines = fitting(store.catalog, project, [rule for rule in applying if rule not in known])
    had = [rule.id for rule in (*known, *lines)]
    store.state.mark_shown(context, [*map(_version, binding), *(rule.id for rule in known)])
    rule_log.record(store.state, context, rule_log.GIVEN, had)
    newest_first = sorted(lines, key=lambda rule: -rulebook.last_said(store.catalog, rule))
    return Section(
        RULES_HEADING, [lines[rule] for rule in newest_first], _BEFORE_ALL_ELSE, left_out=len(applying) - len(had)
    )


def _version(rule: Note) -> str:
    """Among what a context was shown, this says that the rule was considered for it in these words."""
    return f"{rule.id}/{derived_id('', rule.title, rule.text, rule.folder)}"


def _worded(rule: Note, sources: list[Item]) -> str:
    """A rule that was only ever said in one folder may be about that folder, though it does not say so."""
    text = f"{rule.title}: {rule.text}" if rule.title else rule.text
    if rule.folder:
        return in_its_folder(text, rule.folder)
    folders = {source.folder or "." for source in sources if isinstance(source, Message)}
    is_from_one_part = len(folders) == 1 and "." not in folders and not is_global(rule.project)
    return f"{text} (said in {min(folders)})" if is_from_one_part else text


def _quote_beside(catalog: Catalog, rule: Note) -> str:
    """An agent may have got it wrong, or the wrong way round."""
    if not rulebook.is_in_an_agents_words(rule) or rulebook.wording(rule.quote) == rulebook.wording(rule.text):
        return ""
    return f' (the user\'s own words, which prevail: "{rule.quote}")' if rulebook.is_unconfirmed(catalog, rule) else ""
