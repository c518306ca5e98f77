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
    Strata,
    parse_split,
)
from ..gates import Gate
from ..metrics import (
    Counts,
    Covariate,
    Per,
    ProxyOption,
    RowWeights,
    SlopeOption,
    proxy_of,
    refuse_together,
    shared_settings,
)
from ..options import ASSUMPTION, Level, Side, SideOption
from ..output import Output
from ..readouts import columns_of, show_analysis
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...analysis.metrics import Metric
    from ...tables.table import Table


class Scale(StrEnum):
    ABSOLUTE = "absolute"
    RELATIVE = "relative"


class SharedUnits(StrEnum):
    RAISE = "raise"
    FIRST = "first"
    OMIT = "omit"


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
    explore: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The same with no gates and a delta of its own, so the decision stays as it is."),
    ] = None
    explore_delta: Annotated[float | None, Option(help="That delta.", show_default="--delta")] = None
    overall: Annotated[bool, Option(help="With --segment, whether to compare all rows together too.")] = True
    pair_on: PairOnOption = None
    omit_unmatched: OmitUnmatchedOption = False
    shared_units: Annotated[
        SharedUnits | None,
        Option(help="A unit in two groups: count it in its first, by --time; or omit it.", rich_help_panel=DEPENDENCE),
    ] = None
    omit_shared_units: Annotated[
        bool, Option("--omit-shared-units", help="The same as --shared-units omit.", rich_help_panel=DEPENDENCE)
    ] = False
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Each row's time, for --shared-units first.", rich_help_panel=DEPENDENCE),
    ] = None
    drift: DriftOption = False

    def table_and_design(self, data: Data) -> tuple["Table", dict[str, Any]]:
        from ...analysis.design import Baseline

        if self.omit_shared_units:
            refuse_together("--omit-shared-units", shared_units=self.shared_units)
        design = {
            "by": self.by,
            "split": parse_split(self.split),
            "segment": self.segment,
            "overall": self.overall,
            "pair_on": self.pair_on,
            "unmatched": "omit" if self.omit_unmatched else "raise",
            "explore": self.explore,
            "explore_delta": self.explore_delta,
            "shared_units": "omit" if self.omit_shared_units else (self.shared_units or SharedUnits.RAISE).value,
            "time": self.time,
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
    shift: Annotated[
        bool, Option("--shift", help="Bound a factor that multiplies every value. The default for benchmark files.")
    ] = False,
    steady: Annotated[
        bool, Option("--steady", help="State that the machine and the process were alike in the recordings compared.")
    ] = False,
    scale: Annotated[Scale | None, Option(help="Which change to make narrowest. Default: that of the gate.")] = None,
    strata: Strata,
    per: Per,
    counts: Counts,
    covariate: Covariate,
    proxy: ProxyOption = None,
    slope: SlopeOption = None,
    row_weights: RowWeights,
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
    from ...analysis import metrics as kinds
    from ...assumptions import parse_tail

    table, design = groups.table_and_design(data)
    tail, settings = assumption.assumption(data), shared_settings(data, gate)
    settings["scale"] = None if scale is None else scale.value
    of_means = vars(covariate) | {
        "paired": groups.paired,
        "difference_tail": difference_tail,
        "proxy": proxy,
        "slope": slope,
    }
    per.refuse_with(**of_means)
    if q is not None and groups.paired is not None:
        raise TailboundError(
            "--q compares separate groups, and does not go with --paired. For a quantile of each pair's change, use "
            '`tailbound quantile` with --column "NEW - OLD" or --column "NEW / OLD - 1".'
        )
    if q is not None:
        refuse_together("--q", **of_means, **vars(per), **vars(assumption))
    elif row_weights != RowWeights():
        raise TailboundError("--row-weight and --size-tail are for a quantile. Name it with --q.")
    if groups.paired is not None:
        refuse_together("--paired", column=column)

    of_others = of_means | vars(per) | vars(assumption) | {"q": q}
    if shift:
        refuse_together("--shift", **of_others, **vars(counts))
    is_of_benchmarks = table.layout is not None and not table.layout.is_evaluation

    def metric(name: Any) -> "Metric":
        if shift or (is_of_benchmarks and all(value is None for value in of_others.values())):
            return kinds.Shift(name, **settings)
        if q is not None:
            return row_weights.quantile(name, q, settings)
        stated = None if difference_tail is None else parse_tail(difference_tail)
        return per.ratio(name, tail, settings) or kinds.Mean(
            name,
            tail,
            difference_tail=stated,
            proxy=proxy_of(proxy),
            slope=slope,
            **covariate.settings(tail),
            **settings,
        )

    taken = design["by"], groups.segment, groups.explore, groups.pair_on, groups.time, strata.strata
    helping = per.per, covariate.covariate, proxy, row_weights.row_weight
    metrics: list[Metric]
    if (rate := counts.rate(settings, column=column, q=q, **of_means, **vars(per), **vars(assumption))) is not None:
        metrics = [rate]
    else:
        metrics = list(map(metric, [groups.paired] if groups.paired else columns_of(column, table, *taken, *helping)))
    show_analysis(table, metrics, data, level, output, side=side.value, steady=steady, **design, **strata.arguments())
