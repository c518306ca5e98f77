"""A comparison of two means that holds at every time at once. Proofs: docs/proofs/comparison.md and drift.md."""

from collections.abc import Mapping
from typing import Any, Self

from ....assumptions import Tail, shown_tails, tail_from_dict
from ....core import checks
from ....core.arrays import NanPolicy
from ....core.checks import Side
from ....core.errors import TailboundError
from ....core.packing import Record, require
from ....guards.split import checked_shares
from ...sequential.live import Live
from ...sequential.stream import SCALARS
from ..two_sample import Comparison, Tails, pair_of_tails
from .experiment import ExperimentMonitor
from .streams import TwoStreams


class ComparisonMonitor(Live):
    """A live interval for mean(b) − mean(a): look as often as you like, and stop when you like.

    Without `split`, each of the two independent streams has one mean, and they may grow at any rates; which grows next
    must not depend on values that were not yet passed in. For pairs, give the differences to a `Monitor`. An update
    that is refused changes nothing, and threads may share a monitor.

    Parameters
    ----------
    tail : Tail or (Tail, Tail)
        The assumption for both arms, or one for each. With `split` there is one, about each unit's distance from one
        fixed centre, so it must allow for the drift and for the effect.
    delta : float, default 0.05
        The most probability that any interval that it ever shows is wrong.
    side : {"two-sided", "upper", "lower"}
        One side spends all of `delta` on one limit.
    horizon : int, optional
        The number of rows, over both arms, at which you plan to stop. From then on the interval is nearly as narrow as
        if nobody had looked. The rows must then be independent. With `split`, it only tunes the interval for that many.
    split : mapping, optional
        The chances with which each unit is given "a" and "b", at random. The means may then move in any way, and the
        interval is for the average effect over the period observed. For more arms, use `ExperimentMonitor`.

    Raises
    ------
    TailboundError
        If a parameter is out of range.

    Examples
    --------
    >>> import tailbound as tb
    >>> monitor = tb.ComparisonMonitor(tb.Bounded(0, 1))
    >>> monitor.update(a=[0, 1] * 200, b=[1, 1, 1, 0] * 100)
    >>> monitor.interval.verdict
    'higher'
    >>> ramped = tb.ComparisonMonitor(tb.Bounded(0, 1), split={"a": 0.9, "b": 0.1})
    >>> ramped.update(a=[0, 1] * 90, b=[1, 1, 1, 0] * 5)
    >>> ramped.update(a=[0, 1] * 400, b=[1, 1, 1, 0] * 200, split={"a": 0.5, "b": 0.5})
    >>> ramped.interval.verdict
    'higher'
    """

    def __init__(
        self,
        tail: Tails,
        delta: float = 0.05,
        *,
        side: Side = "two-sided",
        horizon: int | None = None,
        split: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(delta, side, horizon)
        self._tails = pair_of_tails(tail)
        self._streams: TwoStreams | ExperimentMonitor
        if split is None:
            self._streams = TwoStreams(self._tails, self.delta, self.side, self.horizon)
            return
        if checked_shares(split).keys() != {"a", "b"}:
            checks.refuse("split", split, "a share for 'a' and one for 'b' (ExperimentMonitor takes any labels)")
        if self._tails[0] != self._tails[1]:
            raise TailboundError("With a split, one assumption must cover both arms, about one centre. Give just one.")
        self._streams = ExperimentMonitor(self._tails[0], split, delta, baseline="a", side=side, horizon=horizon)

    @property
    def tail(self) -> Tail | tuple[Tail, ...]:
        """The assumption, or a's and b's if they differ."""
        return shown_tails(self._tails)

    @property
    def split(self) -> dict[str, float] | None:
        """The chances that the next unit is taken to have, or None."""
        return self._streams.split if isinstance(self._streams, ExperimentMonitor) else None

    @property
    def drift(self) -> bool:
        """Whether the interval is about the period observed, as it is with a split."""
        return self.split is not None

    @property
    def n(self) -> int:
        """The number of rows taken in, over both arms."""
        with self._lock:
            return self._streams.n

    @property
    def next_refresh(self) -> int:
        """The least count at which the limits can next change."""
        with self._lock:
            return self._streams.next_refresh

    @property
    def interval(self) -> Comparison:
        """The comparison: with a split, as of now; otherwise as of the last time that an arm had grown by 2%."""
        with self._lock:
            streams = self._streams
            return streams.interval() if isinstance(streams, TwoStreams) else streams.comparisons["b"]

    def update(
        self, a: Any = None, b: Any = None, *, split: Mapping[str, float] | None = None, nan_policy: NanPolicy = "raise"
    ) -> None:
        """Takes in a value or a batch for either arm, or for both.

        With a split, one call holds the next unit, or both arms' units up to a time that was chosen without seeing
        them. Keep the first batch small: nothing is yet known to measure it against, so it costs width, or is left out
        of the period. `split` gives new chances, for these rows and later ones.
        """
        with self._lock:
            streams = self._streams
            if isinstance(streams, TwoStreams):
                if split is not None:
                    raise TailboundError(
                        "This monitor began without a split, so it cannot follow one. Start a new one."
                    )
                streams.update(a, b, nan_policy)
            elif b is None and type(a) in SCALARS:
                streams.update(a, "a", split=split, nan_policy=nan_policy)
            elif a is None and type(b) in SCALARS:
                streams.update(b, "b", split=split, nan_policy=nan_policy)
            else:
                batches = {label: batch for label, batch in (("a", a), ("b", b)) if batch is not None}
                streams.update_unordered(batches, split=split, nan_policy=nan_policy)

    def to_state(self) -> Record:
        """Everything that the monitor holds, as strict JSON. `tb.save` writes it to a file."""
        with self._lock:
            return self._streams.to_state() | self._settings()

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The monitor that `to_state` described."""
        randomised = "streams" not in record
        a, b = (tail_from_dict(each["tail"]) for each in ([record["stream"]] * 2 if randomised else record["streams"]))
        monitor = cls((a, b), record["delta"], side=record["side"], horizon=record.get("horizon"))
        if randomised:
            monitor._streams = ExperimentMonitor.from_state(record)
            require(monitor._streams.baseline == "a" and set(monitor._streams.labels) == {"a", "b"}, "labels")
        elif isinstance(monitor._streams, TwoStreams):
            monitor._streams.restore(record)
        monitor.metadata = dict(record.get("metadata", {}))
        return monitor

    def __repr__(self) -> str:
        return f"ComparisonMonitor: {self.interval}"
