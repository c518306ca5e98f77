"""Whether the rows of one run of a watch come from the same few users, sessions or items. Limits: docs/watch.md."""

import copy
from collections.abc import Mapping
from operator import itemgetter

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy
from ...tables.scan import Batch
from ..identifiers import IdentifierSample, Keys

# Each test may be a false alarm once in a thousand, so there is only one before the end.
_ROWS_AT_THE_EARLY_TEST = 2000


class IdentifierGuard:
    def __init__(self) -> None:
        self._sample: IdentifierSample | None = None
        self._rows, self._was_tested = 0, False

    @property
    def has_columns(self) -> bool:
        return self._sample is not None

    def add(self, rows: Floats, keys: Mapping[str, Keys]) -> None:
        """`rows` are as a subject takes them, and `keys` has their hashes for each identifier."""
        if not keys or not len(rows):
            return
        self._sample = self._sample or IdentifierSample(list(keys))
        arms = (rows[:, 1] if rows.shape[1] > 1 else np.zeros(len(rows))).astype(np.int32)
        labels: list[tuple[str, ...]] = [(str(arm),) for arm in range(arms.max() + 1)]
        self._sample.add(Batch(rows.T[:1], arms, labels, list(keys.values())))
        self._rows += len(rows)

    def check(self, name: str, *, is_last: bool) -> None:
        """Raises `AssumptionViolated` if rows that share an identifier are alike."""
        is_due = self._rows >= _ROWS_AT_THE_EARLY_TEST and not self._was_tested
        if self._sample is not None and (is_last or is_due):
            self._was_tested = True
            # A sample remembers which rows it tested, and this one will get more.
            copy.copy(self._sample).refuse_repeats(name, itemgetter(0), _remedies)


def _remedies(identifier: str) -> list[Remedy]:
    return [Remedy("To take each one's rows together, with a command for a fixed number of rows", unit=identifier)]
