"""The operations' results as text for a model."""

from typing import Any

from plugin_core.lifecycle import envelope
from plugin_core.text import clip, clip_middle

Data = dict[str, Any]


def hits(result: Data) -> str:
    lines = [f"{_label(hit)} {envelope.indented(clip(hit['match'], 400))}" for hit in result["hits"]]
    return envelope.wrap("\n\n".join(lines)) or "Nothing found. Try other words, or all_projects."


def item(result: Data) -> str:
    shown = result["messages"] or [result]
    return envelope.wrap(
        "\n\n".join(f"{_label(each)} {envelope.indented(clip_middle(each['text'], 20_000))}" for each in shown)
    )


def _label(item: Data) -> str:
    status = item["status"] + (f" by {item['superseded_by']}" if item["superseded_by"] else "")
    parts = (item["id"], item["time"][:10], item.get("role") or item["kind"], item["host"], item["project"] or "global")
    return f"[{' · '.join(filter(None, (*parts, status != 'current' and status)))}]"
