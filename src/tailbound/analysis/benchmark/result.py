"""What a benchmark of two programs shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ...core.errors import Remedy, Speller, as_keywords
from ...core.text import confidence, counted, round_outward
from ...inference.comparison.two_sample import RelativeChange, Verdict
from ...inference.interval import Interval
from ...inference.sequential.drift.mean import near_one_centre
from ...reports.benchmarks import two_programs_document
from ...reports.document import Document
from .medians import PREMISE_OF_PROGRAMS
from .schedule import Stop, Suggestion
from .totals import SlowRun, held_up_text, slow_runs_text

_UNDER_A_QUOTA = Remedy("A processor quota, as in many containers, makes the load unsteady. Under one", clock="cpu")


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
    total_change : float
        The change in the total time of all runs, which rare slow runs affect. A gate passes only if it allows this too.
    clock : str
        "wall", "cpu" or "custom".
    stopped : {"gate", "pairs", "time", "slow runs", "running"}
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
    total_change: float
    clock: str
    stopped: Stop
    _pairs: tuple[Pair, ...]
    _required: str = ""
    _slow_runs: Sequence[SlowRun] = ()
    _suggestions: Sequence[Suggestion] = ()
    _is_held_up: bool = False
    _is_looped: bool = False

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The raw times, in order: each pair has `old`, `new` and `first`."""
        return self._pairs

    @property
    def relative(self) -> RelativeChange:
        """The same limits, in the form that a `Comparison` has them."""
        return RelativeChange(self.estimate, self.low, self.high)

    def to_dict(self, spell: Speller = as_keywords) -> dict[str, Any]:
        """Strict JSON, with null for an infinite end."""
        gate = {True: "passed", False: "failed", None: "undecided"}[self.passed]
        return super().to_dict() | {
            "gate": gate if self._required else None,
            "required": self._required or None,
            "slow_runs": [run._asdict() for run in self._slow_runs],
            "remarks": self._remarks(spell),
        }

    def _remarks(self, spell: Speller) -> list[str]:
        programs = [run.program for run in self._slow_runs]
        remarks = []
        if self._is_held_up:
            remarks.append(held_up_text(self.total_change, self._slow_runs))
        elif self.total_change > self.high and programs.count("new") > 2 * programs.count("old"):
            total = f"The total over all runs changed by {self.total_change:+.1%}."
            remarks.append(f"{total} {slow_runs_text(self._slow_runs)}")
        if self._is_looped:
            remarks.append("Short calls were repeated in a loop, so a run's time is their average.")
        return [*remarks, *(f"{finding} {remedy.worded(spell)}" for finding, remedy in self._suggestions)]

    def to_document(self, spell: Speller = as_keywords) -> Document:
        """The statement, the gate, the two times and the premise."""
        advice = [_UNDER_A_QUOTA.worded(spell)] if self.clock == "wall" and self.tail is None else []
        return two_programs_document(self.to_dict(spell), advice)

    def so_far(self) -> str:
        """A few words for a display of progress."""
        low, _, high = round_outward(100 * self.low, 100 * self.estimate, 100 * self.high)
        return counted(self.n, "pair") + (f", change between {low}% and {high}%" if math.isfinite(self.high) else "")

    def __repr__(self) -> str:
        record = self.to_dict()
        gate = [f"Gate {record['gate']} (required: {self._required})."] if self._required else []
        return " ".join([super().__repr__(), *record["remarks"], *gate])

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
        if self.tail is None:
            return PREMISE_OF_PROGRAMS
        return f"the runs come in time order{near_one_centre(self.tail, 'the time of each, given the earlier pairs')}"
