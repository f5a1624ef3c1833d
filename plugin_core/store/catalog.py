"""The catalog: a SQLite copy of the vault, for finding things by id, session or neighbour.

It needs neither LanceDB nor a model, so a hook can use it when there is no worker. LanceDB's rows point at its chunks.
"""

import json
import math
import secrets
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from plugin_core.exchanges import Exchange, exchanges_of
from plugin_core.language.mentions import keys_of
from plugin_core.language.terms import terms_of
from plugin_core.records import SPOKEN_ROLES, Item, Message, Note, properties_line
from plugin_core.store.catalog_schema import MIGRATIONS
from plugin_core.store.database import Database
from plugin_core.store.digests import Digest, digest_of
from plugin_core.vault.links import link_name

_PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1000000"

PLACES_PER_SESSION = 2**24
"""A spoken chunk's `place` is its position in all history: its session's key times this, plus its number there."""
ALL_CHUNKS = ""
"""The row of `terms` that counts every chunk."""
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL that takes a list of any length as one JSON parameter."""
IN_ORDER = "coalesce(position, key)"
"""Sorts a session's messages as they were said."""
TYPED = "role = 'user' AND coalesce(json_extract(record, '$.sender'), '') = ''"
"""Selects the messages that are `Message.is_typed`."""
_POSITION_STEP = 2**-20
EMBEDDED_FIRST = 1e12
"""The time under which notes wait for their vectors: ahead of all history."""

