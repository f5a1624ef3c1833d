"""Listing rules and candidates with their evidence, and accepting or rejecting them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import Literal, TypedDict

from plugin_core.calls.arguments import AllProjects, ProjectName
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, described
from plugin_core.errors import HoldoverError
from plugin_core.projects import Project
from plugin_core.records import RULE, SHARED, Note, derived_id
from plugin_core.rules import instruction_files, rule_log, rulebook
from plugin_core.rules.giving import fitting, strongest_first
from plugin_core.rules.rulebook import candidates, in_force
from plugin_core.rules.saving import is_spoken_by, put_in_force, set_aside, set_check
from plugin_core.rules.taking_back import mute_statements_of
from plugin_core.rules.trial import power_of
from plugin_core.store import sessions
from plugin_core.store.makers import others_ids
from plugin_core.store.muted import withheld_ids
from plugin_core.util.text import clip, one_line
from plugin_core.util.times import day, now, parse_local_time

_MOST_EVIDENCE = 3
_WEEKS = 8

Comes = Literal["at the start", "at its moment", "never"]


class Rule(Described):
    times_said: int
    evidence: list[Described]
    """The latest of the messages that say it."""
    is_muted: bool
    is_unconfirmed: bool
    replaces: list[Described]
    """The rules that accepting a candidate retires, or that rejecting a rule brings back."""
    version: str
    is_check_unconfirmed: bool
    times_given: int
    """To how many sessions. This and the next two are counted where the memory is kept, and are not synced."""
    times_raised: int
    times_overridden: int
    times_said_again: int
    """In sessions that had been given it."""
    is_often_overridden: bool
    statement_ids: list[str]
    conflict_id: str
    """Of statements in an instruction file: those that would say the same, and one that says otherwise."""


class InAFile(TypedDict):
    file: str
    text: str


class Listed(Rule):
    comes: Comes | None
    """For a rule in force, in a session at the top of the repository whose host reads no instruction file."""
    check_action: str | None
    check_held_back: str | None
    """Why its check only reminds."""
    stated: InAFile | None
    conflict: InAFile | None
    """Where an instruction file in the caller's folder says the same, or says otherwise."""


class Rules(TypedDict):
    rules: list[Listed]
    proposals: list[Listed]
    """The candidates."""
    muted: list[Listed]


class Week(TypedDict):
    week: str
    """Its Monday."""
    repeats: int
    prompts: int


class Decided(TypedDict):
    decided: list[Rule]
    retired: list[Described]
    restored: list[Described]
    """With `retired`, every other rule that has changed."""


def rules(call: Call, project: ProjectName = None, all_projects: AllProjects = False) -> Rules:
    """Each list has the strongest first."""
    call.catch_up()
    scope, muted = call.scope(project, all_projects), call.muted()
    here = call.project(project)
    others = () if all_projects else others_ids(call.catalog, here)
    own = [rule for rule in in_force(call.catalog, scope) if rule.id not in others]
    shared = [] if all_projects else rulebook.from_workspace(call.catalog, here, own, withheld_ids(call.catalog, here))
    unchecked = {rule.id for rule in shared if not rule.check}  # Here, that is. They are listed as they are stored.
    binding = strongest_first([*own, *(call.note(rule.id) for rule in shared)])
    waiting = strongest_first([note for note in candidates(call.catalog, scope) if note.id not in others])
    with call.store.state.db.transaction():
        for note in (*binding, *waiting):
            call.store.state.set_mark(_version_of(note), "shown", call.project().everywhere, note.id)
    given = [note for note in binding if note.id not in muted]
    # Each project has a room of its own, which it shares with the global rules.
    places = {
        note: here if here.is_told(note) else Project(note.project, everywhere=here.everywhere)
        for note in (*binding, *waiting)
    }
    fit = {place: fitting(call.catalog, place, list(filter(place.is_told, given))) for place in set(places.values())}

    def listed(note: Note) -> Listed:
        place = places[note]
        is_checked = note.check and note in given and note.id not in unchecked and call.settings.checks
        power = power_of(call.store, note, place.names) if is_checked else None
        comes: Comes = "at the start" if note in fit[place] else "at its moment" if power or note.folder else "never"
        return {
            **_with_evidence(call, note),
            "comes": comes if note in given else None,
            "check_action": power and power.action,
            "check_held_back": (power and power.why) or None,
            "stated": None,
            "conflict": None,
        }

    result: Rules = {
        "rules": list(map(listed, given)),
        "proposals": [listed(note) for note in waiting if note.id not in muted],
        "muted": [listed(note) for note in (*binding, *waiting) if note.id in muted],
    }
    add_what_files_say(result, call.working_folder(), here.names)
    return result


