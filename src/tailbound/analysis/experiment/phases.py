"""A split that changes on stated days, as in a ramp. Each phase is a stratum. Proof: docs/proofs/looks.md."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...core import checks
from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...guards.split import checked_shares
from ...tables.arrow import Indices
from ..metrics import Mean
from .logs.sources import EventMetric
from .schedule import DAY, Schedule, day_at, moment_of, moment_text


class Phase(NamedTuple):
    #: In seconds since 1970; None for the one phase of an experiment that has a plain `split`.
    starts: float | None
    #: The split as it was written.
    given: Mapping[Any, float]

    @property
    def shares(self) -> dict[Any, float]:
        return checked_shares(self.given)

    @property
    def label(self) -> str:
        return f"from {moment_text(self.starts or 0)}"

    @property
    def is_even(self) -> bool:
        return len(set(self.shares.values())) == 1


def phases_of(split: Any, phases: Any) -> list[Phase]:
    """From one `split`; or from `phases`, which maps each phase's first day or moment to its split."""
    if (split is None) == (phases is None):
        raise TailboundError(
            "An experiment needs either one split or phases, to state how its units were randomised.",
            Remedy("If the split never changed", split={"A": 50, "B": 50}),
            Remedy("For a ramp", phases=...),
        )
    if phases is None:
        return [Phase(None, _checked(split))]
    if not isinstance(phases, Mapping) or not phases:
        checks.refuse("phases", phases, "a split for the first day of each phase")
    found = [Phase(moment_of("A phase's start", day), _checked(shares)) for day, shares in phases.items()]
    for earlier, later in pairwise(found):
        if (earlier.starts or 0) >= (later.starts or 0):
            raise TailboundError(f"The phase {later.label} must begin after the one before it, {earlier.label}.")
        if earlier.shares.keys() != later.shares.keys():
            raise TailboundError(f"The phase {later.label} must have the same arms as the one before it.")
    return found


def _checked(split: Any) -> dict[Any, float]:
    checked_shares(split)
    return dict(split)


def phase_at(phases: list[Phase], times: Floats) -> Indices:
    """Each time's place among the phases."""
    return np.searchsorted([phase.starts or 0 for phase in phases[1:]], times, side="right")


def check_days(phases: list[Phase], schedule: Schedule) -> None:
    first, last = (schedule.starts if each.starts is None else day_at(each.starts) for each in (phases[0], phases[-1]))
    if first != schedule.starts or last > schedule.ends:
        raise TailboundError(
            f"The first phase must begin on the day that the experiment starts, {schedule.starts}, and the last by "
            f"the day that it ends, {schedule.ends}."
        )


def require_midnights(phases: list[Phase]) -> None:
    """For assignments that have only dates."""
    for phase in phases[1:]:
        if (phase.starts or 0) % DAY:
            raise TailboundError(
                f"The assignments have only dates, so they cannot tell which units came in the phase {phase.label}.",
                Remedy("For a column with the time of day", time=...),
            )


def check_kinds(phases: list[Phase], metrics: Mapping[str, EventMetric], design: Mapping[str, Any]) -> None:
    """Refuses what cannot be combined over several phases."""
    if len(phases) == 1:
        return
    if design.get("strata") or design.get("weights", "size") != "size":
        raise TailboundError("The phases are the strata, weighted by their sizes. Leave out strata and weights.")
    for name, metric in metrics.items():
        if not isinstance(metric.metric, Mean):
            # A day on which the split changed belongs to two phases.
            first_whole_day = day_at((phases[-1].starts or 0) + DAY - 1)
            raise TailboundError(
                f"{name!r} is a {type(metric.metric).__name__.lower()}, and only means can be combined over phases.",
                Remedy("To analyse one phase, in place of the phases", starts=first_whole_day, split=phases[-1].given),
            )
