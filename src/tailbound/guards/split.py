"""A test of whether the arms' sizes fit the stated random split. Proof: docs/proofs/checks.md."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from scipy import special

from ..core import checks
from ..core.errors import FALSE_ALARM, AssumptionViolated, Remedy, TailboundError
from .check import ANALYSTS_LEVEL, Check, Findings, SplitFinding
from .rows import Cell, Rows, Setting, label_text

Arm = TypeVar("Arm")


def checked_shares(split: Mapping[Arm, float]) -> dict[Arm, float]:
    """The shares of two or more arms, scaled to add up to 1.

    >>> checked_shares({"a": 90, "b": 10})
    {'a': 0.9, 'b': 0.1}
    """
    if not isinstance(split, Mapping) or len(split) < 2:
        checks.refuse("split", split, "a share for each of two or more arms, such as {'a': 0.5, 'b': 0.5}")
    weights = {label: checks.scale(f"The share of {label!r}", share) for label, share in split.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def split_p_value(counts: Mapping[Arm, int], shares: Mapping[Arm, float]) -> float:
    """A bound on the chance that random assignment gives sizes as uneven as these. An arm that is left out has none.

    >>> round(split_p_value({"a": 5040, "b": 4960}, {"a": 0.5, "b": 0.5}), 2)
    0.43
    """
    shares = checked_shares(shares)
    for label in counts:
        if label not in shares:
            named = ", ".join(map(repr, shares))
            raise TailboundError(f"The split gives no share to {label!r}, only to {named}. Give every arm its share.")
    n = sum(counts.values())

    def chance_of_so_few(count: int, share: float) -> float:
        return float(special.betaincc(count + 1, n - count, share)) if count < n else 1.0

    least = min(
        min(chance_of_so_few(counts.get(label, 0), share), chance_of_so_few(n - counts.get(label, 0), 1 - share))
        for label, share in shares.items()
    )
    # With two arms, too many in one is too few in the other.
    return min(1.0, least * (2 if len(shares) == 2 else 2 * len(shares)))


def check_split(counts: Mapping[Arm, int], shares: Mapping[Arm, float], false_alarm: float = FALSE_ALARM) -> float:
    """Refuses a sample ratio mismatch at the level `false_alarm`, and otherwise returns the p-value."""
    if (p := split_p_value(counts, shares)) > false_alarm:
        return p
    shares, n = checked_shares(shares), sum(counts.values())
    seen = ", ".join(f"{counts.get(label, 0):,} in {label!r}" for label in shares)
    expected = ", ".join(f"{n * share:,.0f}" for share in shares.values())
    raise AssumptionViolated(
        f"Sample ratio mismatch ({p_text(p)}): the arms' sizes contradict the split, with {seen} where it gives about "
        f"{expected}. Units that were lost or assigned unevenly can bias every result.",
        Remedy("Check the assignment and the logging, and that the stated split is the one that was used"),
    )


def p_text(p: float) -> str:
    return f"p = {p:.2g}" if p > 1e-300 else "p < 1e-300"


class SampleRatio(Check):
    """Tests all the rows together, and each segment and stratum apart."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._counts: Counter[Cell] = Counter()

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.shares is not None

    def add(self, rows: Rows) -> None:
        codes = np.zeros(len(rows), np.int32) if rows.codes is None else rows.codes
        sizes = np.bincount(codes, rows.weights).tolist()
        self._counts.update({cell: round(size) for cell, size in zip(rows.cells, sizes, strict=False) if size})

    def check(self, findings: Findings) -> None:
        assert self.setting.shares is not None
        groups = {cell.group for cell in self._counts}
        parts: dict[Cell, Counter[str]] = defaultdict(Counter)
        for cell, count in self._counts.items():
            parts[cell._replace(group=())][label_text(cell.group)] += count
        if not parts:
            return
        shares = {stratum: self.setting.shares(stratum, groups) for stratum in {part.stratum for part in parts}}
        counts, expected = sum(parts.values(), Counter[str]()), defaultdict[str, float](float)
        for part, sizes in parts.items():
            for arm, share in shares[part.stratum].items():
                expected[arm] += share * sizes.total() / counts.total()
        level = ANALYSTS_LEVEL if len(parts) == 1 else ANALYSTS_LEVEL / 2
        # Counts that come from several splits vary less than binomial ones, so the test of all rows is conservative.
        p = check_split(counts, expected, level)
        for part, sizes in parts.items() if len(parts) > 1 else ():
            try:
                check_split(sizes, shares[part.stratum], level / len(parts))
            except AssumptionViolated as error:
                if part.stratum:
                    error.remedies += (Remedy("If it was ramped, leave the split out, or give one for each stratum"),)
                raise error.about(part.where) from None
        findings.split = SplitFinding({arm: counts[arm] for arm in expected}, dict(expected), p)
