"""Which labelled rules are learned with no language model, and how many of them `learn`'s material states.

python -m benchmarks.rules PATH/real-dev.jsonl.xz PATH/real-dev-labels.json
"""

import argparse
import json
import lzma
import re
from bisect import bisect_right
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.harness import MODELS, Bench, Row, fresh_bench, print_table
from plugin_core.mcp import replies

_ID = re.compile(r"\bm[a-z2-7]{12}\b")
_ADDED_BY_THE_HOST = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>", re.DOTALL)
_COLUMNS = ("person", "rules", "learned", "preferences", "true", "pages", "characters", "tokens", "stated")


def is_prompt(row: Row) -> bool:
    """The labels number a session's exchanges by these rows."""
    if row["type"] != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return False
    content = row["message"]["content"]
    text = content if isinstance(content, str) else "\n".join(each.get("text", "") for each in content)
    text = _ADDED_BY_THE_HOST.sub("", text).strip()
    is_notice = text.startswith(("<", "[Request interrupted", "This session is being continued"))
    return text.startswith("<command-message>") or (bool(text) and not is_notice)


def sweep_in(bench: Bench, sessions: list[Row]) -> dict[str, str]:
    """Each stored message's exchange, by its id."""
    folder = bench.folder / ".claude" / "projects" / "project"
    folder.mkdir(parents=True)
    starts = {}
    for session in sessions:
        name, rows = session["session"], session["rows"]
        text = "".join(json.dumps(row | {"sessionId": name}) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text(text.replace(rows[0]["cwd"], str(bench.project)))
        starts[name] = [row["timestamp"][:19] for row in rows if is_prompt(row)]
    bench.settle()
    stored = [row for row in map(json.loads, bench.run("export").splitlines()) if row.get("type") == "message"]
    return {row["id"]: f"{row['session']}.{bisect_right(starts[row['session']], row['time'][:19])}" for row in stored}


def material_of(bench: Bench) -> list[str]:
    """Page by page, as an agent gets it."""
    pages = [bench.ask("learn")]
    pages += [bench.ask("learn", page=number) for number in range(2, pages[0]["pages"] + 1)]
    return [replies.material(page, f"offset={page['page']}", "call remember(notes, learned=true)") for page in pages]


def measure(
    person: str, sessions: list[Row], labels: list[Row], tokenizer: Tokenizer, out: Path | None
) -> list[object]:
    with fresh_bench(model="none") as bench:
        exchange_of = sweep_in(bench, sessions)
        made = [{exchange_of[id] for id in rule["sources"]} for rule in bench.ask("rules")["rules"]]
        pages = material_of(bench)
    material = "\n\n".join(pages)
    if out:
        (out / f"{person}.txt").write_text(material, "utf-8")
    labelled = [set(rule["said_at"]) for rule in labels]
    quoted = {exchange_of[id] for id in _ID.findall(material) if id in exchange_of}
    learned = sum(any(rule & preference for preference in made) for rule in labelled)
    true = sum(any(rule & preference for rule in labelled) for preference in made)
    size = (len(pages), len(material), len(tokenizer.encode(material).ids))
    return [person, len(labelled), learned, len(made), true, *size, sum(bool(rule & quoted) for rule in labelled)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--tokenizer", type=Path, help="a tokenizer.json; by default the embedding model's")
    parser.add_argument("--material", type=Path, help="a folder to write each person's material to")
    given = parser.parse_args()
    if not (vocabulary := given.tokenizer or next(MODELS.glob("*/snapshots/*/tokenizer.json"), None)):
        parser.error("no model has been downloaded yet, so give --tokenizer")
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    sessions = [json.loads(line) for line in lzma.decompress(given.histories.read_bytes()).splitlines()]
    rows = (
        measure(
            person, [each for each in sessions if each["person"] == person], own["rules"], tokenizer, given.material
        )
        for person, own in json.loads(given.labels.read_bytes()).items()
    )
    print_table(_COLUMNS, rows)


if __name__ == "__main__":
    main()
