"""Two homes and a remote go through a seeded run of ordinary use and ordinary accidents.

Each text holds a word of its own. Afterwards every word that was kept is in both exports, and no other is in any file.
What was muted or corrected is so on both, and nothing else is.
"""

import itertools
import os
import random
import shutil

import pytest

from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import current, successors_of
from plugin_core.sync.accidents import SuspectLosses
from plugin_core.sync.exchange import sync
from plugin_core.sync.remotes import parse_remote
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess
from tests.support.product import contents_under
from tests.support.repositories import git, make_repository

IS_LONG = bool(os.environ.get("ENDURANCE_LONG"))
FIRST_SEED = int(os.environ.get("ENDURANCE_SEED", 1))
STEPS = 150 if IS_LONG else 60


class Run:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        git(folder, "init", "--bare", "remote.git")
        self.remote = parse_remote(str(folder / "remote.git"))
        self.homes = []
        for name in ("laptop", "desktop"):
            (folder / name).mkdir()
            self.homes.append(home := InProcess(folder / name))
            home.configure('model = "none"')
            make_repository(home.project, "git@example.com:team/shop.git")
            home.chats = [Conversation(home)]
            self.sync(home)
        self.words = ("zq" + "".join(letters) + "x" for letters in itertools.product("bcdfghk", repeat=4))
        self.kept, self.gone = set(), set()
        self.notes, self.muted, self.corrections = set(), set(), set()

    def word(self, fate):
        fate.add(word := next(self.words))
        return word

    def chat(self, home):
        if self.random.random() < 0.3:
            home.chats.append(Conversation(home))
            home.chats[-1].start()
        return self.random.choice(home.chats)

    def turn(self, chat, fate):
        chat.user(f"Look into {self.word(fate)}.").shell(f"make {self.word(fate)}")
        if fate is self.gone:  # A kept task would be in every later plan, and so outlive its own message.
            chat.tool("TaskCreate", {"subject": f"Finish {self.word(fate)}"}, task={"id": str(len(fate))})
        else:
            chat.tool("TaskCreate", {"subject": "Tidy up"}, task={"id": "tidy"})
        chat.assistant(reply := f"It is {self.word(fate)}.")
        if self.random.random() < 0.8:  # Or the host is killed.
            chat.stop(reply)

    def items(self, home, condition="true"):
        store = home.store
        store.refresh()
        return [item for item in store.catalog.items(f"{condition} ORDER BY key") if self.words_in(item)]

    def words_in(self, item):
        return {word for word in self.kept if word in item.text}

    def pick(self, found):
        return self.random.sample(sorted(found, key=str), min(len(found), 1))

    def capture(self, home):
        self.turn(self.chat(home), self.kept)

    def say_in_private(self, home):
        word = self.word(self.gone)
        self.chat(home).exchange(f"Use <private>{word}</private> for {self.word(self.kept)}.", f"Using {word}.")

    def pause(self, home):
        chat = self.chat(home)
        where = self.random.choice([[], ["--here"]])
        home.run("pause", "capture", *where)
        before = set(self.gone)
        if self.random.random() < 0.5:
            self.rename_remote(home)
        self.turn(chat, self.gone)
        home.run("unpause", "capture", *where)
        chat.exchange(f"Back to {self.word(self.kept)}.")
        chat.write(type="user", isCompactSummary=True, message={"content": " ".join(sorted(self.gone - before))})

    def compact(self, home):
        self.chat(home).compact()

    def rename_remote(self, home):
        git(home.project, "remote", "set-url", "origin", f"git@example.com:team{self.random.randrange(3)}/shop.git")

    def remember(self, home, **fields):
        self.notes.add(id := home.ask("remember", text=f"Mind {self.word(self.kept)}.", pin=True, **fields)["id"])
        return id

    def supersede(self, home):
        for old in self.pick([note.id for note in self.items(home, "kind != 'message'")]):
            outdated = [old, *(note.id for note in successors_of(home.store.catalog, old))]
            new = self.remember(home, supersedes=old)
            self.corrections |= {(id, new) for id in outdated}

    def mute(self, home):
        for id in self.pick(self.notes.intersection(note.id for note in self.items(home))):
            home.ask("mute", ids=[id])
            self.muted.add(id)

    def forget_a_request(self, home):
        """The rest of its turn stays."""
        noted, asked, answered = self.word(self.gone), self.word(self.kept), self.word(self.kept)
        prompt = f"Remember that the code is {noted}.\n\nNow look into {asked}."
        self.chat(home).exchange(prompt, f"Noted: the code is {noted}. It is {answered}.")
        home.ask("forget", ids=[note.id for note in home.notes() if noted in note.text])

    def check_standing(self, home):
        notes = [note for note in home.notes() if note.id in self.notes]
        ids, catalog = {note.id for note in notes}, home.store.catalog
        assert ids & muted_ids(catalog, "") == ids & self.muted
        holding = current(catalog, notes)
        assert not holding & {old for old, new in self.corrections if new in ids}
        assert ids - {old for old, _ in self.corrections} <= holding

    def forget(self, home):
        items = self.items(home)
        for chosen in self.random.sample(items, min(len(items), 1)):
            if chosen.session and self.random.random() < 0.4:
                home.ask("forget", session=chosen.session)
                doomed = [item for item in items if item.session == chosen.session]
                self.forget_what_was_not_captured(home, chosen.session)
            else:
                # Whoever tidies away a note's copy must keep the original.
                is_copy = not chosen.session and "conflicted" in home.store.catalog.file_of(chosen.id)
                home.ask("forget", ids=[chosen.id])
                doomed = [] if is_copy else [chosen]
            words = set().union(*map(self.words_in, doomed))
            self.kept -= words
            self.gone |= words

    def forget_what_was_not_captured(self, home, session):
        """Another home may or may not have stored its own session's last turns by now."""
        for owner in self.homes:
            for chat in (chat for chat in owner.chats if chat.id == session):
                said = {word for word in self.kept if word in chat.transcript.read_text()}
                self.gone |= said if owner is home else set().union(*map(self.words_in, self.items(home))) & said
                self.kept -= said

    def sync(self, home):
        try:
            sync(home.store, self.remote)
        except SuspectLosses:
            sync(home.store, self.remote, "restore")

    def sweep(self, home):
        home.sweep()

    def rescan(self, home):
        home.run("rescan")

    def reindex(self, home):
        home.run("reindex")

    def lose_state(self, home):
        home.stop()
        (home.root / "state.db").unlink(missing_ok=True)

    def lose_history(self, home):
        for path in self.pick(list(home.vault.glob("history/*/*"))):
            path.write_bytes(
                path.read_bytes()[: self.random.randrange(400)]
            ) if self.random.random() < 0.5 else path.unlink()

    def empty_the_vault(self, home):
        for path in [each for each in home.vault.iterdir() if not each.name.startswith(".")]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.sync(home)

    def duplicate(self, home):
        for path in self.pick([*home.vault.glob("history/*/*"), *home.vault.glob("notes/*")]):
            shutil.copy(path, path.with_stem(f"{path.stem} (conflicted copy {len(self.kept)})"))

    def back_up(self, home):
        shutil.rmtree(backup := home.root.parent / "backup", ignore_errors=True)
        shutil.copytree(home.vault, backup, ignore=shutil.ignore_patterns(".*"))

    def roll_back(self, home):
        if (backup := home.root.parent / "backup").exists():
            shutil.copytree(backup, home.vault, dirs_exist_ok=True)


