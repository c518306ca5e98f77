"""`compare`: groups or files against a baseline, or two columns of pairs."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...core.errors import TailboundError
from ..data import (
    DEPENDENCE,
    BysOption,
    ColumnsOption,
    Data,
    DriftOption,
    OmitUnmatchedOption,
    PairOnOption,
    SplitOption,
    parse_split,
)
from ..gates import Gate
from ..metrics import Covariate, Per, refuse_together, shared_settings
from ..options import ASSUMPTION, Level, Output, Side, SideOption
from ..readouts import columns_of, show_analysis
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...analysis.metrics import Metric
    from ...tables.table import Table


class Scale(StrEnum):
    ABSOLUTE = "absolute"
    RELATIVE = "relative"


@dataclass(frozen=True)
class Groups:
    """Which rows are set against which."""

    by: BysOption = None
    baseline: Annotated[
        str | None,
        Option(metavar="GROUP", help="Compare with this group. Default: the first file, or baseline, control or A."),
    ] = None
    paired: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Two columns that were measured on the same items.")
    ] = None
    split: SplitOption = None
    segment: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Also compare within each value of this column.")
    ] = None
    overall: Annotated[bool, Option(help="With --segment, whether to compare all rows together too.")] = True
    pair_on: PairOnOption = None
    omit_unmatched: OmitUnmatchedOption = False
    omit_shared_units: Annotated[
        bool,
        Option("--omit-shared-units", help="Leave out and count units in two groups.", rich_help_panel=DEPENDENCE),
    ] = False
    drift: DriftOption = False

    def table_and_design(self, data: Data) -> tuple["Table", dict[str, Any]]:
        from ...analysis.design import Baseline

        design = {
            "by": self.by,
            "split": parse_split(self.split),
            "segment": self.segment,
            "overall": self.overall,
            "pair_on": self.pair_on,
            "unmatched": "omit" if self.omit_unmatched else "raise",
            "shared_units": "omit" if self.omit_shared_units else "raise",
            "drift": self.drift,
        }
        if self.paired is not None:
            refuse_together("--paired", baseline=self.baseline, pair_on=self.pair_on, split=self.split)
            return data.table(), design
        if self.by:
            return data.table(), design | {"baseline": Baseline.USUAL if self.baseline is None else self.baseline}
        if data.files is not None and len(data.files) == 1 and (table := data.table()).layout is not None:
            return table, design | {"baseline": Baseline.FIRST if self.baseline is None else self.baseline}
        if data.files is None or len(data.files) < 2:
            raise TailboundError(
                "Say what to compare: --by COLUMN for groups of rows, --paired OLD NEW for columns, or two files."
            )
        return data.table_of_groups(), design | {"by": ["group"], "baseline": self.baseline or data.files[0]}


def compare(
    *,
    column: ColumnsOption = None,
    groups: Groups,
    q: Annotated[float | None, Option("--q", help="Compare this quantile, which needs no assumption.")] = None,
    scale: Annotated[Scale | None, Option(help="Which change to make narrowest. Default: that of the gate.")] = None,
    per: Per,
    covariate: Covariate,
    assumption: DataAssumption,
    difference_tail: Annotated[
        str | None,
        Option(metavar="SPEC", help="For pairs: a tighter assumption on NEW - OLD.", rich_help_panel=ASSUMPTION),
    ] = None,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    output: Output,
    data: Data,
) -> None:
    """An interval for a difference and a relative change: variant against baseline. A gate may be relative, as 5%."""
    from ...analysis.metrics import Mean, Quantile
    from ...assumptions import parse_tail

    table, design = groups.table_and_design(data)
    tail, settings = assumption.assumption(data), shared_settings(data, gate)
    settings["scale"] = None if scale is None else scale.value
    of_means = vars(covariate) | {"paired": groups.paired, "difference_tail": difference_tail}
    per.refuse_with(**of_means)
    if q is not None and groups.paired is not None:
        raise TailboundError(
            "--q compares separate groups, and does not go with --paired. For a quantile of each pair's change, use "
            '`tailbound quantile` with --column "NEW - OLD" or --column "NEW / OLD - 1".'
        )
    if q is not None:
        refuse_together("--q", **of_means, **vars(per), **vars(assumption))
    if groups.paired is not None:
        refuse_together("--paired", column=column)

    def metric(name: Any) -> "Metric":
        if q is not None:
            return Quantile(name, q, **settings)
        stated = None if difference_tail is None else parse_tail(difference_tail)
        return per.ratio(name, tail, settings) or Mean(
            name, tail, difference_tail=stated, **covariate.settings(tail), **settings
        )

    taken = design["by"], groups.segment, groups.pair_on, per.per, covariate.covariate
    names = [groups.paired] if groups.paired else columns_of(column, table, *taken)
    show_analysis(table, [metric(name) for name in names], data, level, output, side=side.value, **design)
