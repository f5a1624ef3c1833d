"""The operations' results as text for a model. Whatever was stored goes inside the envelope."""

import json
from collections.abc import Mapping

from plugin_core.calls.results import Described, Link, Page, whereabouts
from plugin_core.envelope import indented, wrap
from plugin_core.forgetting.forget import Forgotten
from plugin_core.operations.ask import Answer
from plugin_core.operations.attachments import Attachment
from plugin_core.operations.browse import Listing, Session, Sessions
from plugin_core.operations.links import Neighbourhood
from plugin_core.operations.notes import Saved
from plugin_core.operations.read import Opened
from plugin_core.operations.review import Reviewed
from plugin_core.operations.reviewing import Material
from plugin_core.operations.search import Found, Hit
from plugin_core.operations.threads import Threads
from plugin_core.records import RULE, properties_line
from plugin_core.util.text import clip, clip_middle, counted, one_line
from plugin_core.util.times import day, parse_time

_LISTED_CHARACTERS = 240
_READ_CHARACTERS = 40_000
_DETAILS = ("properties", "tags", "files", "quote", "valid_from", "valid_until", "location", "attachments")


def label(item: Described, *more: str) -> str:
    status = item["status"] + (f" by {item['superseded_by']}" if item["superseded_by"] else "")
    what = item.get("role") or item["kind"]
    if item.get("exit_code") is not None:
        what += f", exit {item['exit_code']}"
    is_placed = item.get("folder") and item["kind"] != "message"
    where = f"{'only in' if item['kind'] == RULE else 'said in'} {item['folder']}" if is_placed else ""
    state = "not in force" if item.get("is_candidate") else "" if status == "current" else status
    marks = (where, "pinned" if item.get("pinned") else "", state)
    parts = (item["id"], _day_of(item), what, _by_line(item), item["host"], item["project"] or "global", *more, *marks)
    title = f" {item['title']}:" if item.get("title") else ""
    return one_line(f"[{' · '.join(filter(None, parts))}]{title}")


def _day_of(result: Described | Session) -> str:
    return day(parse_time(result["time"]))


def _by_line(result: Described | Session) -> str:
    return f"by {result['author']}" if result.get("author") else ""


def hits(result: Found, offset: int | None) -> str:
    if not result["hits"] and (notice := result.get("notice")):
        return f"{_paging(result, 0, offset)}\n{notice}"
    are_weak = all(hit.get("is_weak") for hit in result["hits"])
    remarks = (result.get("notice"), "All of these are weak. Memory may have nothing on this." if are_weak else "")
    return _listed(result, list(map(_hit_line, result["hits"])), offset, " ".join(filter(None, remarks)))


def _hit_line(hit: Hit) -> str:
    return _summary_line(hit, hit["match"], *whereabouts(hit), "weak match" if hit.get("is_weak") else "")


def listing(result: Listing, offset: int | None) -> str:
    return _listed(result, list(map(_summary_line, result["items"])), offset, f"counts: {json.dumps(result['counts'])}")


def threads(result: Threads, offset: int | None) -> str:
    return _listed(result, list(map(_summary_line, result["threads"])), offset)


def _listed(page: Page, lines: list[str], offset: int | None, remark: str = "") -> str:
    if not lines:
        return f'{_paging(page, 0, offset)}\nNothing found. Try other words or fewer filters, or project="*".'
    return "\n".join(filter(None, (_paging(page, len(lines), offset), remark, _wrapped(lines))))


def sessions(result: Sessions, offset: int | None) -> str:
    lines = []
    for session in result["sessions"]:
        about = (session["session"], _day_of(session), session["host"], counted(session["messages"], "message"))
        outcome = f" Outcome: {clip(session['outcome'], 160)}" if session["outcome"] else ""
        where = " · ".join(filter(None, (*about, _by_line(session), session.get("branch"))))
        lines.append(one_line(f"[{where}] {session.get('title') or session['summary']}{outcome}"))
    return f"{_paging(result, len(lines), offset)}\n{_wrapped(lines)}".strip()


