"""The one place where rows are checked against their premise. Methods: docs/proofs/checks.md."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.errors import FALSE_ALARM
from .balance import Balance
from .check import Check, Findings
from .clusters import Clusters
from .dispersion import Dispersion
from .order.blocks import check_rows_or_blocks
from .order.trace import OrderTrace, RowsDependent
from .premises import Independent, Randomised
from .ramp import RampByDay, RampByPosition
from .rows import Rows, Setting
from .slots import Slots
from .split import SampleRatio
from .switchback import Switchback

#: The first that refuses is the one that the user hears of. Clusters upset the split, so they come before it.
CHECKS: tuple[type[Check], ...] = (
    Clusters,
    Switchback,
    Slots,
    RampByDay,
    SampleRatio,
    RampByPosition,
    Balance,
    Dispersion,
)
#: Those that look for a sign in the unused columns, and may be given a random sample of the rows.
CHECKS_OF_KEYS = (Clusters, Slots, RampByDay)


class Series(NamedTuple):
    """One sample's values in their order."""

    subject: str
    trace: OrderTrace
    #: If the values stand for blocks, the rows that those were made of.
    unblocked: OrderTrace | None = None
    #: Adds the remedies that suit these values.
    explained: Callable[[RowsDependent], RowsDependent] = lambda error: error


class Guard:
    """Sees every row once, and refuses those that contradict the premise.

    The order of each sample is traced by whoever sorts the rows into samples, and is handed to `check`.

    >>> import numpy as np
    >>> from tailbound.guards.rows import KeyColumn
    >>> guard, user = Guard(Setting()), np.arange(1, 21, dtype=np.uint64).repeat(3)
    >>> guard.add(Rows({"'ms'": user % 2.0}, {KeyColumn("user"): user}))
    >>> guard.check()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    tailbound.core.errors.AssumptionViolated: The rows are clustered by 'user': ...
    """

    def __init__(self, setting: Setting, kinds: Sequence[type[Check]] = CHECKS) -> None:
        self.setting = setting
        self._checks = {kind: kind(setting) for kind in kinds if kind.applies(setting)}

    @property
    def wants_keys(self) -> bool:
        """Whether the columns that the analysis does not use are worth reading."""
        return any(kind in self._checks for kind in (Clusters, RampByDay, Dispersion))

    @property
    def wants_clocks(self) -> bool:
        """Whether their times of day are."""
        return Slots in self._checks

    @property
    def may_examine_order(self) -> bool:
        """Random assignment cancels a cycle that the arms share, unless they took turns in long runs."""
        return self._examines_order(lambda runs: runs.may_have_long_runs)

    def _examines_order(self, in_long_runs: Callable[[Switchback], bool]) -> bool:
        runs = self._checks.get(Switchback)
        if self.setting.premise == Randomised() and isinstance(runs, Switchback):
            return in_long_runs(runs)
        return self.setting.premise == Independent()

    def add(self, rows: Rows) -> None:
        for check in self._checks.values():
            check.add(rows)

    def check(self, series: Callable[[], Sequence[Series]] = tuple) -> Findings:
        """Raises `AssumptionViolated`. `series` is called only if the premise says something about the order."""
        findings = Findings()
        for check in self._checks.values():
            check.check(findings)
        if self._examines_order(lambda runs: runs.has_long_runs):
            self.check_order(series())
        return findings

    def check_clusters(self) -> None:
        """That check alone, for a stream that may never end."""
        if Clusters in self._checks:
            self._checks[Clusters].check(Findings())

    def check_order(self, series: Sequence[Series]) -> None:
        """Whatever the premise is."""
        for each in series:
            try:
                block = self.setting.block or 1
                check_rows_or_blocks(each.trace, each.unblocked, block, each.subject, FALSE_ALARM / len(series))
            except RowsDependent as error:
                raise each.explained(error) from None
