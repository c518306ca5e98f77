"""Variants against a baseline, in a randomised experiment whose rows drift. Proof: docs/proofs/drift.md."""

import contextlib
from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np

from ....assumptions import Tail, require_tail, tail_from_dict
from ....core import checks
from ....core.arrays import Floats, NanPolicy, as_batch, locate, present_rows
from ....core.checks import Side
from ....core.errors import TailboundError
from ....core.packing import Record, pack_label, unpack_label
from ....core.text import counted
from ....guards.split import checked_shares
from ...capping import with_cuts
from ...fitting.contradiction import check_support
from ...sequential.caps import Caps
from ...sequential.drift.grid import Indices
from ...sequential.drift.rows import PeriodRows
from ...sequential.live import Live
from .period import PeriodComparison, compare_over_period

Split = Mapping[Any, float]


class ExperimentMonitor(Live):
    """Each variant's average effect over the period observed, however the rows drift and however often you look.

    Random assignment cancels cycles, trends and ramps of the split. An update that is refused changes nothing, and
    threads may share a monitor.

    Parameters
    ----------
    tail : Tail
        One assumption for all arms. It is about each unit's distance from one fixed centre, so it must allow for the
        drift and for the effects.
    split : mapping
        Each arm's label, and the chance with which a unit is given that arm; or numbers in proportion to those.
    delta : float, default 0.05
        The most probability that any of the comparisons is ever wrong.
    baseline : label, optional
        The arm that the others are compared with; by default the first.
    side : {"two-sided", "upper", "lower"}
        One side spends all of `delta` on one limit.
    horizon : int, optional
        The number of rows, over all arms, for which the intervals are tuned. They hold before and after it too.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import numpy as np
    >>> import tailbound as tb
    >>> rng = np.random.default_rng(0)
    >>> arms = rng.choice(["old", "same", "new"], 9000)
    >>> chance = 0.3 + 0.2 * np.sin(np.arange(9000) / 300) + 0.1 * (arms == "new")
    >>> monitor = tb.ExperimentMonitor(tb.Bounded(0, 1), {"old": 1, "same": 1, "new": 1})
    >>> monitor.update(rng.random(9000) < chance, arms)
    >>> {label: each.verdict for label, each in monitor.comparisons.items()}
    {'same': 'undecided', 'new': 'higher'}
    """

    def __init__(
        self,
        tail: Tail,
        split: Split,
        delta: float = 0.05,
        *,
        baseline: Hashable = None,
        side: Side = "two-sided",
        horizon: int | None = None,
    ) -> None:
        super().__init__(delta, side, horizon)
        self._labels = tuple(checks.labels("split", checked_shares(split)))
        self._places = {label: place for place, label in enumerate(self._labels)}
        self._baseline = 0 if baseline is None else self._place_of(baseline, "baseline")
        self._rows = PeriodRows(require_tail(tail), self._labels, self._shares_of(split))
        self._caps = Caps([tail] * len(self._labels))
        self._solved: tuple[tuple[int, int], dict[Any, PeriodComparison]] | None = None

    @property
    def tail(self) -> Tail:
        """The assumption."""
        return self._rows.stream.tail

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The arms, in the order of the first split."""
        return self._labels

    @property
    def baseline(self) -> Hashable:
        """The arm that the others are compared with."""
        return self._labels[self._baseline]

    @property
    def split(self) -> dict[Any, float]:
        """The chances that the next unit is taken to have."""
        return dict(zip(self._labels, self._rows.shares.tolist(), strict=True))

    @property
    def drift(self) -> bool:
        """Always true: the comparisons are about the period observed."""
        return True

    @property
    def n(self) -> int:
        """The number of rows taken in, over all arms."""
        with self._lock:
            return self._rows.stream.n

    @property
    def next_refresh(self) -> int:
        """The count at which the limits next change, which is at the next row."""
        return self.n + 1

    @property
    def counts(self) -> dict[Any, int]:
        """The number of rows taken in for each arm."""
        with self._lock:
            tally = self._rows.everything()
        return {label: int(tally.counts[place]) if tally else 0 for label, place in self._places.items()}

    @property
    def comparisons(self) -> dict[Any, PeriodComparison]:
        """Each variant against the baseline. All of them hold at once."""
        with self._lock:
            seen = self._rows.stream.n, self._rows.stream.omitted
            if self._solved is None or self._solved[0] != seen:
                settings = self.delta, self.side, self.horizon
                self._solved = seen, compare_over_period(self._rows, self._labels, self._baseline, *settings)
            cuts = self._caps.cuts
            return {
                label: with_cuts(each, cuts[self._baseline], cuts[self._places[label]])
                for label, each in self._solved[1].items()
            }

    def update(self, x: Any, arm: Any, *, split: Split | None = None, nan_policy: NanPolicy = "raise") -> None:
        """Takes in one value and its arm's label, or values and labels in the order in which the arms were drawn.

        `split` gives new chances, for these rows and later ones. How rows are cut into batches does not matter.
        """
        with self._lock:
            try:
                place = self._places.get(arm)
            except TypeError:
                place = None
            if split is None and place is not None and self._add_quickly(x, place):
                return
            places = self._places_of(arm) if place is None else place
            self.update_indexed(x, places, split=split, nan_policy=nan_policy)

    def _add_quickly(self, x: Any, place: int) -> bool:
        if not self._caps.in_use:
            return self._rows.add_quickly(x, place, "x")
        x, taken = self._caps.apply(x, place, "x")
        if added := self._rows.add_quickly(x, place, "x"):
            self._caps.count(taken)
        return added

    def update_indexed(
        self, x: Any, indices: Any, *, split: Split | None = None, nan_policy: NanPolicy = "raise"
    ) -> None:
        """As `update`, with each row's arm given by its place in `labels`."""
        column, places = as_batch(x, "x"), np.atleast_1d(indices)
        if places.shape != column.shape:
            raise TailboundError(
                f"There are {counted(len(column), 'value')} and {counted(places.size, 'arm')}. Give each value its "
                "arm, with all arms mixed in time order."
            )
        if len(places) and not (places.dtype.kind in "biu" and 0 <= places.min() <= places.max() < len(self._labels)):
            checks.refuse("indices", indices, f"whole numbers from 0 to {len(self._labels) - 1}")
        with self._lock:
            column, taken = self._caps.apply_mixed(column, places)
            self._rows.prepare(column, places.astype(np.intp), "x", nan_policy, shares=self._ramp(split))()
            self._caps.count(taken)

    def update_unordered(
        self, batches: Mapping[Any, Any], *, split: Split | None = None, nan_policy: NanPolicy = "raise"
    ) -> None:
        """Takes in every unit up to some time, as a batch for each label, with no word on which came first.

        That time must be chosen without seeing the units' values or arms. Keep the first batch small.
        """
        places = [self._place_of(label, "A batch's label") for label in batches]
        has_every_arm = len(places) == len(self._labels)
        with self._lock:
            is_plain = split is None and has_every_arm and not self._caps.in_use
            if is_plain and self._rows.add_together_quickly(batches.values(), places, "x"):
                return
            columns = {label: as_batch(batch, str(label)) for label, batch in batches.items()}
            values = np.concatenate([np.zeros(0), *columns.values()])
            if len(values) > 1 and not has_every_arm:
                # Each arm would be measured against the other's latest rows, which can double the effect.
                absent = next(label for label in self._labels if label not in batches)
                raise TailboundError(
                    f"This update has nothing for {absent!r}. With a split, one update holds all arms' units up to "
                    "the same time: pass them together, with an empty batch for an arm that had none."
                )
            arms = np.repeat(np.array(places, dtype=np.intp), [len(column) for column in columns.values()])
            values, taken = self._caps.apply_mixed(values, arms)
            try:
                self._rows.prepare(values, arms, "x", nan_policy, ordered=False, shares=self._ramp(split))()
            except TailboundError:
                # If one value is at fault, say which row of which batch it is.
                for label, column in columns.items():
                    present_rows(column, str(label), nan_policy)
                    check_support(self._caps.apply(column, 0, str(label))[0], self.tail, str(label))
                raise
            self._caps.count(taken)

    def _place_of(self, label: Any, where: str) -> int:
        try:
            return self._places[label]
        except (KeyError, TypeError):
            known = f"{list(self._labels)!r:.200}"
            raise TailboundError(f"{where} is {label!r:.60}, but the split has only {known}.") from None

    def _places_of(self, arms: Any) -> Indices:
        if isinstance(arms, str) or not np.iterable(arms):
            return np.array([self._place_of(arms, "arm")])
        labels = arms if isinstance(arms, list | tuple) else np.asarray(arms).tolist()
        with contextlib.suppress(KeyError, TypeError):
            return np.fromiter(map(self._places.__getitem__, labels), np.intp, len(labels))
        return np.array([self._place_of(label, locate("arm", row)) for row, label in enumerate(labels)])

    def _ramp(self, split: Split | None) -> Floats | None:
        return None if split is None else self._shares_of(split)

    def _shares_of(self, split: Split) -> Floats:
        shares = checked_shares(split)
        if shares.keys() != self._places.keys():
            checks.refuse("split", split, f"a share for each of {list(self._labels)!r:.200}")
        return np.array([shares[label] for label in self._labels])

    def to_state(self) -> Record:
        """Everything that the monitor holds, as strict JSON. `tb.save` writes it to a file."""
        with self._lock:
            arms = {"labels": [pack_label(label) for label in self._labels], "baseline": self._baseline}
            return self._settings() | arms | self._rows.to_state() | self._caps.to_state()

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The monitor that `to_state` described."""
        labels, tail = [unpack_label(label) for label in record["labels"]], tail_from_dict(record["stream"]["tail"])
        baseline = labels[checks.count("baseline", record["baseline"], 0)]
        options = {"baseline": baseline, "side": record["side"], "horizon": record["horizon"]}
        monitor = cls(tail, dict.fromkeys(labels, 1), record["delta"], **options)
        monitor._rows.restore(record)
        monitor._caps.restore(record)
        monitor.metadata = dict(record["metadata"])
        return monitor

    def __repr__(self) -> str:
        return "\n".join(["ExperimentMonitor:", *map(repr, self.comparisons.values())])
