"""What a benchmark of two programs shows."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...core.text import confidence, counted, round_outward
from ...inference.comparison.two_sample import RelativeChange, Verdict
from ...inference.interval import Interval

Stop = Literal["gate", "pairs", "time", "running"]


class Pair(NamedTuple):
    """The two times of one pair, and which program ran first."""

    old: float
    new: float
    first: Literal["old", "new"]


@dataclass(frozen=True, kw_only=True, repr=False)
class BenchResult(Interval):
    """How much longer the new program takes than the old, as a fraction: 0.05 is 5% slower.

    Attributes
    ----------
    estimate, low, high : float
        The median of new/old − 1 over pairs of runs, and its limits. Given a tail, the ratio of the mean times, less 1.
    n : int
        The number of pairs.
    passed : bool or None
        True if the requirement is shown, False if its opposite is, and None if it is undecided or there is none.
    verdict : {"higher", "lower", "undecided"}
        What is shown of the new program's time, beside the old one's.
    estimate_old, estimate_new : float
        Each program's median time in seconds; given a tail, its mean time.
    clock : str
        "wall", "cpu" or "custom".
    stopped : {"gate", "pairs", "time", "running"}
        What ended the benchmark, if it has ended.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.bench(lambda: sum(range(100)), lambda: sum(range(10_000)), max_pairs=10)
    >>> result.n, result.stopped, result.passed
    (10, 'pairs', None)
    """

    n: int
    passed: bool | None
    verdict: Verdict
    estimate_old: float
    estimate_new: float
    clock: str
    stopped: Stop
    _pairs: tuple[Pair, ...]
    _required: str = ""

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The raw times, in order: each pair has `old`, `new` and `first`."""
        return self._pairs

    @property
    def relative(self) -> RelativeChange:
        """The same limits, in the form that a `Comparison` has them."""
        return RelativeChange(self.estimate, self.low, self.high)

    def __repr__(self) -> str:
        gate = {True: "passed", False: "failed", None: "undecided"}[self.passed]
        return super().__repr__() + (f" Gate {gate} (required: {self._required})." if self._required else "")

    def claim(self) -> str:
        """The change in percent, rounded outward."""
        low, estimate, high = round_outward(100 * self.low, 100 * self.estimate, 100 * self.high)
        time = {"wall": "elapsed time", "cpu": "processor time"}.get(self.clock, "time")
        if self.tail is None:
            subject = f"the median change in {time} from old to new"
        else:
            subject = f"the change in mean {time} from old to new, over the period observed,"
        if math.isfinite(self.high):
            where = f"is between {low}% and {high}%"
        else:
            where = f"is at least {low}%" if self.low > -1 else "needs more pairs for a limit"
        verdict = {"higher": "new is slower", "lower": "new is faster", "undecided": "which is faster is undecided"}
        return (
            f"With {confidence(self.delta)} confidence, {subject} {where} (estimate {estimate}%, from "
            f"{counted(self.n, 'pair')} of runs): {verdict[self.verdict]}."
        )

    def premise(self) -> str:
        """What is assumed besides any tail."""
        if self.tail is not None:
            return "given the pairs before it, each time obeys the assumption about one fixed centre for its program"
        return (
            "each pair's ratio new/old has the same median given the pairs before it, as when the machine's load slows "
            "both programs alike and no run affects more than the next one"
        )
