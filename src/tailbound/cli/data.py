"""The options that say which rows to read."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..core.errors import TailboundError

if TYPE_CHECKING:
    from ..core.arrays import NanPolicy
    from ..tables.table import Table

FILE, DEPENDENCE, STRATA = "Reading files", "Rows that belong together", "Strata"

ColumnOption = Annotated[
    str | None, Option(metavar="NAME", help="The column of values. May be left out if only one holds numbers.")
]
ColumnsOption = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A column of values, or an expression; repeat it for several. May be left out if only one holds numbers.",
    ),
]
BysOption = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="The column that names each row's group; repeat it for several.")
]
PairOnOption = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Match the groups' rows by this key.", rich_help_panel=DEPENDENCE)
]
OmitUnmatchedOption = Annotated[
    bool,
    Option("--omit-unmatched", help="Leave out and count keys that a group lacks.", rich_help_panel=DEPENDENCE),
]
SplitOption = Annotated[
    str | None, Option(metavar="A=50,B=50", help="Units were assigned to the groups at random, with these shares.")
]
DriftOption = Annotated[
    bool,
    Option(
        "--drift",
        help="Rows are in time order and may depend on the past; the result is about the period observed.",
        rich_help_panel=DEPENDENCE,
    ),
]


class SummaryRows(StrEnum):
    REFUSE = "refuse"
    DATA = "data"


def _file_option(metavar: str, text: str, **settings: Any) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=FILE, **settings)


@dataclass(frozen=True)
class Stream:
    """The files, and all that can be done with rows as they arrive."""

    files: Annotated[
        list[str] | None,
        Argument(help="Files (CSV, Parquet, JSON, .xlsx and more), folders or patterns. Default: standard input."),
    ] = None
    where: Annotated[str | None, _file_option("CONDITION", "Use only the rows for which this SQL holds.")] = None
    omit_missing: Annotated[
        bool, Option("--omit-missing", help="Leave out and count rows with a missing value.", rich_help_panel=FILE)
    ] = False
    delimiter: Annotated[str | None, _file_option("CHAR", "What separates the columns; or the word tab.")] = None
    decimal: Annotated[str | None, _file_option("CHAR", "The decimal mark: a point or a comma.")] = None
    encoding: Annotated[str | None, _file_option("NAME", "Such as cp1252 or shift_jis.")] = None
    header_row: Annotated[int | None, _file_option("N", "The row of column names; 0 if none.", min=0)] = None
    sheet: Annotated[str | None, _file_option("NAME", "The sheet of a workbook.")] = None
    summary_rows: Annotated[
        SummaryRows, Option(help="What a row that looks like a total of the others is.", rich_help_panel=FILE)
    ] = SummaryRows.REFUSE
    block: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Count each run of N rows as one unit.",
            rich_help_panel=DEPENDENCE,
        ),
    ] = None
    independent: Annotated[
        bool,
        Option(
            "--independent", help="The rows are independent, whatever their order shows.", rich_help_panel=DEPENDENCE
        ),
    ] = False
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Leave this column out of the checks on the rows.", rich_help_panel=DEPENDENCE),
    ] = None

    @property
    def nan_policy(self) -> "NanPolicy":
        return "omit" if self.omit_missing else "raise"

    def table(self, source: Any = None) -> "Table":
        """The files as one table; or `source`, read with the same options."""
        from ..tables.table import read

        return read(source or self.files or "-", **self._reading_options())

    def table_of_groups(self) -> "Table":
        """Each file as a group, named as it was typed, in the column `group`."""
        from ..tables.table import read

        files = self.files or []
        if len(set(files)) < len(files):
            raise TailboundError("Each file is a group, but one is named twice. Name it once.")
        return read(groups={name: name for name in files}, **self._reading_options())

    def given_reading_options(self) -> dict[str, Any]:
        """The keywords of `read` that flags were given for."""
        usual = type(self)()._reading_options()
        return {name: value for name, value in self._reading_options().items() if value != usual[name]}

    def _reading_options(self) -> dict[str, Any]:
        return {
            "where": self.where,
            "block": self.block,
            "delimiter": self.delimiter,
            "decimal": self.decimal,
            "encoding": self.encoding,
            "header_row": self.header_row,
            "sheet": self.sheet,
            "summary_rows": self.summary_rows.value,
        }


@dataclass(frozen=True)
class Data(Stream):
    """The files, read to their end."""

    sql: Annotated[str | None, _file_option("QUERY", "Take the rows from this query.")] = None
    unit: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Pool the rows of each user, session or day.", rich_help_panel=DEPENDENCE),
    ] = None
    per_unit: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="How to pool a unit's rows: sum, mean, min, max or pass@4. For a quantile also one (each unit counts "
            "the same) or all (every row does).",
            rich_help_panel=DEPENDENCE,
        ),
    ] = None
    scheduler: Annotated[str | None, _file_option("ADDRESS", "Share the work over this Dask cluster.")] = None
    seed: Annotated[int, Option(min=0, help="The seed of any random choice.")] = 0

    def _reading_options(self) -> dict[str, Any]:
        return super()._reading_options() | {"sql": self.sql, "unit": self.unit, "scheduler": self.scheduler or None}


def support_of(low: float | None, high: float | None) -> tuple[float, float]:
    from ..core import checks

    floor = -math.inf if low is None else checks.number("--low", low)
    ceiling = math.inf if high is None else checks.number("--high", high)
    if ceiling <= floor:
        checks.refuse("--high", ceiling, f"above --low ({floor:g})")
    return floor, ceiling


def parse_shares(flag: str, text: str) -> dict[str, float]:
    """The numbers of `A=50,B=50`."""
    pairs = [part.rpartition("=") for part in text.split(",")]
    try:
        shares = {label.strip(): float(share.strip().removesuffix("%")) for label, _, share in pairs}
    except ValueError:
        shares = {}
    if len(shares) < len(pairs) or "" in shares:
        raise TailboundError(f"{flag} must give each name once with its share, as A=50,B=50, but it is {text!r:.80}.")
    return shares


def parse_split(text: str | None) -> dict[str, Any] | None:
    """One split, or one for each stratum, as in `early: A=90,B=10; late: A=50,B=50`."""
    if text is None or ";" not in text:
        return None if text is None else parse_shares("--split", text)
    parts = [part.rpartition(":") for part in text.split(";") if part.strip()]
    return {stratum.strip(): parse_shares("--split", shares) for stratum, _, shares in parts}


@dataclass(frozen=True)
class Strata:
    strata: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Average over its values, such as tasks or phases; '' for none.",
            rich_help_panel=STRATA,
        ),
    ] = None
    weights: Annotated[
        str | None,
        Option(
            metavar="HOW",
            help="How much each counts: size, equal, or as in math=2,code=1.",
            show_default="size",
            rich_help_panel=STRATA,
        ),
    ] = None

    def arguments(self) -> dict[str, Any]:
        """The keywords that `analyze` and `rank` take."""
        weights = self.weights or "size"
        strata = None if self.strata is None else list(filter(None, self.strata))
        return {"strata": strata, "weights": parse_shares("--weights", weights) if "=" in weights else weights}
