"""The output of benchmark and evaluation tools, one module for each. See docs/tools.md.

A module's `read(file, hints)` gives a part with a layout, or None if the file is not its tool's after all. One whose
patterns also fit plain rows has `opens_like_its_own(file, hints)` too.
"""

import copy
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from weakref import WeakKeyDictionary

from ....core.errors import TailboundError
from ...part import Hints, Part
from ...sources import File

#: Each reader, with the patterns that a file's first bytes must all have.
TOOLS = {
    "hyperfine": (rb'\A\s*\{\s*"', rb'"results"\s*:\s*\[\s*\{', rb'"command"\s*:', rb'"times"\s*:\s*\['),
    "pytest_benchmark": (rb'\A\s*\{\s*"', rb'"machine_info"\s*:', rb'"benchmarks"\s*:'),
    "google_benchmark": (rb'\A\s*\{\s*"', rb'"benchmarks"\s*:\s*\[', rb'"time_unit"\s*:'),
    "pyperf": (rb'\A\s*\{\s*"', rb'"benchmarks"\s*:\s*\[', rb'"runs"\s*:\s*\[', rb'"(?:values|warmups)"\s*:'),
    "jmh": (rb"\A\s*\[\s*\{", rb'"primaryMetric"\s*:'),
    "harness": (rb'\A\s*\{\s*"', rb'"doc_id"\s*:'),
    "inspect_log": (
        rb'\A(?:\s*\{\s*"version"[^{]*"eval"\s*:\s*\{|(?s:PK\x03\x04.{0,26})(?:_journal/|header\.json|samples/))',
    ),
}
# A line that only `go test -bench` writes. Tests may print any amount of any text before it.
_GO_LINE = re.compile(
    rb"(?m)(?:^Benchmark\S*[ \t]+\d+[ \t]+|^[ \t]+\d+[ \t]+|\d\t +)[\d.e+]+ ns/op(?:\s|$)|^goarch: \w+\r?$"
)
_GO_SEARCHED_BYTES, _GO_BLOCK_BYTES = 1 << 28, 1 << 20
_BINARY = (b"PAR1", b"PK\x03\x04", b"ARROW1", b"\xff\xff\xff\xff")
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
# A table opens its files many times, and these are parsed whole.
_PARTS: WeakKeyDictionary[File, Part | None] = WeakKeyDictionary()


def open_tool(file: File, start: bytes, hints: Hints) -> Part | None:
    """None if no tool wrote the file."""
    if hints.live:
        _refuse_as_a_stream(file, start, hints)
        return None
    if file not in _PARTS:
        _PARTS[file] = _read(file, start, hints)
    return copy.copy(_PARTS[file])


def _readers(file: File, start: bytes, hints: Hints) -> Iterator[ModuleType]:
    """Those whose patterns the file has."""
    # PowerShell redirects with a byte order mark, often in UTF-16.
    is_marked = start.startswith((b"\xff\xfe", b"\xef\xbb\xbf"))
    if is_marked:
        start = start.lstrip(b"\xff\xfe\xef\xbb\xbf").replace(b"\0", b"")
    for name, patterns in TOOLS.items():
        if all(re.search(pattern, start) for pattern in patterns):
            yield import_module(f"{__name__}.{name}")
    if start.startswith(_BINARY):
        return
    searches_on = not hints.live and file.suffix not in _TABLE_SUFFIXES
    if _has_go_line(start) or (searches_on and _has_go_line_later(file, is_marked)):
        yield import_module(f"{__name__}.go")


def _has_go_line(text: bytes) -> bool:
    return (b" ns/op" in text or b"goarch: " in text) and _GO_LINE.search(text) is not None


def _has_go_line_later(file: File, is_marked: bool) -> bool:
    with file.open() as stream:
        for _ in range(_GO_SEARCHED_BYTES // _GO_BLOCK_BYTES):
            if not (block := stream.read(_GO_BLOCK_BYTES) + stream.readline(_GO_BLOCK_BYTES)):
                break
            if _has_go_line(block.replace(b"\0", b"") if is_marked else block):
                return True
    return False


def _refuse_as_a_stream(file: File, start: bytes, hints: Hints) -> None:
    """It reads no further than the first row, since a pipe may never end."""
    for reader in _readers(file, start, hints):
        if not hasattr(reader, "opens_like_its_own") or reader.opens_like_its_own(file, hints):
            raise TailboundError(
                f"{file.name} is the output of {reader.TOOL}, which is no stream: it lists one benchmark, task or "
                "answer filter after another, and those must not be pooled. `mean`, `quantile` and `compare` keep "
                "them apart."
            )


def _read(file: File, start: bytes, hints: Hints) -> Part | None:
    for reader in _readers(file, start, hints):
        try:
            part: Part | None = reader.read(file, hints)
        except TailboundError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise TailboundError(
                f"{file.name} looks like the output of {reader.TOOL}, but is not as that writes it ({error!r:.120}). "
                "Check that the file is whole and was not edited."
            ) from None
        if part is not None:
            return part
    return None
