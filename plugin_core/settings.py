"""Settings: the environment over config.toml over the defaults."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.language.requests import REMEMBER_PATTERNS
from plugin_core.util.files import replace_file
from plugin_core.util.saved_text import decode

T = TypeVar("T")

_SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
# A regular expression may start with a bracket too, as in "[Nn]ote that".
_LIST = re.compile(r"""\[\s*+(?:"|'.*'\s*\]$|[\d\s,]*\]$)""")


def _setting(default: T, meaning: str) -> T:
    return field(default=default, metadata={"meaning": meaning})


@dataclass(frozen=True)
class ProjectSettings:
    """One `[projects."name"]` table."""

    capture: bool = True
    recall: bool = True
    aliases: tuple[str, ...] = ()
    workspace: str = ""
    """Projects that give the same name here share their lessons and rules."""


@dataclass(frozen=True)
class Settings:
    vault: str = _setting("vault", "The folder of notes and history. A relative path starts at holdover's home.")
    capture: bool = _setting(True, "Store conversations. What is said while this is off stays out for good.")
    recall: bool = _setting(True, "Give agents the brief, recalled memories and the checkpoint.")
    tool_recall: bool = _setting(True, "Also recall after the agent reads a file, or a command of its fails.")
    checks: bool = _setting(True, "Stop, remind or send back an agent at the moment that it would break a rule.")
    notices: bool = _setting(True, "Show you one line when a memory is given or a rule is learned.")
    recall_threshold: float = _setting(
        0.5, "How sure recall must be to speak at a prompt, from 0 to 1. Try 0.7 for quieter, 0.35 for more talkative."
    )
    project: str = _setting("", "Use this project whatever the folder. Meant for the environment.")
    remember_patterns: tuple[str, ...] = _setting(
        REMEMBER_PATTERNS, "A typed sentence that starts with one of these regular expressions becomes a note."
    )
    model: str = _setting(
        "Xenova/all-MiniLM-L6-v2",
        'A fastembed model; "ollama:NAME", "openai:NAME" or "voyage:NAME"; or "none" to search by keyword alone.',
    )
    model_url: str = _setting("", "The address of the model's service, where it is not the provider's usual one.")
    model_key_variable: str = _setting("", "The environment variable that holds that service's API key.")
    reranker: str = _setting("Xenova/ms-marco-MiniLM-L-6-v2", "For deep search: a fastembed cross-encoder or a folder.")
    learn: bool = _setting(
        False, "Have your own agent review finished sessions for rules, lessons and cards. It spends your plan or key."
    )
    llm: str = _setting(
        "",
        'One model that reviews all sessions, and serves ask and --reword: "openai:NAME", "anthropic:NAME", or '
        '"host:claude-code" or "host:codex", which spend your own plan. If empty, each host reviews its own sessions.',
    )
    llm_url: str = _setting("", "The address of its service, where it is not the provider's usual one.")
    llm_key_variable: str = _setting("", "The environment variable that holds that service's API key.")
    llm_window: float = _setting(0.0, "How many tokens it can read and write at once. With 0, holdover finds out.")
    llm_daily_tokens: float = _setting(200_000.0, "The most tokens that it may use in a day.")
    distil_after_seconds: float = _setting(900.0, "A session counts as finished after this long without a message.")
    fetch_private: bool = _setting(False, "Let agents ingest documents from private and loopback addresses.")
    idle_seconds: float = _setting(1800.0, "The worker exits after this long without work, once no session is open.")
    compact_at: float = _setting(0.0, "Compact at this share of the context window, where a host allows it. 0 is off.")
    gateway_users: tuple[str, ...] = _setting((), "Users of a chat gateway who get recall and capture.")
    server: str = _setting("", "The address of a `holdover serve` to use instead of this machine's own memory.")
    token: str = _setting("", "Your token for that server.")
    shared_projects: tuple[str, ...] = _setting((), "For `serve`: projects that all who hold a token have in common.")
    server_owners: tuple[str, ...] = _setting((), "For `serve`: who may change or forget others' shared conversations.")
    requests_per_minute: float = _setting(1200.0, "For `serve`: how many requests one person may make. 0 is any.")
    index_store: str = _setting("", 'For `serve`: keep the index at "s3://BUCKET/PREFIX" instead of on disk.')

    projects: Mapping[str, ProjectSettings] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    home: Home | None = field(default=None, compare=False)
    """The one that they were read from."""

    @property
    def project_override(self) -> str:
        """The project, where it is this process's environment that sets it."""
        return self.project if self.origins.get("project") == "HOLDOVER_PROJECT" else ""

    @property
    def reviews(self) -> bool:
        """Naming a model switches the review on too, unless `learn` says otherwise."""
        return self.learn or (bool(self.llm) and not self.has_decided_on_learning)

    @property
    def has_decided_on_learning(self) -> bool:
        return self.origins.get("learn", "default") != "default"

    def vault_path(self, home: Home) -> Path:
        return home.root / os.path.expanduser(self.vault or "vault")

    def captures(self, tables: tuple[str, ...]) -> bool:
        """`tables` names the `[projects]` tables that apply to a project."""
        return self.capture and all(self.projects[name].capture for name in tables)

    def recalls(self, tables: tuple[str, ...]) -> bool:
        return self.recall and all(self.projects[name].recall for name in tables)


MEANINGS: dict[str, str] = {each.name: each.metadata["meaning"] for each in fields(Settings) if each.metadata}
_PROJECT_SETTINGS = [each.name for each in fields(ProjectSettings)]


def load_settings(home: Home, environment: Mapping[str, str]) -> Settings:
    written = _read_config(home.config)
    tables = written.pop("projects", {})
    warnings = [_unknown(name, list(MEANINGS), home.config) for name in written if name not in MEANINGS]
    values: dict[str, Any] = {}
    origins = dict.fromkeys(MEANINGS, "default")
    for name in MEANINGS:
        variable = f"HOLDOVER_{name.upper()}"
        if environment.get(variable):
            origins[name] = variable
            values[name] = _checked(name, environment[variable], getattr(Settings, name), variable)
        elif name in written:
            origins[name] = home.config.name
            values[name] = _checked(name, written[name], getattr(Settings, name), home.config)
    projects = _project_settings(tables, home.config, warnings)
    return Settings(**values, projects=projects, origins=origins, warnings=tuple(warnings), home=home)


def parse_setting(name: str, text: str, for_project: bool = False) -> Any:
    """What someone typed for a setting, as the value that config.toml should hold."""
    known = _PROJECT_SETTINGS if for_project else list(MEANINGS)
    if (name := _plain(name)) not in known:
        if name in _PROJECT_SETTINGS:
            raise HoldoverError(f"{name} is a setting of one project. Add --project, with its name or its folder.")
        place = f"A project takes only {', '.join(known)}, and" if for_project else "holdover"
        raise HoldoverError(f"{place} has no setting named {name}.{_guess(name, known)}")
    value = _checked(name, text, getattr(ProjectSettings if for_project else Settings, name), "config.toml")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return list(value) if isinstance(value, tuple) else value


def save_setting(home: Home, name: str, value: Any, project: str | None = None) -> None:
    """Change one value in config.toml and keep the rest as the user wrote it."""
    import tomlkit

    with _editing(home.config) as table:
        if project is not None:
            table = table.setdefault(_as_spelled("projects", table), tomlkit.table(is_super_table=True))
            table = table.setdefault(project, {})
        table[_as_spelled(name, table)] = value


def remove_setting(home: Home, name: str, project: str | None = None) -> bool:
    """Whether it was there. A name that is no setting can be removed too, since that is how a typo is cleared."""
    with _editing(home.config) as table:
        if project is not None:
            table = table.get(_as_spelled("projects", table), {}).get(project, {})
        if (key := _as_spelled(name, table)) in table and not isinstance(table[key], dict):
            del table[key]
            return True
    if _plain(name) not in (known := list(MEANINGS) if project is None else _PROJECT_SETTINGS):
        raise HoldoverError(f"There is no setting named {name}.{_guess(name, known)}")
    return False


@contextmanager
def _editing(path: Path) -> Iterator[Any]:
    """The file as a tomlkit document, which is written back if it has changed."""
    import tomlkit

    _project_tables(_read_config(path).get("projects", {}), path)
    saved = decode(path.read_bytes() if path.exists() else b"")
    document = tomlkit.parse(saved.text)
    yield document
    if (text := tomlkit.dumps(document)) == saved.text:
        return
    try:
        if tomllib.loads(text) != document.unwrap():  # tomlkit can misplace a table among dotted keys.
            raise HoldoverError("Its layout would change other settings too, so edit it by hand.")
        replace_file(path, saved.rewritten(text))
    except (HoldoverError, tomllib.TOMLDecodeError) as error:
        raise HoldoverError(f"Cannot change {path}. {error}") from error


def commented_config() -> str:
    """A config.toml that explains every setting and changes none."""
    import tomlkit

    parts = ["# holdover's settings. Remove the # before a line to change it; HOLDOVER_<NAME> overrides it."]
    for name, meaning in MEANINGS.items():
        default = getattr(Settings, name)
        line = tomlkit.dumps({name: list(default) if isinstance(default, tuple) else default}).strip()
        parts.append(f"# {meaning}\n# {line}")
    parts.append(
        "# One table per project. Aliases are other remotes or folders that count as this project.\n"
        "# Projects that name the same workspace share their lessons and rules.\n"
        '# [projects."github.com/acme/shop"]\n# capture = true\n# recall = true\n# aliases = ["~/old/shop"]\n'
        '# workspace = "shop"'
    )
    return "\n\n".join(parts) + "\n"


def _read_config(path: Path) -> dict[str, Any]:
    try:
        saved = decode(content := path.read_bytes())
        values = tomllib.loads(saved.text)
        if not str(values).isascii():  # A garbled comment does no harm, but a garbled path names another folder.
            saved.checked_text(path)
            if not saved.is_unicode and any(decode(line).raw not in saved.raw for line in content.splitlines()):
                raise HoldoverError(f"Cannot read {path}: it mixes encodings. Save it as UTF-8.")
        return _with_plain_keys(values)
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, OSError, RecursionError) as error:
        cause = _hard_to_see(saved.text, str(error)) if isinstance(error, tomllib.TOMLDecodeError) else ""
        fix = "Correct it, or delete it to get the defaults."
        raise HoldoverError(f"Cannot read {path}: {error}.{cause} {fix}") from error