USE = ["capture", "capture", "capture", "say_in_private", "pause", "compact", "remember", "remember", "supersede"]
USE += ["rename_remote", "mute", "forget_a_request"]
UPKEEP = ["forget", "forget", "forget", "sync", "sync", "sync", "sweep", "rescan", "reindex"]
ACCIDENTS = [
    "lose_state",
    "lose_history",
    "empty_the_vault",
    "duplicate",
    "back_up",
    "back_up",
    "roll_back",
    "roll_back",
]


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + (12 if IS_LONG else 2)))
@pytest.mark.slow
def test_all_that_was_kept_is_on_both_and_nothing_else_is_anywhere(seed, tmp_path):
    run = Run(tmp_path, seed)
    try:
        for step in run.random.choices(USE + UPKEEP + ACCIDENTS, k=STEPS):
            home = run.random.choice(run.homes)
            print(step, home.root.parent.name)
            getattr(run, step)(home)
        for home in run.homes:
            run.sweep(home)
        for home in run.homes * 2:
            run.sync(home)
        for home in run.homes:
            home.run("export", tmp_path / "export", check=False)  # It fails if it has a damaged line to name.
            exported = (tmp_path / "export").read_text()
            (tmp_path / "export").unlink()
            assert {word for word in run.kept if word not in exported} == set()
            run.check_standing(home)
            home.settle()
            home.stop()
            files = contents_under(home.root).items()
            contents = {path: held + bytes(path) for path, held in files if ".holdover-sync" not in path.parts}
            assert [(word, path) for word in run.gone for path in contents if word.encode() in contents[path]] == []
        assert run.kept and run.gone
    finally:
        for home in run.homes:
            home.stop()
