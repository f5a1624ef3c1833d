"""The catalog's tables, as the SQL scripts that lead from each version to the next."""

# Never edit a version that was released. Add another.
_VERSION_1 = """
-- 1
CREATE TABLE files (name PRIMARY KEY, stamp, position, problem) WITHOUT ROWID;
CREATE TABLE sessions (key INTEGER PRIMARY KEY, host, session, project, places, time, UNIQUE (host, session, project));
CREATE INDEX sessions_by_project ON sessions (project, time);
CREATE TABLE items (key INTEGER PRIMARY KEY, id UNIQUE, origin, file, kind, role, speaker, project, host,
                    session_key INTEGER, time, record);
CREATE INDEX items_by_origin ON items (origin);
CREATE INDEX items_by_file ON items (file);
CREATE INDEX items_by_session ON items (session_key);
CREATE INDEX notes_by_project ON items (project) WHERE kind != 'message';
CREATE TABLE chunks (key INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER, place INTEGER, start, stop, terms);
CREATE INDEX chunks_by_item ON chunks (item);
CREATE INDEX chunks_by_place ON chunks (place);
CREATE TABLE terms (term PRIMARY KEY, chunks) WITHOUT ROWID;
CREATE TABLE links (item INTEGER, relation, target, PRIMARY KEY (item, relation, target)) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
CREATE TABLE names (name, item INTEGER, PRIMARY KEY (name, item)) WITHOUT ROWID;
CREATE INDEX names_by_item ON names (item);
CREATE TABLE unembedded (key INTEGER PRIMARY KEY, time);
CREATE INDEX unembedded_by_time ON unembedded (time);
CREATE TABLE dead (key INTEGER PRIMARY KEY);
CREATE TABLE marks (name PRIMARY KEY, value) WITHOUT ROWID
"""
# `copies` lists the files of each id that more than one file holds. Every file is read again to fill it.
# `position` is set only for a message whose key does not give its place in its session.
_VERSION_2 = """
CREATE TABLE copies (id, file, PRIMARY KEY (id, file)) WITHOUT ROWID;
CREATE INDEX copies_by_file ON copies (file);
ALTER TABLE items ADD COLUMN position;
DROP INDEX items_by_session;
CREATE INDEX items_by_session ON items (session_key, coalesce(position, key));
CREATE INDEX items_by_role ON items (session_key, role, coalesce(position, key));
CREATE INDEX notes_by_kind ON items (kind, project) WHERE kind != 'message';
CREATE INDEX pinned_notes ON items (project) WHERE kind != 'message' AND json_extract(record, '$.pinned');
UPDATE files SET stamp = 'unread', position = ''
"""
# History is read again to tell which messages are commentary. Their chunks and vectors stay as they are.
_VERSION_3 = """
ALTER TABLE items ADD COLUMN is_commentary INTEGER NOT NULL DEFAULT 0;
UPDATE files SET stamp = 'unread', position = '' WHERE name GLOB 'history/*'
"""
# Notes may be in `history/` too, and are read again for their properties.
_VERSION_4 = """
CREATE INDEX note_files ON files (name, stamp) WHERE name NOT LIKE '%.jsonl';
UPDATE files SET stamp = 'unread' WHERE name NOT LIKE '%.jsonl'
"""
# `mentions` lists the items that speak of a file or an error. Every file is read again to fill it.
_VERSION_5 = """
CREATE TABLE mentions (name, project, time, item INTEGER, PRIMARY KEY (name, project, time, item)) WITHOUT ROWID;
CREATE INDEX mentions_by_item ON mentions (item);
UPDATE files SET stamp = 'unread', position = ''
"""
# `needless` lists the chunks that had their vectors before they proved to be commentary.
_VERSION_6 = """
CREATE TABLE needless (key INTEGER PRIMARY KEY);
INSERT INTO needless SELECT chunks.key FROM chunks JOIN items ON items.key = item
    WHERE is_commentary AND chunks.key NOT IN (SELECT key FROM unembedded);
DELETE FROM unembedded WHERE (SELECT is_commentary FROM chunks JOIN items ON items.key = item
    WHERE chunks.key = unembedded.key)
"""
# Notes are read again, since a date without an offset in their front matter is now local.
_LOCAL_DATES = "UPDATE files SET stamp = 'unread' WHERE name NOT LIKE '%.jsonl'"
_SUPERSEDING = "CREATE INDEX superseding ON links (relation, target) WHERE relation = 'supersedes'"
# An exchange is its session's messages from the position `first` to `last`, and `said` lists its prompts and replies.
# The columns from `id` on are what recall keeps in memory. Every file is read again to fill the table.
_EXCHANGES = """
CREATE TABLE exchanges (key INTEGER PRIMARY KEY AUTOINCREMENT, project, session_key INTEGER, first, last, said,
                        id, time, branch, is_chore, objects, is_statement, request, request_length,
                        words, files, chunks);
CREATE INDEX exchanges_by_session ON exchanges (session_key, first);
CREATE INDEX exchanges_by_project ON exchanges (project, time);
DELETE FROM mentions WHERE name GLOB 'f*';
UPDATE files SET stamp = 'unread', position = ''
"""
# `facts` is blank from when a session's exchanges change until they have been read again.
_CARDS = """
CREATE TABLE cards (session_key INTEGER PRIMARY KEY, facts);
CREATE INDEX blank_cards ON cards (session_key) WHERE facts IS NULL;
INSERT INTO cards SELECT DISTINCT session_key, NULL FROM exchanges
"""
MIGRATIONS = (
    *(_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4, _VERSION_5, _VERSION_6),
    *(_LOCAL_DATES, _SUPERSEDING, _EXCHANGES, _CARDS),
)
