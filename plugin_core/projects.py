"""Which project a folder belongs to. Git's files are read directly, since hooks may run with an empty PATH."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from plugin_core.checkouts import Checkouts, Tenure
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.records import GLOBAL, Item, Note
from plugin_core.settings import Settings, load_settings

_REMOTE_SECTION = re.compile(r'^[ \t]*\[remote "([^"]+)"\]([^\[]*)', re.MULTILINE | re.IGNORECASE)
_URL_LINE = re.compile(r'^[ \t]*url[ \t]*=[ \t]*+"?([^"\r\n]*[^"\s])"?[ \t\r]*$', re.MULTILINE | re.IGNORECASE)
_URL = re.compile(r"[a-z+]+://(?:[^/]*@)?+([^/:]+)(?::\d*)?/([^?#]+).*", re.IGNORECASE)
_SCP_STYLE = re.compile(r"(?:[^/@]*@)?([^/:\\]{2,}):(?!//)(.+)")
_MOST_CLONES_OF_CLONES = 4


@dataclass(frozen=True)
class Project:
    name: str
    aliases: tuple[str, ...] = ()
    """Other names that its memories may be filed under, such as an earlier remote or folder."""
    config_tables: tuple[str, ...] = ()
    """The `[projects]` tables whose switches hold for it: its own, and those of the folders around it."""

    everywhere: str = GLOBAL
    """Where the user's global notes are filed."""
    tenures: tuple[Tenure, ...] = ()
    """Who else has had its names. Not all that is filed under those is its own."""
    workspace: tuple["Project", ...] = ()
    """The other projects whose lessons and rules it is given. Nothing is saved or forgotten there on its behalf."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def personal_name(self) -> str:
        """For what each person has of their own in it, such as the recall log, even where several share it."""
        own = f"{self.everywhere}/" if self.everywhere else ""
        return next(name for name in self.names if name.startswith(own))

    @property
    def scope(self) -> tuple[str, ...]:
        """Where its own memories are filed, and the person's global notes."""
        return (self.everywhere, *self.names)

    @property
    def workspace_names(self) -> tuple[str, ...]:
        return tuple(name for other in self.workspace for name in other.names if name not in self.names)

    def is_told(self, item: Item) -> bool:
        """Whether a session here may be told it unasked."""
        is_shared = isinstance(item, Note) and item.holds_in_workspace and item.project in self.workspace_names
        return is_shared or item.project in self.scope

    def source_of(self, item: Item) -> str:
        """For an item from elsewhere in the workspace, that repository's short name. Otherwise nothing."""
        others = (other.name for other in self.workspace if item.project in other.names)
        return "" if item.project in self.names else "/".join(re.split(r"[/\\]", next(others, ""))[-2:])


def project_at(folder: str, settings: Settings) -> Project:
    """The normalised remote, else the repository's main folder, else the folder. The settings can overrule each."""
    if settings.project:
        return _configured([settings.project], None, settings)
    place = Path(os.path.realpath(folder or Path.home()))
    git, checkouts = _common_git_folder(place), _checkouts(settings)
    names = _names_of_repository(git, checkouts) if git else checkouts.names_of_folder(place)
    return _configured(names, place, settings, _checkouts(settings).tenures(names[0]))  # With what was just seen.


def project_of_session(folder: str, override: str, home: Home, settings: Settings, remote: str = "") -> Project:
    """For a session that is not the caller's own. `HOLDOVER_PROJECT` holds only for the one started with it."""
    if override or settings.project_override:
        settings = replace(settings, project=override or load_settings(home, {}).project)
    if (name := normalise_remote(remote)) and not settings.project and not os.path.isdir(folder):
        return _configured([name], Path(folder) if folder else None, settings)  # The folder is gone.
    return project_at(folder, settings)


def project_given(given: str | None, folder: str, known: list[str], settings: Settings) -> Project:
    """The project that someone in `folder` means by a name, the end of a name, or a path. By default, their own."""
    if not given:
        return project_at(folder, settings)
    if names_a_folder(given):
        return project_at(os.path.join(folder, os.path.expanduser(given)), replace(settings, project=""))
    name = normalise_remote(given) if "://" in given or "@" in given else given
    checkouts = _checkouts(settings)
    name = whole_name(name or given, list(dict.fromkeys([*known, *checkouts.renamed()])))
    return _configured(checkouts.with_former_names([name]), None, settings, checkouts.tenures(name))


