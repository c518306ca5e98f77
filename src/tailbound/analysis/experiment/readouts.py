"""Today's look, as one call of `analyze` with all its checks. Proof: docs/proofs/looks.md."""

import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...assumptions import Bounded
from ...core import checks
from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...tables import arrow
from ..analyze import analyze
from ..entries import Entry, Gap
from ..metrics import Mean
from ..readout import Readout
from .logged import LoggedUnits
from .look import Look
from .redrawn import entries_of, without_refused_fits
from .schedule import Schedule


def at_share(design: Mapping[str, Any], share: float) -> dict[str, Any]:
    """The arguments of `analyze` for a look that has this share of δ, and of the explored segments' own δ."""
    delta = checks.probability("delta", design.get("delta", 0.05))
    own = design.get("explore_delta")
    explore_delta = delta if own is None else checks.probability("explore_delta", own)
    return {**design, "delta": share * delta, "explore_delta": share * explore_delta}


def readout_on(
    units: LoggedUnits, schedule: Schedule, day: datetime.date, progress: Callable[[str], None] | None
) -> Readout:
    """A metric that has no result yet is a gap, which keeps its share of δ and leaves its gate undecided."""
    look, reasons = _look(units, schedule, day)
    try:
        readout = (
            analyze(look.table, look.metrics, **look.design, progress=progress) if look.metrics else _checks_alone(look)
        )
    except AssumptionViolated as refusal:
        refusal.remedies = _for_logs(refusal.remedies)
        raise
    variants = dict.fromkeys(entry.group for entry in readout.entries)
    gaps = [
        Gap(name, group, (), reasons.get(name) or units.waiting_reason(name), metric.gate._replace(compares=True))
        for name, metric in units.metrics.items()
        if name not in look.metrics
        for group in variants
    ]
    return replace(
        readout,
        entries=list(map(_of_units, readout.entries)) if look.metrics else [],
        gaps=[*readout.gaps, *gaps] if look.metrics else gaps,
        premise=readout.premise and _in_units(readout.premise),
        # The only missing values in the table are the windows that are still open.
        remarks=[remark for remark in readout.remarks if not remark.startswith("Left out for a missing value")],
        notes=units.notes,
    )


def entries_on(units: LoggedUnits, schedule: Schedule, day: datetime.date) -> list[Entry]:
    """What an earlier look showed of all units. Its checks are not repeated, so they cannot refuse today's page."""
    try:
        look, _ = _look(units, schedule, day)
        entries = entries_of(look, look.metrics) if look.metrics else []
    except TailboundError:
        return []
    return [_of_units(entry) for entry in entries if not entry.segment]


def _look(units: LoggedUnits, schedule: Schedule, day: datetime.date) -> tuple[Look, dict[str, str]]:
    look = units.look(day)
    return without_refused_fits(look._replace(design=at_share(look.design, schedule.share(day))))


def _checks_alone(look: Look) -> Readout:
    """Before any window has closed, a column of zeros stands in for the metrics, so that the split is still checked."""
    (name,) = look.table.column_names[-1:]
    table = look.table.append_column(f"{name} zero", arrow.from_numpy(np.zeros(len(look.table))))
    design = {key: value for key, value in look.design.items() if key not in ("explore", "segment", "overall")}
    return analyze(table, Mean(f"{name} zero", Bounded(0, 1)), **design)


def _for_logs(remedies: tuple[Remedy, ...]) -> tuple[Remedy, ...]:
    """These units are in order of exposure, so none of them was sorted afterwards. A ramp has its phases."""
    ramp = Remedy("If the split changed on known days, in place of the split", phases=...)
    kept = (each for each in remedies if not each.options.keys() & {"independent", "where", "block", "drift"})
    return tuple(ramp if each.options == {"strata": ...} else each for each in kept)


def _in_units(premise: str) -> str:
    return re.sub(r"\brow(s?)\b", r"unit\1", premise)


def _of_units(entry: Entry) -> Entry:
    """`analyze` calls a unit a row of the table."""
    premise = _in_units(entry.result.assumptions()[0])
    return entry._replace(result=replace(entry.result, row="unit", _stated_premise=premise))
