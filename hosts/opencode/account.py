"""Which provider and account an OpenCode 1.x session ran under.

Each message names its provider, and nothing more. What the name stands for comes from layers of configuration and from
plugins, of which a reader can load only the person's own configuration. With any other layer in play, it waits.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from hosts.opencode.sessions import NAME, data_folder, row_in
from hosts.protocol import Environment
from hosts.shared.accounts import Account, Waits, read_or_empty, until_changed
from hosts.shared.databases import open_read_only, table_names
from hosts.shared.reading import dict_at, host_folder, object_in, text_at
from hosts.shared.variables import digest, matching
from plugin_core.events import Idle, Session, Transcript
from plugin_core.util.files import decode_text

MOMENT = Idle
"""At a prompt, its message is not in the database yet."""
_FOLDERS = r"XDG_(?:CONFIG|DATA|CACHE)_HOME"
_PROVIDERS_VARIABLES = {
    "amazon": r"AWS_\w+",
    "google": r"(?:GOOGLE|GEMINI|GCP|VERTEX)_\w+",
    "opencode": "OPENCODE_API_KEY",
}
"""By the first word of a provider's name. The others' variables begin with that word."""
_OTHER_LAYERS = re.compile(r"OPENCODE_(?:CONFIG\w*|AUTH_CONTENT|MODELS_(?:URL|PATH)|CONSOLE_TOKEN)")
_FILES = ("opencode.json", "opencode.jsonc")
_OUR_PLUGIN = "holdover.js"
_LISTS_PLUGINS = re.compile(r'"plugin"\s*:\s*\[\s*[^\s\]]')


def at_hook(environment: Environment, session: Session, parent: int) -> Account | None:
    if not session.transcript or not (used := _models_used(session.transcript)):
        return None
    own = _own_folder(environment)
    above = [Path(session.cwd), *Path(session.cwd).parents]
    extra = [folder / ".opencode" for folder in (*above, Path.home())]
    of_project = _configuration([*above, *extra])
    if '"provider"' in of_project or matching(_OTHER_LAYERS, environment):
        raise Waits("Its provider may come from a project's or an organisation's OpenCode configuration.")
    plugins = {path.name for folder in (own, *extra) for path in folder.glob("plugin*/*.[jt]s")} - {_OUR_PLUGIN}
    if plugins or _LISTS_PLUGINS.search(of_project + _configuration([own])):
        raise Waits("It ran with other OpenCode plugins, which can change the provider.")
    provider = used[-1][0]
    word = re.split(r"\W", provider)[0]
    names = [_FOLDERS, _PROVIDERS_VARIABLES.get(word, rf"{word.upper()}_\w+")]
    names += re.findall(r"\{env:(\w+)\}", _configuration([own]))
    return _described(matching(re.compile("|".join(names)), environment), provider)


def in_shell(environment: Environment) -> Account:
    raise Waits("OpenCode reads only its own sessions, so `llm` cannot name it.")


def from_transcript(transcript: Transcript) -> Account:
    raise Waits("OpenCode's record of a past session does not show which account it ran under.")


def confirm(account: Account, transcript: Transcript) -> None:
    if {provider for provider, _ in _models_used(transcript)} != {account.facts["provider"]}:
        raise Waits("It ran under more than one account.")


def as_it_is_now(account: Account) -> Account:
    return _described(account.variables, account.facts["provider"])


def own_variables(account: Account) -> Environment:
    return {}


def model_in(transcript: Transcript) -> str:
    return next((model for _, model in reversed(_models_used(transcript))), "")


def _described(variables: Mapping[str, str], provider: str) -> Account:
    own = _own_folder(variables)
    configuration = _configuration([own, Path.home() / ".opencode"]) + _text(own / "config.json")
    included = [_text(own / Path(name).expanduser()) for name in re.findall(r"\{file:([^{}\n]+)\}", configuration)]
    stored = dict_at(object_in(_text(data_folder(variables) / "auth.json")), provider)
    # Where a sign-in names its account, its tokens change with use.
    identity = next(filter(None, (text_at(stored, name) for name in ("key", "accountId", "refresh"))), "")
    facts = {
        "provider": provider,
        "configuration": digest("".join([configuration, *included])),
        "key": digest(identity),
    }
    return Account(NAME, f"your {provider} provider", variables, facts)


def _models_used(transcript: Transcript) -> list[tuple[str, str]]:
    """The provider and model of each reply, in order."""
    query = "SELECT data FROM message WHERE session_id = ? ORDER BY time_created"
    with open_read_only(transcript.path) as database:
        if "message" not in table_names(database) or row_in(database, "session_v2", transcript.session):
            raise Waits("OpenCode 2 cannot use its sign-in without saving a session.")
        replies = [object_in(str(row["data"])) for row in database.execute(query, [transcript.session])]
    return [(text_at(each, "providerID"), text_at(each, "modelID")) for each in replies if "providerID" in each]


def _own_folder(environment: Environment) -> Path:
    return host_folder(environment, "XDG_CONFIG_HOME", ".config") / "opencode"


def _configuration(folders: Iterable[Path]) -> str:
    return "".join(_text(folder / name) for folder in folders for name in _FILES)


@until_changed
def _text(path: Path) -> str:
    return decode_text(read_or_empty(path))
