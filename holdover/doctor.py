"""What `doctor` looks at."""

import os
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from holdover.remote.client import local_notes
from holdover.remote.client.connection import send
from holdover.remote.client.outbox import Outbox
from holdover.review_status import status_lines
from holdover.wire import FAULT_LOG
from holdover.worker import client
from hosts.registry import HOSTS
from hosts.unread import unread_notice
from plugin_core.calls.arguments import Proxy
from plugin_core.errors import HoldoverError
from plugin_core.home import Home, ServedHome
from plugin_core.network.http import is_on_loopback
from plugin_core.operations.reviewing import review_status
from plugin_core.projects import ends_with
from plugin_core.rules import deciding
from plugin_core.settings import Settings, load_settings
from plugin_core.store import queries
from plugin_core.store.queries import Filter
from plugin_core.store.state import Fault, State
from plugin_core.store.store import Store
from plugin_core.util.text import counted
from plugin_core.util.times import day_and_time
from plugin_core.vault.conflicts import original_name

_MOST_LISTED = 3


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    detail: str
    files: tuple[str, ...] = ()
    """All that a summary stands for."""


def examine(home: Home) -> list[Finding]:
    try:
        settings = load_settings(home, os.environ)
    except HoldoverError as error:
        return [Finding("problem", "settings", f"{error} Until then the hooks do nothing.")]
    if unwritable := list(_unwritable(home.root)):
        return [*_settings(home, settings), *unwritable]
    if settings.server:
        outbox = local_notes.open_outbox(home, settings)
        return [
            *_settings(home, settings),
            *server_findings(outbox, settings),
            *_review(home),
            *_rules(home),
            *_hosts(outbox.store, captures_here=False),
        ]
    findings = [*_settings(home, settings), *_search(home, settings), *_review(home), *_rules(home)]
    try:
        store = Store(home, settings)
        return [*findings, *_vault(store), *_hosts(store)]
    except (HoldoverError, OSError, sqlite3.Error) as error:
        return [*findings, Finding("problem", "vault", str(error))]


def quick_look(home: Home) -> list[Finding]:
    """What is paused or broken, as far as that shows without a search. Each host that is connected is "ok"."""
    settings = load_settings(home, os.environ)
    store = Store(home, settings)
    findings = [each for each in _settings(home, settings) if each.level != "ok"]
    try:
        store.vault.check_present()
    except HoldoverError as error:
        findings.append(Finding("problem", "vault", str(error)))
    return [*findings, *_unwritable(home.root), *(each for each in _hosts(store) if each.level != "note")]


def recorded_faults(home: Home) -> list[Fault]:
    faults = []
    with suppress(OSError, sqlite3.Error):
        faults = [fault for state in _states(home) for fault in state.faults()]
    with suppress(OSError):
        lines = [line.split("\t", 2) for line in (home.root / FAULT_LOG).read_text("utf-8", "replace").splitlines()]
        logged = [(float(line[0]), line[1], line[2]) for line in lines if len(line) == 3 and line[0].isdecimal()]
        counts = Counter((place, detail) for _, place, detail in logged)
        latest = {(place, detail): time for time, place, detail in logged}
        faults += [Fault(*key, count, latest[key]) for key, count in counts.items()]
    return sorted(faults, key=lambda fault: fault.time, reverse=True)


def clear_faults(home: Home) -> None:
    for state in _states(home):
        state.clear_faults()
    (home.root / FAULT_LOG).unlink(missing_ok=True)


def _states(home: Home) -> list[State]:
    served = ServedHome.within(home).state
    return [State(home.state), *([State(served)] if served.exists() else [])]


def _settings(home: Home, settings: Settings) -> Iterator[Finding]:
    yield Finding("ok", "settings", str(home.config) if home.config.exists() else "The defaults.")
    for warning in settings.warnings:
        yield Finding("note", "settings", warning)
    if not settings.checks:
        yield Finding("note", "checks", f"Switched off by {settings.origins['checks']}.")
    for name in ("capture", "recall"):
        off = [project for project, table in settings.projects.items() if not getattr(table, name)]
        if not getattr(settings, name):
            yield Finding("note", name, f"Paused by {settings.origins[name]}.")
        elif off:
            yield Finding("note", name, f"Off for {', '.join(off)}.")


