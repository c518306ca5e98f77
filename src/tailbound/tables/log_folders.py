"""Which files of a folder are evaluation logs. Their tools write summaries and indexes beside them."""

import re
from pathlib import Path

#: lm-evaluation-harness names a file by its task and the time.
SAMPLES_NAME = re.compile(r"samples_(?P<task>.+?)_\d{4}-?\d\d-?\d\d(?:T[-\d:.]*)?\.jsonl(?:\.\w+)?")
_INSPECT_NAME = re.compile(r".*\.eval|\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d.*_.*\.json")
_INSPECT_INDEXES = ("logs.json", "listing.json", "eval-set.json")


def logs_among(files: list[Path]) -> list[Path]:
    """The logs, or nothing if this is not a folder of logs."""
    if samples := [path for path in files if SAMPLES_NAME.fullmatch(path.name)]:
        return samples
    if any(_INSPECT_NAME.fullmatch(path.name) for path in files):
        return [path for path in files if path.suffix in (".eval", ".json") and path.name not in _INSPECT_INDEXES]
    return []
