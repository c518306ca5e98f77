"""Writing a file so that a failure leaves what was there."""

import glob
import os
import shutil
from pathlib import Path


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Writes a new file and renames it, so that a crash or a full disk leaves the old content or the new, whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:200]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that `write_whole` left when its process was killed. The caller must be the file's only writer."""
    target = path.resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name[:200])}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink(missing_ok=True)
