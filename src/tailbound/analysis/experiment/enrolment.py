"""Which units of the assignments count, and which were left out. Why these: docs/proofs/looks.md."""

import numpy as np

from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...core.text import counted
from ...tables.arrow import Indices, Mask
from .logs.join import Exposures
from .logs.sources import Assignments
from .schedule import DAY, Schedule, day_at, end_of, midnight

SHARED_UNITS = ("first", "omit", "raise")


class Enrolment:
    """The units that were first exposed during the experiment and before `cutoff`, each in the arm that it saw then."""

    def __init__(
        self,
        log: Assignments,
        exposures: Exposures,
        schedule: Schedule,
        cutoff: float,
        shared_units: str,
        is_even: bool,
    ) -> None:
        self._exposures, self._omits_shared, self._cutoff = exposures, shared_units == "omit", cutoff
        opens, closes, time, span = midnight(schedule.starts), end_of(schedule.ends), exposures.time, exposures.span
        self._is_early, self._is_late = time < opens, time >= closes
        self.in_period: Mask = ~self._is_early & ~self._is_late & (time < cutoff)
        if not self.in_period.any():
            raise TailboundError(
                f"No unit of {log.table.name} was first exposed from {schedule.starts} to "
                f"{day_at(min(closes, cutoff) - 1)}. Its rows run {span}."
            )
        # All units may have been assigned on one day.
        if span.end - span.first > DAY:
            # Where a unit's first exposure is missing, its return would stand in, which its arm may have caused.
            if exposures.repeats.any():
                span.require_since(log, opens, min(closes, cutoff))
            span.require_until(log, opens, min(closes, cutoff))
        self._refuse_shared(shared_units, is_even)

    def units(self, cutoff: float) -> Indices:
        """The places of those that count at a look, which is no later than this one."""
        return np.flatnonzero(self.in_period & (self._exposures.time < cutoff) & ~self._is_omitted(cutoff))

    def _is_omitted(self, cutoff: float) -> Mask:
        """A unit that saw two arms at one time has no first."""
        exposures = self._exposures
        return exposures.switch_time < cutoff if self._omits_shared else exposures.switch_time == exposures.time

    def _refuse_shared(self, shared_units: str, is_even: bool) -> None:
        counts = self.counts()
        first = Remedy("To count each in the arm that it saw first", shared_units="first")
        if shared_units == "raise" and (shared := counts["switched"] + counts["omitted"]):
            raise AssumptionViolated(f"{counted(shared, 'unit')} saw more than one arm.", first)
        if counts["omitted"] and not is_even:
            when = "" if self._omits_shared else " at the same time"
            raise AssumptionViolated(
                f"{counted(counts['omitted'], 'unit')} saw two arms{when}. Leaving them out would bias an uneven "
                "split, since a heavy user is likelier to stay wholly in the large arm.",
                first if self._omits_shared else Remedy("For times that are fine enough to tell the first", time=...),
            )

    def counts(self) -> dict[str, int]:
        exposures, counted_units = self._exposures, self.units(self._cutoff)
        return {
            "units": len(counted_units),
            "early": int(self._is_early.sum()),
            "late": int(self._is_late.sum()),
            "repeated": int(exposures.repeats[counted_units].sum()),
            "switched": int((exposures.switch_time[counted_units] < self._cutoff).sum()),
            "omitted": int(self.in_period.sum()) - len(counted_units),
        }
