"""What the rows are: where they come from, which of them count, and what one observation is."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

from ..core import checks
from ..core.errors import Remedy, TailboundError
from . import names
from .cells import expressions, times
from .layout import Layout
from .options import Hints
from .part import Part
from .sources import File
from .sources.origins import GROUP as GROUP
from .sources.origins import Origins

_HINTS = {each.name: each.default for each in dataclasses.fields(Hints)}
DEFAULTS = {
    "where": None,
    "unit": None,
    "block": None,
    "sql": None,
    "summary_rows": "refuse",
    "scheduler": None,
} | _HINTS


def as_names(name: str, value: str | Sequence[str] | None) -> tuple[str, ...]:
    """One name or several."""
    if value is None or isinstance(value, str):
        return () if value is None else (value,)
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        checks.refuse(name, value, "the name of a column, or a list of names")
    return tuple(value)


class Table:
    """Rows that have not been read yet. `read` makes one.

    Attributes
    ----------
    where : str or None
        The condition that a row must meet.
    unit : tuple of str
        The columns that name a row's unit; empty if each row is one.
    block : int or None
        The number of consecutive rows that make one observation.

    Examples
    --------
    >>> table = read({"user_id": [1, 1, 2], "Wait ms": [12, 14, 9]})
    >>> table.column_names, table.identifier_columns(), table.resolve("wait_ms")
    (['user_id', 'Wait ms'], ['user_id'], 'Wait ms')
    """

    def __init__(self, sources: Origins, options: Mapping[str, Any]) -> None:
        self._sources, self._options = sources, dict(options)
        self._notes: list[str] = []
        for name in ("where", "sql", "scheduler"):
            if not isinstance(options[name], str | None):
                checks.refuse(name, options[name], "text")
        self.where: str | None = options["where"]
        self.unit = as_names("unit", options["unit"])
        self.block = None if options["block"] is None else checks.count("block", options["block"])
        self.scheduler: str | None = options["scheduler"]
        self.summary_rows: str = checks.one_of("summary_rows", options["summary_rows"], ("refuse", "data"))
        self.hints = Hints(**{name: options[name] for name in _HINTS})

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in self._options.items() if value != DEFAULTS[name]]
        return f"Table({', '.join(shown)})"

    def replace(self, **options: Any) -> "Table":
        """The same sources, with other values for options of `read`."""
        if unknown := options.keys() - DEFAULTS.keys():
            raise TypeError(f"A table has no option {min(unknown)!r}.")
        return Table(self._sources, self._options | options)

    @property
    def files(self) -> list[File]:
        """The sources that are files or pipes."""
        return self._sources.files

    @property
    def is_pipe(self) -> bool:
        """Whether any rows come from a pipe."""
        return any(file.is_pipe for file in self.files)

    @property
    def is_parquet(self) -> bool:
        """Whether all the rows come from files that are named like Parquet."""
        return bool(self.files) and all(file.suffix in (".parquet", ".pq") for file in self.files)

    @property
    def groups(self) -> list[str]:
        """The names that were given to the sources, which fill the column `group`."""
        return [group for group in self._sources.by_group if group is not None]

    @property
    def sources(self) -> list[Any]:
        """What was given as the source, as a list; empty if there are `groups`."""
        source = self._sources.by_group.get(None, [])
        return list(source) if isinstance(source, list | tuple) else [source]

    def with_groups(self, groups: Mapping[str, Any]) -> "Table":
        """These sources by name, read with this table's options."""
        return Table(Origins(dict[str | None, Any](groups.items())), self._options)

    def without(self, names: Collection[str]) -> "Table":
        """The same table, less the files that have these names."""
        return Table(self._sources.without(names), self._options)

    @property
    def has_several_parts(self) -> bool:
        """Whether the rows come from more than one file or frame."""
        return len(self._sources.found) > 1 and self._options["sql"] is None

    @property
    def name(self) -> str:
        """What a message calls it."""
        first, *others = (source.name for source, _ in self._sources.found)
        return f"{first} and {len(others):,} more" if others else first

    def parts(self, wanted: tuple[str, ...] = ()) -> Iterator[Part]:
        """Each file or frame in turn. The names that are `wanted` help to find a header."""
        if (sql := self._options["sql"]) is None:
            return self._sources.parts(self.hints, wanted)
        return iter([self._sources.queried(sql, self.hints, self.summary_rows == "refuse")])

    def least_rows(self) -> int:
        """How many rows a scan is known to give, without reading them."""
        if self.where or self.unit or self.block or (self.files and not self.is_parquet):
            return 0
        return sum(part.row_count or 0 for part in self.parts())

    def _first_part(self, *wanted: str) -> Part:
        return next(self.parts(wanted))

    @property
    def column_names(self) -> list[str]:
        """The columns of the first file, with a dotted name for each nested value."""
        return names.names_of(self._first_part())

    @property
    def layout(self) -> Layout | None:
        """What a tool's output says of its own columns; None for any other table."""
        return self._first_part().layout

    @property
    def notes(self) -> list[str]:
        """What was passed over in finding the files and choosing the columns."""
        return list(dict.fromkeys([*self._sources.notes, *self._notes]))

    def resolve(self, name: str) -> str:
        """The table's own spelling of a column's name. An expression is checked, and returned as it is."""
        return expressions.resolve(name, self._first_part(name)).name

    def columns_in(self, expression: str) -> list[str]:
        """The table's own names of the columns that a name or an expression uses."""
        term = expressions.resolve(expression, self._first_part(expression))
        return list(dict.fromkeys(name for name, _ in term.columns))

    def has_column(self, name: str) -> bool:
        """Whether a column has this name, apart from letter case, spaces and underscores."""
        return names.find_name(name, self._first_part()) is not None

    def _taken(self, exclude: Collection[str]) -> tuple[Part, list[str]]:
        part = self._first_part(*exclude, *self.unit)
        terms = [expressions.resolve(text, part) for text in (*exclude, *self.unit)]
        return part, [term.name for term in terms if term.sql is None]

    def default_column(self, exclude: Collection[str] = ()) -> str:
        """The one column of measurements, apart from the unit and `exclude`. Raises if there is not just one."""
        part, taken = self._taken(exclude)
        return (part.layout and part.layout.column) or names.only_numeric(part, taken)

    def numeric_columns(self, exclude: Collection[str] = ()) -> list[str]:
        """The columns of numbers, apart from the unit, `exclude`, and those that only number the rows."""
        return names.all_numeric(*self._taken(exclude), self._notes)

    def identifier_columns(self) -> list[str]:
        """The columns that are named as if they told who or what a row is about."""
        part = self._first_part()
        every = names.names_of(part)
        chosen = [name for name in every if names.is_identifier(name) and len(part.named(name)) == 1]
        return [name for name in chosen if name in part.constants or names.can_label(part, part.named(name)[0])]

    def time_columns(self, *, readable: bool = False) -> list[str]:
        """The columns that begin with dates or times; if `readable`, only those that need no format to be stated."""
        part = self._first_part()
        orders = {name: times.date_order(part.leading_cells(name)) for name in names.unambiguous_names(part)}
        return [name for name, order in orders.items() if order and not (readable and order in times.UNREADABLE)]

    def leading_cells(self, name: str) -> list[Any]:
        """A column's first cells, or their types."""
        return self._first_part().leading_cells(name)

    def label_columns(self) -> list[str]:
        """The columns that could name clusters or days: those that begin with text, whole numbers or dates."""
        part = self._first_part()
        return [name for name in names.unambiguous_names(part) if names.holds_labels(part.leading_cells(name))]


