"""Runs of the UCB policy on known distributions or resampled data."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..assumptions import Capped, Tail, shown_tails
from ..core import checks
from ..core.arrays import Floats, as_column
from ..core.checks import Goal
from ..core.errors import Remedy, TailboundError
from ..core.result import Result
from ..core.text import counted, round_up
from ..inference.capping import Cut, capped_sample, cuts_sentence, with_cuts
from ..inference.fitting.contradiction import checked_summary
from ..reports.document import Document
from ..reports.theory import simulation_document
from .arm import labels_of, tails_of
from .ucb import UCB

_TRIAL_DRAWS = 2000
_LEAST_DRAW, _LARGEST_STEP = 4096, 1 << 17
MOST_ROUNDS = 10**11


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BanditSimulation(Result):
    """What `simulate_bandit` saw. It is a measurement, not a bound.

    Attributes
    ----------
    regret : ndarray
        Each run's final pseudo-regret.
    pulls : dict
        Each arm's pulls, on average over the runs.
    means : dict
        Each arm's true mean.
    horizon : int
        The rounds in each run.
    goal : {"max", "min"}
        Whether the rewards were gains or costs.
    cuts : tuple
        Under a cap, what it cut from each arm's array. The means and the regret are then of the capped rewards.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.simulate_bandit([[0, 1], [1, 1, 1, 0]], tb.Bounded(0, 1), 100, runs=2, rng=0).means
    {0: 0.5, 1: 0.75}
    """

    regret: Floats
    pulls: dict[Hashable, float]
    means: dict[Hashable, float]
    horizon: int
    goal: Goal
    cuts: tuple[Cut | None, ...] = ()
    _rounds: Floats
    _path: Floats

    @property
    def rounds(self) -> Floats:
        """The rounds after which `path` gives the regret."""
        return self._rounds

    @property
    def path(self) -> Floats:
        """`path[run, i]` is that run's regret after `rounds[i]` rounds."""
        return self._path

    def claim(self) -> str:
        return (
            f"In {counted(len(self.regret), 'simulated run')} of {counted(self.horizon, 'round')}, the regret was "
            f"{round_up(self.regret.mean())} on average and at most {round_up(self.regret.max())}."
        )

    def statement(self) -> str:
        """The claim, and then what a cap cut."""
        cut = cuts_sentence(self.cuts, [f"arm {label!r}" for label in self.means])
        return " ".join(filter(None, [super().statement(), cut]))

    def to_document(self) -> Document:
        """The regret, and each arm's share of the pulls."""
        return simulation_document(self.to_dict())

    def premise(self) -> str:
        return "rewards are independent draws from each arm's distribution"


class _Supply:
    """One arm's rewards, drawn ahead in blocks."""

    def __init__(self, law: Any, tail: Tail, name: str, rng: np.random.Generator) -> None:
        self._law, self._rng, self._ahead = law, rng, np.zeros(0)
        self.cut: Cut | None = None
        if hasattr(law, "cdf"):
            if isinstance(tail, Capped) and law.support()[1] > tail.high:
                raise TailboundError(
                    f"{name} is a distribution, whose mean under a cap is not known.",
                    Remedy("Pass a large sample from it, as an array"),
                )
            self.mean = checks.finite(f"the mean of {name}", law.mean())
            checked_summary(self._draw(_TRIAL_DRAWS), tail, name)
            (low, high), (floor, ceiling) = law.support(), tail.support
            if low < floor or high > ceiling:
                raise TailboundError(f"{name} ranges from {low:g} to {high:g}, beyond what the assumption allows.")
        else:
            self._law, self.cut = capped_sample(as_column(law, name), tail, name)
            self.mean = checked_summary(self._law, tail, name).mean

    def take(self, count: int) -> Floats:
        if count > len(self._ahead):
            fresh = self._draw(max(count - len(self._ahead), _LEAST_DRAW))
            self._ahead = np.concatenate([self._ahead, fresh]) if len(self._ahead) else fresh
        values, self._ahead = self._ahead[:count], self._ahead[count:]
        return values

    def _draw(self, count: int) -> Floats:
        if isinstance(self._law, np.ndarray):
            return self._law[self._rng.integers(len(self._law), size=count)]
        if hasattr(self._law, "rvs"):
            return np.asarray(self._law.rvs(size=count, random_state=self._rng), dtype=np.float64)
        return np.asarray(self._law.sample(count, rng=self._rng), dtype=np.float64)