def add_what_files_say(result: Rules, folder: str, projects: Sequence[str]) -> None:
    """Fill in `stated` and `conflict`. With a server, this runs on the person's machine."""
    found = instruction_files.statements(folder)
    for rule in (*result["rules"], *result["proposals"], *result.get("muted", ())):
        name = (rule["project"] or "").removeprefix(f"{SHARED}/")
        there = found if not name or name in projects else {}
        conflict = there.get(rule.get("conflict_id", ""))
        stated = next((there[id] for id in rule.get("statement_ids", ()) if id in there and not conflict), None)
        rule["stated"], rule["conflict"] = (
            InAFile(file=each.file, text=clip(each.text, 300)) if each else None for each in (stated, conflict)
        )


def trouble_with(rule: Listed) -> str:
    """What about a rule in force calls for the person's decision. Empty if nothing does."""
    if rule["conflict"]:
        return f"{rule['conflict']['file']} conflicts with this rule."
    if rule.get("is_often_overridden"):
        return "Agents keep overriding this rule."
    return "There is no room for this rule." if rule.get("comes") == "never" and not rule["stated"] else ""


def repeats_by_week(call: Call) -> list[Week]:
    """Latest first: how often the person asked for a rule from an earlier session, or one that the agent had."""
    everywhere, today = call.project().everywhere, date.fromisoformat(day(now()))
    mondays = [today - timedelta(today.weekday() + 7 * weeks) for weeks in range(_WEEKS)]
    since = parse_local_time(mondays[-1].isoformat())
    repeats: dict[str, float] = {}
    for rule in in_force(call.catalog, call.projects()):
        said = [each for each in rulebook.sayings(call.catalog, rule) if is_spoken_by(each, everywhere)]
        # One that they wrote by hand was first said then.
        first = [each.session for each in said[:1] if rule.host or each.time <= rule.time]
        again = rule_log.said_again(call.store, rule)
        repeats |= {each.id: each.time for each in said if each.session not in first or each in again}

    def by_week(times: Iterable[float]) -> Counter[date]:
        days = (date.fromisoformat(day(time)) for time in times)
        return Counter(each - timedelta(each.weekday()) for each in days)

    repeated = by_week(repeats.values())
    prompts = by_week(sessions.typed_prompt_times(call.catalog, call.projects(), since, everywhere))
    return [
        {"week": each.isoformat(), "repeats": repeated[each], "prompts": prompts[each]}
        for each in mondays
        if prompts[each]
    ]


def accept_rules(call: Call, ids: Sequence[str], versions: Sequence[str] = ()) -> Decided:
    """`versions` are those that `rules` gave. By default, those that it gave last."""

    def accept(note: Note) -> None:
        if rulebook.is_rejected(note):
            mute_statements_of(call, [note], undo=True)
        put_in_force(call.store, note.id, rulebook.BY_PERSON)
        if note.check:
            set_check(call.store, note, note.check, rulebook.BY_PERSON)

    return _decide(call, ids, versions, accept)


