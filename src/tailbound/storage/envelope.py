"""Saving and loading state: versioned JSON with a checksum, written atomically. Format: docs/saved-state.md."""

import json
import os
import secrets
import shutil
import zlib
from pathlib import Path
from typing import Any

from ..core import checks
from ..core.errors import TailboundError
from .records import CODECS

FORMAT = "tailbound"
VERSION = 1
MOST_BYTES = 1 << 30


def save(state: Any, path: str | os.PathLike[str]) -> None:
    """Writes a `Summary`, `Monitor`, `ComparisonMonitor` or `UCB`. A crash leaves the old file or the new, whole.

    It replaces only an empty file or sound saved state: never other data, a damaged file, or one from a newer release.
    """
    kind = next((name for name, codec in CODECS.items() if isinstance(state, codec.type)), None)
    if kind is None:
        raise TailboundError(f"Only a {', '.join(CODECS)} can be saved, not a {type(state).__name__}.")
    record = CODECS[kind].encode(state)
    document = {"format": FORMAT, "version": VERSION, "kind": kind, "checksum": _checksum(record), "state": record}
    target = _checked_path(path).resolve()
    draft = target.with_name(f".{target.name[:200]}.{secrets.token_hex(4)}.tmp")
    try:
        if target.exists() and (not target.is_file() or target.stat().st_size):
            _read(Path(path))
        try:
            with draft.open("x", encoding="ascii") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(json.dumps(document, allow_nan=False) + "\n")
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TailboundError(f"Cannot write {path}: {error.strerror}.") from error


def load(path: str | os.PathLike[str]) -> Any:
    """The object that `save` wrote, ready to carry on."""
    document = _read(_checked_path(path))
    try:
        return CODECS[document["kind"]].decode(document["state"])
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError) as error:
        raise _unusable(path, f"is damaged ({error!s:.200})") from error


def _checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not Path(path).resolve().name:
        checks.refuse("path", path, "the name of a file")
    return Path(path)


def _checksum(record: Any) -> int:
    return zlib.crc32(json.dumps(record, sort_keys=True).encode())


def _unusable(path: object, reason: str) -> TailboundError:
    return TailboundError(f"{path} {reason}. It was left as it is: restore it from a copy, or use another file.")


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MOST_BYTES or not path.is_file():
            raise _unusable(path, "is not saved state")
        content = path.read_bytes()
    except OSError as error:
        raise TailboundError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise _unusable(path, "is damaged, or is not saved state") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _unusable(path, "is not saved state")
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise TailboundError(
            f"{path} has format version {version}, and this release reads up to {VERSION}. "
            "It was left as it is: upgrade tailbound to open it."
        )
    known = version == VERSION and str(document.get("kind")) in CODECS
    if not known or document.get("checksum") != _checksum(document.get("state")):
        raise _unusable(path, "is damaged (its version, kind or checksum does not match)")
    return document
