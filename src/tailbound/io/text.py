"""A stream of bytes as blocks of text that end at the end of a row."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator

from ..core.errors import TailboundError
from .table import Hints, RowError

BLOCK_BYTES = 1 << 21
LONGEST_ROW = 1 << 24
_SNIFFED_BYTES = 1 << 16
# A line with a cell that starts like a number, whatever the encoding.
_LINE_OF_DATA = re.compile(rb"(?i)(?:^|[\s,;|:\"\xbf\xfe\xff])[-+.]*(?:\d|true|false).*[\r\n]")


def first_bytes(stream: io.BufferedIOBase, live: bool) -> bytes:
    """The start of the stream. A live one is waited for only until it has shown a row of data."""
    if not live:
        return stream.read(BLOCK_BYTES)
    start = b""
    while len(start) < _SNIFFED_BYTES and (more := stream.read1(_SNIFFED_BYTES)):
        start += more
        if _LINE_OF_DATA.search(start[: start.rfind(b"\n") + 1].replace(b"\0", b"")):
            break
    return start


def decoded(start: bytes, stream: io.BufferedIOBase, hints: Hints) -> Iterator[str]:
    """The text, with every line ending in a line feed. Bytes that do not decode become U+FFFD."""
    encoding = hints.encoding or _encoding_of(start)
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise TailboundError(f"--encoding {encoding!r} is not known. Try utf-8, utf-16 or cp1252.") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)

    def decode(block: bytes) -> str:
        # A short block is the last. Ending its last line keeps that row in one piece with those before it.
        is_last = not block or (not hints.live and len(block) < BLOCK_BYTES)
        text = decoder.decode(block, final=is_last)
        return text.removesuffix("\n") + "\n" if is_last and text else text

    yield decode(start).removeprefix("\ufeff")
    while block := stream.read1(_SNIFFED_BYTES) if hints.live else stream.read(BLOCK_BYTES):
        yield decode(block)
    yield decode(b"")


def _encoding_of(start: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library takes its sample for a whole file, so the sample must not stop inside a character.
    whole = re.match(rb"(?s)(?:..)*.[\0-\x7f]", start[:_SNIFFED_BYTES]) if len(start) > _SNIFFED_BYTES else None
    candidates = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    matches = from_bytes(whole[0] if whole else start, cp_isolation=candidates, preemptive_behaviour=False, threshold=1)
    # The best comes first, but in a tiny file it may outscore UTF-8, which other text hardly ever passes for.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    return "utf_8" if match is None else match.encoding


def end_of_last_line(text: str) -> int:
    return text.rfind("\n") + 1


def whole_rows(blocks: Iterable[str], end_of_last_row: Callable[[str], int]) -> Iterator[tuple[int, str, int]]:
    """The same text, cut only between rows: the number of each part's first line, the part, and its count of lines."""
    line, rest = 1, ""
    for block in blocks:
        text = rest + block
        end = end_of_last_row(text)
        part, rest = text[:end], text[end:]
        if part:
            lines = part.count("\n")
            yield line, part, lines
            line += lines
        if len(rest) > LONGEST_ROW:
            raise RowError(line, f"this row is over {LONGEST_ROW:,} characters long. Look for a quote left open.")
    if rest:
        part = rest.removesuffix("\n") + "\n"
        yield line, part, part.count("\n")