def tables_around(folder: str, settings: Settings) -> tuple[str, ...]:
    """The `[projects]` tables that hold for a folder by its path alone. It is not recorded as a checkout."""
    return _by_tables([place := os.path.realpath(folder)], Path(place), settings).config_tables


def own_tables(project: Project) -> list[str]:
    """The `[projects]` tables that name it, as against a folder around it."""
    tables = project.config_tables
    return [
        table for table in tables if any(ends_with(name, table) or name == _canonical(table) for name in project.names)
    ]


def names_a_folder(given: str) -> bool:
    return os.path.isabs(os.path.expanduser(given)) or given.startswith(".")


def whole_name(given: str, known: Sequence[str]) -> str:
    """The known project whose name ends so, or else the name as it was given."""
    endings = [each for each in known if ends_with(each, given)]
    if given not in known and len(endings) > 1:
        raise HoldoverError(f"{given} could be {' or '.join(endings)}. Give the whole name.")
    return endings[0] if len(endings) == 1 else given


def ends_with(project: str, given: str) -> bool:
    return f"/{project.lower()}".endswith(f"/{given.lower()}")


def is_in_repository(folder: str) -> bool:
    return _common_git_folder(Path(os.path.realpath(folder))) is not None


def same_repository(one: str, other: str) -> bool:
    return _common_git_folder(Path(os.path.realpath(one))) == _common_git_folder(Path(os.path.realpath(other)))


def top_of(folder: Path) -> Path | None:
    """The top of the working tree that the folder is in. A home folder under git holds dotfiles, and is none."""
    home = Path(os.path.realpath(Path.home()))
    return next((each for each in (folder, *folder.parents) if each != home and _git_folder_in(each)), None)


def folder_in_repository(folder: Path) -> str:
    """Its path from the top of the working tree. Empty at the top, and outside any."""
    top = top_of(folder)
    return folder.relative_to(top).as_posix() if top and top != folder else ""


def branch_at(folder: Path) -> str:
    """Empty if none is checked out."""
    if not (top := top_of(folder)):
        return ""
    git = top / _read(top / ".git").removeprefix("gitdir:").strip() if (top / ".git").is_file() else top / ".git"
    return _read(git / "HEAD").strip().partition("ref: refs/heads/")[2].removeprefix(".invalid")  # As with reftables.


def is_default_branch(name: str) -> bool:
    """One that unrelated pieces of work share, so that being on it says nothing. No branch at all counts as one."""
    return name in ("", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "default")


def checkout_of(folder: Path) -> Path:
    """The top of the working tree that the folder is in, or else the folder. A home folder is not a project's."""
    home = Path(os.path.realpath(Path.home()))
    top = top_of(folder) or folder
    if home.is_relative_to(top):
        raise HoldoverError(f"{top} is not a project's folder. Start the agent in one.")
    return top


def normalise_remote(url: str) -> str | None:
    """`host/owner/repo` for every spelling of one network remote, without credentials. None for a local path."""
    match = _URL.fullmatch(url.strip()) or _SCP_STYLE.fullmatch(url.strip())
    return f"{match[1]}/{match[2].strip('/').removesuffix('.git')}".lower() if match else None


def _checkouts(settings: Settings) -> Checkouts:
    return Checkouts(settings.home, settings.vault_path(settings.home) if settings.home else None)


def workspace_name(project: Project, settings: Settings) -> str:
    """Empty if it is in none."""
    return next(filter(None, (settings.projects[table].workspace.casefold() for table in project.config_tables)), "")


def _configured(names: list[str], place: Path | None, settings: Settings, tenures: Sequence[Tenure] = ()) -> Project:
    project = _by_tables(names, place, settings, tenures)
    if not (workspace := workspace_name(project, settings)):
        return project
    members = {each.name: each for each in _members_of(workspace, settings) if each.name not in project.names}
    return replace(project, workspace=tuple(members.values()))


