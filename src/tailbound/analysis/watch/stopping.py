"""When a watch has its answer."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ...core import checks
from ...core.text import counted, exact
from ...inference.interval import Interval
from ..gates import Gate, Verdict


@dataclass(frozen=True, kw_only=True)
class StoppingRule:
    gate: Gate = field(default_factory=Gate)
    #: The half-width that is narrow enough.
    margin: float | None = None
    #: The planned last look.
    horizon: int | None = None

    def __post_init__(self) -> None:
        if self.margin is not None:
            checks.positive("margin", self.margin)

    @property
    def can_be_met(self) -> bool:
        return self.gate.is_set or self.margin is not None

    def verdict(self, results: Collection[Interval]) -> Verdict:
        return Verdict.of_all(map(self.gate.verdict, results))

    def met(self, results: Collection[Interval]) -> str | None:
        """Why these results are enough, if they are."""
        if self.margin is not None and not self.unmet_margin(results):
            return f"Stopped at the margin of {exact(self.margin)}."
        if self.gate.is_set and self.verdict(results) is not Verdict.UNDECIDED:
            return "Stopped: the gate is decided."
        return None

    def reached(self, n: int) -> str | None:
        if self.horizon is None or n < self.horizon:
            return None
        return f"Stopped at the horizon of {counted(self.horizon, 'row')}."

    def unmet_margin(self, results: Collection[Interval]) -> list[str]:
        if self.margin is None or all(result.width <= 2 * self.margin for result in results):
            return []
        return [f"The margin of {exact(self.margin)} was not reached."]
