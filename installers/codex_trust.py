"""Whether the user has trusted a hook in Codex. Trust is their consent, so it is only ever read here.

Codex keeps a hash of each trusted handler in config.toml, under the handler's place in hooks.json. Working it out
again needs no `codex` on the PATH, and the tests compare the outcome with the real program's.
"""

import hashlib
import json
import os
import re
from typing import Any, Literal

from hosts.shared.reading import dict_at
from installers.edits import Item
from installers.writer.entries import locate
from installers.writer.formats import Document, read_if_present

Trust = Literal["trusted", "untrusted", "modified", "disabled", "missing"]


def trust_in(hook: Item, config: dict[str, Any]) -> Trust:
    document = Document(hook.path, read_if_present(hook.path) or b"")
    if not (places := locate(document, hook)):
        return "missing"
    *_, group_number, _, handler_number = place = places[0]
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.keys[-1]).lower()
    # Codex resolves the symlinks in CODEX_HOME, but not those in ~/.codex.
    files = (str(hook.path), os.path.join(os.path.realpath(hook.path.parent), hook.path.name))
    states = [dict_at(config, "hooks", "state", f"{file}:{event}:{group_number}:{handler_number}") for file in files]
    if any(state.get("enabled") is False for state in states):
        return "disabled"
    hashes = [state["trusted_hash"] for state in states if "trusted_hash" in state]
    if _hash_of(event, document.get(place[:-2]), document.get(place)) in hashes:
        return "trusted"
    return "modified" if hashes else "untrusted"


def _hash_of(event: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    identity = {"event_name": event, "hooks": [{"async": False, **handler}]}
    if group.get("matcher") is not None and event not in ("user_prompt_submit", "stop"):  # These two take no matcher.
        identity["matcher"] = group["matcher"]
    canonical = json.dumps(identity, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"
