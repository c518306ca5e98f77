"""A question's score from its epochs: the log's own reducer, and tries that must be equal in number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...core.errors import Remedy, TailboundError
from ...core.text import listed
from ...tables.batch import tries_of
from ...tables.layout import EPOCH, FILE, MODEL, QUESTION, TASK, Layout, reduced
from .output import Census, ToolOutput

#: These estimate the same chance from any number of epochs. With the other reducers, more tries change the score.
_ANY_NUMBER = ("pass_at_", "pass_k_")
_AVERAGE = Remedy("For the average of each question's epochs", per_unit="mean")


class Epochs:
    """The epochs in the rows of a census. `groups` are the columns that keep a question's rows apart."""

    def __init__(self, output: ToolOutput, census: Census, groups: Sequence[str]) -> None:
        self._table, self._census, self._groups = output.table, census, groups
        files = {name for (name,) in census.values([FILE])}
        pairs = zip(output.parts, output.layouts, strict=True)
        self._layouts = {part.name: layout for part, layout in pairs if part.name in files}
        self.have_reducer = any(layout.reducer for layout in self._layouts.values())
        self.remarks: list[str] = []

    def column_for(self, column: str, per_unit: str | None, *, pools_questions: bool) -> str:
        """The log's own score of each question, unless `per_unit` says how to pool the epochs.

        With `pools_questions` a unit has several questions, and its mean is that of their scores.
        """
        name, measures = self._table.resolve(column), {m for each in self._layouts.values() for m in each.measures}
        is_own = per_unit is None or (pools_questions and per_unit in ("mean", "one"))
        if self.have_reducer and is_own and reduced(name) in measures:
            column = name = reduced(name)
        if tries_of(per_unit):
            _refuse_early_stops(self._layouts, str(per_unit))
        if self.have_reducer and name in map(reduced, measures):
            self._check_reducers()
        elif per_unit in ("max", "min") and not pools_questions:
            for task, tries in self._tries([*self._groups, MODEL]).items():
                _refuse_unequal(per_unit, task, tries)
        elif self.have_reducer and is_own:
            self.remarks.append(f"The log has no reduced score for {name!r}, so it is taken over all the epochs.")
        return column

    def _tries(self, names: Sequence[str]) -> dict[str, set[int]]:
        """For each task, how many rows a question has within one value of these columns."""
        found = defaultdict(set)
        for (task, *_), (questions,) in self._census.hashes([TASK, *names], [QUESTION]).items():
            found[task].update(np.unique(questions, return_counts=True)[1].tolist())
        return found

    def _check_reducers(self) -> None:
        files = self._census.within([TASK], FILE)
        for task, tries in self._tries([*self._groups, FILE]).items():
            own = {name: self._layouts[name] for name in files[task,]}
            reducers = dict.fromkeys(layout.reducer or "mean" for layout in own.values())
            if len(reducers) > 1:
                problem = f"The logs of {task!r} reduce their epochs in different ways: {listed([*reducers])}."
                raise TailboundError(problem, _AVERAGE, _pass_at(tries))
            if (reducer := next(iter(reducers))) == "mean":
                continue
            _refuse_early_stops(own, reducer)
            if lacking := [name for name, layout in own.items() if not layout.is_reduced]:
                problem = f"{lacking[0]} reduces its epochs by {reducer}, but does not hold the reduced scores."
                raise TailboundError(problem, _AVERAGE, _pass_at(tries))
            if tries - {count for layout in own.values() for count in layout.tries}:
                problem = f"A score of {task!r} is the {reducer} of all a question's epochs, but only some are chosen."
                raise TailboundError(problem, _AVERAGE, _pass_at(tries))
            if not reducer.startswith(_ANY_NUMBER):
                _refuse_unequal(reducer, task, tries)
            epochs = str(min(tries)) if len(tries) == 1 else f"{min(tries)} to {max(tries)}"
            self.remarks.append(f"A question's score is its log's own: the {reducer} of {epochs} epochs.")


def _pass_at(tries: set[int]) -> Remedy:
    return Remedy("For the chance of a success in as many tries as all have", per_unit=f"pass@{min(tries)}")


def _refuse_early_stops(layouts: Mapping[str, Layout], pooling: str) -> None:
    """Within one run, only its answers so far can give one question fewer epochs than another."""
    if stopped := [name for name, layout in layouts.items() if len(layout.tries) > 1]:
        raise TailboundError(
            f"In {stopped[0]} some questions stopped before their last epoch, which would bias the {pooling}.",
            Remedy("Run the task again without early stopping"),
            Remedy("For each question's first try", where=f"{EPOCH} = 1", per_unit="mean"),
        )


def _refuse_unequal(reducer: str, task: str, tries: set[int]) -> None:
    if len(tries) > 1:
        raise TailboundError(
            f"The questions of {task!r} have from {min(tries):,} to {max(tries):,} epochs, and the {reducer} of more "
            "tries is not comparable with that of fewer.",
            _pass_at(tries),
            _AVERAGE,
        )