def reject_rules(call: Call, ids: Sequence[str], versions: Sequence[str] = ()) -> Decided:
    """No agent is told it again, nor the sentences behind it. Accepting it takes that back."""

    def reject(note: Note) -> None:
        set_aside(call.store, note, is_rejected=True)
        mute_statements_of(call, [note])

    return _decide(call, ids, versions, reject)


def keep_as_shown(call: Call, note: Note) -> None:
    """Call this before changing a note. The person may know it from a notice, and knows what they change themselves."""
    state, name = call.store.state, ("shown", call.project().everywhere, note.id)
    if note.kind == RULE:
        state.set_mark((state.mark(*name) or _version_of(note)) if call.host else None, *name)


def _decide(call: Call, ids: Sequence[str], versions: Sequence[str], decide: Callable[[Note], None]) -> Decided:
    call.catch_up()
    with call.store.locked():
        notes = _as_shown(call, ids, versions)
        before = {rule.id: rule for rule in in_force(call.catalog, call.projects())}
        for note in notes:
            decide(note)
        after = {rule.id: rule for rule in in_force(call.catalog, call.projects())}
    call.runtime.changed()
    named = {note.id for note in notes}
    for note in notes:
        call.store.state.set_mark(None, "shown", call.project().everywhere, note.id)
    return {
        "decided": [_with_evidence(call, call.note(note.id)) for note in notes],
        "retired": described(call.catalog, [before[id] for id in sorted(before.keys() - after.keys() - named)]),
        "restored": described(call.catalog, [after[id] for id in sorted(after.keys() - before.keys() - named)]),
    }


def _as_shown(call: Call, ids: Sequence[str], versions: Sequence[str]) -> list[Note]:
    if not (notes := [call.note(id) for id in ids]):
        raise HoldoverError("Give the id of a rule or a candidate. `holdover rules` lists them.")
    for number, note in enumerate(notes):
        if note.kind != RULE or note.imported_from:
            raise HoldoverError(f"{note.id} is neither a rule nor a candidate. `holdover rules` lists those.")
        shown = "".join(versions[number : number + 1]) or call.store.state.mark(
            "shown", call.project().everywhere, note.id
        )
        if shown and shown != _version_of(note):
            raise HoldoverError(
                f'{note.id} has changed since you saw it, and now says "{clip(one_line(note.text), 200)}". '
                "List the rules again, then decide."
            )
    return notes


def _version_of(note: Note) -> str:
    """Of all that a decision on it would bring about."""
    return derived_id("v", note.title, note.text, note.project, note.folder, note.supersedes, note.check)


def _with_evidence(call: Call, note: Note) -> Rule:
    said = [source for source in call.catalog.with_ids(note.sources) if call.sees(source.project)]
    latest = sorted(said, key=lambda source: -source.time)[:_MOST_EVIDENCE]
    replaced = [old for old in call.catalog.with_ids(note.supersedes) if old.kind == RULE and call.sees(old.project)]
    [rule], logged = described(call.catalog, [note]), rule_log.counts(call.store, note)
    return {
        **rule,
        "times_said": len(said),
        "evidence": described(call.catalog, latest),
        "is_muted": note.id in call.muted(),
        "is_unconfirmed": rulebook.is_unconfirmed(call.catalog, note),
        "replaces": described(
            call.catalog, [old for old in replaced if isinstance(old, Note) and not old.is_candidate]
        ),
        "version": _version_of(note),
        "is_check_unconfirmed": rulebook.has_an_agents_check(note),
        "times_given": logged[rule_log.GIVEN],
        "times_raised": logged[rule_log.REMINDED] + logged[rule_log.STOPPED],
        "times_overridden": logged[rule_log.OVERRIDDEN],
        "times_said_again": len(rule_log.said_again(call.store, note)),
        "is_often_overridden": rule_log.is_often_overridden(call.store, note),
        "statement_ids": instruction_files.ids_that_would_state(note),
        "conflict_id": rulebook.found_for(note, note.file_disagrees),
    }