def _members_of(workspace: str, settings: Settings) -> Iterator[Project]:
    """A table may name one outright, or stand for checkouts by the end of their names or a folder around them."""
    checkouts = _checkouts(settings)
    tables = [_canonical(name) for name, table in settings.projects.items() if table.workspace.casefold() == workspace]
    places: dict[str, Path | None] = {}
    for table in tables:
        known: dict[str, Path | None] = {
            name: Path(folder)
            for name, folder in checkouts.folders()
            if ends_with(name, table) or name == table or f"{folder}{os.sep}".startswith(f"{table}{os.sep}")
        }
        places |= known or {table: places.get(table) or (Path(table) if os.path.isabs(table) else None)}
    for name, place in places.items():
        member = _by_tables(checkouts.with_former_names([name]), place, settings, checkouts.tenures(name))
        if workspace_name(member, settings) == workspace:  # A closer table may put it in another.
            yield member


def _by_tables(names: list[str], place: Path | None, settings: Settings, tenures: Sequence[Tenure] = ()) -> Project:
    """Apply `[projects]` tables. A folder there stands for all that is below it, and the closest match wins.

    Only aliases rename. Otherwise pausing a folder of several clients' repositories would make them one project.
    """
    enclosing = [str(folder) for folder in (place, *place.parents)] if place else []
    tables = {name: [_canonical(each) for each in (name, *table.aliases)] for name, table in settings.projects.items()}
    matching = [name for each in (*names, *enclosing) for name in tables if each == name or each in tables[name]]
    if renaming := next((name for name in matching if settings.projects[name].aliases), None):
        names = list(dict.fromkeys([renaming, *names, *tables[renaming]]))
        tenures = [each for each in tenures if each.name not in tables[renaming]]  # The person says that they are one.
    # Whoever switches off "acme/shop" must not be captured all the same for want of "github.com/".
    matching += [name for name in tables for each in names if ends_with(each, name)]
    return Project(names[0], tuple(names[1:]), tuple(dict.fromkeys(matching)), tenures=tuple(tenures))


def _canonical(name: str) -> str:
    expanded = os.path.expanduser(name)
    return os.path.realpath(expanded) if os.path.isabs(expanded) else normalise_remote(name) or name.lower()


def _names_of_repository(git: Path, checkouts: Checkouts, sources_left: int = _MOST_CLONES_OF_CLONES) -> list[str]:
    """Best name first. A clone of a local repository is the same project as its source."""
    upstream: list[str] = []
    if (url := _remote_url(git)) and (remote := normalise_remote(url)):
        upstream = [remote]
    elif url and sources_left:
        root = git.parent if git.name == ".git" else git
        source = Path(os.path.realpath(root / (unquote(url.removeprefix("file://")) if "://" in url else url)))
        source = _git_folder_in(source) or source
        if not os.path.exists(source / "HEAD"):
            upstream = [str(source.parent if source.name == ".git" else source)]
        elif source != git:
            upstream = _names_of_repository(source, checkouts, sources_left - 1)
    return checkouts.names_of_repository(git, upstream, lambda folder: _common_git_folder(folder) == git)


def _common_git_folder(place: Path) -> Path | None:
    home = Path(os.path.realpath(Path.home()))
    for folder in (place, *place.parents):
        # A home folder under git holds dotfiles. It does not make everything below it one project.
        if folder == home != place:
            break
        if git := _git_folder_in(folder):
            return git
    return None


def _git_folder_in(folder: Path) -> Path | None:
    if not os.path.exists(git := folder / ".git"):
        return None
    if os.path.isfile(git):  # A worktree or a submodule.
        git = folder / _read(git).removeprefix("gitdir:").strip()
    # Sandboxes leave an empty .git in folders such as /tmp, to mount something over it.
    is_repository = os.path.exists(git / "HEAD") or os.path.exists(git / "config")
    return Path(os.path.realpath(git / _read(git / "commondir").strip())) if is_repository else None


def _remote_url(git: Path) -> str | None:
    sections = _REMOTE_SECTION.findall(_read(git / "config"))
    urls = {name: url[1] for name, body in sections if (url := _URL_LINE.search(body))}
    return urls.get("origin") or next(iter(urls.values()), None)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""