CHUNK_CHARACTERS = 800
_ALIKE_IN_A_SESSION = ("project", "host", "session", "role", "branch", "cwd", "folder")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Catalog:
    def __init__(self, path: Path) -> None:
        self.db = Database(path, MIGRATIONS, _PRAGMAS)

    def items(self, condition: str, *values: Any) -> list[Item]:
        """This and the next two take SQL, so only this package calls them with a condition."""
        rows = self.db.rows(f"SELECT kind, record FROM items WHERE {condition}", *values)
        records = json.loads(f"[{','.join([record for _, record in rows])}]")  # At once, so that they share their keys.
        return [_revived(kind, fields) for (kind, _), fields in zip(rows, records, strict=True)]

    def notes(self, condition: str = "true", *values: Any) -> list[Note]:
        return [item for item in self.items(f"kind != 'message' AND {condition}", *values) if isinstance(item, Note)]

    def messages(self, condition: str, *values: Any) -> list[Message]:
        return [item for item in self.items(condition, *values) if isinstance(item, Message)]

    def session(self, host: str, session: str) -> list[Message]:
        keys = "SELECT key FROM sessions WHERE host = ? AND session = ?"
        return self.messages(f"session_key IN ({keys}) ORDER BY {IN_ORDER}", host, session)

    def session_keys(self, host: str, session: str) -> list[int]:
        """One for each project that a host's session was filed under."""
        return self.db.column("SELECT key FROM sessions WHERE host = ? AND session = ?", host, session)

    def ends_of_session(self, host: str, session: str, role: str | None, first: int, last: int) -> list[int]:
        """`end_keys`, in each project that a host's session was filed under."""
        filed = self.session_keys(host, session)
        return [key for session_key in filed for key in self.end_keys(session_key, role, first, last)]

    def end_keys(self, session_key: int, role: str | None, first: int, last: int) -> list[int]:
        """The keys of a session's first messages, then of its last ones newest first, of one role or of any."""
        of_role = "role = ?2" if role else "?2 IS NULL"
        sql = f"SELECT key FROM items WHERE session_key = ?1 AND {of_role} ORDER BY {IN_ORDER} %s LIMIT ?3"
        ends = (("ASC", first), ("DESC", last))
        return [key for order, limit in ends if limit for key in self.db.column(sql % order, session_key, role, limit)]

    def with_keys(self, keys: Iterable[int]) -> list[Message]:
        return self.messages(f"key {IN_LIST} ORDER BY {IN_ORDER}", json.dumps(list(keys)))

    def get(self, id: str) -> Item | None:
        return next(iter(self.items("id = ?", id)), None)

    def with_ids(self, ids: Iterable[str]) -> list[Item]:
        return self.items(f"id {IN_LIST}", json.dumps(list(ids)))

    def count_of(self, ids: Iterable[str]) -> int:
        return int(self.db.value(f"SELECT count(*) FROM items WHERE id {IN_LIST}", json.dumps(list(ids))))

    def holds(self, message: Message) -> bool:
        return bool(self.db.rows("SELECT 1 FROM items WHERE id = ? OR origin = ?", message.id, message.origin))

    def lacking(self, messages: Sequence[Message]) -> list[Message]:
        """Those that it does not hold, in one look-up."""
        names = json.dumps([(message.id, message.origin) for message in messages])
        held = "SELECT 1 FROM items WHERE id = json_extract(value, '$[0]') OR origin = json_extract(value, '$[1]')"
        places = self.db.column(f"SELECT key FROM json_each(?) WHERE NOT EXISTS ({held})", names)
        return [messages[place] for place in places]

    def file_of(self, id: str) -> str | None:
        name: str | None = self.db.value("SELECT file FROM items WHERE id = ?", id)
        return name

    def files_of(self, ids: Iterable[str]) -> list[str]:
        """Every file that holds one of these ids, copies included."""
        listed = json.dumps(list(ids))
        sql = f"SELECT file FROM items WHERE id {IN_LIST} UNION SELECT file FROM copies WHERE id {IN_LIST}"
        return self.db.column(sql, listed, listed)

    def ids_in(self, file: str) -> list[str]:
        return self.db.column("SELECT id FROM items WHERE file = ?", file)

    def record_copies(self, id: str, *files: str) -> None:
        self.db.run_many("INSERT OR IGNORE INTO copies VALUES (?, ?)", [(id, file) for file in files])

    def projects(self) -> list[str]:
        sql = "SELECT project FROM sessions UNION SELECT project FROM items WHERE kind != 'message' AND project != ''"
        return self.db.column(sql)

    def mark(self, name: str) -> Any:
        return self.db.value("SELECT value FROM marks WHERE name = ?", name)

    def set_mark(self, name: str, value: Any) -> None:
        self.db.run("REPLACE INTO marks VALUES (?, ?)", name, value)

    def revision(self) -> tuple[int, int]:
        """How many chunks have ever been added, and how many removed. Any change to what is indexed moves one."""
        added = self.db.value("SELECT seq FROM sqlite_sequence WHERE name = 'chunks'") or 0
        return added, added - (self.db.value("SELECT chunks FROM terms WHERE term = ?", ALL_CHUNKS) or 0)

    def all_sessions(self) -> Iterator[list[Message]]:
        for key in self.db.column("SELECT key FROM sessions ORDER BY key"):
            yield self.messages(f"session_key = ? ORDER BY {IN_ORDER}", key)

    def vacuum(self) -> None:
        """SQLite zeroes what it deletes, but not the copies left by moving rows about."""
        self.db.run("VACUUM")
        self.db.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def request_purge(self) -> None:
        """Ask the index to leave no trace of what was removed. Each request differs, so none is taken for the last."""
        self.set_mark("purge", secrets.token_hex(8))

    def clear_mark(self, name: str, value: Any) -> None:
        """Unless it has been set to something else meanwhile."""
        self.db.run("DELETE FROM marks WHERE name = ? AND value = ?", name, value)

    def put(self, items: Sequence[Item], file: str) -> None:
        """Add or update. An item that has not changed keeps its chunks, and with them its vectors."""
        counts: Counter[str] = Counter()
        with self.db.transaction():
            for item in items:
                record = json.dumps(vars(item), ensure_ascii=False)
                known = self.db.rows(f"SELECT record, file, {IN_ORDER} FROM items WHERE id = ?", item.id)
                if known and isinstance(item, Message) and known[0][1] != file:
                    self.record_copies(item.id, known[0][1], file)
                elif known and (known[0][0] == record or _is_indexed_alike(item, known[0][0])):
                    row = (file, record, item.origin if isinstance(item, Message) else item.id, item.id)
                    self.db.run("UPDATE items SET file = ?, record = ?, origin = ? WHERE id = ?", *row)
                else:
                    if known:
                        self.remove([item.id])
                    self._insert(item, file, record, counts, known[0][2] if known else None)
                if isinstance(item, Note):
                    self._name(item, file)
                self._list_mentions(item)
            self._count_terms(counts)
            self._store_exchanges(self._stretches(item.id for item in items))

    def remove(self, ids: Iterable[str]) -> None:
        with self.db.transaction():
            ids = list(ids)
            keys = json.dumps(self.db.column(f"SELECT key FROM items WHERE id {IN_LIST}", json.dumps(ids)))
            stretches = self._stretches([*ids, *self._renew_chunks_after(keys)])
            counts: Counter[str] = Counter()
            for terms in self.db.column(f"SELECT terms FROM chunks WHERE item {IN_LIST}", keys):
                counts.subtract({ALL_CHUNKS, *terms.split()})
            self._count_terms(counts)
            self.db.run(f"DELETE FROM terms WHERE chunks <= 0 AND term {IN_LIST}", json.dumps(list(counts)))
            self.db.run(f"INSERT INTO dead SELECT key FROM chunks WHERE item {IN_LIST}", keys)
            self.db.run(f"DELETE FROM unembedded WHERE key IN (SELECT key FROM chunks WHERE item {IN_LIST})", keys)
            for table in ("chunks", "links", "names", "mentions"):
                self.db.run(f"DELETE FROM {table} WHERE item {IN_LIST}", keys)
            sessions = self.db.column(f"SELECT session_key FROM items WHERE key {IN_LIST}", keys)
            self.db.run(f"DELETE FROM items WHERE key {IN_LIST}", keys)
            emptied = "NOT EXISTS (SELECT 1 FROM items WHERE session_key = sessions.key)"
            self.db.run(f"DELETE FROM sessions WHERE key {IN_LIST} AND {emptied}", json.dumps(sessions))
            self._store_exchanges(stretches)

    def _renew_chunks_after(self, keys: str) -> list[str]:
        """A chunk's vector holds the end of the chunk before it, so under a new key it gets another. Returns whose."""
        sql = f"""SELECT id, time, is_commentary, chunks.* FROM chunks JOIN items ON items.key = item
                  WHERE place IN (SELECT place + 1 FROM chunks WHERE item {IN_LIST}) AND item NOT {IN_LIST}"""
        following = self.db.rows(sql, keys, keys)
        for _, time, is_commentary, old, *chunk in following:
            self.db.run("INSERT INTO dead VALUES (?)", old)
            for table in ("unembedded", "chunks"):
                self.db.run(f"DELETE FROM {table} WHERE key = ?", old)
            new = self.db.insert("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)", *chunk)
            if not is_commentary:
                self.db.run("INSERT INTO unembedded VALUES (?, ?)", new, time)
        return [id for id, *_ in following]

    def _stretches(self, ids: Iterable[str]) -> list[tuple[int, float, float]]:
        """For each session of these messages, its key and the positions of the first and the last of them."""
        sql = f"""SELECT session_key, min({IN_ORDER}), max({IN_ORDER}) FROM items
                  WHERE id {IN_LIST} AND +kind = 'message' GROUP BY +session_key"""
        return self.db.rows(sql, json.dumps(list(ids)))

    def _store_exchanges(self, stretches: list[tuple[int, float, float]]) -> None:
        """A message may join or split its neighbours, so the exchange on either side is worked out again too."""
        of_session = "FROM exchanges WHERE session_key = ? AND first"
        for session, first, last in stretches:
            before = self.db.column(f"SELECT first {of_session} < ? ORDER BY first DESC LIMIT 1", session, first)
            after = self.db.column(f"SELECT last {of_session} > ? ORDER BY first LIMIT 1", session, last)
            span = session, min(before, default=-math.inf), max(after, default=math.inf)
            self.db.run(f"DELETE {of_session} BETWEEN ? AND ?", *span)
            self.db.run("REPLACE INTO cards VALUES (?, NULL)", session)
            within = f"session_key = ? AND {IN_ORDER} BETWEEN ? AND ?"
            messages = self.messages(f"{within} ORDER BY {IN_ORDER}", *span)
            exchanges = exchanges_of(messages)
            replies = {reply.id for exchange in exchanges for reply in exchange.replies}
            self._set_commentary({each.id for each in messages if each.role == "assistant"} - replies, True)
            self._set_commentary(replies, False)

            positions = dict(self.db.rows(f"SELECT id, {IN_ORDER} FROM items WHERE {within}", *span))
            chunks = defaultdict(list)
            sql = f"SELECT id, chunks.key, terms FROM (SELECT key, id FROM items WHERE {within} AND NOT is_commentary)"
            for id, key, terms in self.db.rows(f"{sql} said CROSS JOIN chunks ON item = said.key AND place", *span):
                chunks[id].append((key, terms))
            sql = f"INSERT INTO exchanges VALUES (NULL{', ?' * (5 + len(Digest._fields))})"
            self.db.run_many(
                sql, [(*_place_of(each, session, positions), *digest_of(each, chunks)) for each in exchanges]
            )

    def _set_commentary(self, ids: set[str], is_commentary: bool) -> None:
        """Commentary is half of what agents say, and is never recalled. So it gets no vector, or loses its own."""
        sql = f"SELECT key FROM items WHERE id {IN_LIST} AND is_commentary != ?"
        if not (changed := self.db.column(sql, json.dumps(list(ids)), is_commentary)):
            return
        keys, its_chunks = json.dumps(changed), f"FROM chunks JOIN items ON items.key = item WHERE item {IN_LIST}"
        self.db.run(f"UPDATE items SET is_commentary = ? WHERE key {IN_LIST}", is_commentary, keys)
        if is_commentary:
            has_vector = "NOT EXISTS (SELECT 1 FROM unembedded WHERE key = chunks.key)"
            self.db.run(f"INSERT OR IGNORE INTO needless SELECT chunks.key {its_chunks} AND {has_vector}", keys)
            self.db.run(f"DELETE FROM unembedded WHERE key IN (SELECT chunks.key {its_chunks})", keys)
        else:
            self.db.run(f"DELETE FROM needless WHERE key IN (SELECT chunks.key {its_chunks})", keys)
            self.db.run(f"INSERT OR IGNORE INTO unembedded SELECT chunks.key, time {its_chunks}", keys)

    def _insert(self, item: Item, file: str, record: str, counts: Counter[str], position: float | None) -> None:
        spans = list(chunk_spans(item.text))
        session_key, place, origin, role, speaker = None, None, item.id, "", ""
        if isinstance(item, Message):
            session_key, place = self._take_places(item, len(spans) if item.role in SPOKEN_ROLES else 0)
            origin, role, speaker = item.origin, item.role, item.speaker
            if item.after == item.id and position is None:
                position = self.db.value(f"SELECT min({IN_ORDER}) - 1 FROM items WHERE session_key = ?", session_key)
            elif item.after and position is None:
                position = self.db.value(f"SELECT {IN_ORDER} + ? FROM items WHERE id = ?", _POSITION_STEP, item.after)
        row = (item.id, origin, file, item.kind, role, speaker, item.project, item.host, session_key, item.time, record)
        key = self.db.insert("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)", *row, position)

        for number, (start, stop) in enumerate(spans):
            terms = [] if role == "undone" else terms_of(f"{heading_of(item)} {item.text[start:stop]}")
            if isinstance(item, Note) and not start:
                terms = [*terms, *terms_of(properties_line(item.properties))]
            counts.update({ALL_CHUNKS, *terms})
            sql = "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)"
            chunk = self.db.insert(sql, key, place and place + number, start, stop, " ".join(terms))
            if place or isinstance(item, Note):
                self.db.run("INSERT INTO unembedded VALUES (?, ?)", chunk, item.time if place else EMBEDDED_FIRST)
        if isinstance(item, Note):
            self.db.run_many("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", [(key, *link) for link in _links_of(item)])

    def _name(self, note: Note, file: str) -> None:
        """Record all that a link may call it."""
        key = self.db.value("SELECT key FROM items WHERE id = ?", note.id)
        names = {link_name(each) for each in (note.id, note.title, file, file.rpartition("/")[2], *note.aliases)}
        self.db.run("DELETE FROM names WHERE item = ?", key)
        self.db.run_many("INSERT INTO names VALUES (?, ?)", [(name, key) for name in names if name])

    def _list_mentions(self, item: Item) -> None:
        sql = "INSERT OR IGNORE INTO mentions SELECT ?, project, time, key FROM items WHERE id = ?"
        self.db.run_many(sql, [(key, item.id) for key in keys_of(item)])

    def _take_places(self, message: Message, count: int) -> tuple[int, int | None]:
        sql = """INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?)
                 ON CONFLICT (host, session, project)
                 DO UPDATE SET places = places + excluded.places, time = max(time, excluded.time)"""
        session = (message.host, message.session, message.project)
        self.db.run(sql, *session, count, message.time)
        sql = "SELECT key, places FROM sessions WHERE host = ? AND session = ? AND project = ?"
        [(key, places)] = self.db.rows(sql, *session)
        return key, key * PLACES_PER_SESSION + places - count if count else None

    def _count_terms(self, counts: Counter[str]) -> None:
        sql = "INSERT INTO terms VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET chunks = chunks + excluded.chunks"
        self.db.run_many(sql, counts.items())


