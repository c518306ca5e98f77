"""A test of a claimed guarantee by simulation. Proof: docs/proofs/audit.md."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from ..core import checks
from ..core.result import Result
from ..core.text import confidence, counted, exact, round_down, round_up
from ..numerics.margins import nudged_down, nudged_up

Verdict = Literal["supported", "refuted", "undecided"]
_ROUNDING = 1e-10


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Result):
    """The simulated failure rate of a claim. The audit itself is wrong with probability at most `delta`.

    Attributes
    ----------
    verdict : {"supported", "refuted", "undecided"}
        "refuted" if the whole interval is above `claimed`, and "supported" if none of it is.
    claimed : float
        The failure rate that was claimed.
    rate, low, high : float
        The share of runs that failed, and an interval for the true rate.
    failures, runs : int
        The counts behind them.

    Examples
    --------
    >>> check = audit(lambda rng: False, 0.05, runs=1000)
    >>> check.verdict, round(check.high, 4)
    ('supported', 0.0053)
    """

    verdict: Verdict
    claimed: float
    rate: float
    low: float
    high: float
    failures: int
    runs: int

    def claim(self) -> str:
        """The failure rate and the verdict, as a sentence."""
        return (
            f"The claim failed in {self.failures:,} of {counted(self.runs, 'run')}. With {confidence(self.delta)} "
            f"confidence its failure rate is between {round_down(self.low)} and {round_up(self.high)}, "
            f"so a rate of at most {exact(self.claimed)} is {self.verdict} for the simulated case."
        )

    def premise(self) -> str:
        """What is assumed of the runs."""
        return "the runs are independent and alike, and their number was fixed in advance"


def audit(
    trial: Callable[[np.random.Generator], bool],
    delta: float = 0.05,
    *,
    runs: int = 10_000,
    rng: Any = None,
    risk: float = 0.01,
) -> Audit:
    """Tests by simulation the claim that something fails with probability at most delta.

    A simulation can refute a guarantee, but supports it only for the case that was simulated.
    Proof: docs/proofs/audit.md.

    Parameters
    ----------
    trial : callable
        `trial(rng)` runs once, and is True if the claim failed.
    delta : float
        The claimed failure rate.
    runs : int
        The number of trials.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    risk : float
        The most probability with which the interval, which is Clopper and Pearson's, misses the true rate.

    Returns
    -------
    Audit
        The interval and the verdict.

    Raises
    ------
    TailboundError
        If a trial returns anything but True or False.

    Examples
    --------
    >>> audit(lambda rng: abs(rng.normal()) > 1.5, 0.05, runs=2000, rng=0).verdict
    'refuted'
    """
    if not callable(trial):
        checks.refuse("trial", trial, "a function of a random generator")
    claimed, risk = checks.probability("delta", delta), checks.probability("risk", risk)
    runs, generator = checks.count("runs", runs), checks.generator(rng)
    failures = 0
    for run in range(runs):
        if not isinstance(failed := trial(generator), bool | np.bool_):
            checks.refuse(f"the outcome of run {run}", failed, "True (the claim failed) or False")
        failures += bool(failed)

    low, high = 0.0, 1.0
    if failures > 0:
        low = nudged_down(float(special.betaincinv(failures, runs - failures + 1, risk / 2)), _ROUNDING)
    if failures < runs:
        high = min(1.0, nudged_up(float(special.betainccinv(failures + 1, runs - failures, risk / 2)), _ROUNDING))
    return Audit(
        delta=risk,
        tail=None,
        method="clopper-pearson",
        verdict="refuted" if low > claimed else "supported" if high <= claimed else "undecided",
        claimed=claimed,
        rate=failures / runs,
        low=low,
        high=high,
        failures=failures,
        runs=runs,
    )
