"""From a file, a URL or an llms.txt to document notes."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

from plugin_core.errors import HoldoverError
from plugin_core.network.fetch import MAX_BYTES, fetch
from plugin_core.projects import checkout_of
from plugin_core.redaction import redact
from plugin_core.util.files import read_limited
from plugin_core.util.saved_text import decode

Ask = Callable[..., dict[str, Any]]

MAX_LISTED_PAGES = 50
_LISTING_SECONDS = 180.0
_LISTED_LINK = re.compile(r"^[ \t]*[-*] +\[[^\]\n]{0,300}\]\(([^)\s]{1,2000})\)", re.MULTILINE)
_HEADING = re.compile(r"^# +(.+)$", re.MULTILINE)

_UNREAD = {"script", "style", "noscript", "template", "svg", "nav", "footer"}
_BREAKS = {"p", "div", "br", "tr", "table", "section", "article", "blockquote", "ul", "ol", "dt", "dd"}
_OPENINGS = {"li": "\n- ", "pre": "\n```\n", "td": " ", "th": " "} | {f"h{n}": f"\n\n{'#' * n} " for n in range(1, 7)}


@dataclass(frozen=True)
class Reach:
    """Where the one who asks may read. A person may read anywhere; an agent, which a web page can steer, may not."""

    folder: Path
    """Relative paths start here."""
    confined: bool
    """Files must be inside the folder's project."""
    private: bool


def ingest(ask: Ask, location: str, reach: Reach, project: str | None = None) -> Iterator[dict[str, Any]]:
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
                yield {
                    "location": location,
                    "error": f"{len(listed) - number} more pages were left out. Ingest them by URL.",
                }
                return
            try:
                yield _keep(ask, page, *_read_url(page, private_hosts)[:2], project)
            except HoldoverError as error:
                yield {"location": redact(page), "error": str(error)}


def refresh(ask: Ask, id: str | None, reach: Reach) -> Iterator[dict[str, Any]]:
    """Read one document again, or all of the project's. One that cannot be read keeps its old text."""
    done = set()
    for document in [ask("read", id=id)] if id else list(_documents(ask)):
        if not (location := document.get("location")) and id:
            raise HoldoverError(f"{document['id']} was not ingested from a file or a URL, so there is nothing to read.")
        try:
            for result in (
                ingest(ask, location, reach, document["project"]) if location and location not in done else ()
            ):
                done.add(result["location"])
                yield result
        except HoldoverError as error:
            yield {"location": location, "error": str(error)}


def _documents(ask: Ask) -> Iterator[dict[str, Any]]:
    """Oldest first, so that an llms.txt comes before its pages."""
    found: list[dict[str, Any]] = []
    while not found or found[-1]["has_more"]:
        found.append(ask("browse", kinds=["document"], limit=100, offset=100 * len(found)))
    yield from reversed([item for page in found for item in page["items"]])


def _keep(ask: Ask, location: str, title: str, text: str, project: str | None) -> dict[str, Any]:
    kept = ask("keep_document", location=location, title=title, text=text, project=project)
    return {name: kept[name] for name in ("id", "title", "location", "outcome")}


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
    if charset and _is_encoding(charset):
        data = data.decode(charset, "replace").encode(errors="replace")
    saved = decode(data)
    if "\0" in saved.raw or saved.raw.startswith("%PDF"):
        raise HoldoverError(f"{name} is not text. Convert it first, or attach it to a note with `holdover attach`.")
    text = saved.checked_text(name)
    title, text = title_and_text(text) if is_html else ("", text)
    heading = _HEADING.search(text[:2_000])
    return title or (heading[1] if heading else name), text


def _is_encoding(charset: str) -> bool:
    """A server may declare anything."""
    try:
        b"\xff".decode(charset, "replace")
    except (LookupError, ValueError):
        return False
    return True


def title_and_text(html: str) -> tuple[str, str]:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.parts).splitlines())
    return " ".join(reader.title.split()), re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.parts: list[str] = []
        self._depth = dict.fromkeys((*_UNREAD, "title", "pre"), 0)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self._depth:
            self._depth[tag] += 1
        self._add(_OPENINGS.get(tag, "\n" if tag in _BREAKS else ""))

    def handle_endtag(self, tag: str) -> None:
        self._add("\n```\n" if tag == "pre" else "\n" if tag in _BREAKS or re.fullmatch(r"h\d", tag) else "")
        if self._depth.get(tag):
            self._depth[tag] -= 1

    def handle_data(self, data: str) -> None:
        if self._depth["title"]:
            self.title = self.title or data
        else:
            self._add(data if self._depth["pre"] else re.sub(r"\s+", " ", data))

    def _add(self, text: str) -> None:
        if not any(self._depth[tag] for tag in _UNREAD):
            self.parts.append(text)
