"""Checks each stated tail on all the rows at the end, as an analysis at one look would.

A monitor's own checks come at counts that double, and share their false alarms, so they let more through.
"""

from collections.abc import Mapping

from ...assumptions import Bounded, Tail
from ...core.errors import FALSE_ALARM, AssumptionViolated
from ...core.packing import Record
from ...inference.fitting.contradiction import check_tail
from ...inference.fixed.mean import mean_interval
from ...inference.summaries.summary import Summary
from ..samples.needs import VALUE, old
from .arrivals import Arrival
from .question import Question
from .samples import samples_of


class TailCheck:
    """`tails` describe the metrics' columns, by name. A known range was checked as the rows were read."""

    def __init__(self, question: Question, tails: Mapping[str, object], record: list[Record] | None) -> None:
        self._question = question
        self.tails = {
            name: each for name, each in tails.items() if isinstance(each, Tail) and not isinstance(each, Bounded)
        }
        #: By the metric's key, the column and the arm.
        self._summaries = {tuple(each["of"]): Summary.from_state(each["summary"]) for each in record or ()}

    def to_state(self) -> list[Record]:
        return [{"of": list(key), "summary": each.to_state()} for key, each in self._summaries.items()]

    def add(self, rows: Arrival) -> None:
        for measure in (each for each in self._question.measures if each.name in self.tails):
            for sample in samples_of(rows, measure, self._question).values():
                for column in (each for each in (old(VALUE), VALUE) if each in sample and sample.n):
                    key, more = (self._question.key_of(measure.name), column, sample.name), sample[column].summary
                    self._summaries[key] = self._summaries[key] + more if key in self._summaries else more

    def check(self) -> None:
        for name, tail in self.tails.items():
            own = [each for key, each in self._summaries.items() if key[0] == self._question.key_of(name)]
            try:
                for summary in own:
                    if self._question.has_fixed_targets and len(own) == 1:
                        mean_interval(summary, tail)
                    else:
                        # This test needs only a fixed centre, and no one mean.
                        check_tail(summary.bins, tail, FALSE_ALARM / len(own))
            except AssumptionViolated as error:
                raise error.about(repr(name)) from None
