"""Groups' labels: how they are written, ordered, and found from what a user gives."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.errors import TailboundError
from ..guards.rows import Label, label_text
from ..tables import names
from ..tables.cells.labels import label_key

__all__ = ["Label", "find_label", "in_label_order", "label_text", "listed"]


def listed(labels: Sequence[Label]) -> str:
    return names.listed(map(label_text, labels))


def in_label_order(labels: Iterable[Label]) -> list[Label]:
    """Sorted as people would, with v2 before v10, so that the order of the rows does not show in the output."""

    def key(part: str) -> tuple[str, str]:
        return re.sub(r"[0-9]+", lambda run: run[0].zfill(20), part.casefold()), part

    return sorted(labels, key=lambda label: [key(part) for part in label])


def find_label(wanted: Any, labels: Sequence[Label], where: str, noun: str = "group") -> Label:
    """The label that is written so, or else the one that differs only in case, spaces or a number's or day's form."""
    text = label_text(tuple(map(str, wanted))) if isinstance(wanted, tuple | list) else str(wanted)
    matches = [label for label in labels if label_text(label) == text]
    matches = matches or [label for label in labels if _loosely(label_text(label)) == _loosely(text)]
    if len(matches) != 1:
        found = f"several that match {text!r:.60}" if matches else f"no {noun} {text!r:.60}"
        raise TailboundError(f"{where[0].upper()}{where[1:]} has {found}. It has {listed(matches or labels)}.")
    return matches[0]


def _loosely(text: str) -> str:
    return ",".join(names.name_key(label_key(part.strip().removesuffix(" 00:00:00"))) for part in text.split(","))
