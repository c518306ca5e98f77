"""One metric's results in one segment: each group, or each group against the baseline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from ..core.checks import Side
from ..core.errors import AssumptionViolated, Remedy, TailboundError
from ..core.text import PERIOD, that_clauses
from ..guards.premises import Randomised
from ..inference.capping import with_cuts
from ..inference.ceilings import Ceilings
from ..inference.comparison.two_sample import Comparison
from ..inference.interval import Interval
from .design import Contrast, Design
from .entries import Entry, Gap
from .gates import Gate
from .labels import Label, label_text
from .metrics import Metric
from .metrics.base import Estimator
from .samples.needs import VALUE, Needs, old
from .samples.reading import Samples
from .samples.sample import Sample


@dataclass(frozen=True)
class Measure:
    """A metric under a design, with the name that it has in the readout."""

    name: str
    metric: Metric
    needs: Needs
    gate: Gate

    @classmethod
    def of(cls, name: str, metric: Metric, design: Design) -> "Measure":
        needs = metric.needs(design)
        compares = design.contrast is not Contrast.SINGLE or old(VALUE) in needs.columns
        if not compares:
            metric.gate.refuse_relative()
            if metric.scale == "relative":
                raise TailboundError("A relative change needs a baseline.", Remedy("To compare groups", baseline=...))
        return cls(name, metric, needs, needs.gate or metric.gate._replace(compares=compares))


def premise_in_words(design: Design, needs: Needs, own: str) -> list[str]:
    """The clauses to print for a result whose engine has the premise `own`."""
    row, clauses = needs.row or design.row, [own]
    if isinstance(design.premise, Randomised) and not design.drifts:
        arrivals = [f"{row}s arrive independently and do not affect each other", "the sample size was fixed in advance"]
        clauses = [design.premise.clause(row), *(arrivals if needs.follows_from_assignment else clauses)]
    return [*clauses, *(clause.format(row=row) for clause in needs.assumes)]


class Statements:
    """The results of one measure in one segment of some samples."""

    def __init__(self, design: Design, measure: Measure, samples: Samples, segment: Label) -> None:
        self._design, self._measure, self._samples, self._segment = design, measure, samples, segment
        self._baseline, present = samples.baseline, samples.present[segment]
        #: The groups that can have a result.
        self.labels = [label for label in present if label != self._baseline]
        if self._baseline is not None and self._baseline not in present:
            self.labels = []

    def tasks(self, delta: float) -> list[Callable[[], Entry | Gap]]:
        """Each gives one group's result. `delta` is the share of this metric in this segment."""
        known = {self._baseline, *self.labels}
        absent = [] if self._baseline is None else [label for label in self._samples.every_group if label not in known]
        return [
            *(partial(self._absent, label) for label in absent),
            *(partial(self._found, label, delta / len(self.labels)) for label in self.labels),
        ]

    def _absent(self, label: Label) -> Gap:
        assert self._baseline is not None
        has_baseline = self._baseline in self._samples.present[self._segment]
        return self._gap(label, f"{label_text(label if has_baseline else self._baseline)!r} has no rows there.")

    def _found(self, label: Label, delta: float) -> Entry | Gap:
        """A segment that is too small does not stop the others."""
        try:
            return self._entry(label, self.result(label, delta, self._design.side))
        except TailboundError as error:
            if not self._segment or isinstance(error, AssumptionViolated):
                raise self._explained(error, label) from None
            return self._gap(label, self._explained(error, label).problem)

    def result(self, label: Label, delta: float, side: Side) -> Interval:
        """One group's result as its engine gives it."""
        return self._estimator(self._sample(label), delta, side)

    @cached_property
    def _estimator(self) -> Estimator:
        return self._measure.metric.estimator(self._samples.groups[self._measure.name][self._segment], self._design)

    def _sample(self, label: Label) -> Sample:
        return self._samples.groups[self._measure.name][self._segment].samples[label]

    def _explained(self, error: TailboundError, label: Label) -> TailboundError:
        """Makes an engine's error say what it is about, in the table's terms."""
        where = repr(self._measure.name)
        if label and self._baseline is not None:
            where += f", with a = {label_text(self._baseline)!r} and b = {label_text(label)!r}"
        elif label:
            where += f" in the group {label_text(label)!r}"
        where += f", in the segment {label_text(self._segment)!r}" if self._segment else ""
        return error.about(where) if self._segment or repr(self._measure.name) not in error.problem else error

    def _entry(self, label: Label, result: Interval) -> Entry:
        design, measure, needs, sample = self._design, self._measure, self._measure.needs, self._sample(label)
        baseline = self._samples.groups[measure.name][self._segment].baseline
        samples = [sample] if baseline is None else [baseline, sample]
        words: dict[str, Any] = {"quantity": needs.quantity, "row": needs.row or design.row}
        words["omitted"] = sum(each.omitted for each in samples)
        if isinstance(result, Comparison):
            columns = (str(needs.columns[name].expression) for name in (old(VALUE), VALUE))
            names = tuple(columns) if self._baseline is None else (label_text(self._baseline), label_text(label))
            words |= {"scale": measure.metric.narrowest, "labels": names}
        if (ceilings := result.ceilings) is not None:
            described = f"a block's mean of {needs.described}" if design.table.block else needs.described
            words["_ceilings"] = _about_the_gate(ceilings.named(described), result, measure.gate)
        cuts = [each[name].cut for each in samples for name in (old(VALUE), VALUE) if name in each]
        result = with_cuts(replace(result, **words), *cuts)
        result = replace(result, _stated_premise=that_clauses(premise_in_words(design, needs, result.premise())))
        # A result's own statement adds the period.
        about = f"{needs.quantity} {PERIOD}" if design.drifts else needs.quantity
        return Entry(measure.name, label, self._segment, result, measure.gate, about)

    def _gap(self, label: Label, reason: str) -> Gap:
        return Gap(self._measure.name, label, self._segment, reason, self._measure.gate)


def _about_the_gate(ceilings: Ceilings, result: Interval, gate: Gate) -> Ceilings:
    """The table, about the gate's verdict: that of a fitted result itself, or else that under the lowest ceiling."""
    if not gate.is_set:
        return ceilings
    if gate.fails(ceilings.at(ceilings.largest) if result.guaranteed else result):
        return ceilings.about(gate.fails, "the gate fails")
    return ceilings.about(gate.passes, "the gate passes")
