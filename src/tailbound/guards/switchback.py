"""Refuses arms that took turns in long runs, such as hour by hour, where the runs differ. See docs/proofs/checks.md."""

import math

import numpy as np

from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, Remedy
from .check import Check, Findings
from .key_sample import KeyedRows
from .order.sortedness import Sortedness
from .premises import Drifting, is_vouched
from .rows import Cell, Codes, Label, Numbering, Rows, Setting
from .similarity import rows_alike_within

# Arms that are mixed in this many first rows are taken to stay so.
_ROWS_TO_SETTLE = 100_000
_MOST_ROWS = 200_000
# Runs are long if the arm changes less than this fraction as often as by chance, and by this many standard errors.
_LONG_FRACTION, _STANDARD_ERRORS = 0.5, 5


class Turns:
    """How often the arm changes from one row to the next."""

    def __init__(self) -> None:
        self._arms: Numbering[Label] = Numbering()
        self._sizes: Floats = np.zeros(0)
        self._last: Codes = np.zeros(0, np.int32)
        self.count = self.rows = 0

    def add(self, rows: Rows) -> Codes:
        """Returns the number of each row's run."""
        arms = rows.recoded(self._arms.of(cell.group for cell in rows.cells))
        changes = np.diff(arms, prepend=self._last if len(self._last) else arms[:1]) != 0
        runs = self.count + changes.cumsum(dtype=np.int32)
        sizes = np.bincount(arms, minlength=len(self._arms.things)).astype(np.float64)
        self._sizes = sizes + np.pad(self._sizes, (0, len(sizes) - len(self._sizes)))
        self.count, self.rows, self._last = int(runs[-1]), self.rows + len(arms), arms[-1:]
        return runs

    @property
    def by_chance(self) -> float:
        return self.rows - float(self._sizes @ self._sizes) / max(self.rows, 1)


class Switchback(Check):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._turns, self._cells = Turns(), Numbering[Cell]()
        self._kept: list[KeyedRows] = []
        self._subjects: list[str] = []
        # Of a long table, one row in so many is kept.
        self._step = 1
        self.may_have_long_runs = True

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.compares and setting.premise != Drifting() and not is_vouched(setting.premise)

    @property
    def has_long_runs(self) -> bool:
        expected = self._turns.by_chance
        most = min(_LONG_FRACTION * expected, expected - _STANDARD_ERRORS * math.sqrt(expected))
        return self.may_have_long_runs and self._turns.count < most

    def add(self, rows: Rows) -> None:
        if not self.may_have_long_runs or self.setting.block:
            return
        before, self._subjects = self._turns.rows, list(rows.values)
        runs = self._turns.add(rows).astype(np.uint64) + np.uint64(1)
        if self._turns.rows >= _ROWS_TO_SETTLE and self._turns.count > _LONG_FRACTION * self._turns.by_chance:
            self.may_have_long_runs, self._kept = False, []
            return
        while self._turns.rows > _MOST_ROWS * self._step:
            self._step, self._kept = 2 * self._step, [each.where(slice(None, None, 2)) for each in self._kept]
        keyed = KeyedRows.of(rows, rows.recoded(self._cells.of(rows.cells)), runs)
        self._kept.append(keyed.where(np.arange(before, before + len(rows)) % self._step == 0))

    def check(self, findings: Findings) -> None:
        if not self.has_long_runs:
            return
        for rows in KeyedRows.joined(self._kept).cells_with_repeats():
            for subject, values in zip(self._subjects, rows.values, strict=False):
                if not _is_sorted(values) and (alike := rows_alike_within(rows.keys, values)) is not None:
                    raise AssumptionViolated(
                        f"The arms take turns in {self._turns.count + 1:,} long runs of rows, as in a switchback, and "
                        f"rows of one run are alike in {subject} (rank correlation {alike.correlation:.2g}). Counting "
                        "them as independent would make the interval too narrow.",
                        Remedy("If whole periods were assigned, and a column names them", unit=..., per_unit="mean"),
                        Remedy("If each row got its own arm, and the table was sorted afterwards", independent=True),
                    )


def _is_sorted(values: Floats) -> bool:
    order = Sortedness()
    order.add(values[~np.isnan(values)])
    return order.is_sorted
