"""Evaluation logs: a question is the unit and the pair, a task is a stratum, and models and filters are kept apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...assumptions import Bounded
from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...tables.batch import tries_of
from ...tables.cells import expressions
from ...tables.layout import CLUSTER, FILE, FILTER, MAIN_SCORE, MODEL, QUESTION, TASK, reduced
from ...tables.names import NoColumn, listed
from ...tables.part import Part
from ...tables.table import GROUP, Table
from ..conditions import keeping, narrowed
from ..metrics.assumed import OPEN
from .arrangement import Grouping
from .epochs import Epochs
from .output import Census, ToolOutput, quoted
from .questions import refuse_other_questions


class Logs:
    """The logs that have the scores, with no failed sample, and a census of the `grouping` in them."""

    def __init__(self, output: ToolOutput, columns: Sequence[str], grouping: Grouping, omits_missing: bool) -> None:
        self.remarks, self.layout = output.remarks, output.layout
        table = output.table
        lacking = [part for part in output.parts if not all(_has(part, column) for column in columns)]
        lacking = lacking if len(lacking) < len(output.parts) else []
        # A log with no scores at all may be of a run that failed, so it stays until that is checked.
        table = table.without([part.name for part in lacking if part.layout and part.layout.column])
        grouping = grouping.resolved(table)
        self.filters = [FILTER] if table.has_column(FILTER) else []
        names = [*grouping.names, *([GROUP] if table.groups else []), MODEL, TASK, *self.filters]
        keys = [QUESTION, *filter(None, [self.layout.fingerprint])]
        self.census = Census(table, names, keys)
        if not omits_missing and any(map(output.is_measured, columns)):
            self.census.refuse_failures("sample", MODEL)
        if lacking:
            table = table.without([part.name for part in lacking])
            self.census, output = Census(table, names, keys), ToolOutput(table)
            self.remarks.append(
                f"Left out for having no {listed(columns)}: {counted(len(lacking), 'file')}, such as {lacking[0].name}."
            )
        self.output = output
        self.table = table.replace(unit=self._by_question(tuple(map(table.resolve, table.unit))))
        self.grouping = replace(grouping, pair_on=self._by_question(grouping.pair_on))
        self._epochs = Epochs(output, self.census, [*grouping.names, *self.filters])
        self._has_clusters = CLUSTER not in grouping.ignore and any(layout.cluster for layout in output.layouts)

    def _by_question(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """The tool's own key would match questions of different tasks."""
        return tuple(dict.fromkeys(QUESTION if name == self.layout.key else name for name in names))

    @property
    def has_several_filters(self) -> bool:
        return bool(self.filters) and self.census.varies(FILTER, [TASK])

    @property
    def _question(self) -> str:
        """The column that tells one question from another."""
        fingerprint = self.layout.fingerprint
        return fingerprint if fingerprint is not None and self.grouping.pair_on == (fingerprint,) else QUESTION

    @property
    def _pools_questions(self) -> bool:
        return self.table.unit not in ((), (self._question,))

    def keep_first_filters(self) -> None:
        """An average over tasks has one score for each question. The scores play no part in the choice."""
        within = self.census.within([TASK], FILTER)
        several = {task: filters for (task,), filters in within.items() if len(filters) > 1}
        firsts = dict.fromkeys(filters[0] for filters in several.values())
        others = dict.fromkeys(name for filters in several.values() for name in filters[1:])
        self.remarks.append(
            f"Answer filters are never pooled: this uses {listed(firsts)}, the first of its task. "
            f"For another ({listed(others)}), add a condition such as {FILTER} <> {quoted(next(iter(firsts)))}."
        )
        kept = (f'({TASK} <> {quoted(task)} or "{FILTER}" = {quoted(each[0])})' for task, each in several.items())
        self.table = keeping(self.table, " and ".join(kept), "of another answer filter")

    def score(self, column: str, per_unit: str | None) -> str:
        """The column to read for a score, which is the log's own where that reduces a question's epochs."""
        if self.table.resolve(column) == MAIN_SCORE:
            firsts = dict.fromkeys(filter(None, (layout.column for layout in self.output.layouts)))
            self.remarks.append(f"{MAIN_SCORE!r} is each task's first score: {listed(firsts)}.")
        column = self._epochs.column_for(column, per_unit, pools_questions=self._pools_questions)
        self.remarks[:] = dict.fromkeys([*self.remarks, *self._epochs.remarks])
        return column

    def strata(self, by: Sequence[str], pair_on: Sequence[str]) -> tuple[str, ...]:
        """The tasks, unless the user's own units or keys may reach across them."""
        if self.grouping.strata is not None:
            return self.grouping.strata
        if self.grouping.weights != "size":
            return (TASK,)
        is_within_tasks = {*self.table.unit, *pair_on} <= {self._question, CLUSTER}
        is_plain = is_within_tasks and not self.table.block and not self.grouping.drift
        return (TASK,) if is_plain and self.census.varies(TASK, by) else ()

    def pooled_table(self, names: Sequence[str], pair_on: Sequence[str], poolings: set[str | None]) -> Table:
        """With the question or its cluster as the unit, where one has several rows in a cell of these columns."""
        key, fingerprint = self.layout.key, self.layout.fingerprint
        if key and fingerprint and fingerprint not in self.grouping.ignore and QUESTION in (*pair_on, *self.table.unit):
            refuse_other_questions(self.census, key, fingerprint)
        if not self.table.unit:
            self._refuse_second_logs(names)
        if self._pools_questions:
            return self.table
        if self._has_clusters:
            return self._clustered(poolings, bool(pair_on))
        is_pooled = self.table.unit or self.output.always_pooled or any(poolings) or self._question != QUESTION
        return self.table.replace(unit=self._question) if is_pooled else self.table

    def _refuse_second_logs(self, names: Sequence[str]) -> None:
        for (*_, model, task), files in self.census.within([*names, MODEL, TASK], FILE).items():
            if len(files) > 1:
                own = {"column": reduced(self.layout.column or "")} if self._epochs.have_reducer else {}
                raise TailboundError(
                    f"{model!r} has {len(files):,} logs of the task {task!r}, whose settings may differ: "
                    f"{listed(files)}.",
                    Remedy("To leave out one", where=narrowed(self.table, f"{FILE} <> {quoted(files[0])}")),
                    Remedy("If they are repeats or parts of one evaluation", unit=QUESTION, per_unit="mean", **own),
                )

    def _clustered(self, poolings: set[str | None], in_pairs: bool) -> Table:
        keys = listed(dict.fromkeys(filter(None, (layout.cluster for layout in self.output.layouts))))
        # Only pairs are pooled twice: by question, and then by unit.
        if other := [each for each in poolings if each in ("max", "min", "sum") or (tries_of(each) and not in_pairs)]:
            raise TailboundError(
                f"The log clusters its questions by {keys}, so {other[0]} would be taken over a whole cluster.",
                Remedy("To have it for each question, make it the reducer of the task's epochs"),
                Remedy("If the questions of a cluster are independent after all", ignore=CLUSTER),
            )
        self.remarks.append(f"The log clusters its questions by {keys}, so the mean is over those, each counting once.")
        return self.table.replace(unit=CLUSTER)

    def is_share(self, column: Any, per_unit: str | None) -> bool:
        """Whether a question's value lies between 0 and 1 by the score's definition."""
        if per_unit == "sum" or not isinstance(column, str):
            return False
        name = self.table.resolve(column)
        return bool(tries_of(per_unit)) or all(name in layout.shares for layout in self.output.layouts)


def assumed_of_share(tail: Any) -> Any:
    """A share needs no stated assumption."""
    return Bounded(0, 1) if isinstance(tail, Bounded) and tail == OPEN else tail


def _has(part: Part, column: str) -> bool:
    try:
        expressions.resolve(column, part)
    except NoColumn:
        return False
    return True
