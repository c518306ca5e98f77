"""What is asked of a table, and how that is found in each of its parts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..core.errors import Remedy, TailboundError
from . import names
from .batch import Column
from .cells import expressions
from .cells.expressions import Term
from .cells.fields import Field, columns_naming_totals, field_of
from .part import Part, merged_error
from .rows import RowReader
from .table import Table


@dataclass(frozen=True)
class Request:
    table: Table
    columns: tuple[Column, ...]
    by: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    complete_rows: bool = False
    progress: Callable[[int], None] | None = None
    #: More columns to hash, after `keys`, but only in the table's first rows. See `early_keys.py`.
    early_keys: tuple[str, ...] = ()
    #: Whether to hash those in every row after all.
    throughout: bool = False
    #: Those of `by` that name the arms, if any do. An arm needs a value, but not in each segment or stratum.
    arms: tuple[str, ...] = ()


class Planner:
    """Makes a reader for each part in turn, and sees that the parts agree."""

    def __init__(self, request: Request, notes: list[str]) -> None:
        self.request, self.notes = request, notes
        self._measures: dict[str, tuple[str, str]] = {}
        self._with_commas: dict[str, str] = {}
        self._with_doubtful_points: dict[str, str] = {}

    def reader(self, part: Part) -> RowReader:
        request, table = self.request, self.request.table

        def terms(texts: Iterable[str | None]) -> tuple[Term, ...]:
            return tuple(expressions.resolve(text, part) for text in texts if text is not None)

        values, by = terms(column.expression for column in request.columns), terms(request.by)
        units, where = terms(request.units), terms([table.where])
        # Keys only serve checks, so a file may lack one.
        keys = tuple(self._key_term(text, part) for text in request.keys)
        for term in values:
            if term.sql is None and term in (*by, *units):
                raise TailboundError(
                    f"The column {term.name!r} is asked for twice.", Remedy("Give each column one job")
                )
            if merged := part.merged.intersection(name for name, _ in term.columns):
                raise merged_error(min(merged), part)

        fields = {name: Field(name, part.origin(name)) for term in (*by, *units, *keys) for name, _ in term.columns}
        computed = (*values, *where, *(term for term in (*by, *units, *keys) if term.sql is not None))
        uses = dict.fromkeys(column for term in computed for column in term.columns)
        for name in dict.fromkeys(name for name, _ in uses):
            as_number = (name, "value") in uses or (name, "attempt") in uses
            fields[name] = field_of(name, part, table.hints, self.notes, as_number)
            if as_number:
                self._check_measure(fields[name], part)
                self._check_mark(fields[name], part)
        return RowReader(
            part.name,
            fields,
            request.columns,
            values,
            by,
            units,
            keys,
            where[0] if where else None,
            columns_naming_totals(part, [term.name for term in values]) if table.summary_rows == "refuse" else None,
            labels_by_meaning=table.has_several_parts,
            complete_rows=request.complete_rows,
            is_endless=table.hints.live and table.is_pipe,
        )

    @staticmethod
    def _key_term(text: str, part: Part) -> Term:
        try:
            return expressions.resolve(text, part)
        except names.NoColumn:
            part.constants[text] = ""
            return expressions.resolve(text, part)

    def _check_measure(self, field: Field, part: Part) -> None:
        measure = field.spelling.measure
        first, source = self._measures.setdefault(names.name_key(field.name), (measure, part.name))
        if first != measure:
            raise TailboundError(
                f"{field.name!r} is in {first or 'plain numbers'} in {source}, "
                f"but in {measure or 'plain numbers'} in {part.name}.",
                Remedy("Write every value in one unit"),
            )

    def _check_mark(self, field: Field, part: Part) -> None:
        key = names.name_key(field.name)
        if field.spelling.mark == ",":
            self._with_commas.setdefault(key, part.name)
        if field.spelling.has_doubtful_points:
            self._with_doubtful_points.setdefault(key, part.name)
        if key in self._with_commas and key in self._with_doubtful_points:
            raise TailboundError(
                f"{field.name!r} has decimal commas in {self._with_commas[key]}, so its points in "
                f"{self._with_doubtful_points[key]} may stand between thousands.",
                Remedy("If not, write both in one way"),
                Remedy("If they do", decimal=","),
            )
