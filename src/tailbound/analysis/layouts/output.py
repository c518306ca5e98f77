"""A table of one tool's files, and a census of the rows that its condition keeps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ...core.errors import Remedy, TailboundError
from ...guards.rows import Keys
from ...tables.layout import FAILED, FILE, FILTER, MAIN_SCORE, MODEL, Layout
from ...tables.names import listed
from ...tables.scan import Column, Scan
from ...tables.table import Table
from ..conditions import narrowed
from ..labels import Label


class ToolOutput:
    def __init__(self, table: Table) -> None:
        assert table.layout is not None
        # A tool's totals never become rows, and a benchmark may well be named "sum".
        self.table, self.layout = table.replace(summary_rows="data"), table.layout
        self.parts = list(table.parts())
        self.layouts: list[Layout] = []
        for part in self.parts:
            if part.layout is None or part.layout.tool != self.layout.tool:
                raise TailboundError(
                    f"{self.parts[0].name} is the output of {self.layout.tool}, and {part.name} is not. "
                    "Name the files of one tool."
                )
            self.layouts.append(part.layout)

    @property
    def remarks(self) -> list[str]:
        return list(dict.fromkeys(remark for layout in self.layouts for remark in layout.remarks))

    @property
    def always_pooled(self) -> bool:
        return any(layout.always_pooled for layout in self.layouts)

    def is_measured(self, column: str) -> bool:
        """Whether a failed run may lack it. An exit code, for one, is there in every row."""
        if not self.table.has_column(column):
            return True
        return any(self.table.resolve(column) in layout.measures or not layout.measures for layout in self.layouts)


class Census:
    """Which combinations of some columns' values there are, in order of their first rows, and which runs failed."""

    def __init__(self, table: Table, names: Iterable[str], keys: Sequence[str] = ()) -> None:
        self._table, self._names, self._keys = table, list(dict.fromkeys([FILE, *names])), keys
        failed = Column(FAILED)
        scan = Scan(table.replace(unit=None, block=None), [failed], by=self._names, keys=keys)
        self._hashes: list[tuple[Label, list[Keys]]] = []
        self._failures: dict[Label, int] = defaultdict(int)
        self._rows = 0
        for batch in scan.batches():
            assert batch.groups is not None
            self._rows += len(batch)
            failures = {label: int(values.sum()) for label, values in batch.split().items()}
            for label in map(batch.labels.__getitem__, dict.fromkeys(batch.groups.tolist())):
                self._failures[label] += failures[label]
            order, spans = batch.by_group()
            self._hashes += [(label, [each[order][span] for each in batch.keys]) for label, span in spans.items()]

    def _part_of(self, cell: Label, names: Sequence[str]) -> Label:
        return tuple(cell[self._names.index(name)] for name in names)

    def values(self, names: Sequence[str]) -> list[Label]:
        return list(dict.fromkeys(self._part_of(cell, names) for cell in self._failures))

    def within(self, outer: Sequence[str], name: str) -> dict[Label, list[str]]:
        """The values of one column, for each combination of the `outer` ones."""
        found = defaultdict(list)
        for *label, value in self.values([*outer, name]):
            found[tuple(label)].append(value)
        return found

    def hashes(self, names: Sequence[str], keys: Sequence[str]) -> dict[Label, list[Keys]]:
        """For each combination of these columns, the hashes of its rows' values in each of `keys`."""
        found = defaultdict(list)
        for cell, hashes in self._hashes:
            found[self._part_of(cell, names)].append([hashes[self._keys.index(key)] for key in keys])
        return {label: [np.concatenate(each) for each in zip(*runs, strict=True)] for label, runs in found.items()}

    def varies(self, name: str, outer: Sequence[str] = ()) -> bool:
        return any(len(values) > 1 for values in self.within(outer, name).values())

    def refuse_failures(self, noun: str, owner: str) -> None:
        """`owner` is the column that says whose runs they are."""
        if not (failed := {cell: count for cell, count in self._failures.items() if count}):
            return
        owners, files = (
            listed(dict.fromkeys(self._part_of(cell, [name])[0] for cell in failed)) for name in (owner, FILE)
        )
        fate = "failed, were invalidated" if noun == "sample" else "failed"
        raise TailboundError(
            f"{sum(failed.values()):,} of the {self._rows:,} {noun}s {fate} or were cut short, for {owners} in "
            f"{files}. They measure nothing, and the others may not be typical. Mend the cause and run it again.",
            Remedy(f"For a result about the {noun}s that succeeded", where=narrowed(self._table, f"not {FAILED}")),
        )


def quoted(text: str) -> str:
    """As a text in a condition."""
    return "'" + text.replace("'", "''") + "'"


def refuse_pooling(table: Table, by: Sequence[str]) -> None:
    """For a job that takes the rows as they are: refuses a group that mixes benchmarks, models or answer filters."""
    if table.layout is None:
        return
    output, by = ToolOutput(table), list(map(table.resolve, by))
    kinds = [name for name in output.layout.kinds or (MODEL, FILTER) if table.has_column(name)]
    census = Census(output.table, [*by, *kinds])
    for name in kinds:
        if census.varies(name, by):
            values = [value for (value,) in census.values([name])]
            raise TailboundError(
                f"{table.name} has rows of more than one {name!r}, which must not be pooled: {listed(values)}.",
                Remedy("For the first", where=narrowed(table, f'"{name}" = {quoted(values[0])}')),
            )
    if output.always_pooled and not table.unit:
        raise TailboundError(
            f"In {table.name}, the rows of one {output.layout.unit!r} are not independent.",
            Remedy("For their averages", unit=output.layout.unit, per_unit="mean"),
        )


def usual_column(table: Table) -> str:
    """What the tool reports first. Where some tasks of an evaluation lack that, each task's own."""
    layouts = ToolOutput(table).layouts
    scored = [layout for layout in layouts if MAIN_SCORE in layout.measures]
    is_one_for_each_task = len({(each.task, each.column) for each in scored}) == len({each.task for each in scored})
    if is_one_for_each_task and any(scored[0].column not in each.measures for each in scored):
        return MAIN_SCORE
    for layout in layouts:
        if layout.column is not None:
            return layout.column
    raise TailboundError(
        f"{table.name} holds no scores. Score the log, or run the task with a scorer.",
        Remedy(f"For another of its columns ({listed(table.column_names)})", column=...),
    )
