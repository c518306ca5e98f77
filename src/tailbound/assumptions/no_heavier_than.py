"""An assumption given by comparison with a SciPy distribution."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.text import exact
from .base import Tail
from .rarity import rarity
from .staircase import SurvivalTable, given_parameters, tabulate


@dataclass(frozen=True)
class _Snapshot:
    """All that is ever read of a distribution. Two are equal if their names and tables are."""

    table: SurvivalTable = field(compare=False)
    fingerprint: bytes
    name_as_json: str

    @classmethod
    def of(cls, distribution: Any) -> Self:
        table = tabulate(distribution)
        return cls(table, np.concatenate([*table[:3], table[3:]]).tobytes(), json.dumps(_name(distribution)))


def _name(distribution: Any) -> dict[str, Any]:
    family = getattr(distribution, "dist", None)
    if family is None or type(family).__name__ != f"{family.name}_gen":
        return {"distribution": f"<{type(family or distribution).__name__}>"}
    numbers = {name: np.asarray(value, dtype=float).tolist() for name, value in given_parameters(distribution).items()}
    return {"distribution": family.name, **numbers}


@dataclass(frozen=True, repr=False)
class NoHeavierThan(Tail):
    """|X − E[X]| is stochastically below |D − E[D]|, for a SciPy distribution D of finite variance.

    Only the size of D's noise counts, not its sign or its support: add a floor with `within`.

    Parameters
    ----------
    distribution : SciPy distribution
        Continuous or discrete, of the old or the new style, with all of its parameters given. It is read once, here.
    estimated : bool, default False
        Whether it comes from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If it is not one distribution, or its variance is 0 or infinite.

    Examples
    --------
    >>> import tailbound as tb
    >>> from scipy import stats
    >>> tb.NoHeavierThan(stats.expon(scale=2))
    NoHeavierThan(distribution='expon', scale=2.0)
    """

    distribution: Any = field(compare=False)
    _snapshot: _Snapshot = field(default=None, kw_only=True)  # type: ignore[assignment]
    _factor: float = field(default=1.0, kw_only=True)
    kind = "noheavierthan"

    def __post_init__(self) -> None:
        if not all(hasattr(self.distribution, name) for name in ("cdf", "mean", "support")):
            checks.refuse("distribution", self.distribution, "a SciPy distribution, such as scipy.stats.expon(scale=2)")
        self._store(_snapshot=self._snapshot or _Snapshot.of(self.distribution))
        checks.scale("the distribution's variance", self.variance_bound, power=2)

    @cached_property
    def _stairs(self) -> SurvivalTable:
        return self._snapshot.table.scaled(self._factor)

    @property
    def variance_bound(self) -> float:
        return self._stairs.variance

    @property
    def noise_radius(self) -> float:
        return self._stairs.radius

    def _step_below(self, t: Floats) -> Any:
        return np.searchsorted(self._stairs.points, t, side="right") - 1

    def _log_survival(self, t: Floats) -> Floats:
        return np.asarray(np.log(self._stairs.survival[self._step_below(t)]))

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        step = np.searchsorted(-self._stairs.survival, -np.exp(log_p))
        return np.asarray(np.append(self._stairs.points, np.inf)[step])

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.asarray(np.log(self._stairs.integral[self._step_below(y)]))

    def _scaled(self, factor: float) -> Self:
        return replace(self, _factor=abs(factor) * self._factor)

    def _parameters(self) -> dict[str, Any]:
        return json.loads(self._snapshot.name_as_json) | ({} if self._factor == 1 else {"factor": self._factor})

    def describe(self) -> str:
        (_, name), *numbers = self._parameters().items()
        arguments = ", ".join(f"{key}={exact(value) if isinstance(value, float) else value}" for key, value in numbers)
        return f"the noise is no heavier than that of {name}({arguments}) ({rarity(self)})"
