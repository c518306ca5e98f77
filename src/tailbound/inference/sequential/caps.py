"""The caps of a monitor's arms, and what they have cut so far."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...assumptions import Capped, Tail
from ...core import checks
from ...core.arrays import as_batch
from ...core.packing import Record
from ..capping import Cut, cap_values

#: What an update cut from each arm that it touched.
Taken = dict[int, Cut]


class Caps:
    """Capping and counting are two steps, so that an update that is refused changes nothing."""

    def __init__(self, tails: Sequence[Tail]) -> None:
        self.cuts = [Cut(tail.high) if isinstance(tail, Capped) else None for tail in tails]
        self.in_use = any(self.cuts)

    def apply(self, x: Any, arm: int, name: str) -> tuple[Any, Taken]:
        """One arm's value or batch, capped. A plain number stays one."""
        if x is None or (cut := self.cuts[arm]) is None:
            return x, {}
        if type(x) in (float, int) and abs(x) <= checks.LARGEST:
            return min(x, cut.cap), {arm: Cut(cut.cap, int(x > cut.cap), max(x - cut.cap, 0.0), x)}
        values, taken = cap_values(as_batch(x, name), cut.cap)
        return values if np.ndim(x) else values.item(), {arm: taken}

    def apply_mixed(self, values: np.ndarray, arms: np.ndarray) -> tuple[np.ndarray, Taken]:
        """The rows of several arms, capped."""
        if not self.in_use:
            return values, {}
        capped, taken = values.copy(), {}
        for arm, cut in enumerate(self.cuts):
            if cut is not None:
                capped[arms == arm], taken[arm] = cap_values(values[arms == arm], cut.cap)
        return capped, taken

    def count(self, taken: Taken) -> None:
        for arm, more in taken.items():
            self.cuts[arm] = more + (self.cuts[arm] or Cut(more.cap))

    def to_state(self) -> Record:
        return {"cuts": [cut and cut.to_dict() for cut in self.cuts]} if self.in_use else {}

    def restore(self, record: Record) -> None:
        if self.in_use:
            pairs = zip(self.cuts, record["cuts"], strict=True)
            self.cuts = [cut and Cut.from_state(saved, cut.cap) for cut, saved in pairs]
