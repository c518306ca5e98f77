"""Saving and loading state: versioned JSON with a checksum, written atomically. Format: docs/saved-state.md."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from ..core import checks
from ..core.errors import TailboundError
from ..core.files import remove_drafts, write_whole
from .kinds import KINDS

FORMAT = "tailbound"
VERSION = 3
MOST_BYTES = 1 << 30


def save(state: Any, path: str | os.PathLike[str]) -> None:
    """Writes a summary, a monitor or a policy to a file. A crash leaves the old file or the new, whole.

    It replaces only an empty file or sound saved state: never other data, a damaged file, or one from a newer release.

    Parameters
    ----------
    state : Summary, UCB or any monitor
        What to save.
    path : str or path
        The file.

    Raises
    ------
    TailboundError
        If `state` holds something that cannot be saved, the file holds something else, a running `tailbound watch`
        is using it, or it cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import tailbound as tb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tb.save(tb.summarize([1, 2, 6]), f"{folder}/state.json")
    ...     tb.load(f"{folder}/state.json").mean
    3.0
    """
    target, text = checked_path(path), as_text(state)
    # Where nothing has ever held the file, no lock file is left beside it.
    with held(target) if _lock_path(target).exists() else nullcontext():
        write(text, target)


def load(path: str | os.PathLike[str]) -> Any:
    """The object that `save` wrote, in this release or an earlier one, ready to carry on.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    Summary, UCB or a monitor

    Raises
    ------
    TailboundError
        If the file cannot be read, is damaged, is not saved state, or is from a newer release.

    Examples
    --------
    >>> import tempfile
    >>> import tailbound as tb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tb.save(tb.Monitor(tb.Bounded(0, 1)), f"{folder}/state.json")
    ...     tb.load(f"{folder}/state.json").n
    0
    """
    document = _read(checked_path(path))
    try:
        return KINDS[document["kind"]].from_state(document["state"])
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError) as error:
        raise _unusable(path, f"is damaged ({error!s:.200})") from error


@contextmanager
def held(path: Path) -> Iterator[None]:
    """Keeps other writers off the file. The system frees the lock when the process ends, however it ends."""
    import filelock

    lock_path = _lock_path(checked_path(path))
    if not lock_path.parent.is_dir():
        raise TailboundError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise _unusable(path, "is not saved state")
    lock = filelock.FileLock(lock_path)
    try:
        # Long enough to outwait a `save`, and no longer.
        lock.acquire(timeout=1)
    except filelock.Timeout:
        raise TailboundError(
            f"{path} is in use by another process, and two that write to it would lose each other's rows. "
            "Wait until that one ends, or use another file."
        ) from None
    except OSError as error:
        raise TailboundError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with suppress(OSError):
            remove_drafts(path)
        yield
    finally:
        lock.release()


def as_text(state: Any) -> str:
    """What a file of this state holds."""
    kind = next((name for name, each in KINDS.items() if isinstance(state, each)), None)
    if kind is None:
        raise TailboundError(f"Only a {', '.join(KINDS)} can be saved, not a {type(state).__name__}.")
    record = state.to_state()
    document = {"format": FORMAT, "version": VERSION, "kind": kind, "checksum": _checksum(record), "state": record}
    return json.dumps(document, allow_nan=False) + "\n"


def write(text: str, path: Path) -> None:
    """Puts what `as_text` gave in the file's place. The caller sees to the lock."""
    try:
        if holds_something(path):
            _read(path)
        write_whole(path, text.encode())
    except OSError as error:
        raise TailboundError(f"Cannot write {path}: {error.strerror}.") from error


def holds_something(path: Path) -> bool:
    return path.exists() and (not path.is_file() or path.stat().st_size > 0)


def _lock_path(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name[:200]}.lock")


def checked_path(path: object) -> Path:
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
    known = version in range(1, VERSION + 1) and str(document.get("kind")) in KINDS
    if not known or document.get("checksum") != _checksum(document.get("state")):
        raise _unusable(path, "is damaged (its version, kind or checksum does not match)")
    return document
