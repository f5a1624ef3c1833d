"""Which provider and account a Claude Code session ran under.

A hook's variables include those from every settings file and from `--settings`, but some keys are hidden from hooks.
The transcript says what kind of provider and credential each request used, and whose sign-in. The two must agree.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hosts.claude_code.transcript import NAME
from hosts.protocol import Environment
from hosts.shared.accounts import Account, Waits, read_or_empty, server_of, until_changed
from hosts.shared.processes import arguments_of
from hosts.shared.reading import dict_at, host_folder, last_rows, object_in, text_at
from hosts.shared.variables import digest, matching
from plugin_core.events import Prompt, Session, Transcript
from plugin_core.util.jsonl import parse_row

MOMENT = Prompt
_FOLDER, _KEY, _URL = "CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
_CLOUD = re.compile(r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|ANTHROPIC_AWS|MANTLE|GATEWAY)")
_DIRECT = re.compile(rf"{_FOLDER}|CLAUDE_CODE_OAUTH_TOKEN|CLAUDE_SECURESTORAGE_CONFIG_DIR|ANTHROPIC_(?!\w*MODEL)\w+")
_THROUGH_A_CLOUD = re.compile(
    rf"{_DIRECT.pattern}|{_CLOUD.pattern}|CLAUDE_CODE_SKIP_\w{{1,80}}_AUTH"
    r"|(?:AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX)_\w+|CLOUD_ML_REGION"
)
_CREDENTIALS = (_KEY, "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_OWN_ADDRESS = "https://api.anthropic.com"
_KEY_ENDING = 20
"""How much of a key Claude Code keeps, to remember the person's answer about it."""
_SIGN_IN = "your Claude sign-in"
_DECLINED = "It would take an API key that you declined in Claude Code."
_UNCLEAR = "Claude Code's transcript does not show which account it ran under."


@dataclass(frozen=True)
class _Routes:
    """What a transcript says of its requests."""

    providers: frozenset[str]
    credentials: frozenset[str]
    owners: frozenset[str]