def _hard_to_see(text: str, error: str) -> str:
    """Names the character at fault if it may only look like the right one, as a pasted space or quote does."""
    if not (place := re.search(r"line (\d+), column (\d+)", error)):
        return ""
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    return "" if character.isascii() else f" That character is a {unicodedata.name(character, 'control code').lower()}."


def _plain(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _with_plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {_plain(key): value for key, value in table.items()}


def _as_spelled(name: str, table: Mapping[str, Any]) -> str:
    return next((key for key in table if _plain(key) == _plain(name)), _plain(name))


def _project_tables(tables: Any, path: Path) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise HoldoverError(f"In {path}, each project needs a table of its own, named as `holdover config` shows it.")
    return tables


def _project_settings(tables: Any, path: Path, warnings: list[str]) -> dict[str, ProjectSettings]:
    projects = {}
    for project, table in _project_tables(tables, path).items():
        values = {}
        for name, value in _with_plain_keys(table).items():
            if name in _PROJECT_SETTINGS:
                values[name] = _checked(name, value, getattr(ProjectSettings, name), path)
            else:
                warnings.append(_unknown(name, _PROJECT_SETTINGS, f'[projects."{project}"] in {path}'))
        projects[project] = ProjectSettings(**values)
    return projects


def _unknown(name: str, known: list[str], place: object) -> str:
    return f"{place} has no setting named {name}, so it is ignored.{_guess(name, known)}"


def _guess(name: str, known: list[str]) -> str:
    return "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1))


def _checked(name: str, value: Any, default: Any, origin: object) -> Any:
    try:
        converted = _converted(value, default)
        if name == "recall_threshold" and not 0 < converted <= 1:
            raise ValueError("use a number above 0 and up to 1, such as 0.5")
        for pattern in converted if name == "remember_patterns" else ():
            re.compile(pattern)
            re.compile(f"(?:{pattern.removeprefix('(?i)')})")  # As it is used. Other flags cannot go inside a group.
    except (ValueError, re.error) as error:
        raise HoldoverError(f"{name} in {origin} cannot be {value!r}: {error}.") from error
    return converted


def _converted(value: Any, default: Any) -> Any:
    """The value as the default's type. Text is accepted for every type, since the environment has nothing else."""
    if isinstance(default, bool):
        if (switch := _SWITCHES.get(str(value).strip().lower())) is None:
            raise ValueError("use true or false")
        return switch
    if isinstance(default, float):
        if not re.fullmatch(r"(?:\d*+\.)?\d++", str(value).strip()):
            raise ValueError("use a number that is not negative")
        return float(value)
    if isinstance(default, tuple):
        if isinstance(value, str):
            value = tomllib.loads(f"list = {value}")["list"] if _LIST.match(value) else [value]
        if not isinstance(value, list) or not all(isinstance(element, str | int) for element in value):
            raise ValueError('use a list such as ["one", "two"]')
        return tuple(str(element) for element in value)
    if not isinstance(value, str):
        raise ValueError("use text in quotes")
    return value.strip()
