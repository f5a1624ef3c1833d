"""From a file, a URL or an llms.txt to document notes."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import urldefrag, urljoin, urlsplit

from plugin_core.calls.results import Described
from plugin_core.errors import HoldoverError
from plugin_core.network.fetch import MAX_BYTES, fetch
from plugin_core.projects import checkout_of
from plugin_core.redaction import redact
from plugin_core.util.files import read_limited
from plugin_core.util.saved_text import decode
from plugin_core.util.text import one_line

Ask = Callable[..., dict[str, Any]]

MAX_LISTED_PAGES = 50
_LISTING_SECONDS = 180.0
_LISTED_LINK = re.compile(r"^[ \t]*[-*] +\[[^\]\n]{0,300}\]\(([^)\s]{1,2000})\)", re.MULTILINE)
_HEADING = re.compile(r"^# +(.+)$", re.MULTILINE)
_UNREAD_TAGS = ["title", "script", "style", "noscript", "template", "svg", "nav", "footer"]
_MARKDOWN_STYLE: dict[str, Any] = {"heading_style": "atx", "bullets": "-", "wrap": True, "wrap_width": None}
# Escapes and emphasis marks would change identifiers such as max_rows, and could hide a secret from redaction.
_MARKDOWN_STYLE |= {"escape_underscores": False, "escape_asterisks": False, "strip": ["b", "strong", "i", "em", "code"]}


class Fetched(TypedDict, total=False):
    """One that failed has only its `location` and an `error`."""

    location: str
    id: str
    title: str
    outcome: str
    error: str


@dataclass(frozen=True)
class Reach:
    """Where the one who asks may read. A person may read anywhere; an agent, which a web page can steer, may not."""

    folder: Path
    """Relative paths start here."""
    confined: bool
    """Files must be inside the folder's project."""
    private: bool


def ingest(ask: Ask, location: str, reach: Reach, project: str | None = None) -> Iterator[Fetched]:
    """The result for each document as it is kept. A page of an llms.txt that fails gives an "error" and no more."""
    if "://" not in location:
        yield _keep(ask, *_read_file(location, reach), project)
        return
    # A listed page or a redirect is not the person's choice, so it stays public unless it is on the host they named.
    private_hosts = frozenset([urlsplit(location).hostname or ""] if reach.private else [])
    title, text, url = _read_url(location, private_hosts)
    yield _keep(ask, location, title, text, project)
    if urlsplit(location).path.endswith("/llms.txt"):
        listed = list(dict.fromkeys(urldefrag(urljoin(url, link)).url for link in _LISTED_LINK.findall(text)))
        deadline = time.monotonic() + _LISTING_SECONDS
        for number, page in enumerate(listed):
            if number >= MAX_LISTED_PAGES or time.monotonic() > deadline:
                left_out = len(listed) - number
                yield {"location": location, "error": f"{left_out} more pages were left out. Ingest them by URL."}
                return
            try:
                yield _keep(ask, page, *_read_url(page, private_hosts)[:2], project)
            except HoldoverError as error:
                yield {"location": redact(page), "error": str(error)}


def refresh(ask: Ask, id: str | None, reach: Reach, project: str | None = None) -> Iterator[Fetched]:
    """Read one document again, or all of the project's. One that cannot be read keeps its old text."""
    done = set()
    for document in [ask("read", id=id)] if id else _documents(ask, project):
        if not (location := document.get("location")) and id:
            raise HoldoverError(f"{document['id']} was not ingested from a file or a URL, so there is nothing to read.")
        if not location or location in done:
            continue
        try:
            for result in ingest(ask, location, reach, document["project"]):
                done.add(result["location"])
                yield result
        except HoldoverError as error:
            yield {"location": location, "error": str(error)}


def _documents(ask: Ask, project: str | None) -> list[Described]:
    """Oldest first, so that an llms.txt comes before its pages."""
    found: list[dict[str, Any]] = []
    while not found or found[-1]["has_more"]:
        found.append(ask("browse", project=project, kinds=["document"], limit=100, offset=100 * len(found)))
    return [item for page in found for item in page["items"]][::-1]


def _keep(ask: Ask, location: str, title: str, text: str, project: str | None) -> Fetched:
    kept = ask("keep_document", location=location, title=title, text=text, project=project)
    return Fetched(id=kept["id"], title=kept["title"], location=kept["location"], outcome=kept["outcome"])


def _read_file(location: str, reach: Reach) -> tuple[str, str, str]:
    path = Path(os.path.realpath(reach.folder / os.path.expanduser(location)))
    root = checkout_of(reach.folder) if reach.confined else None
    if root and not (path.is_relative_to(root) and ".git" not in path.relative_to(root).parts):
        raise HoldoverError(f"{location} is not among this project's files. The user can run: holdover ingest PATH")
    is_html = path.suffix.lower() in (".html", ".htm")
    return str(path), *_title_and_text(read_limited(path, MAX_BYTES), None, is_html, path.name)


def _read_url(url: str, private_hosts: frozenset[str]) -> tuple[str, str, str]:
    page = fetch(url, private_hosts)
    return *_title_and_text(page.data, page.charset, "html" in page.content_type, url), page.url


def _title_and_text(data: bytes, charset: str | None, is_html: bool, name: str) -> tuple[str, str]:
    if charset:
        with suppress(LookupError, ValueError):  # A server may declare anything. A real encoding can replace any byte.
            b"\xff".decode(charset, "replace")
            data = data.decode(charset, "replace").encode(errors="replace")
    saved = decode(data)
    if "\0" in saved.raw or saved.raw.startswith("%PDF"):
        raise HoldoverError(f"{name} is not text. Convert it first, or attach it to a note with `holdover attach`.")
    text = saved.checked_text(name)
    title, text = _from_html(text, name) if is_html else ("", text)
    heading = _HEADING.search(text[:2_000])
    return title or (heading[1] if heading else name), text


def _from_html(html: str, name: str) -> tuple[str, str]:
    """The page's title, and its content as Markdown."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "lxml")  # Unlike Python's parser, it ends a <p>, <li> or <td> that was left open.
    title = one_line(page.title.get_text()) if page.title else ""
    for tag in page.find_all(_UNREAD_TAGS):
        tag.extract()
    for tag in page.find_all(True):
        tag.attrs = {key: value for key, value in tag.attrs.items() if not re.match(r"(?i)\s*data:", str(value))}
    try:
        return title, MarkdownConverter(**_MARKDOWN_STYLE).convert_soup(page).strip()
    except RecursionError as error:
        raise HoldoverError(f"{name} nests its HTML too deeply to be read. Save it as text first.") from error
