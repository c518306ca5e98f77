"""Any metric's fixed-n result, repeated at counts that are planned in advance. Proof: docs/proofs/watching.md."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import Remedy, TailboundError
from ...core.text import counted, listed
from ...guards.rows import Cell
from ...inference.sequential.horizon import LAST_LOOK_SHARE
from ..entries import Entry, Gap
from ..labels import Label
from ..results import Found, results_of
from ..samples.history import with_history
from ..samples.reading import Samples, groups_of
from ..samples.sample import Sample
from ..statements import Measure
from .arrivals import Arrival, RowStore
from .question import Question
from .samples import samples_of

FIRST_LOOK = 100
#: In all the columns together.
MOST_VALUES = 20_000_000
_FIXED_SIZE = re.compile(r"(the sample sizes?|the number of \w+|their numbers) (was|were) fixed in advance")


class Look(NamedTuple):
    rows: int
    #: Its fraction of δ.
    share: float


def planned_looks(most_rows: int, horizon: int | None = None) -> list[Look]:
    """A look each time that the count has grown by half. The shares add up to less than 1.

    >>> planned_looks(250)
    [Look(rows=100, share=0.5), Look(rows=150, share=0.16666666666666666), Look(rows=225, share=0.08333333333333333)]
    """
    counts = itertools.accumulate(itertools.repeat(0), lambda rows, _: rows + rows // 2, initial=FIRST_LOOK)
    last, whole = (most_rows, 1.0) if horizon is None else (horizon - 1, 1 - LAST_LOOK_SHARE)
    early = itertools.takewhile(lambda rows: rows <= last, counts)
    looks = [Look(rows, whole / (j * (j + 1))) for j, rows in enumerate(early, start=1)]
    return looks if horizon is None else [*looks, Look(horizon, LAST_LOOK_SHARE)]


class PlannedLooks:
    """Holds the rows of the metrics that have no sequence. `deltas` are their shares, by name."""

    def __init__(self, measures: list[Measure], question: Question, deltas: Mapping[str, float]) -> None:
        self._delta, self._question = sum(deltas[each.name] for each in measures), question
        self.measures = [
            replace(each, metric=replace(each.metric, delta_share=deltas[each.name] / self._delta)) for each in measures
        ]
        self.names = [each.name for each in measures]
        self.held = RowStore(question.block)
        columns = sum(len(each.needs.columns) for each in measures) + len(question.design.by)
        most_rows = MOST_VALUES // (columns * question.block)
        if (question.horizon or FIRST_LOOK) > most_rows:
            raise TailboundError(
                f"Planned looks hold their rows, and {self._named} can have at most {most_rows:,}.",
                Remedy("For an earlier last look", horizon=most_rows),
            )
        self.looks = planned_looks(most_rows, question.horizon)
        self.notes: list[str] = []
        self._histories = {each.name: self._histories_of(each) for each in measures if each.needs.history is not None}
        too_soon = question.gaps(measures, f"The first look is at {self._rows(self.looks[0])}.")
        self._found: tuple[Look | None, Found] = None, too_soon

    @property
    def _named(self) -> str:
        return listed([repr(name) for name in self.names])

    def _rows(self, look: Look) -> str:
        return counted(look.rows, self._question.design.row)

    def _histories_of(self, measure: Measure) -> dict[Cell, Sample | None]:
        cells = {Cell(group=label): Sample("", {}) for label in self._question.arms or [()]}
        found = with_history(self._question.design, measure.needs, (), cells, self.notes)
        return {cell: sample.history for cell, sample in found.items()}

    def add(self, rows: Arrival) -> None:
        self.held.add(rows.only(self.names))

    @property
    def latest(self) -> Look | None:
        return next((look for look in reversed(self.looks) if look.rows <= self.held.n), None)

    @property
    def next(self) -> Look | None:
        return next((look for look in self.looks if look.rows > self.held.n), None)

    def remarks(self) -> list[str]:
        if (latest := self.latest) is None or latest.rows == self.held.n or self.next is None:
            return []
        return [
            f"The result for {self._named} is from the planned look at {self._rows(latest)}; the next is at "
            f"{self.next.rows:,}."
        ]

    def found(self) -> Found:
        """The results of the latest look. One that nobody asks for is never computed."""
        if (look := self.latest) is not None and look != self._found[0]:
            self._found = look, [self._worded(each._replace(segment=()), look) for each in self._look(look)]
        return self._found[1]

    def _look(self, look: Look) -> Found:
        question, rows, groups = self._question, self.held.first(look.rows), {}
        # In a segment, a metric that has too few rows gets a gap, and does not hold up the others.
        segment: Label = (f"the first {self._rows(look)}",)
        for measure in self.measures:
            histories = self._histories.get(measure.name, {})
            cells = samples_of(rows, measure, question)
            cells = {cell: replace(sample, history=histories.get(cell)) for cell, sample in cells.items()}
            groups[measure.name] = {segment: groups_of(question.design, cells, question.baseline)[()]}
        samples = Samples(groups=groups, present={segment: question.arms or [()]}, baseline=question.baseline)
        return results_of(question.design, self.measures, [samples], self._delta * look.share)

    def _worded(self, found: Entry | Gap, look: Look) -> Entry | Gap:
        """The result holds at all the looks together, with the level that they share."""
        if isinstance(found, Gap):
            return found
        result, is_split = found.result, bool(self._question.split)
        in_order = "the split never changed" if is_split else "the rows come in the order in which they arrived"
        premise = _FIXED_SIZE.sub(in_order, result.assumptions()[0])
        delta = float(f"{(result.delta or 0) / look.share:.12g}")
        result = replace(result, delta=delta, _stated_premise=premise)
        about = f"{found.quantity} over the period observed" if is_split else found.quantity
        return found._replace(result=result, quantity=about)