def simulate_bandit(
    distributions: Any,
    tail: Any,
    horizon: int,
    *,
    runs: int = 100,
    method: Literal["best", "attia-koren"] = "best",
    goal: Goal = "max",
    delta: float = 0.05,
    rng: Any = None,
) -> BanditSimulation:
    """Plays `UCB` for `horizon` rounds, `runs` times over.

    Parameters
    ----------
    distributions : list or mapping
        For each arm, a SciPy distribution, or an array to resample.
    tail : Tail, or a list or mapping of them
        The assumption that the policy is given.
    horizon : int
        The rounds in each run.
    runs : int, default 100
        The number of runs.
    method, goal, delta
        As for `UCB`.
    rng : int or numpy.random.Generator, optional
        The source of the rewards.

    Returns
    -------
    BanditSimulation

    Raises
    ------
    AssumptionViolated
        If an arm's rewards contradict the assumption.
    TailboundError
        For more than a million runs, or 10¹¹ rounds in all.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.simulate_bandit([[0, 1], [1, 1, 1, 0]], tb.Bounded(0, 1), 1000, runs=5, rng=0)
    >>> bool(result.regret.mean() < 30)
    True
    """
    if not hasattr(distributions, "__iter__"):
        checks.refuse("distributions", distributions, "a list or mapping of SciPy distributions or arrays")
    laws = dict(distributions) if isinstance(distributions, Mapping) else dict(enumerate(distributions))
    labels = labels_of(laws)
    tails = tails_of(tail, labels)
    horizon, runs = checks.count("horizon", horizon), checks.count("runs", runs)
    if horizon * runs > MOST_ROUNDS or runs > 10**6:
        raise TailboundError(f"A simulation is limited to a million runs and {MOST_ROUNDS:.0e} rounds in all.")
    generators = np.random.default_rng(checks.generator(rng).integers(2**63)).spawn(len(labels))
    supplies = {
        label: _Supply(law, each, f"arm {label!r}", generator)
        for label, law, each, generator in zip(labels, laws.values(), tails, generators, strict=True)
    }
    gains = {label: supply.mean * (1 if goal == "max" else -1) for label, supply in supplies.items()}
    best_gain = max(gains.values())
    gaps = {label: best_gain - gain for label, gain in gains.items()}
    rounds = np.unique(np.round(np.concatenate([np.geomspace(1, horizon, 50), np.linspace(1, horizon, 50)])))
    path, pulls = np.empty((runs, len(rounds))), np.zeros(len(labels))
    for run in range(runs):
        policy = UCB(labels, tails, delta, horizon, method, goal=goal)
        path[run] = np.interp(rounds, *_play(policy, supplies, gaps, horizon))
        pulls += list(policy.pulls.values())
    path.flags.writeable = False
    result = BanditSimulation(
        regret=path[:, -1],
        pulls=dict(zip(labels, (pulls / runs).tolist(), strict=True)),
        means={label: supply.mean for label, supply in supplies.items()},
        horizon=horizon,
        goal=goal,
        delta=float(delta),
        tail=shown_tails(tails),
        method=method,
        _rounds=rounds,
        _path=path,
    )
    return with_cuts(result, *(supply.cut for supply in supplies.values()))


def _play(
    policy: UCB, supplies: dict[Hashable, _Supply], gaps: dict[Hashable, float], horizon: int
) -> tuple[list[int], list[float]]:
    """One run. The leader cannot change before its index does, so it plays all the rounds until then at once."""
    times, regrets = [0], [0.0]
    while (left := horizon - times[-1]) > 0:
        label, count = policy.play_simulated(lambda arm, count: supplies[arm].take(count), min(left, _LARGEST_STEP))
        times.append(times[-1] + count)
        regrets.append(regrets[-1] + count * gaps[label])
    return times, regrets
