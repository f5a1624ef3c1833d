"""A web page's title and readable text."""

import re
from html.parser import HTMLParser

_UNREAD = {"script", "style", "noscript", "template", "svg", "nav", "footer"}
_BREAKS = {"p", "div", "br", "tr", "table", "section", "article", "blockquote", "ul", "ol", "dt", "dd"}
_OPENINGS = {"li": "\n- ", "pre": "\n```\n", "td": " ", "th": " "} | {f"h{n}": f"\n\n{'#' * n} " for n in range(1, 7)}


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