def read(
    source: Any = None,
    *,
    groups: Mapping[Any, Any] | None = None,
    where: str | None = None,
    unit: str | Sequence[str] | None = None,
    block: int | None = None,
    sql: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    summary_rows: Literal["refuse", "data"] = "refuse",
    scheduler: str | None = None,
) -> Table:
    """Say what the rows are. Nothing is read until the table is analysed.

    Parameters
    ----------
    source : path, list of paths, data frame, relation or dict
        A file, a folder or a pattern, or a list of them; "-" is standard input. Or a pandas, Polars or Arrow table,
        a DuckDB relation, or a dict of columns.
    groups : dict, optional
        In place of `source`, several sources by name. The column `group` holds the names.
    where : str, optional
        A DuckDB expression. Only the rows for which it is true are used; those for which it is null are counted.
    unit : str or list of str, optional
        The columns that name the independent unit, such as a user. Each unit's rows are pooled into one value.
    block : int, optional
        Pool each run of this many consecutive rows of a group into one value.
    sql : str, optional
        A query whose result is the table. It sees the tables of a DuckDB file, or any other source as `data`.
    delimiter, decimal, encoding : str, optional
        A text file's separator, decimal mark ("." or ",") and encoding, where the file leaves doubt.
    header_row : int, optional
        The row that holds the names, counting from 1; or 0 if none does.
    sheet : str, optional
        The sheet of a workbook.
    summary_rows : {"refuse", "data"}
        What to do with a row that seems to sum up the others, such as a total.
    scheduler : str, optional
        The address of a Dask scheduler whose workers share the reading.

    Returns
    -------
    Table

    Raises
    ------
    TailboundError
        If an option is not valid, or there is not exactly one of `source` and `groups`.

    Examples
    --------
    >>> read({"user": ["ann", "ann", "bo"], "usd": [5, 0, 12]}, where="usd > 0", unit="user")
    Table(where='usd > 0', unit='user')
    """
    given = {name: value for name, value in locals().items() if name in DEFAULTS and value != DEFAULTS[name]}
    if (source is None) == (groups is None):
        raise TailboundError("Give one source, or else several by name in groups.")
    if isinstance(source, Table):
        if source.where and where:
            given["where"] = f"({source.where}\n) AND ({where}\n)"
        return source.replace(**given)
    if groups is None:
        return Table(Origins({None: source}), DEFAULTS | given)
    if not isinstance(groups, Mapping) or not groups or len(set(map(str, groups))) < len(groups):
        checks.refuse("groups", type(groups).__name__, "a dict from distinct names to sources")
    if any(isinstance(each, Table) for each in groups.values()):
        raise TailboundError(
            "groups takes paths and frames, not tables.", Remedy("Give the options to this call instead")
        )
    return Table(Origins({str(name): each for name, each in groups.items()}), DEFAULTS | given)


def as_table(source: Any) -> Table:
    return source if isinstance(source, Table) else read(source)
