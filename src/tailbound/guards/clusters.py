"""Refuses rows that come in clusters, such as the users of a store. Method: docs/proofs/checks.md.

Rows that share a value are alike in every column that predicts the metric, such as a country, and that does no harm. So
a column is tested only where something shows that the rows were drawn, or given their arms, by its values.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ..core.errors import AssumptionViolated, Remedy
from .across_strata import alike_across_strata
from .check import Check, Findings
from .key_sample import MOST_CELLS, KeyedRows, KeySample, sizes_of
from .mixing import Placement, lie_in_one_arm
from .premises import Drifting, Independent, Randomised, is_vouched
from .rows import Cell, Codes, KeyColumn, Keys, Kind, Numbering, Rows, Setting
from .similarity import rows_alike_within

_FEWEST_VALUES = 10
# With fewer values than that, these name a trait, as in a `device` that is a phone or a tablet.
_ALSO_TRAITS = {"device", "client", "customer", "member", "student", "visitor", "account"}
# Counts are too even if their variance is below one of these fractions of that of independent draws, at its level.
# The larger is for even counts of which only some rows are seen.
_EVEN_LEVELS = {0.6: 1e-3, 0.9: 1e-6}
_IN_ONE_ARM, _TOO_EVEN = "each value lies in one arm", "each value has nearly the same number of rows"


class Clusters(Check):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._samples: dict[KeyColumn, KeySample] = {}
        self._subjects: list[str] = []

    @staticmethod
    def applies(setting: Setting) -> bool:
        """Drift allows rows that are alike, unless each is said to have got its own arm at random."""
        return setting.premise != Drifting() and not is_vouched(setting.premise)

    def add(self, rows: Rows) -> None:
        if present := {
            column: keys for column, keys in rows.keys.items() if column.kind is not Kind.CLOCK and keys.any()
        }:
            self._subjects, cells = list(rows.values), rows.recoded(self._cells.of(rows.cells))
            for column, keys in present.items():
                keyed = KeyedRows.of(rows, cells, keys)
                self._samples.setdefault(column, KeySample(keyed)).add(keyed)

    def check(self, findings: Findings) -> None:
        groups: Numbering[tuple[str, ...]] = Numbering()
        arm_of_cell = groups.of(cell.group for cell in self._cells.things)
        for column, sample in sorted(self._samples.items(), key=lambda item: item[0].kind is not Kind.IDENTIFIER):
            if self._is_a_trait(column, KeyedRows.joined(sample.views), arm_of_cell):
                continue
            for view in sample.views:
                self._check_view(column, view.where(view.keys > 0), arm_of_cell)
            if column.kind is Kind.IDENTIFIER and self.setting.compares:
                for arm, count in _shared(sample, arm_of_cell):
                    findings.shared[column.name, groups.things[arm]] = count

    def _is_a_trait(self, column: KeyColumn, rows: KeyedRows, arm_of_cell: Codes) -> bool:
        """Whether a column that is named like an identifier has only a few values, which are no clusters."""
        if column.kind is not Kind.IDENTIFIER or len(sizes_of(rows.keys)) >= _FEWEST_VALUES:
            return False
        arms = arm_of_cell[rows.cells]
        may_cancel = isinstance(self.setting.premise, Randomised) and np.ptp(arms) > 0
        is_assigned = self.setting.compares and lie_in_one_arm(rows.keys, arms, fewest=1)
        return (may_cancel or column.name.casefold() in _ALSO_TRAITS) and not is_assigned

    def _check_view(self, column: KeyColumn, view: KeyedRows, arm_of_cell: Codes) -> None:
        is_named, has_many = column.kind is Kind.IDENTIFIER, len(sizes_of(view.keys)) >= _FEWEST_VALUES
        is_randomised = self.setting.premise != Independent()
        may_be_assigned = self.setting.compares and (is_named or has_many or is_randomised)
        in_one_arm = may_be_assigned and lie_in_one_arm(view.keys, arm_of_cell[view.cells])
        # Under random assignment, a value that is in every arm cancels, however its rows were drawn.
        if not (is_named or in_one_arm or (has_many and not is_randomised)):
            return
        is_suspect = is_named or in_one_arm or are_too_even(view.keys)
        for rows in view.cells_with_repeats():
            if is_suspect or are_too_even(rows.keys):
                self._refuse_if_alike(column, rows, _IN_ONE_ARM if in_one_arm else "" if is_named else _TOO_EVEN)
        samples = Numbering[Cell]().of(cell._replace(stratum=()) for cell in self._cells.things)
        for sample in np.flatnonzero(np.bincount(samples) > 1)[:MOST_CELLS]:
            rows = view.where(samples[view.cells] == sample)
            if is_suspect or are_too_even(rows.keys):
                self._refuse_across_strata(column, rows)

    def _refuse_if_alike(self, column: KeyColumn, rows: KeyedRows, sign: str) -> None:
        for subject, values in zip(self._subjects, rows.values, strict=False):
            if (alike := rows_alike_within(rows.keys, values)) is not None:
                raise AssumptionViolated(
                    f"The rows are clustered by {column.name!r}: values of {column.name!r} repeat, "
                    f"{sign and sign + ', '}and rows that share one are alike in {subject} (rank correlation "
                    f"{alike.correlation:.2f}). Counting them as independent would make the interval too narrow.",
                    *self._remedies(column, subject, sign),
                )

    def _refuse_across_strata(self, column: KeyColumn, rows: KeyedRows) -> None:
        for subject, values in zip(self._subjects, rows.values, strict=False):
            if alike_across_strata(rows.keys, values, rows.cells):
                raise AssumptionViolated(
                    f"The strata are not independent: values of {column.name!r} come in several, and rows that "
                    f"share one are alike in {subject}. That would make the interval too narrow.",
                    Remedy("To pool each one's rows, without strata or weights", unit=column.name, per_unit="mean"),
                    Remedy(f"If {column.name!r} starts again in each, and names other items", ignore=column.name),
                )

    def _remedies(self, column: KeyColumn, subject: str, sign: str) -> list[Remedy]:
        name, remedies = column.name, self.setting.remedies(subject, column.days or column.name)
        if sign == _IN_ONE_ARM:
            pooling = [remedy for remedy in remedies if "strata" not in remedy.options]
            return [*pooling, Remedy(f"If each row got its own arm, and the arm then set {name!r}", ignore=name)]
        if column.kind is Kind.DAY and not self.setting.compares:
            remedies = [Remedy("If the rows are in time order, for the period observed", drift=True), *remedies]
        return [*remedies, Remedy(f"If each row was drawn on its own, and {name!r} only describes it", ignore=name)]


def are_too_even(keys: Keys) -> bool:
    """Whether the keys' counts vary less than independent draws would make them, even with equal chances."""
    sizes = sizes_of(keys)
    if len(sizes) < _FEWEST_VALUES or len(sizes) == len(keys):
        return False
    # A key that was never drawn is not seen, so the counts are Poisson given that they are above 0.
    mean = float(sizes.mean())
    rate = mean + special.lambertw(-mean * np.exp(-mean)).real
    fraction = sizes.var(ddof=1) / (mean * (1 + rate - mean))
    p = special.chdtr(len(sizes) - 1, fraction * (len(sizes) - 1))
    return any(fraction < most and p < level for most, level in _EVEN_LEVELS.items())


def _shared(sample: KeySample, arm_of_cell: Codes) -> Iterator[tuple[int, str]]:
    """Each arm that shares keys with another, and their number in words."""
    if not len(sample.spread.keys):
        return
    placed = Placement.of(sample.spread.keys, arm_of_cell[sample.spread.cells])
    for arm, count in enumerate(np.bincount(placed.arms[placed.is_in_several_arms[placed.keys]]).tolist()):
        if count:
            scaled = float(f"{count / sample.share_of_keys:.2g}")
            yield arm, f"{count:,}" if sample.share_of_keys == 1 else f"about {scaled:,.0f}"
