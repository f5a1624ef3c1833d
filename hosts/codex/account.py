"""Which provider and account a Codex session ran under.

The rollout names the provider and the ChatGPT account. What that name stands for is in the configuration, a profile or
the command line; a project's configuration cannot say. The shared daemon makes a session's requests as well as running
its hooks, so a hook's variables are the ones that count even when they are not those of the session's terminal.
"""

import base64
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from hosts.codex.files import codex_home, rows_in, session_meta
from hosts.codex.transcript import NAME
from hosts.protocol import Environment
from hosts.shared.accounts import Account, Waits, read_or_empty, server_of, until_changed
from hosts.shared.processes import arguments_of
from hosts.shared.reading import dict_at, last_rows, object_in, text_at
from hosts.shared.variables import digest, matching, sealed
from plugin_core.events import Prompt, Session, Transcript
from plugin_core.util.files import decode_text
from plugin_core.util.jsonl import Row

MOMENT = Prompt
_FOLDER, _KEY, _TOKEN = "CODEX_HOME", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"
_OPENAI = "openai"
_BUILT_IN = {
    _OPENAI: "OPENAI_ORGANIZATION|OPENAI_PROJECT",
    "ollama": r"CODEX_OSS_\w+",
    "lmstudio": r"CODEX_OSS_\w+",
    "amazon-bedrock": r"AWS_\w+",
}
"""The providers that need no definition, and the variables that each reads."""
_ADDRESSES = ("openai_base_url", "chatgpt_base_url")
_CHOOSES_PROVIDER = re.compile(
    r"(?:-c=?|--config=)?\s*(?:model_providers\b|\w+_base_url\s*=|profiles?\b[\w.-]*\s*=|cli_auth_credentials_store)"
    r"|--ignore-user-config"
)
_TAIL_BYTES = 2**18
_SIGN_IN = "your ChatGPT sign-in"
_UNSEEN = {"sign-in": ""}
_UNCLEAR = "Codex's transcript does not show which account it ran under."


@dataclass(frozen=True)
class _Origin:
    provider: str
    owner: str
    """Who was signed in to ChatGPT when it began, whatever the provider."""


def at_hook(environment: Environment, session: Session, parent: int) -> Account | None:
    # An --ephemeral run has no transcript, and is not captured.
    if not session.transcript or (arguments := arguments_of("codex", parent)) is None:
        return None
    if any(map(_CHOOSES_PROVIDER.match, arguments)):
        raise Waits("Its provider was defined on the command line.")
    if not {"exec", "e"} & set(arguments):
        environment = _without_key(environment)
    return _account(environment, _origin(session.transcript.path).provider, _profile_in(arguments))


def in_shell(environment: Environment) -> Account:
    provider = text_at(_configuration(codex_home(environment), ""), "model_provider") or _OPENAI
    return _account(_without_key(environment) | _dotenv(codex_home(environment) / ".env"), provider, "")


def from_transcript(transcript: Transcript) -> Account:
    """A provider's name may have stood for any address. Only ChatGPT's own service reports a plan's limits."""
    origin = _origin(transcript.path)
    folder = next((each.parent for each in transcript.path.parents if each.name.endswith("sessions")), None)
    if origin.provider != _OPENAI or not (origin.owner and folder and _shows_a_plan(transcript.path)):
        raise Waits(_UNCLEAR)
    if any(name in _toml(profile) for profile in folder.glob("*.config.toml") for name in _ADDRESSES):
        raise Waits(_UNCLEAR)  # It may have run with that profile, through a gateway that passes the limits on.
    facts = {"provider": _OPENAI, "sign-in": origin.owner}
    return Account(NAME, _SIGN_IN, _folder_variable(folder), facts)


def confirm(account: Account, transcript: Transcript) -> None:
    """The daemon may go on with a sign-in that the files no longer show."""
    origin, owner = _origin(transcript.path), account.facts.get("sign-in")
    if owner == "":
        raise Waits("Codex keeps its sign-in where holdover cannot see whose it is.")
    if origin.provider != account.facts["provider"] or (owner and origin.owner and origin.owner != owner):
        raise Waits(_UNCLEAR)


def as_it_is_now(account: Account) -> Account:
    return _described(account.variables, account.facts["provider"], account.facts.get("profile", ""))


def own_variables(account: Account) -> Environment:
    return _dotenv(codex_home(account.variables) / ".env")


def model_in(transcript: Transcript) -> str:
    turns = [row for row in _late_rows(transcript.path, b'"turn_context"', 2**24) if row.get("type") == "turn_context"]
    return text_at(turns[-1], "payload", "model") if turns else ""


def _account(environment: Environment, provider: str, profile: str) -> Account:
    folder = codex_home(environment)
    definition = dict_at(_configuration(folder, profile), "model_providers", provider)
    named = [definition.get("env_key"), *dict_at(definition, "env_http_headers").values()]
    names = [_BUILT_IN.get(provider, ""), *(re.escape(name) for name in named if isinstance(name, str))]
    if _uses_sign_in(provider, definition):
        names += [_KEY, _TOKEN]
    variables = matching(re.compile("|".join(names)), environment) | _folder_variable(folder)
    return _described(variables, provider, profile)


