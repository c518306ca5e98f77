"""A file's bytes as blocks of text that end at the end of a row. The parsers get only UTF-8, with line feeds."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ...core.errors import Remedy
from .. import arrow
from ..part import HEAD_ROWS, Hints, Piece, row_error
from ..sources import File

BLOCK_BYTES = 1 << 22
LONGEST_ROW = 1 << 24
_SNIFFED_BYTES = _COUNTED_AT_ONCE = 1 << 16
_HEAD_CHARACTERS = 1 << 21
# A line with a cell that starts like a number, whatever the encoding.
_LINE_OF_DATA = re.compile(rb"(?i)(?:^|[\s,;|:\"\xbf\xfe\xff])[-+.$]*(?:\d|true|false|(?:yes|no|t|f)\b).*[\r\n]")


def first_bytes(file: File, hints: Hints) -> bytes:
    """The start of the file. A live pipe is waited for only until it has shown a row of data."""
    with file.open() as stream:
        if not (hints.live and file.is_pipe):
            return stream.read(_SNIFFED_BYTES)
        start = b""
        while len(start) < _SNIFFED_BYTES and (more := stream.read1(_SNIFFED_BYTES)):
            start += more
            lines = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1].replace(b"\0", b"")
            if _LINE_OF_DATA.search(lines) or re.match(rb"\s*\{.*\}\s*\n", lines):
                break
        return start


def _encoding_of(start: bytes) -> str:
    if start.isascii() and b"\0" not in start:
        return "utf_8"
    from charset_normalizer import from_bytes

    # The library takes its sample for a whole file, so the sample must not stop inside a character.
    whole = re.match(rb"(?s)(?:..)*.[\0-\x7f]", start) if len(start) >= _SNIFFED_BYTES else None
    candidates = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    matches = from_bytes(whole[0] if whole else start, cp_isolation=candidates, preemptive_behaviour=False, threshold=1)
    # The best comes first, but in a tiny file it may outscore UTF-8, which other text hardly ever passes for.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    return "utf_8" if match is None else match.encoding


def decoded(file: File, hints: Hints, size: int, last_time: bool = False) -> Iterator[str]:
    """The text, with line feeds for line ends. Bytes that do not decode become U+FFFD."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(hints.encoding or "")("replace"), True)
    with file.open(last_time) as stream:
        read = stream.read1 if hints.live and file.is_pipe else stream.read
        yield decoder.decode(read(size)).removeprefix("\ufeff")
        while block := read(size):
            yield decoder.decode(block)
    yield decoder.decode(b"", final=True)


def opening_text(file: File, hints: Hints) -> tuple[str, Hints]:
    """The leading lines, and the hints with the encoding filled in."""
    start = first_bytes(file, hints)
    hints = replace(hints, encoding=hints.encoding or _encoding_of(start))
    if hints.live and file.is_pipe:
        text = re.sub("\r\n?", "\n", start.decode(hints.encoding or "", "replace")).removeprefix("\ufeff")
        return text[: end_of_last_line(text)] or text, hints
    text, lines = "", 0
    for block in decoded(file, hints, _SNIFFED_BYTES):
        text += block
        lines += block.count("\n")
        if lines > (2 * HEAD_ROWS if len(text) < _HEAD_CHARACTERS else 10) or len(text) > LONGEST_ROW:
            return text[: end_of_last_line(text)] or text[:LONGEST_ROW], hints
    # JSON on one line shows by its brackets whether it is whole.
    if hints.hold_last_line and not file.is_pipe and (lines or not text.startswith(("[", "{"))):
        text = text[: end_of_last_line(text)]
    return text, hints


def end_of_last_line(text: str) -> int:
    return text.rfind("\n") + 1


def count_of(character: str, text: str | bytes, end: int | None = None) -> int:
    """Several times as fast as `str.count`, for an ASCII character. Short runs stay in the cache."""
    count, end = 0, len(text) if end is None else end
    for start in range(0, end, _COUNTED_AT_ONCE):
        run = text[start : min(start + _COUNTED_AT_ONCE, end)]
        codes = np.frombuffer(run.encode() if isinstance(run, str) else run, np.uint8)
        count += int(np.count_nonzero(codes == ord(character)))
    return count


def whole_rows(
    file: File, hints: Hints, notes: list[str], skip: int = 0, end_of_last_row: Callable[[str], int] = end_of_last_line
) -> Iterator[tuple[int, str]]:
    """The text after `skip` lines, cut only between rows, with the number of each block's first line."""
    line, rest = 1, ""
    for block in decoded(file, hints, BLOCK_BYTES, last_time=hints.live):
        rest += block
        while line <= skip and "\n" in rest:
            line, rest = line + 1, rest.partition("\n")[2]
        if len(rest) > LONGEST_ROW and not end_of_last_row(rest[:LONGEST_ROW]):
            raise row_error(
                file.name,
                line,
                f"this row is over {LONGEST_ROW:,} characters long.",
                Remedy("Look for a quote left open"),
            )
        if end := end_of_last_row(rest):
            block, rest = rest[:end], rest[end:]
            yield line, block
            line += count_of("\n", block)
    if rest.strip("\n") and hints.hold_last_line and not file.is_pipe:
        line += len(rest) - len(rest.lstrip("\n"))
        notes.append(f"Row {line} of {file.name} has no line end yet, so it was held back as unfinished.")
    elif rest and line > skip:
        yield line, rest.removesuffix("\n") + "\n"


def lines_of(data: bytes) -> tuple[pa.Array, arrow.Indices]:
    """The lines, each with its end, and where each starts."""
    offsets = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
    return arrow.from_bytes(data, offsets), offsets[:-1]


@dataclass(frozen=True)
class Lines(Piece):
    """A piece of a text format."""

    source: str
    first_line: int
    text: str

    @property
    def size(self) -> int:
        return count_of("\n", self.text)

    def mentions(self, word: str) -> bool:
        return word[0] in self.text and word in self.text

    def before(self, row: int) -> Self:
        lines = self.text.split("\n")[:-1][: max(row - self.first_line, 0)]
        return replace(self, text="".join(line + "\n" for line in lines))
