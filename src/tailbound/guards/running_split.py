"""The arms' sizes in a stream whose split may change between runs. Proof: docs/proofs/checks.md."""

from collections.abc import Mapping

import numpy as np

from ..core.packing import Record
from .check import SplitFinding
from .rows import Codes
from .split import check_split, split_p_value


class RunningSplit:
    """`shares` are this run's, by arm. Counts that come from several splits vary less than binomial ones."""

    def __init__(self, shares: Mapping[str, float], record: Record | None = None) -> None:
        self._arms, self._shares = list(shares), np.array([*shares.values()])
        saved = [record[arm] if record else (0, 0) for arm in self._arms]
        self._counts, self._expected = np.array(saved, dtype=np.float64).T

    def to_state(self) -> Record:
        return {arm: [self._counts[place], self._expected[place]] for place, arm in enumerate(self._arms)}

    def add(self, arms: Codes) -> None:
        """`arms` are places among the shares."""
        self._counts += np.bincount(arms, minlength=len(self._arms))
        self._expected += len(arms) * self._shares

    def check(self, false_alarm: float) -> None:
        """Raises `AssumptionViolated` on a sample ratio mismatch."""
        if self._counts.any():
            check_split(*self._by_arm(), false_alarm)

    def finding(self) -> SplitFinding | None:
        return SplitFinding(*self._by_arm(), split_p_value(*self._by_arm())) if self._counts.any() else None

    def _by_arm(self) -> tuple[dict[str, int], dict[str, float]]:
        counts, shares = self._counts.astype(int).tolist(), (self._expected / self._expected.sum()).tolist()
        return dict(zip(self._arms, counts, strict=True)), dict(zip(self._arms, shares, strict=True))
