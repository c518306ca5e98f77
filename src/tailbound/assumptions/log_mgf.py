"""An assumption given as any bound on the log-MGF."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.errors import TailboundError
from ..numerics.margins import nudged_up
from ..numerics.psi import HalfPsi, TabulatedPsi
from .base import Tail
from .rarity import rarity


@dataclass(frozen=True, repr=False)
class LogMGF(Tail):
    """log E exp(λ(X − E[X])) ≤ psi(λ), for both signs of λ.

    Parameters
    ----------
    psi : callable
        Takes and returns a float, and should return infinity outside its domain; that says nothing of such λ. As a
        safeguard it also counts as infinite from the first λ at which a scan finds it negative, undefined or falling.
        It is tabulated here and never called again, so variables that it reads may change afterwards.
    estimated : bool, default False
        Whether it comes from data, so that no result is a guarantee.

    Raises
    ------
    TailboundError
        If psi does not tend to 0 at 0, or does not return a number.

    Examples
    --------
    >>> import math
    >>> import tailbound as tb
    >>> poisson = tb.LogMGF(lambda lam: 3 * (math.expm1(lam) - lam))
    >>> round(poisson.variance_bound, 3)
    3.0
    """

    psi: Callable[[float], float] = field(compare=False)
    # Each construction tabulates psi anew, and equals only its copies.
    _sides: tuple[TabulatedPsi, ...] = field(default=(), kw_only=True)
    _factor: float = field(default=1.0, kw_only=True)
    kind = "logmgf"

    def __post_init__(self) -> None:
        if not callable(self.psi):
            checks.refuse("psi", self.psi, "a function of one number")
        self._store(_sides=self._sides or tuple(HalfPsi(self.psi, sign).tabulated() for sign in (1, -1)))
        if not any(len(half.lams) for half in self._halves):
            raise TailboundError("psi must tend to 0 at 0 and be finite and not negative nearby, on at least one side.")

    @cached_property
    def _halves(self) -> tuple[TabulatedPsi, TabulatedPsi]:
        """The bounds on the upper and the lower tail, before scaling."""
        upper, lower = self._sides
        return (upper, lower) if self._factor > 0 else (lower, upper)

    @cached_property
    def _tables(self) -> list[tuple[Floats, Floats]]:
        return [(half.lams / abs(self._factor), half.values) for half in self._halves]

    @cached_property
    def variance_bound(self) -> float:
        # E cosh(λY) ≥ 1 + λ²·Var/2 for every λ.
        upper, lower = self._halves
        lams = upper.nodes[(upper.heights > 1e-7) & (upper.heights < 1)]
        if not len(lams):
            lams = upper.lams
        with np.errstate(all="ignore"):
            bounds = (np.expm1(upper(lams)) + np.expm1(lower(lams))) * (self._factor / lams) ** 2
        return nudged_up(float(np.min(bounds, initial=np.inf)), 1e-8)

    @cached_property
    def noise_scale(self) -> float:
        with np.errstate(over="ignore"):
            return min(float(np.min((1 + values) / lams, initial=np.inf)) for lams, values in self._tables)

    def _log_mgf(self, lam: Floats) -> Floats:
        size = np.abs(lam * self._factor)
        upper, lower = self._halves
        return upper(np.where(lam > 0, size, 0)) + lower(np.where(lam < 0, size, 0))

    def _log_survival(self, t: Floats) -> Floats:
        return np.asarray(np.logaddexp(*(_lower_envelope(values, -lams, t) for lams, values in self._tables)))

    def _inverse_log_survival(self, log_p: Floats) -> Floats:
        exponent = math.log(2) - log_p
        return np.asarray(np.maximum(*(_lower_envelope(psi / lams, 1 / lams, exponent) for lams, psi in self._tables)))

    def _log_excesses(self, y: Floats) -> list[Floats]:
        return [_lower_envelope(values - 1 - np.log(lams), -lams, y) for lams, values in self._tables]

    def _log_overshoot(self, y: Floats) -> Floats:
        return np.asarray(np.logaddexp(*self._log_excesses(y)))

    def _excess(self, y: Floats) -> Floats:
        return np.asarray(np.exp(np.maximum(*self._log_excesses(y))))

    def _shortfall(self, y: Floats) -> Floats:
        return np.fmin(self.excess(y), nudged_up(np.exp(self._log_excesses(y)[1])))

    def _scaled(self, factor: float) -> Self:
        return replace(self, _factor=factor * self._factor)

    def _parameters(self) -> dict[str, Any]:
        name = getattr(self.psi, "__name__", type(self.psi).__name__)
        return {"psi": name} | ({} if self._factor == 1 else {"factor": self._factor})

    def describe(self) -> str:
        two_sided = all(len(lams) for lams, _ in self._tables)
        return "the log-MGF of the noise is at most the given function" + (f" ({rarity(self)})" if two_sided else "")


def _lower_envelope(intercepts: Floats, slopes: Floats, x: Floats) -> Floats:
    """The least of the lines at each x, or infinity if there are none."""
    blocks = np.array_split(x.ravel(), x.size // 256 + 1)
    least = [np.min(intercepts + block[:, None] * slopes, axis=1, initial=np.inf) for block in blocks]
    return np.concatenate(least).reshape(x.shape)