def at_hook(environment: Environment, session: Session, parent: int) -> Account:
    project = Path(environment.get("CLAUDE_PROJECT_DIR") or os.devnull) / ".claude"
    own = _helpers(_folder(environment) / "settings.json")
    if any(_helpers(project / name).items() - own.items() for name in ("settings.json", "settings.local.json")):
        raise Waits("Its key came from a project's own command, which holdover does not run.")
    if own and any(each.startswith("--setting") for each in arguments_of("claude", parent) or ()):
        raise Waits("Its provider may have been chosen on the command line.")
    if _cloud_in(environment) and _is_on(environment.get("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "")):
        raise Waits("Claude Code hid its cloud credentials from hooks, so its account is unknown.")
    if environment.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli":
        return _account(_without_unapproved_key(environment))
    # With no terminal, Claude Code uses a key whatever the person has answered.
    if _answer_about_key(environment) == "rejected":
        raise Waits(_DECLINED)
    return _account(environment)


def in_shell(environment: Environment) -> Account:
    return _account(_without_unapproved_key({**environment, **_variables_in(_folder(environment))}))


def from_transcript(transcript: Transcript) -> Account:
    """Only a sign-in leaves its identity there. One gateway or key looks like any other."""
    routes, folder = _routes(transcript.path), transcript.path.parents[2]
    if routes.providers != {"anthropic"} or routes.credentials != {"login"} or len(routes.owners) != 1:
        raise Waits(_UNCLEAR)
    variables = {} if folder == _folder({}) else matching(_DIRECT, {_FOLDER: str(folder)})
    return Account(NAME, _SIGN_IN, variables, {"sign-in": min(routes.owners)})


def confirm(account: Account, transcript: Transcript) -> None:
    if account.facts.get("sign-in") == "":
        raise Waits(_UNCLEAR)
    if not (routes := _routes(transcript.path)).providers:  # Earlier releases record none, so the hooks' word stands.
        return
    is_direct = _URL not in account.variables and not _cloud_in(account.variables)
    if "sign-in" in account.facts:
        agrees = routes.owners == {account.facts["sign-in"]} and routes.credentials == {"login"}
    else:
        agrees = not routes.owners and ("login" not in routes.credentials or _CREDENTIALS[2] in account.variables)
    if not agrees or len(routes.providers) > 1 or is_direct != ("anthropic" in routes.providers):
        raise Waits(_UNCLEAR)


def as_it_is_now(account: Account) -> Account:
    ending = account.facts.get("key ending", "")
    if ending in map(digest, _answers(account.variables, "rejected")):
        raise Waits(_DECLINED)
    return _described(account.variables, ending, "helpers" in account.facts)


def own_variables(account: Account) -> Environment:
    return _variables_in(_folder(account.variables))


def model_in(transcript: Transcript) -> str:
    rows = last_rows(transcript.path, b'"assistant"')
    names = [text_at(row, "requestedModel") or text_at(row, "message", "model") for row in rows]
    return next((name for name in reversed(names) if name and name != "<synthetic>"), "")


def sign_in_settings(account: Account) -> dict[str, Any]:
    """The few of the person's settings that a run needs to reach this account."""
    path = _folder(account.variables) / "settings.json"
    return (_helpers(path) if "helpers" in account.facts else {}) | {
        name: value for name, value in _json(path).items() if name == "modelOverrides"
    }


def _account(environment: Environment) -> Account:
    variables = matching(_THROUGH_A_CLOUD if _cloud_in(environment) else _DIRECT, environment)
    if variables.get(_URL, "").rstrip("/") == _OWN_ADDRESS:
        del variables[_URL]
    ending = digest(key[-_KEY_ENDING:]) if (key := environment.get(_KEY)) else ""
    return _described(variables, ending, may_use_helpers=True)


def _described(variables: Mapping[str, str], key_ending: str, may_use_helpers: bool) -> Account:
    helpers = _helpers(_folder(variables) / "settings.json") if may_use_helpers else {}
    if not (cloud := _cloud_in(variables)):
        helpers = {name: command for name, command in helpers.items() if name == "apiKeyHelper"}
    facts = {"helpers": digest(json.dumps(helpers))} if helpers else {}
    if key_ending:
        facts["key ending"] = key_ending
    if cloud and cloud != "Gateway":
        label = f"your {cloud} account"
    elif helpers or any(name in variables for name in _CREDENTIALS):
        label = "your Anthropic key"
    else:
        label, facts["sign-in"] = _SIGN_IN, _owner(_state(variables).get("oauthAccount"))
    return Account(NAME, server_of(variables[_URL]) if _URL in variables else label, variables, facts)


def _without_unapproved_key(environment: Environment) -> Environment:
    """On a terminal, Claude Code asks before it uses a key. One that it has yet to ask about yields to a sign-in."""
    answer = _answer_about_key(environment)
    if answer == "approved" or not (answer or _owner(_state(environment).get("oauthAccount"))):
        return environment
    return {name: value for name, value in environment.items() if name != _KEY}


def _answer_about_key(environment: Environment) -> str:
    ending = environment.get(_KEY, "")[-_KEY_ENDING:]
    return next((answer for answer in ("rejected", "approved") if ending in _answers(environment, answer)), "")


def _answers(environment: Environment, answer: str) -> list[str]:
    endings = dict_at(_state(environment), "customApiKeyResponses").get(answer)
    return [each for each in endings if each and isinstance(each, str)] if isinstance(endings, list) else []


def _cloud_in(environment: Environment) -> str:
    chosen = (_CLOUD.fullmatch(name) for name, value in environment.items() if _is_on(value))
    return next((found[1].replace("_", " ").title() for found in chosen if found), "")


def _is_on(value: str) -> bool:
    return value.lower() in ("1", "true", "yes", "on")


def _owner(record: Any) -> str:
    account, organisation = text_at(record, "accountUuid"), text_at(record, "organizationUuid")
    return digest(f"{account} {organisation}") if account else ""


def _folder(environment: Environment) -> Path:
    return host_folder({_FOLDER: environment.get(_FOLDER, "")}, _FOLDER, ".claude")


def _variables_in(folder: Path) -> dict[str, str]:
    return {name: str(value) for name, value in dict_at(_json(folder / "settings.json"), "env").items()}


def _helpers(settings: Path) -> dict[str, str]:
    values = _json(settings)
    return {name: command for name in _HELPERS if (command := text_at(values, name))}


def _state(environment: Environment) -> dict[str, Any]:
    return _sign_in_state((_folder(environment) if environment.get(_FOLDER) else Path.home()) / ".claude.json")


@until_changed
def _json(path: Path) -> dict[str, Any]:
    return object_in(read_or_empty(path))


@until_changed
def _sign_in_state(path: Path) -> dict[str, Any]:
    """The file runs to megabytes and changes all the time, and a prompt is waiting. So only two values are parsed."""
    content, state = read_or_empty(path), {}
    for name in ("oauthAccount", "customApiKeyResponses"):
        if (start := content.find(mark := f'"{name}":'.encode())) >= 0:
            with suppress(ValueError):
                value = content[start + len(mark) : start + 2**16].decode(errors="replace").lstrip()
                state[name] = json.JSONDecoder().raw_decode(value)[0]
    return state


@until_changed
def _routes(transcript: Path) -> _Routes:
    with transcript.open("rb", buffering=2**20) as file:
        lines = {line for line in file if len(line) < 1_000 and (b"request-route" in line or b"session-owner" in line)}
    rows = [row for line in lines if (row := parse_row(line))]
    routes = [row for row in rows if row.get("type") == "api-request-route"]
    owners = [row for row in rows if row.get("type") == "session-owner"]
    credentials = {text_at(row, "credential") for row in routes}
    if credentials == {"key"} and any(row.get("via") == "console" for row in owners):  # That sign-in makes a key.
        credentials = {"login"}
    providers = frozenset(text_at(row, "provider") for row in routes)
    return _Routes(providers, frozenset(credentials), frozenset(map(_owner, owners)))
