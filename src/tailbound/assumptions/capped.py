"""A cap on a metric, which gives it a known range. Proof: docs/proofs/ceilings.md."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import checks
from ..core.arrays import as_column, drop_missing
from ..core.errors import Remedy, TailboundError
from ..core.text import exact
from .bounded import Bounded


@dataclass(frozen=True, repr=False, init=False, eq=False)
class Capped(Bounded):
    """Counts every value above a cap as the cap (winsorising), so that only a floor has to be known.

    The result is guaranteed. It is about the mean of the capped values, and says how much was cut.

    Parameters
    ----------
    cap : float, optional
        The cap. Choose it before you see the data under test.
    low : float
        A floor that no value can be below, such as 0.
    q : float, optional
        In place of `cap`: this quantile of the history's values that are above the floor.
    history : array-like or table, optional
        Earlier data, of other units than those under test. `analyze` also takes a table with the same columns.

    Raises
    ------
    TailboundError
        If there is no floor, the cap is not above it, or `q` has no history.

    Examples
    --------
    >>> import tailbound as tb
    >>> result = tb.mean_interval([0, 20, 0, 980], tb.Capped(500, low=0))
    >>> result.estimate, result.cuts[0].above, result.cuts[0].share
    (130.0, 1, 0.48)
    >>> tb.Capped(q=0.9, low=0, history=range(101))
    Capped(cap=90.0, low=0.0)
    """

    #: Both are None once the cap is known.
    q: float | None
    history: Any
    kind = "capped"

    def __init__(
        self, cap: float | None = None, *, low: float | None = None, q: float | None = None, history: Any = None
    ) -> None:
        if low is None:
            raise TailboundError("A cap needs a floor as well.", Remedy("If no value can be negative", low=0))
        if (cap is None) == (q is None):
            raise TailboundError("Give either a cap or a quantile q, and not both.")
        if (q is None) != (history is None):
            raise TailboundError(
                "A cap by quantile needs a history, since a cap from the data under test has no guarantee."
                if history is None
                else "A history is for a cap by quantile. Leave it out, or give a quantile in place of the cap."
            )
        low = checks.finite("low", low) + 0.0
        q = None if q is None else checks.probability("q", q, example=0.999)
        if q is not None and _is_column(history):
            cap, q, history = _quantile_above(low, q, history), None, None
        if cap is not None and checks.finite("cap", cap) <= low:
            checks.refuse("cap", cap, f"above low ({exact(low)})")
        self._store(low=low, high=math.inf if cap is None else cap, q=q, history=history)
        self.__post_init__()

    @property
    def cap(self) -> float | None:
        """The cap, or None while it waits for a table of history to be read."""
        return self.high if self.q is None else None

    def resolved(self, history: Any) -> "Capped":
        """The cap that these values of the history give. A cap that is already known stays."""
        return self if self.q is None else Capped(_quantile_above(self.low, self.q, history), low=self.low)

    def within(self, low: float | None = None, high: float | None = None) -> Bounded:
        """The same with a higher floor. A ceiling below the cap leaves nothing to cap."""
        ends = self._range().within(low, high)
        return ends if ends.high < self.high else Capped(self.cap, low=ends.low, q=self.q, history=self.history)

    def _range(self) -> Bounded:
        return Bounded(self.low, self.high)

    def _scaled(self, factor: float) -> Any:
        return self._range().scaled(factor)

    def as_estimate(self) -> Any:
        raise TailboundError("A cap is a choice of metric, so it cannot be an estimate.")

    def describe(self) -> str:
        cap = exact(self.high) if self.q is None else f"the history's {self.q:g} quantile"
        return f"no value is below {exact(self.low)} (values are capped at {cap})"

    def _parameters(self) -> dict[str, Any]:
        return {"cap": self.high, "low": self.low} if self.q is None else {"q": self.q, "low": self.low}

    @property
    def flags(self) -> str:
        """The command-line flags that state this cap."""
        return f"--cap {exact(self.high) if self.q is None else f'p{100 * self.q:.10g}'} --low {exact(self.low)}"

    def _key(self) -> tuple[object, ...]:
        return self.low, self.high, self.q, self.history if isinstance(self.history, str) else id(self.history)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Capped) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


def _is_column(history: Any) -> bool:
    if isinstance(history, list | tuple | range):
        return all(isinstance(each, numbers.Real) for each in history[:1])
    return len(getattr(history, "shape", ())) == 1


def _quantile_above(low: float, q: float, history: Any) -> float:
    values = drop_missing(as_column(history, "history"), "history", "omit")
    if not (values > low).any():
        raise TailboundError(f"The history has no value above the floor of {exact(low)}, so it gives no cap.")
    return float(np.quantile(values[values > low], q, method="inverted_cdf"))
