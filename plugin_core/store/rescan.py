"""`holdover rescan`: today's redaction rules, applied to what is already stored. Every id stays as it was."""

import json
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from plugin_core.errors import HoldoverError
from plugin_core.records import SPOKEN_ROLES
from plugin_core.redaction import Span, find_secrets, redact
from plugin_core.redaction.answers import asking_in, find_in_answer
from plugin_core.redaction.shapes import is_unmistakable
from plugin_core.redaction.spans import replace_spans
from plugin_core.store.store import Store
from plugin_core.util.files import read_limited, replace_file
from plugin_core.util.jsonl import parse_row
from plugin_core.util.saved_text import decode
from plugin_core.util.text import slug
from plugin_core.vault import attachments, front_matter, history, notes
from plugin_core.vault.file_secrets import remove_secrets

_REDACTED_FIELDS = ("text", "speaker", "branch")


@dataclass(frozen=True)
class Change:
    file: str
    """Its path in the vault, without any secret that the name held."""
    line: int | None
    """None where the secret is in the file's name."""
    kind: str


@dataclass
class Rescanned:
    """How many of each were changed, or in a dry run would be."""

    messages: int = 0
    notes: int = 0
    attachments: int = 0
    problems: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def rescan(store: Store, dry_run: bool = False) -> Rescanned:
    """It cannot be undone, so nothing goes on a guess. The index's files are clean once the worker has caught up."""
    done, vault = Rescanned(), store.vault

    def clean_all(
        folder: str, suffixes: tuple[str, ...], clean: Callable[[Store, str, bool], list[Change]]
    ) -> list[Change]:
        changes = []
        for name in sorted(vault.stamps(folder, suffixes)):
            try:
                with nullcontext() if dry_run else store.locked():
                    changes += clean(store, name, dry_run)
            except (OSError, ValueError, HoldoverError) as error:  # One bad file must not hide the others.
                done.problems.append(redact(f"{vault.root / name} was not rescanned: {error}"))
        done.changes += changes
        return changes

    if not dry_run:
        with store.locked():
            vault.prepare_to_write()
            vault.remove_unfinished_files()
        store.refresh()
    done.messages = len({(each.file, each.line) for each in clean_all(history.FOLDER, (".jsonl",), _clean_history)})
    done.notes = len({each.file for each in clean_all("", notes.SUFFIXES, _clean_note)})
    done.attachments = len({each.file for each in clean_all(attachments.FOLDER, ("",), _clean_attachment)})
    if not dry_run:
        store.refresh()
        store.state.drop_secrets()
        store.catalog.request_purge()
    return done


def _clean_history(store: Store, name: str, dry_run: bool) -> list[Change]:
    path = store.vault.root / name
    with path.open("rb") as file:
        old = file.readlines()
    new, reply = [], ""
    for line in old:
        new.append(_clean_line(line, reply))
        if (row := parse_row(line)) and row.get("role") in SPOKEN_ROLES:
            reply = str(row.get("text")) if row["role"] == "assistant" else ""
    changes = [_change(name, number, kind) for number, (_, kinds) in enumerate(new, 1) for kind in kinds]
    if changes and not dry_run:
        # The whole session is catalogued again, since a message that is updated alone would move to its end.
        with store.catalog.db.transaction():
            store.catalog.remove(str(row.get("id")) for line in old if (row := parse_row(line)))
            store.catalog.db.run("DELETE FROM files WHERE name = ?", name)
        replace_file(path, (line for line, _ in new))
        store.refresh()
    return changes


def _clean_line(line: bytes, reply: str) -> tuple[bytes, list[str]]:
    """The clean line, and the kinds of secret that it held. The `reply` before it may have asked for one."""
    row = parse_row(line)
    if row is None:  # Torn, but it may still hold a secret.
        torn = line.decode(errors="replace").removesuffix("\n")
        kinds = _kinds_in(torn)
        return f"{redact(torn, certain=True)}\n".encode() if kinds else line, kinds
    texts = {name: row[name] for name in _REDACTED_FIELDS if isinstance(row.get(name), str)}
    answers = _secrets_in_answer(texts["text"], reply) if row.get("role") == "user" and "text" in texts else []
    if answers:
        texts["text"] = replace_spans(texts["text"], answers)
    if not (kinds := [span.kind for span in answers] + [kind for text in texts.values() for kind in _kinds_in(text)]):
        return line, []
    clean = row | {name: redact(text, certain=True) for name, text in texts.items()}
    return json.dumps(clean, ensure_ascii=False).encode(errors="replace") + b"\n", kinds


def _secrets_in_answer(prompt: str, reply: str) -> list[Span]:
    hits = find_in_answer(prompt, asking_in(reply))
    return [Span(start, end, 0, "secret") for start, end, _ in hits if is_unmistakable(prompt[start:end])]


def _clean_note(store: Store, name: str, dry_run: bool) -> list[Change]:
    path = store.vault.root / name
    old = path.read_bytes()
    if "\0" in decode(old).raw.partition("\n")[0]:  # Broken UTF-16, in which no secret can be seen.
        raise ValueError(decode(old).problem)
    new, findings = remove_secrets(old, is_note=True)
    before, after = decode(old).text, decode(new).text
    if _has_fields(before) and not _has_fields(after):
        raise ValueError(f"taking out the secret at line {findings[0].line} would break its front matter; edit it")
    id = store.catalog.db.value("SELECT id FROM items WHERE file = ?", name) or notes.id_in(before, name)
    renamed = path.with_stem(_clean_stem(path.stem, before, after, id))
    if not dry_run and findings:
        replace_file(path, new)
    if not dry_run and renamed != path:
        if renamed.exists():
            raise ValueError(f"its name holds a secret, and {renamed.name} is taken; rename it")
        if notes.id_in(after, "") != id:  # Its id came from the name that it is about to lose.
            notes.edit(path, {"id": id})
        path.rename(renamed)
    name = str(PurePosixPath(name).with_name(renamed.name))
    in_name = [_change(name, None, "file-name")] if renamed != path else []
    return in_name + [_change(name, line, kind) for line, kind in findings]


def _has_fields(document: str) -> bool:
    return any(front_matter.one_line_values(document))


def _clean_stem(stem: str, before: str, after: str, id: str) -> str:
    suffix = f"-{id[-6:]}"
    if _kinds_in(stem):
        return re.sub(r"\[redacted:[a-z-]+\]", "redacted", redact(stem, certain=True)).removesuffix(suffix) + suffix
    if before == after or not stem.endswith(suffix):
        return stem
    # Our own file names quote their notes in lower case and cut short, where no rule would know the secret.
    words, was, now = stem.removesuffix(suffix).split("-"), before.lower(), after.lower()
    kept = [word for word in words if word in now or word not in was]
    return stem if kept == words else slug(" ".join(kept)) + suffix


def _clean_attachment(store: Store, name: str, dry_run: bool) -> list[Change]:
    path = store.vault.root / name
    new, findings = attachments.without_secrets(read_limited(path, attachments.MAX_BYTES))
    if findings and not dry_run:
        replace_file(path, new)
    return [_change(name, line, kind) for line, kind in findings]


def _kinds_in(text: str) -> list[str]:
    return [span.kind for span in find_secrets(text, certain=True)]


def _change(name: str, line: int | None, kind: str) -> Change:
    return Change(redact(name, certain=True), line, kind)
