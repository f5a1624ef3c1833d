"""The store that the page's tests share. A test that changes something makes that thing itself."""

from plugin_core.records import Message, derived_id
from plugin_core.util.times import parse_time

ACME, MIRA, GARDEN = "git.example.com/acme/cli", "git.example.com/mira/cli", "git.example.com/mira/garden"
NOTES = 500
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
HOSTILE = f"""{MARKUP}

[run](javascript:window.ran=1) [data](data:text/html,x) [api](/api/forget) [away](//tracker.invalid/a)
[docs](https://docs.invalid/page "\\" onmouseover=\\"window.ran=1") ![pixel](https://tracker.invalid/p.png)

<iframe src="https://tracker.invalid"></iframe><style>body {{ display: none }}</style>

```"><script>window.ran = 1</script>
</code></pre><b>still code</b>
```

| <b>cell</b> |
|---|
| <svg onload="window.ran = 1"> |

{"*" * 600}deep{"*" * 600}

{">" * 15} quoted

{"W" * 400}
"""
_STEPS = "\n\n".join(f"Step {n}: the parser reads another field and checks its length and type." for n in range(400))
LONG_ANSWER = f"""## What the parser does

The lease is taken first.

```python
def parse(line):
    return line.split("\\t")  # {"a long comment " * 20}
```

| Field | Bytes | {" | ".join(f"Column {n}" for n in range(12))} |
|---|--:|{"---|" * 12}
| name | 12 | {" | ".join("something" for _ in range(12))} |

{_STEPS[:15_000]}

The heartbeat renews the lease every nine seconds.

{_STEPS[15_000:]}
"""


def add_session(store, name, said, host="claude-code", project=ACME, branch="main", start="2026-01-05T10:00Z"):
    """Each of `said` is a role and a text, and perhaps a time. Gives the messages' ids."""
    messages, time = [], parse_time(start)
    for number, (role, text, *moment) in enumerate(said):
        time = parse_time(moment[0]) if moment else time + 5
        code = 0 if role == "command" else None
        id = derived_id("m", name, number)
        messages.append(Message(id, project, host, name, role, text, time, exit_code=code, branch=branch))
    store.add_messages(messages)
    return [message.id for message in messages]


def fill(store):
    parser = [
        ("user", "hi"),
        ("assistant", "Hello."),
        ("user", "Explain how the record parser handles tabs."),
        ("assistant", "Let me read the parser first."),
        ("read", "src/parser.py"),
        ("command", "pytest tests/parser -k marmalade"),
        ("assistant", LONG_ANSWER),
    ]
    add_session(store, "long", parser, branch="parser-tabs", start="2026-03-01T01:00Z")
    review = [("user", "/review"), ("assistant", "The retry loop in the uploader never backs off after a refusal.")]
    add_session(store, "review", review, "cursor", MIRA, "uploader-retries", "2026-03-01T02:00Z")
    # In Auckland, where the tests' browser is, each of these is on the next day.
    migration = [
        ("user", "Migrate the invoice tables to the new schema.", "2026-03-02T20:00Z"),
        ("assistant", "The invoice tables are copied, and the old ones still take writes."),
        ("user", "Backfill the refund rows from the archive.", "2026-03-03T20:00Z"),
        ("assistant", "All 4,200 refund rows are backfilled from the archive."),
        ("user", "Drop the legacy invoice triggers.", "2026-03-05T20:00Z"),
        ("assistant", "The legacy triggers are dropped and the migration is complete."),
    ]
    add_session(store, "days", migration, "codex", branch="invoice-schema")
    add_session(store, "hostile", [("user", MARKUP), ("assistant", HOSTILE)], "codex", MARKUP, MARKUP)
    talk = [("user", "Sort the crates."), *(("read", f"crates/{n}.txt") for n in range(600)), ("assistant", "Sorted.")]
    add_session(store, "paged", [*talk, ("user", "Sign the outgoing webhooks.")], "opencode", MIRA)

    folder = store.vault.root / "notes"
    folder.mkdir(exist_ok=True)
    for number in range(NOTES):
        link = "[[Bed 0]]" if 0 < number <= 30 else f"[[Bed {number - 1}]]" * bool(number % 3)
        fields = f"project: {GARDEN}\ntags: [{('infra/db', 'app/db', 'soil')[number % 3]}]\ncreated: 2025-06-01"
        (folder / f"Bed {number}.md").write_text(f"---\n{fields}\n---\nWater it weekly. {link}\n")