def item(result: Opened, offset: int | None) -> str:
    """A long note comes a part at a time, and `offset` then counts parts."""
    if messages := result["messages"]:
        room = max(_READ_CHARACTERS // len(messages), 2_000)
        lines = [f"{label(message)} {indented(clip_middle(message['text'], room))}" for message in messages]
        return f"session={result['session']} {_paging(result, len(lines), offset)}\n{_wrapped(lines)}"
    start, text = (offset or 0) * _READ_CHARACTERS, result["text"]
    details = {name: value for name, value in result.items() if value and name in _DETAILS}
    lines = [
        label(result),
        *([json.dumps(details, ensure_ascii=False)] if details else []),
        *map(_edge_line, result["links"]),
    ]
    body = wrap("\n".join([*lines, "", text[start : start + _READ_CHARACTERS]]))
    more = start + _READ_CHARACTERS < len(text)
    return f"has_more=true; for the next part, offset={(offset or 0) + 1}\n{body}" if more else body


def attachment(result: Attachment, offset: int | None) -> str:
    lines = [f"{result['media_type']}, {counted(result['bytes'], 'byte')}"]
    if result["has_more"]:
        lines.append(f"has_more=true; for the next part, offset={(offset or 0) + 1}")
    if link := result.get("link"):
        lines.append(f"For the next {result['link_seconds'] // 60} minutes, all of it is at {link}")
    elif result["file"] and (result["has_more"] or result["text"] is None):
        lines.append(f"All of it is in the file {result['file']}")
    return "\n".join([*lines, wrap(result["text"] or "")]).strip()


def graph(result: Neighbourhood, offset: int | None) -> str:
    lines = [_summary_line(result["start"]), *map(_summary_line, result["nodes"]), *map(_edge_line, result["edges"])]
    if result["similar"]:
        lines += ["Similar, and not linked:", *map(_summary_line, result["similar"])]
    return f"{_paging(result, len(result['nodes']), offset)}\n{_wrapped(lines)}"


def answer(result: Answer) -> str:
    return _wrapped([indented(result["answer"]), "", *map(_hit_line, result["citations"])])


def saved(note: Saved) -> str:
    return " ".join(filter(None, (_what_became_of(note), note.get("check_refused"))))


def _what_became_of(note: Saved) -> str:
    if note["is_candidate"]:
        if note["quote"] and not note["sources"]:
            return f"Saved as {note['id']}. It becomes a rule when this turn ends, if the user's words bear it out."
        return (
            f"Saved as {note['id']}, a candidate that no agent is given. If the user said it, save it again with "
            f"quote. Or they can run: holdover rules --accept {note['id']}"
        )
    if not note["saved"]:
        return f"Already saved as {note['id']}."
    similar = note["duplicate_of"]
    advice = (
        f" {similar} is much like it. If this replaces that, revise {similar} with superseded_by." if similar else ""
    )
    return f"Saved as {note['id']}.{advice}"


def material(result: Material) -> str:
    """A review's request, for the agent in a session."""
    lines = ["Nothing here is unread."]
    if result["id"]:
        left = (
            f" After it, {counted(result['sessions_left'], 'more session')} can be read."
            if result["sessions_left"]
            else ""
        )
        how = f'Answer as the learn command says, with remember(review={{"id":"{result["id"]}","sessions":…}}).{left}'
        lines = [how, wrap(result["text"])]
    if withheld := result["sessions_withheld"]:
        lines.append(
            f"{counted(withheld, 'unread session')} ran in another agent or under another or an unknown account. "
            'Only if the user agrees to your reading those, add host="*".'
        )
    return "\n".join([*lines, f"The automatic review is {'on' if result['is_on'] else 'off'}."])


def reviewed(result: Reviewed) -> str:
    changed = {"Now in force": result["rules"], "No longer in force": result["retired"]}
    changed |= {"Candidates": result["candidates"], "Lessons": result["lessons"]}
    lines = [f"{heading}: [{note['id']}] {note['summary']}" for heading, notes in changed.items() for note in notes]
    lines += result["checks_refused"]
    return f"Read {counted(result['sessions'], 'session')}.\n{_wrapped(lines)}".strip()


def forgotten(result: Forgotten) -> str:
    """An agent has no preview, so it is told what went along, and can tell the person."""
    shortened = result.get("shortened", ())
    lines = [
        _summary_line(each) + (" (only the sentences about the note went)" if each["id"] in shortened else "")
        for each in result["forgotten"]
    ]
    counts = ", ".join(f"{name}: {count}" for name, count in result.get("counts", {}).items())
    more = f"\nAnd {result['total_count'] - len(lines)} more. In all, {counts}." if result["has_more"] else ""
    return f"Forgot {counted(result['total_count'], 'item')}:\n{_wrapped(lines)}{more}"


def data(result: Mapping[str, object]) -> str:
    return wrap(json.dumps(result, ensure_ascii=False))


def _summary_line(item: Described, match: str = "", *more: str) -> str:
    """A note's summary. For a message or a document, the part that matched."""
    matched = item["kind"] in ("message", "document") and match
    text = matched or (item["text"] if len(item["text"]) <= _LISTED_CHARACTERS else item["summary"])
    properties = clip(properties_line(item.get("properties", {}).items()), _LISTED_CHARACTERS)
    return " ".join(
        filter(None, (label(item, *more), clip(one_line(text), _LISTED_CHARACTERS), properties and f"({properties})"))
    )


def _edge_line(edge: Link) -> str:
    return f"{edge['source']} {edge['relation']} {edge['target']}"


def _paging(result: Page, shown: int, offset: int | None) -> str:
    more = f"true; for more, offset={(offset or 0) + shown}" if result["has_more"] else "false"
    return f"total_count={result['total_count']} has_more={more}"


def _wrapped(lines: list[str]) -> str:
    return wrap("\n".join(lines))
