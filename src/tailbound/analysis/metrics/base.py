"""What every metric declares and answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...core import checks
from ...core.arrays import NanPolicy
from ...core.checks import Side
from ...inference.comparison.two_sample import SCALES, Scale
from ...inference.interval import Interval
from ...tables.batch import check_per_unit
from ..design import Design
from ..gates import Gate, Limit
from ..samples.needs import Needs
from ..samples.sample import Groups, Sample

#: From one of the groups' samples, a level and a side, to its result: alone, or against the baseline.
Estimator = Callable[[Sample, float, Side], Interval]


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric(ABC):
    """A new metric is one file with a `name`, its `needs` and its `estimator`. `Mean` describes the options."""

    per_unit: str | None = None
    nan_policy: NanPolicy = "raise"
    scale: Scale | None = None
    require_below: Limit = None
    require_above: Limit = None
    delta_share: float | None = None

    def __post_init__(self) -> None:
        check_per_unit("per_unit", self.per_unit)
        if self.scale is not None:
            checks.one_of("scale", self.scale, SCALES)
        if self.delta_share is not None and not 0 < checks.number("delta_share", self.delta_share) <= 1:
            checks.refuse("delta_share", self.delta_share, "a fraction of delta, above 0 and at most 1")
        checks.one_of("nan_policy", self.nan_policy, ("raise", "omit"))
        # Only a benchmark tool's layout can put a time into a column's unit, and `gate` refuses one that is left.
        Gate.of(self.require_below, self.require_above, times=True)

    @cached_property
    def gate(self) -> Gate:
        return Gate.of(self.require_below, self.require_above)

    @property
    def narrowest(self) -> Scale:
        """The scale that was asked for, or else that of the gate."""
        return self.scale or ("relative" if self.gate.is_relative else "absolute")

    @property
    @abstractmethod
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""

    @abstractmethod
    def needs(self, design: Design) -> Needs:
        """The columns to read. A design that the metric cannot serve is refused here, before any reading."""

    @abstractmethod
    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """For samples that the guard has accepted. Whatever the groups share, such as a fit, is done here once."""
