"""Segments to explore: they have no gates and a δ of their own, and never change the decision.

Proof: docs/proofs/readout.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import AssumptionViolated, TailboundError
from ..inference.summaries.summary import Summary
from ..inference.weighted.mean import weighted_mean
from ..tables.scan import Column, Scan
from ..tables.shared_units import Apart
from .design import Contrast, Design
from .entries import Entry, Gap
from .gates import Gate
from .labels import Label, label_text
from .metrics import Mean
from .metrics.assumed import Fitted, is_open
from .samples.needs import VALUE
from .samples.reading import Samples, read_samples
from .samples.sample import Groups
from .statements import Measure, Statements


@dataclass(frozen=True)
class Explored:
    """Statements about segments, which all hold at once except with probability `delta`."""

    delta: float
    #: Each with the column that its segment is a value of.
    found: list[tuple[str, Entry | Gap]] = field(default_factory=list)
    #: The column, metric, segment and group where the absolute effect is shown to differ from that in the rest.
    differing: set[tuple[str, str, Label, Label]] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        results, gaps = [], []
        for column, each in self.found:
            differs = (column, each.metric, each.segment, each.group) in self.differing
            record = each.to_dict() | {"column": column}
            if isinstance(each, Entry):
                results.append(record | {"differs": differs})
            else:
                gaps.append(record)
        singled_out = [record for record in results if record["differs"]]
        return {"delta": self.delta, "results": results, "gaps": gaps, "differs": singled_out, "remarks": self.remarks}


def explore(design: Design, measures: Sequence[Measure], columns: Sequence[str], delta: float) -> Explored:
    """The columns get equal parts of `delta`, as do their segments and the metrics. Nothing here is an error."""
    explored = Explored(delta)
    ungated = [replace(measure, gate=Gate()) for measure in measures]
    for column in map(design.table.resolve, columns):
        try:
            needs = {measure.name: measure.needs for measure in ungated}
            samples = read_samples(design, needs, [column], with_keys=False)
            share = delta / len(columns) / len(ungated) / len(samples.present)
            can_compare = len(samples.present) > 1 and _are_separate_samples(design, ungated[0], column)
            found = [each for measure in ungated for each in _explored(design, measure, samples, share, can_compare)]
        except TailboundError as error:
            explored.remarks.append(f"There are no results by {column!r}. {error.problem}")
            continue
        explored.found.extend((column, each) for each, _ in found)
        explored.differing.update((column, each.metric, each.segment, each.group) for each, differs in found if differs)
    return explored


def _are_separate_samples(design: Design, measure: Measure, column: str) -> bool:
    """Whether the segments' effects are independent. They are not if a unit has rows in two, or if blocks overlap."""
    if design.contrast is not Contrast.GROUPS or design.drifts or design.table.block:
        return False
    if not design.table.unit:
        return True
    any_value = Column(measure.needs.columns[VALUE].expression, "mean", "omit")
    try:
        for _ in Scan(design.table, [any_value], by=column, apart=Apart(strata=(column,))).batches():
            pass
    except AssumptionViolated:
        return False
    return True


def _explored(
    design: Design, measure: Measure, samples: Samples, delta: float, can_compare: bool
) -> list[tuple[Entry | Gap, bool]]:
    """Where effects can be compared, half of each segment's `delta` is for that."""
    metric, found = measure.metric, []
    mean = metric if can_compare and isinstance(metric, Mean) and not is_open(metric.tail) else None
    for segment in samples.present:
        statements = Statements(design, measure, samples, segment)
        for each in (task() for task in statements.tasks(delta if mean is None else delta / 2)):
            level = delta / 2 / max(len(statements.labels), 1)
            differs = mean is not None and isinstance(each, Entry) and _differs(mean, samples, each, level)
            found.append((each, differs))
    return found


def _differs(metric: Mean, samples: Samples, entry: Entry, delta: float) -> bool:
    """Whether the effect in the segment, less that in all other rows, is shown not to be 0."""
    by_segment = samples.groups[entry.metric]
    rest = [groups for segment, groups in by_segment.items() if segment != entry.segment]
    try:
        terms = [*_effect([by_segment[entry.segment]], entry.group, 1), *_effect(rest, entry.group, -1)]
        summaries, weights = zip(*terms, strict=True)
        tail = metric.tail.tail_for(*summaries) if isinstance(metric.tail, Fitted) else metric.tail
        result = weighted_mean(list(summaries), list(weights), tail, delta)
    except TailboundError:
        return False
    return result.low > 0 or result.high < 0


def _effect(segments: Sequence[Groups], group: Label, sign: int) -> list[tuple[Summary, float]]:
    """The terms of the variant's mean less the baseline's over these segments, with each stratum weighted by size."""
    arms = [[each.baseline for each in segments], [each.samples.get(group) for each in segments]]
    strata = dict.fromkeys(stratum for arm in arms for sample in filter(None, arm) for stratum in sample.strata)
    pairs = []
    for stratum in strata:
        parts = [
            [each.strata[stratum][VALUE].summary for each in filter(None, arm) if stratum in each.strata]
            for arm in arms
        ]
        if any(sizes := [sum(part.n for part in arm) for arm in parts]) and not all(sizes):
            raise TailboundError(f"An arm has no value in {label_text(stratum)!r}.")
        pairs += [[Summary.merge(arm) for arm in parts]] if all(sizes) else []
    if not (total := sum(a.n + b.n for a, b in pairs)):
        raise TailboundError("There are no other rows.")
    return [term for a, b in pairs for term in ((a, -sign * (a.n + b.n) / total), (b, sign * (a.n + b.n) / total))]
