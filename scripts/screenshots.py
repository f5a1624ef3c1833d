"""Fill a throwaway home with a made-up store, and photograph each of the viewer's views in light and dark.

.venv/bin/python scripts/screenshots.py FOLDER      docs/viewer.png is overview.png
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import sync_playwright

from holdover.viewer.server import Viewer
from holdover.worker import client
from plugin_core.cards.written import card_text
from plugin_core.home import Home
from plugin_core.records import CARD, LESSON, SPOKEN_ROLES, Message, Note, derived_id
from plugin_core.rules.saving import as_candidate, draft_rule, save_rule
from plugin_core.settings import Settings
from plugin_core.store.store import Store

MADE_UP = json.loads(Path(__file__).with_name("made_up_store.json").read_text())
MODELS = Path(__file__).resolve().parents[1] / ".cache" / "models"
HOSTS = ("codex", "claude-code", "opencode", "claude-code", "cursor", "codex", "hermes")
HOUR = 3600
WIDTH, HEIGHT, GAP = 1180, 800, 8


def add_sessions(store: Store) -> None:
    sessions = [(turn, project, each) for project, own in MADE_UP["sessions"].items() for turn, each in enumerate(own)]
    for number, (_, project, (prompt, reply, command)) in enumerate(sorted(sessions)):
        host, session, started = (
            HOSTS[number % len(HOSTS)],
            f"session-{number}",
            time.time() - (2 + number * 7.3) * HOUR,
        )
        said = [("user", prompt, None), ("command", command, 0), ("assistant", reply, None)]
        if number % 3 == 0:
            said += [("user", "Good. Commit that.", None), ("assistant", "Committed, with a test.", None)]
        if number == 0:
            said = [(role, text, 0 if role == "command" else None) for role, text in MADE_UP["conversation"]]
        branch = f"mira/{command.replace('/', ' ').split()[-1].strip('-')}"
        messages = store.add_messages(
            [
                Message(
                    derived_id("m", session, at),
                    project,
                    host,
                    session,
                    role,
                    text,
                    started + at * 70,
                    exit_code=code,
                    branch=branch,
                )
                for at, (role, text, code) in enumerate(said)
            ]
        )
        if review := MADE_UP["reviews"].get(session):
            add_review(store, [each for each in messages if each.role in SPOKEN_ROLES], **review)


def add_review(store: Store, said: list[Message], card: list[str], lesson: list[str]) -> None:
    (kind, text, file), last = lesson, said[-1]
    note = Note(
        "", "", last.time, CARD, last.project, host=last.host, session=last.session, sources=(said[0].id, last.id)
    )
    store.add_note(replace(note, id=derived_id("n", *card), text=card_text(*card)))
    store.add_note(replace(note, id=derived_id("n", text), text=text, kind=kind, tags=(LESSON,), files=(file,)))


def add_rules(store: Store) -> None:
    for number, (project, rule, is_proposal, typed, check) in enumerate(MADE_UP["rules"]):
        said = [
            Message(
                derived_id("m", text),
                project,
                HOSTS[at],
                f"rule-{number}-{at}",
                "user",
                text,
                time.time() - (200 + 30 * at) * HOUR,
            )
            for at, text in enumerate(typed)
        ]
        sources = tuple(message.id for message in store.add_messages(said))
        draft = replace(draft_rule(rule, said[0], said[0].text), sources=sources, confirmed_by="review")
        draft = replace(draft, check=json.dumps(check) if check else "")
        save_rule(store, as_candidate(replace(draft, confirmed_by="")) if is_proposal else draft)


def add_notes(store: Store) -> None:
    for project, notes in MADE_UP["notes"].items():
        for number, given in enumerate(notes):
            fields: dict[str, Any] = given | {"tags": tuple(given["tags"]), "project": project}
            id, replaced = derived_id("n", given["title"]), fields.pop("replaces", None)
            fields["supersedes"] = (derived_id("n", replaced),) if replaced else ()
            store.add_note(Note(id, time=time.time() - (len(notes) - number) * 19 * HOUR, **fields))
            for old in fields["supersedes"]:
                store.edit_note(old, {"superseded_by": id})


def send_prompts() -> None:
    """Through the real hook, so that the log holds real verdicts."""
    for number, (project, prompt) in enumerate(MADE_UP["prompts"]):
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"today-{number}", "prompt": prompt}
        subprocess.run(
            [sys.executable, "-I", "-m", "holdover.hook", "claude-code"],
            input=json.dumps(payload | {"cwd": str(Path.home())}).encode(),
            env=os.environ | {"HOLDOVER_PROJECT": project},
            capture_output=True,
            check=True,
        )


def photograph(viewer: Viewer, folder: Path) -> None:
    views = {
        "search": "search?q=webhook+retries",
        "nothing": "search?q=webhook&host=nobody",
        "timeline": "timeline",
        "session": "session?id=session-0",
        "rules": "rules",
        "lessons": "lessons",
        "graph": "graph",
        "log": "log?show=injected",
        "stats": "stats",
        "memory": f"memory?id={derived_id('n', 'Queue in Postgres')}",
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto(viewer.link)
        for scheme, (name, address) in itertools.product(("light", "dark"), views.items()):
            page.emulate_media(color_scheme="dark" if scheme == "dark" else "light")
            page.goto("about:blank")
            page.goto(f"{viewer.origin}/#/{address}")
            page.wait_for_selector("#content[aria-busy=false]")
            if name == "graph":
                page.get_by_role("link", name="Queue in Postgres").hover()
            if name == "lessons":
                page.get_by_text("Evidence:").first.click()
                page.wait_for_selector(".quotation")
            page.screenshot(path=folder / f"{name}-{scheme}.png", animations="disabled")
            if name == "memory":
                page.get_by_role("button", name="Edit").click()
                page.wait_for_selector("dialog")
                page.screenshot(path=folder / f"edit-{scheme}.png")


def combine(folder: Path) -> None:
    overview = Image.new("RGB", (2 * WIDTH + GAP, 2 * HEIGHT + GAP), "#c9c6bd")
    for number, name in enumerate(("timeline", "session", "rules", "lessons")):
        corner = (number % 2 * (WIDTH + GAP), number // 2 * (HEIGHT + GAP))
        overview.paste(Image.open(folder / f"{name}-light.png"), corner)
    overview.save(folder / "overview.png", optimize=True)


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as throwaway:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=throwaway, USERPROFILE=throwaway)
        home = Home(Path(throwaway) / ".holdover")
        store = Store(home, Settings())
        if MODELS.exists():
            home.models.symlink_to(MODELS)
        else:
            home.config.write_text('model = "none"\n')
        add_sessions(store)
        add_notes(store)
        add_rules(store)
        try:
            client.ask(home, "settle", seconds=120)
            send_prompts()
            viewer = Viewer(home, throwaway)
            threading.Thread(target=viewer.run, args=([viewer.listener],), daemon=True).start()
            photograph(viewer, folder)
            combine(folder)
        finally:
            client.stop(home)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
