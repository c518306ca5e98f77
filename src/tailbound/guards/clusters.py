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
from .premises import Drifting, Independent, is_vouched
from .rows import Cell, Codes, KeyColumn, Keys, Kind, Numbering, Rows, Setting
from .similarity import rows_alike_within

_FEWEST_VALUES = 10
# Values lie in one arm each if chance would mix this many, and at most this fraction of that number are mixed.
_MIXED_BY_CHANCE, _MIXED_FRACTION = 7, 0.1
# Counts are too even if their variance is below this fraction of that of independent draws, at this level.
_EVEN_FRACTION, _EVEN_LEVEL = 0.6, 1e-3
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
        if present := {column: keys for column, keys in rows.keys.items() if keys.any()}:
            self._subjects, cells = list(rows.values), rows.recoded(self._cells.of(rows.cells))
            for column, keys in present.items():
                keyed = KeyedRows.of(rows, cells, keys)
                self._samples.setdefault(column, KeySample(keyed)).add(keyed)

    def check(self, findings: Findings) -> None:
        groups: Numbering[tuple[str, ...]] = Numbering()
        arm_of_cell = groups.of(cell.group for cell in self._cells.things)
        for column, sample in sorted(self._samples.items(), key=lambda item: item[0].kind is not Kind.IDENTIFIER):
            for rows, sign in self._suspects(column, sample, arm_of_cell):
                self._refuse_if_alike(column, rows, sign)
            if column.kind is Kind.IDENTIFIER:
                self._refuse_across_strata(column, sample.spread)
            if column.kind is Kind.IDENTIFIER and self.setting.compares:
                for arm, count in _shared(sample, arm_of_cell):
                    findings.shared[column.name, groups.things[arm]] = count

    def _suspects(self, column: KeyColumn, sample: KeySample, arm_of_cell: Codes) -> Iterator[tuple[KeyedRows, str]]:
        """Each cell's rows in which the column may name clusters, with the sign of that."""
        for view in sample.views:
            view = view.where(view.keys > 0)
            is_named = column.kind is Kind.IDENTIFIER
            if not is_named and len(sizes_of(view.keys)) < _FEWEST_VALUES:
                continue
            in_one_arm = self.setting.compares and lie_in_one_arm(view.keys, arm_of_cell[view.cells])
            # Under random assignment, a value that is in every arm cancels, however its rows were drawn.
            if not (is_named or in_one_arm or self.setting.premise == Independent()):
                continue
            for rows in view.cells_with_repeats():
                if in_one_arm or is_named:
                    yield rows, _IN_ONE_ARM if in_one_arm else ""
                elif are_too_even(rows.keys):
                    yield rows, _TOO_EVEN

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
        samples = Numbering[Cell]().of(cell._replace(stratum=()) for cell in self._cells.things)
        for sample in np.flatnonzero(np.bincount(samples) > 1)[:MOST_CELLS]:
            own = rows.where(samples[rows.cells] == sample)
            for subject, values in zip(self._subjects, own.values, strict=False):
                if alike_across_strata(own.keys, values, own.cells):
                    raise AssumptionViolated(
                        f"The strata are not independent: values of {column.name!r} come in several, and rows that "
                        f"share one are alike in {subject}. That would make the interval too narrow.",
                        Remedy("To pool each one's rows, without strata or weights", unit=column.name, per_unit="mean"),
                        Remedy(f"If {column.name!r} starts again in each, and names other items", ignore=column.name),
                    )

    def _remedies(self, column: KeyColumn, subject: str, sign: str) -> list[Remedy]:
        name, remedies = column.name, self.setting.remedies(subject, column.name)
        if sign == _IN_ONE_ARM:
            pooling = [remedy for remedy in remedies if "strata" not in remedy.options]
            return [*pooling, Remedy(f"If each row got its own arm, and the arm then set {name!r}", ignore=name)]
        if column.kind is Kind.DAY and not self.setting.compares:
            remedies = [Remedy("If the rows are in time order, for the period observed", drift=True), *remedies]
        return [*remedies, Remedy(f"If each row was drawn on its own, and {name!r} only describes it", ignore=name)]


def _arms_of_each_key(keys: Keys, arms: Codes) -> tuple[Codes, Codes]:
    """The distinct pairs of a key and an arm: each one's arm, and its key's number."""
    order = np.lexsort((arms, keys))
    keys, arms = keys[order], arms[order]
    is_new_key = np.append(True, keys[1:] != keys[:-1])
    is_new_pair = is_new_key | np.append(True, arms[1:] != arms[:-1])
    return arms[is_new_pair], (is_new_key.cumsum(dtype=np.int32) - 1)[is_new_pair]


def lie_in_one_arm(keys: Keys, arms: Codes) -> bool:
    """Whether far fewer keys are in several arms than would be if each row had got its arm on its own."""
    sizes, counts = np.unique(sizes_of(keys), return_counts=True)
    shares = np.bincount(arms) / max(len(arms), 1)
    by_chance = float(counts @ (1 - (shares[:, None] ** sizes).sum(axis=0)))
    if by_chance < _MIXED_BY_CHANCE:
        return False
    mixed = np.count_nonzero(np.bincount(_arms_of_each_key(keys, arms)[1]) > 1)
    return bool(mixed <= _MIXED_FRACTION * by_chance)


def are_too_even(keys: Keys) -> bool:
    """Whether the keys' counts vary less than independent draws would make them, even with equal chances."""
    sizes = sizes_of(keys)
    if len(sizes) < _FEWEST_VALUES:
        return False
    # A key that was never drawn is not seen, so the counts are Poisson given that they are above 0.
    mean = float(sizes.mean())
    rate = mean + special.lambertw(-mean * np.exp(-mean)).real
    fraction = sizes.var(ddof=1) / (mean * (1 + rate - mean))
    return bool(fraction < _EVEN_FRACTION and special.chdtr(len(sizes) - 1, fraction * (len(sizes) - 1)) < _EVEN_LEVEL)


def _shared(sample: KeySample, arm_of_cell: Codes) -> Iterator[tuple[int, str]]:
    """Each arm that shares keys with another, and their number in words."""
    if not len(sample.spread.keys):
        return
    arms, numbers = _arms_of_each_key(sample.spread.keys, arm_of_cell[sample.spread.cells])
    for arm, count in enumerate(np.bincount(arms[np.bincount(numbers)[numbers] > 1]).tolist()):
        if count:
            scaled = float(f"{count / sample.share_of_keys:.2g}")
            yield arm, f"{count:,}" if sample.share_of_keys == 1 else f"about {scaled:,.0f}"
