"""Refuses arms that were given to whole periods, or to pairs of values, that no one column names.

Examples are a switchback whose table is not in time order, one in which each city has its own turns, and classes whose
numbers start again in each school. Method: docs/proofs/checks.md.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..core.errors import AssumptionViolated, Remedy
from .check import Check, Findings
from .key_sample import KeyedRows, sizes_of
from .mixing import combined, lie_in_one_arm, mixed_keys
from .premises import Drifting, Randomised, is_vouched
from .rows import Cell, KeyColumn, Keys, Kind, Label, Numbering, Rows, Setting
from .similarity import rows_alike_within

# These only trade power for time.
_MOST_ROWS, _MOST_SCREENED, _MOST_COLUMNS = 200_000, 10_000, 8
_SECONDS = {"hour": 3600, "half hour": 1800, "ten minutes": 600, "minute": 60}
# A column of which at most this fraction of the values are mixed tells the arm by itself, as the arm's other name does.
_TELLING_FRACTION = 0.5


class _Slot(NamedTuple):
    column: str
    #: One of its values, in words.
    text: str
    keys: Keys


class Slots(Check):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._cells: Numbering[Cell] = Numbering()
        self._subjects: list[str] = []
        self._rows: list[KeyedRows] = []
        self._keys: list[dict[KeyColumn, Keys]] = []
        self._room = _MOST_ROWS

    @staticmethod
    def applies(setting: Setting) -> bool:
        return setting.compares and setting.premise != Drifting() and not is_vouched(setting.premise)

    def add(self, rows: Rows) -> None:
        if rows.keys and self._room > 0:
            self._subjects, kept = list(rows.values), slice(self._room)
            cells = rows.recoded(self._cells.of(rows.cells))
            self._rows.append(KeyedRows.of(rows, cells, next(iter(rows.keys.values()))).where(kept))
            self._keys.append({column: keys[kept] for column, keys in rows.keys.items()})
            self._room -= len(rows)

    def check(self, findings: Findings) -> None:
        if not self._rows:
            return
        rows = KeyedRows.joined(self._rows)
        arms = Numbering[Label]().of(cell.group for cell in self._cells.things)[rows.cells]
        screened = np.random.default_rng(0).choice(len(arms), min(len(arms), _MOST_SCREENED), replace=False)

        def known(*slots: _Slot) -> tuple[Keys, np.typing.NDArray[np.int32]]:
            keys = _keys_of(slots, screened)
            return keys[keys > 0], arms[screened][keys > 0]

        periods, columns = self._slots()
        suspects: list[tuple[_Slot, ...]] = [(period,) for period in periods]
        # Without a split, groups may differ in their traits, and two traits may tell the group.
        if isinstance(self.setting.premise, Randomised):
            parts = [each for each in columns if _may_be_a_part(*known(each))][:_MOST_COLUMNS]
            pairs = combinations([*parts, *periods[: len(_SECONDS)]], 2)
            suspects += [(first, second) for first, second in pairs if first.column != second.column]
        # Each test may be a false alarm, so only the longest period that lies in one arm is tested.
        tested = set()
        for slots in suspects:
            if (names := tuple(slot.column for slot in slots)) not in tested and lie_in_one_arm(*known(*slots)):
                tested.add(names)
                self._refuse_if_alike(slots, rows._replace(keys=_keys_of(slots, slice(None))))

    def _slots(self) -> tuple[list[_Slot], list[_Slot]]:
        """The periods of the columns of times, and the other columns."""
        periods: list[_Slot] = []
        columns: list[_Slot] = []
        for column in self._keys[0]:
            keys = np.concatenate([each[column] for each in self._keys])
            if column.kind is Kind.CLOCK:
                periods += _periods(column.name, keys)
            else:
                columns.append(_Slot(column.name, f"value of {column.name!r}", keys))
        return periods, columns

    def _refuse_if_alike(self, slots: tuple[_Slot, ...], every: KeyedRows) -> None:
        for rows in every.cells_with_repeats():
            for subject, values in zip(self._subjects, rows.values, strict=False):
                if (alike := rows_alike_within(rows.keys, values)) is not None:
                    names = " and ".join(repr(slot.column) for slot in slots)
                    raise AssumptionViolated(
                        f"The rows are clustered by {names}: those of one "
                        f"{' and one '.join(slot.text for slot in slots)} lie in one arm, and are alike in {subject} "
                        f"(rank correlation {alike.correlation:.2g}). Counting them as independent would make the "
                        "interval too narrow.",
                        Remedy("To pool the rows of whatever was assigned as a whole", unit=..., per_unit="mean"),
                        Remedy(
                            f"If each row got its own arm, and the arm then set {slots[-1].column!r}",
                            ignore=slots[-1].column,
                        ),
                    )


def _periods(name: str, seconds: Keys) -> Iterator[_Slot]:
    """None for dates with no time of day."""
    if (seconds % np.uint64(86_400)).any():
        for text, length in _SECONDS.items():
            yield _Slot(name, f"{text} of {name!r}", combined(seconds // np.uint64(length), np.ones_like(seconds)))


def _keys_of(slots: tuple[_Slot, ...], places: np.typing.NDArray[np.int64] | slice) -> Keys:
    keys = [slot.keys[places] for slot in slots]
    return keys[0] if len(keys) == 1 else combined(*keys)


def _may_be_a_part(keys: Keys, arms: np.typing.NDArray[np.int32]) -> bool:
    """Whether a column's values repeat, and do not tell the arm by themselves."""
    if not 1 < len(sizes_of(keys)) <= len(keys) / 2:
        return False
    mixed, by_chance = mixed_keys(keys, arms)
    return mixed > _TELLING_FRACTION * by_chance
