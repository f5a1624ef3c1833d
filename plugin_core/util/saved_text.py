"""Text as people save it: reading it, and changing it without touching the bytes around the change."""

import io
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from plugin_core.errors import HoldoverError

# Latin-1 fits any bytes, so that a secret can be taken out of any file. `SavedText.problem` owns up to it.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# The second is the UTF-8 mark of a file that a stray byte has made read as Windows-1252.
_MARK = re.compile("\ufeff|\xef\xbb\xbf")


class Edit(NamedTuple):
    """Offsets are those of `SavedText.text`."""

    start: int
    end: int
    replacement: str


@dataclass(frozen=True)
class SavedText:
    raw: str
    """With the file's own line ends."""
    codec: str
    mark: str
    """The byte order mark, or nothing."""

    @cached_property
    def text(self) -> str:
        """With LF line ends."""
        return self.raw.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def problem(self) -> str:
        """Why only its ASCII can be trusted, or nothing."""
        if "\0" in self.raw:
            return "it holds zero bytes, so it is damaged, is not text, or is UTF-16 with no byte order mark"
        return "it mixes encodings or is in an unknown one" if self.codec == "latin_1" else ""

    @property
    def is_unicode(self) -> bool:
        return self.codec.startswith("utf")

    def checked_text(self, name: object) -> str:
        if self.problem:
            raise HoldoverError(f"Cannot read {name}: {self.problem}. Save it as UTF-8.")
        return self.text

    def encode(self, raw: str) -> bytes:
        try:
            return (self.mark + raw).encode(self.codec)
        except UnicodeEncodeError as error:
            raise HoldoverError(
                f"The file's encoding, {self.codec}, cannot hold {error.object[error.start]!r}. "
                "Save it as UTF-8 in an editor, and try again."
            ) from error

    def spliced(self, edits: Iterable[Edit]) -> bytes:
        """The file with these changes, which must not overlap. New lines end as the file's first line does."""
        line_end = found[0] if (found := re.search(r"\r\n?|\n", self.raw)) else "\n"
        # Each CRLF before an offset in `text` moves it by one in `raw`.
        crlfs = [found.start() - count for count, found in enumerate(re.finditer("\r\n", self.raw))]
        pieces, position = [], 0
        for start, end, replacement in sorted(edits):
            if self.codec == "latin_1" and not replacement.isascii():
                raise HoldoverError(f"Only ASCII can be added, since {self.problem}. Save it as UTF-8, and try again.")
            pieces += [self.raw[position : start + bisect_left(crlfs, start)], replacement.replace("\n", line_end)]
            position = end + bisect_left(crlfs, end)
        return self.encode("".join(pieces) + self.raw[position:])

    def rewritten(self, text: str) -> bytes:
        """The file with another text, in which every line that is still there keeps its bytes."""
        old, new = (re.findall(r".*\n|.+", each) for each in (self.text, text))
        offsets = [0, *accumulate(map(len, old))]
        # Most edits are in one place, and comparing all of a long file takes quadratic time.
        head = _lines_in_common(old, new)
        tail = _lines_in_common(old[head:][::-1], new[head:][::-1])
        old, new, offsets = old[head : len(old) - tail], new[head : len(new) - tail], offsets[head:]
        edits = []
        for action, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
            if action != "equal":
                start, end, lines = offsets[first], offsets[last], "".join(new[new_first:new_last])
                if lines.startswith(self.text[start:end]):  # As when a last line only gains its line end.
                    start, lines = end, lines[end - start :]
                elif self.text[end - 1] == lines[-1:] == "\n":
                    end, lines = end - 1, lines[:-1]
                edits.append(Edit(start, end, lines))
        return self.spliced(edits)


def decode(data: bytes) -> SavedText:
    """Any bytes open, and can be written back as they were: see `SavedText.problem`."""
    from charset_normalizer import from_bytes  # Here, so that a hook that reads no such file does not load it.

    # With no sample to judge, the first encoding that fits wins. Judged as prose, "5 ± 2" in UTF-8 loses to "5 Â± 2".
    match = from_bytes(data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False).best()
    assert match is not None
    codec = match.encoding
    if codec in ("utf_16", "utf_32"):  # To write it back, the byte order must be named.
        codec += "_le" if data[0] == 0xFF else "_be"
    whole = data.decode(codec)
    mark = found[0] if (found := _MARK.match(whole)) else ""
    return SavedText(whole.removeprefix(mark), codec, mark)


def decode_lines(file: Any, limit: int = -1) -> Iterator[SavedText]:
    """Each line of a buffered binary stream as it arrives, decoded by itself: joined files may differ in encoding.

    A line over `limit` characters comes in pieces. Raises UnicodeError for broken UTF-16 or UTF-32.
    """
    lines = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "surrogateescape")
    while line := lines.readline(limit):
        yield decode(line.encode("utf-8", "surrogateescape"))
    lines.detach()


def _lines_in_common(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
