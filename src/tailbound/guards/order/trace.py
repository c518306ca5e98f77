"""A test of whether the order of the rows shows them to be dependent. Proof: docs/proofs/checks.md."""

import math
from dataclasses import asdict
from typing import Self

import numpy as np

from ...core.arrays import Floats
from ...core.errors import FALSE_ALARM, AssumptionViolated, Remedy
from ...core.packing import Record, require
from ...core.text import counted
from . import memory
from .scales import GROWTH, Evidence, Scale, coarser
from .sortedness import Sortedness

ONLY_REORDERED = Remedy("If the rows were drawn independently and only sorted or grouped afterwards", independent=True)
DRIFTING = Remedy("For the mean over the period observed, from rows in time order", drift=True)

# A scale with fewer values could win next to nothing.
_FEWEST_VALUES = 16
# Long batches are added up in pieces that stay in the processor's cache.
_PIECE = 1 << 17


class RowsDependent(AssumptionViolated):
    """The order of the rows shows that they are not independent draws from one distribution.

    Attributes
    ----------
    least_block : int or None
        The least number of rows in a block that would do, or None if there are too few rows for any.
    looks_grouped : bool
        Whether the values come in sorted runs, as in a file that was put in order after it was drawn.

    Examples
    --------
    >>> import numpy as np
    >>> try:
    ...     check_order(np.sin(np.arange(1000) / 3), "x")
    ... except RowsDependent as error:
    ...     print(error.looks_grouped)
    False
    """

    def __init__(
        self, problem: str, *remedies: Remedy, least_block: int | None = None, looks_grouped: bool = False
    ) -> None:
        super().__init__(problem, *remedies)
        self.least_block, self.looks_grouped = least_block, looks_grouped

    def offering_drift(self) -> Self:
        """This error for a caller that has `drift=`, which comes first unless the rows look merely sorted."""
        self.remedies = (*self.remedies, DRIFTING) if self.looks_grouped else (DRIFTING, *self.remedies)
        return self


