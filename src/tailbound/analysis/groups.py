"""One column of a table by group, for the jobs that take arrays or summaries: fitting, planning and bandits."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from ..assumptions import Tail
from ..core.errors import TailboundError
from ..tables.scan import Column
from ..tables.table import Table
from .gathering import Gathering, Need
from .history import History
from .identifiers import other_identifiers
from .labels import Label, label_text
from .layouts import refuse_pooling
from .lines import Line
from .metrics import Fitted, Mean, Unstated
from .remarks import reading_remarks


class Groups(NamedTuple):
    table: Table
    need: Need
    by: Sequence[str]
    lines: dict[Label, Line]
    remarks: list[str]
    notes: list[str]

    @classmethod
    def read(
        cls,
        table: Table,
        column: Column,
        by: Sequence[str] = (),
        *,
        held: bool = False,
        as_units: bool = False,
        **options: Any,
    ) -> "Groups":
        """`as_units` refuses rows that share an identifier and are alike. `options` go to the scan."""
        refuse_pooling(table, by)
        need = Need((column,), held=held)
        name = column.expression or ""
        keys = other_identifiers(table, [name, *by]) if as_units else []
        gathering = Gathering(table, [need], by, keys, **options)
        gathering.identifiers.refuse_repeats(repr(name), itemgetter(0), Mean(name).pooling_remedies)
        lines = {label: gathering.lines(0, label)[0] for label in gathering.labels}
        report = gathering.scan.report
        return cls(table, need, by, lines, reading_remarks(table, report), report.notes)

    @property
    def name(self) -> str:
        return self.table.resolve(self.need.columns[0].expression or "")

    def subject(self, label: Label) -> str:
        return repr(self.name) + (f" in the group {label_text(label)!r}" if label else "")

    def tails(self, assumed: Tail | Fitted) -> dict[Label, Tail]:
        """Each group's assumption, as stated or else fitted."""
        if not isinstance(assumed, Fitted):
            return dict.fromkeys(self.lines, assumed)
        if isinstance(assumed, Unstated):
            raise assumed.refusal(line.summary for line in self.lines.values())
        lines = self.lines
        if assumed.history is not None:
            history = History(assumed.history, self.table, self.need._replace(held=False), self.by, list(lines))
            lines = {label: history.lines(label)[0] for label in lines}
        tails = {}
        for label, line in lines.items():
            try:
                tails[label] = assumed.tail_for(line.summary)
            except TailboundError as error:
                raise error.about(self.subject(label)) from None
        return tails
