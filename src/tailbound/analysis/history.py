"""Earlier data, read in the same way as the data, to fit assumptions on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.errors import TailboundError
from ..guards.order.trace import OrderTrace
from ..inference.summaries.summary import Summary
from ..tables.table import Table, as_table
from .gathering import Gathering, Need
from .labels import Label
from .lines import Line, StreamedLine


class History:
    """Each group's lines there, by as many of the columns `by` as it has; or, if it lacks a group, all its rows."""

    def __init__(self, source: Any, table: Table, need: Need, by: Sequence[str], labels: Sequence[Label]) -> None:
        # The assumption describes units or blocks, so the history must be pooled into the same.
        history = as_table(source)
        history = history.replace(unit=history.unit or table.unit, block=history.block or table.block)
        try:
            places = [place for place, name in enumerate(by) if history.has_column(name)]
            gathering = Gathering(history, [need._replace(with_places=False)], [by[place] for place in places])
            found = {label: gathering.lines(0, label) for label in gathering.labels}
        except TailboundError as error:
            raise error.about("the history") from None
        namesakes = {label: tuple(label[place] for place in places) for label in labels}
        self.has_every_group = found.keys() >= set(labels)
        if found.keys() >= set(namesakes.values()):
            self._lines = {label: found[namesake] for label, namesake in namesakes.items()}
        else:
            together = [_joined(lines) for lines in zip(*found.values(), strict=True)]
            self._lines = dict.fromkeys(labels, together)

    def lines(self, label: Label) -> list[Line]:
        return self._lines[label]


def _joined(lines: Sequence[Line]) -> Line:
    if isinstance(lines[0], StreamedLine):
        return StreamedLine(Summary.merge(line.summary for line in lines), OrderTrace())
    return Line(np.concatenate([line.values for line in lines]))