class OrderTrace:
    """What the order of any number of rows shows, in about 10 kB for each factor of 16 in their number.

    The answer is the same however the rows are cut into batches. The caller guards it against threads.

    Attributes
    ----------
    n : int
        The number of rows added.

    Examples
    --------
    >>> import numpy as np
    >>> trace = OrderTrace()
    >>> trace.add(np.random.default_rng(0).normal(size=5000))
    >>> trace.check("x")
    """

    def __init__(self) -> None:
        self.n = 0
        self._scales: list[Scale] = []
        self._sortedness = Sortedness()

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The trace of these rows."""
        trace = cls()
        trace.add(values)
        return trace

    @property
    def is_sorted(self) -> bool:
        """Whether the rows so far never rise, or never fall. Rows that are all equal count."""
        return self._sortedness.is_sorted

    @property
    def is_sorted_and_varies(self) -> bool:
        """Whether the rows so far are sorted, and not all equal."""
        return self._sortedness.rose != self._sortedness.fell

    def add(self, values: Floats) -> None:
        """Takes the next rows, which are float64 and finite."""
        self.n += len(values)
        for piece in _pieces(values):
            self._sortedness.add(piece)
        depth = 0
        while len(values):
            if depth == len(self._scales):
                self._scales.append(Scale(Evidence(GROWTH**depth)))
            values, depth = np.concatenate([self._scales[depth].add(piece) for piece in _pieces(values)]), depth + 1

    def check(self, name: str, *, false_alarm: float = FALSE_ALARM, block: int = 1, sorted_ok: bool = True) -> None:
        """Raises `RowsDependent` as `check_order` does. Someone who checks repeatedly divides `false_alarm`.

        `block` is how many rows each value stands for.
        """
        noun = "blocks" if block > 1 else "rows"
        if self.is_sorted:
            # A sorted column meets this exact test in place of the bets, and any other column only meets the bets.
            if not sorted_ok and self._sortedness.is_beyond_chance(self.n, false_alarm / 2):
                problem = f"The {noun} of {name} are sorted, so they are not in the order in which they were drawn."
                raise RowsDependent(problem, looks_grouped=True)
            return
        scales = self._evidence()
        shares = len(scales) if sorted_ok else 2 * len(scales)
        if all(scale.log_odds < math.log(shares / false_alarm) for scale in scales):
            return
        plainest = max(scales, key=lambda scale: scale.log_odds)
        least = self.least_block(live=not sorted_ok)
        runs = noun if plainest.rows == 1 else f"runs of {counted(plainest.rows, noun[:-1])}"
        raise RowsDependent(
            f"Nearby {runs} of {name} are alike (rank correlation up to "
            f"{memory.autocorrelations(plainest.plainest)[1:GROWTH].max():.2f}), so the {noun} are not independent "
            "and the result would claim too much.",
            ONLY_REORDERED,
            least_block=None if least is None else least * block,
            looks_grouped=scales[0].log_odds > math.log(1 / false_alarm) and memory.in_sorted_runs(scales[0].plainest),
        )

    def least_block(self, *, live: bool) -> int | None:
        """For rows that were refused, the least block that would do for a sequence or at a fixed n, if any would."""
        least = memory.least_block(self._evidence(), None if live else self.n)
        return least if least * memory.LEAST_BLOCKS <= self.n and not self.is_sorted else None

    def _evidence(self) -> list[Evidence]:
        """The evidence at each scale, with the rows that fill no window as a last, shorter one."""
        found: list[Evidence] = []
        carried = np.zeros(0)
        while (rows := GROWTH ** len(found)) * _FEWEST_VALUES <= self.n:
            scale = self._scales[len(found)] if len(found) < len(self._scales) else Scale(Evidence(rows))
            last = np.concatenate((scale.pending, carried))
            found.append(scale.evidence.after(last) if len(last) >= _FEWEST_VALUES else scale.evidence)
            carried = coarser(last)
        return found

    def to_state(self) -> Record:
        """Everything that the trace holds, as strict JSON."""
        scales = [scale.to_state() for scale in self._scales]
        return {"n": self.n, "scales": scales, "sortedness": asdict(self._sortedness)}

    @classmethod
    def from_state(cls, record: Record) -> Self:
        """The trace that `to_state` described."""
        trace = cls()
        trace.n, trace._sortedness = int(record["n"]), Sortedness(**record["sortedness"])
        trace._scales = [Scale.from_state(scale, GROWTH**depth) for depth, scale in enumerate(record["scales"])]
        require(trace.n == sum(len(scale.pending) * scale.evidence.rows for scale in trace._scales), "trace")
        return trace


def _pieces(values: Floats) -> list[Floats]:
    return [values[start : start + _PIECE] for start in range(0, len(values), _PIECE)]


def check_order(values: Floats, name: str, *, false_alarm: float = FALSE_ALARM, sorted_ok: bool = True) -> None:
    """Refuses rows that resemble those near them, at any scale.

    Parameters
    ----------
    values : ndarray
        The rows in their order, float64 and finite.
    name : str
        What the error calls them.
    false_alarm : float
        The most probability of refusing independent draws from one distribution, whatever it is.
    sorted_ok : bool
        Whether a fully sorted column passes. Its order says nothing of how it was drawn, which is harmless only at a
        fixed number of rows.

    Raises
    ------
    RowsDependent
        If the order refutes independence.

    Examples
    --------
    >>> import numpy as np
    >>> check_order(np.arange(100.0), "x")
    """
    OrderTrace.of(values).check(name, false_alarm=false_alarm, sorted_ok=sorted_ok)


def check_order_around(values: Floats, quantile: float, name: str, *, false_alarm: float = FALSE_ALARM) -> None:
    """`check_order` for a quantile, whose interval depends on which rows lie beyond it, however few those are.

    `quantile` must not depend on the order of the values.
    """
    trace = OrderTrace.of(values)
    trace.check(name, false_alarm=false_alarm / 2)
    if not trace.is_sorted:
        check_order(rows_beyond(values, quantile), name, false_alarm=false_alarm / 2)


def rows_beyond(values: Floats, quantile: float) -> Floats:
    """1 for each row beyond the quantile and 0 for the others, as a column whose order is to be checked."""
    beyond = values > quantile if values.max() > quantile else values < quantile
    # If those are just the first rows or the last, as in a warm-up, the column would pass as one that was sorted.
    return np.roll(beyond, 1).astype(np.float64)


def rows_to_refuse_sorted(false_alarm: float) -> int:
    """The least number of distinct, sorted rows that `sorted_ok=False` refuses. Ties need more.

    >>> rows_to_refuse_sorted(1e-6)
    11
    """
    n = 1
    while not Sortedness().is_beyond_chance(n, false_alarm / 2):
        n += 1
    return n