def heading_of(item: Item) -> str:
    """What is searched along with each chunk of an item's text."""
    if isinstance(item, Message):
        return item.speaker
    return " ".join(filter(None, (item.title, item.summary, *item.tags)))


def _place_of(exchange: Exchange, session: int, positions: dict[str, float]) -> tuple[str, int, float, float, str]:
    first, last = exchange.messages[0], exchange.messages[-1]
    said = " ".join(message.id for message in (*exchange.prompts, *exchange.replies))
    return first.project, session, positions[first.id], positions[last.id], said


def _is_indexed_alike(item: Item, record: str) -> bool:
    """Whether a message differs from its stored record only in what no index holds."""
    stored = json.loads(record)
    indexed = ("project", "host", "session", "role", "text", "speaker", "time")
    return isinstance(item, Message) and all(getattr(item, name) == stored.get(name) for name in indexed)


def _links_of(note: Note) -> list[tuple[str, str]]:
    links = [
        *note.links,
        *(("source", source) for source in note.sources),
        *(("supersedes", target) for target in note.supersedes),
    ]
    links += [("superseded_by", note.superseded_by)] if note.superseded_by else []
    return [(relation, link_name(target)) for relation, target in links]


def _revived(kind: str, fields: dict[str, Any]) -> Item:
    if kind == Message.kind:
        for name in _ALIKE_IN_A_SESSION:
            fields[name] = sys.intern(fields.get(name, ""))
        message = object.__new__(Message)  # A frozen dataclass takes longer to make than its JSON does to parse.
        object.__setattr__(message, "__dict__", fields)
        return message
    fields.update({name: tuple(value) for name, value in fields.items() if isinstance(value, list)})
    fields.update({name: tuple(map(tuple, fields.get(name, ()))) for name in ("links", "properties")})
    return Note(**fields)


def chunk_spans(text: str) -> Iterator[tuple[int, int]]:
    """Spans of similar length that cover the text and end at the strongest break near their end."""
    start = 0
    while (left := len(text) - start) > CHUNK_CHARACTERS:
        pieces = -(-left // CHUNK_CHARACTERS)
        earliest = start + left // pieces * 2 // 3
        latest = start + min(left // pieces * 4 // 3, CHUNK_CHARACTERS)
        breaks = (found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, earliest, latest)) >= 0)
        stop = next(breaks, latest)
        yield start, stop
        start = stop
    yield start, len(text)