def _described(variables: Mapping[str, str], provider: str, profile: str) -> Account:
    folder = codex_home(variables)
    configuration = _configuration(folder, profile)
    definition = dict_at(configuration, "model_providers", provider)
    if provider not in _BUILT_IN and not definition:
        raise Waits("Its provider is not in Codex's configuration.")
    label, facts = f"your {provider} provider", {"provider": provider} | ({"profile": profile} if profile else {})
    if _uses_sign_in(provider, definition):
        definition = definition | {name: configuration[name] for name in _ADDRESSES if name in configuration}
        if _KEY not in variables and _TOKEN not in variables:
            is_in_file = configuration.get("cli_auth_credentials_store", "file") in ("file", "auto")
            facts |= _stored_sign_in(folder / "auth.json") if is_in_file else _UNSEEN
        label = _SIGN_IN if "sign-in" in facts else "your OpenAI key"
    if definition:
        facts["definition"] = digest(json.dumps(definition, sort_keys=True, default=str))
    # Codex reads its .env over the variables that it is given.
    overriding = {name: sealed(name, value) for name, value in _dotenv(folder / ".env").items() if name in variables}
    url = next(filter(None, (text_at(definition, name) for name in ("base_url", *_ADDRESSES))), "")
    return Account(NAME, server_of(url) if url else label, {**variables, **overriding}, facts)


def _without_key(environment: Environment) -> dict[str, str]:
    """Only `codex exec` reads it, so it must not take the place of the sign-in that other modes use."""
    return {name: value for name, value in environment.items() if name != _KEY}


def _uses_sign_in(provider: str, definition: Mapping[str, Any]) -> bool:
    return provider == _OPENAI or bool(definition.get("requires_openai_auth"))


@until_changed
def _stored_sign_in(path: Path) -> dict[str, str]:
    stored = object_in(read_or_empty(path))
    if (key := text_at(stored, "OPENAI_API_KEY")) and stored.get("auth_mode") != "chatgpt":
        return {"stored key": digest(key)}
    with suppress(IndexError, ValueError):
        claims = base64.urlsafe_b64decode(text_at(stored, "tokens", "id_token").split(".")[1] + "==")
        auth = dict_at(json.loads(claims), "https://api.openai.com/auth")
        workspace = text_at(stored, "tokens", "account_id") or text_at(auth, "chatgpt_account_id")
        return {"sign-in": _owner(workspace, text_at(auth, "chatgpt_user_id") or text_at(auth, "user_id"))}
    return _UNSEEN


@until_changed
def _dotenv(path: Path) -> dict[str, str]:
    lines = decode_text(read_or_empty(path))
    return dict(re.findall(r"""(?m)^(?:export )?(\w+)=["']?(.*?)["']?[ \t\r]{0,80}+$""", lines))


def _owner(workspace: str, user: str) -> str:
    return digest(f"{workspace} {user}") if workspace else ""


def _folder_variable(folder: Path) -> dict[str, str]:
    return {} if folder == codex_home({}) else {_FOLDER: str(folder)}


def _profile_in(arguments: list[str]) -> str:
    apart = [value for flag, value in pairwise(arguments) if flag in ("-p", "--profile")]
    joined = [found[1] for each in arguments if (found := re.fullmatch(r"(?:--profile=|-p=?)([\w.-]+)", each))]
    return str([*apart, *joined, ""][0])


def _configuration(folder: Path, profile: str) -> dict[str, Any]:
    base = _toml(folder / "config.toml")
    return _merged(base, _toml(folder / f"{profile}.config.toml")) if profile else base


def _merged(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    return base | {
        name: _merged(dict_at(base, name), value) if isinstance(value, dict) else value for name, value in layer.items()
    }


@until_changed
def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(read_or_empty(path)))
    except ValueError as error:
        raise Waits("Codex's configuration cannot be read.") from error


@until_changed
def _origin(transcript: Path) -> _Origin:
    meta = session_meta(transcript)
    if not (provider := text_at(meta, "model_provider")):
        raise Waits(_UNCLEAR)
    return _Origin(provider, _owner(text_at(meta, "creator_account_id"), text_at(meta, "creator_user_id")))


@until_changed
def _shows_a_plan(transcript: Path) -> bool:
    limits = (dict_at(row, "payload", "rate_limits") for row in _late_rows(transcript, b'"rate_limits"', _TAIL_BYTES))
    return any(each.get("plan_type") or each.get("primary") or each.get("credits") for each in limits)


def _late_rows(transcript: Path, holding: bytes, tail_bytes: int) -> Iterable[Row]:
    return rows_in(transcript) if transcript.suffix == ".zst" else last_rows(transcript, holding, tail_bytes)
