"""Whether the rows of one run of a watch come from the same few users, sessions or items. Limits: docs/watch.md."""

from collections.abc import Mapping

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy
from ...guards.guard import Guard
from ...guards.rows import Cell, KeyColumn, Keys, Rows, Setting

# Each test may be a false alarm once in a thousand, so there is only one before the end.
_ROWS_AT_THE_EARLY_TEST = 2000


class IdentifierGuard:
    def __init__(self) -> None:
        self._sample: Guard | None = None
        self._rows, self._was_tested = 0, False

    @property
    def has_columns(self) -> bool:
        return self._sample is not None

    def add(self, rows: Floats, keys: Mapping[str, Keys]) -> None:
        """`rows` are as a subject takes them, and `keys` has their hashes for each identifier."""
        if not keys or not len(rows):
            return
        self._sample = self._sample or Guard(Setting(remedies=_remedies))
        arms = (rows[:, 1] if rows.shape[1] > 1 else np.zeros(len(rows))).astype(np.int32)
        cells = [Cell(group=(str(arm),)) for arm in range(arms.max() + 1)]
        named = {KeyColumn(name): each for name, each in keys.items()}
        self._sample.add(Rows({"the value": rows[:, 0]}, named, cells, arms))
        self._rows += len(rows)

    def check(self, name: str, *, is_last: bool) -> None:
        """Raises `AssumptionViolated` if rows that share an identifier are alike."""
        is_due = self._rows >= _ROWS_AT_THE_EARLY_TEST and not self._was_tested
        if self._sample is not None and (is_last or is_due):
            self._was_tested = True
            self._sample.check()


def _remedies(subject: str, identifier: str) -> list[Remedy]:
    return [Remedy("To take each one's rows together, with a command for a fixed number of rows", unit=identifier)]