def _rules(home: Home) -> Iterator[Finding]:
    with suppress(HoldoverError, OSError):  # Another finding says why the memory cannot be asked.
        troubled = defaultdict(list)
        for rule in Proxy(partial(client.ask, home))(deciding.rules, all_projects=True)["rules"]:
            if trouble := deciding.trouble_with(rule):
                troubled[trouble].append(rule["id"])
        for trouble, ids in troubled.items():
            yield Finding("note", "rules", f"{', '.join(ids)}: {trouble} See `holdover rules --all-projects`.")


def _unwritable(folder: Path) -> Iterator[Finding]:
    """Every other check would fail too, in a database's words, which do not name the cause."""
    try:
        if folder.is_dir():
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.writelines([bytes(4096)] * 16)
    except OSError as error:
        then = "Capture catches up once that is mended."
        yield Finding("problem", "disk", f"Cannot write in {folder}: {error.strerror}. {then}")


def _search(home: Home, settings: Settings) -> Iterator[Finding]:
    try:
        if (worker := client.status(home))["stuck"]:
            client.stop(home)
            yield Finding("note", "worker", f"Process {worker['pid']} was stuck, and has been replaced.")
        status = client.ask(home, "settle", seconds=5.0, refresh=True)
        probe = client.ask(home, "probe")
    except (HoldoverError, OSError) as error:
        yield Finding("problem", "search", str(error))
        return
    yield Finding("ok", "search", f"Wrote a test note and recalled it in {probe['milliseconds']} ms.")
    if status["model_problem"]:
        yield Finding("note", "model", f"Search is by keyword only. {status['model_problem']}")
    else:
        english = (
            " It knows English only; other languages match by their words." if settings.model == Settings.model else ""
        )
        yield Finding("ok", "model", f"{settings.model}.{english}")
    if status["index_problem"]:
        yield Finding("problem", "index", f"Held up: {status['index_problem']}")
    else:
        waiting = f", of which {status['waiting']:,} are still being worked through" if status["waiting"] else ""
        yield Finding("ok", "index", f"{counted(status['chunks'], 'chunk')}{waiting}.")


def _review(home: Home) -> Iterator[Finding]:
    with suppress(HoldoverError, OSError):  # Whatever keeps the worker or the server from answering has its own line.
        first, *waiting = status_lines(Proxy(partial(client.ask, home))(review_status))
        yield Finding("ok", "review", first)
        yield from (Finding("note", "review", line) for line in waiting)


def _vault(store: Store) -> Iterator[Finding]:
    store.vault.check_present()
    store.vault.check_format()
    counts = queries.counts_by_kind(store.catalog, Filter(("", *store.catalog.projects())))
    messages, notes = counts.pop("message", 0), sum(counts.values())
    yield Finding("ok", "vault", f"{counted(notes, 'note')} and {counted(messages, 'message')} in {store.vault.root}.")
    yield from _unread_files(store)
    yield from _notes_out_of_reach(store)
    yield from _summed_up("conflict", dict(_conflicts(store)), "have two versions")
    if dormant := Counter(note.dormancy for note in store.catalog.notes() if not note.is_injectable):
        reasons = "; ".join(f"{count:,} since {reason}" for reason, count in dormant.most_common())
        yield Finding("ok", "vault", f"Searched, and never injected: {counted(dormant.total(), 'note')} ({reasons}).")


def _summed_up(subject: str, details: dict[str, str], shared: str) -> Iterator[Finding]:
    """A line for each file, or if there are many, one for them all."""
    if len(details) <= _MOST_LISTED:
        yield from (Finding("note", subject, detail) for detail in details.values())
    else:
        summary = f"{len(details):,} files {shared} (--json lists them). The first: {next(iter(details.values()))}"
        yield Finding("note", subject, summary, tuple(details))


def _unread_files(store: Store) -> Iterator[Finding]:
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name, problem in store.mirror.files_with_problems():
        without_values = re.sub(r"""['"].*['"]|\d+""", "", problem.partition("; ")[0])
        alike[without_values][name] = f"{store.vault.root / name}: {problem}."
    for details in alike.values():
        yield from _summed_up("vault", details, "have the same fault")


def _conflicts(store: Store) -> Iterator[tuple[str, str]]:
    fix = "Put what you want in the first file, and delete the second."
    for name in store.mirror.conflicts():
        first, second = store.vault.root / original_name(name), store.vault.root / name
        yield name, f"Two machines edited {first}. The other version is {second}. {fix}"


def _notes_out_of_reach(store: Store) -> Iterator[Finding]:
    """A note whose front matter says `project: shop` reaches no session in github.com/acme/shop."""
    in_use = sorted({session.project for session in queries.sessions(store.catalog)})
    partial, unknown = {}, {}
    for name, count, file in queries.projects_without_sessions(store.catalog):
        found = f"No session is in the project {name}, which has {counted(count, 'note')}, such as {file}."
        if meant := [each for each in in_use if ends_with(each, name)]:
            partial[file] = f"{found} For recall, write the whole name: {' or '.join(meant)}."
        elif name != file and not re.search(r"[/\\]", name):
            fix = f'If the project is one of your own and no repository, write it as a link: "[[{name}]]".'
            unknown[file] = f"{found} So no agent is given them unasked. {fix}"
    yield from _summed_up("vault", partial, "each name a different project in part")
    yield from _summed_up("vault", unknown, "each name a different project that has no session")


def _hosts(store: Store, captures_here: bool = True) -> Iterator[Finding]:
    from installers.protocol import Context
    from installers.status import host_statuses

    captured = {session.host: session.time for session in reversed(queries.sessions(store.catalog))}
    for host in host_statuses(Context(os.environ, Path(sys.executable), store.home.root)):
        latest = captured.get(host.name)
        last = "Nothing captured yet." if latest is None else f"Last capture: {day_and_time(latest)}."
        last = last if captures_here else "It captures to the server."
        last = last if host.name in HOSTS else "It gets the tools only, so nothing is captured."
        if host.installed:
            yield Finding("ok", host.name, f"Installed. {last}")
        elif host.detected or host.name in captured:
            yield Finding("note", host.name, f"Not installed: run `holdover install {host.name}`. {last}")
        for problem in host.problems:
            yield Finding("problem", host.name, problem)
        for advice in host.advice:
            yield Finding("note", host.name, advice)
        if notice := unread_notice(host.name, os.environ):
            yield Finding("note", host.name, notice)


def server_findings(outbox: Outbox, settings: Settings) -> Iterator[Finding]:
    try:
        started = time.perf_counter()
        health = send(settings, "/health", None, 5.0)
        took = f"{(time.perf_counter() - started) * 1000:.0f} ms"
        yield Finding("ok", "server", f"{settings.server} knows you as {health['person']}, and answered in {took}.")
        if not health["by_meaning"]:
            yield Finding("note", "server", "It searches by keyword only.")
        if health["index_held_up"]:
            yield Finding("problem", "server", "Its indexing is held up. Its owner can see why with `holdover doctor`.")
        if settings.server.startswith("http:") and not is_on_loopback(settings.server):
            yield Finding("note", "server", "Its address is not https, so your token and text travel unencrypted.")
        outbox.drain(settings)
    except HoldoverError as error:
        yield Finding("problem", "server", f"{settings.server}: {error}")
    if reminder := local_notes.reminder(outbox):
        yield Finding("problem", "server", reminder)
    if waiting := outbox.waiting():
        yield Finding("note", "queue", f"{counted(len(waiting), 'capture')} in {outbox.folder} will be sent later.")
    else:
        yield Finding("ok", "queue", "Nothing is waiting to be sent.")
    if refused := outbox.refused():
        advice = f"To try again, rename .refused to .json in {outbox.folder}."
        yield Finding("problem", "queue", f"The server refused {counted(len(refused), 'capture')}. {advice}")
