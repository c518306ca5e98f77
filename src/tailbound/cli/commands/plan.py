"""`plan`: how many rows a margin needs, or how many units and days an experiment does."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...core.errors import TailboundError
from ..data import ColumnOption, Data, SplitOption, parse_split
from ..errors import refuse
from ..gates import Gate
from ..metrics import Covariate, Per, refuse_together, shared_settings
from ..options import Level, Side, SideOption
from ..output import Printing
from ..reading import progress
from ..readouts import columns_of
from ..tails import DataAssumption
from .report import flags_or_settings

if TYPE_CHECKING:
    from ...analysis.experiment.planning.result import ExperimentPlan

ONE_MEAN, EXPERIMENT = "Planning one mean", "Planning an experiment"


@dataclass(frozen=True)
class OneMean:
    margin: Annotated[float | None, Option(help="The half-width to reach.", rich_help_panel=ONE_MEAN)] = None
    sd: Annotated[
        float | None,
        Option(
            help="A pilot's standard deviation, for a smaller n that is expected, not guaranteed.",
            rich_help_panel=ONE_MEAN,
        ),
    ] = None
    method: Annotated[
        str | None, Option(help="best, or a named inequality such as hoeffding.", rich_help_panel=ONE_MEAN)
    ] = None


@dataclass(frozen=True)
class Aim:
    effect: Annotated[
        list[str] | None,
        Option(
            metavar="X",
            help="The true change: a number, or 5%. With a TOML file, METRIC=5%, which may be repeated.",
            rich_help_panel=EXPERIMENT,
        ),
    ] = None
    n: Annotated[
        int | None, Option("--n", help="The units in each arm, for the least effect.", rich_help_panel=EXPERIMENT)
    ] = None
    power: Annotated[
        float | None, Option(help="The chance to detect it, in percent.", show_default="80", rich_help_panel=EXPERIMENT)
    ] = None

    def settings(self, *, of_metrics: bool) -> dict[str, Any]:
        if self.power is not None and not 1 < self.power < 100:
            raise TailboundError(f"--power must be a percentage above 1 and below 100, such as 80, not {self.power:g}.")
        given = self.effect or []
        named = {name: change for name, _, change in (each.rpartition("=") for each in given)}
        if len(named) < len(given) or (len(given) > 1 and ("" in named or not of_metrics)):
            raise TailboundError("Give --effect once, or with a TOML file once for each metric, as revenue=5%.")
        effect = None if not given else named if of_metrics and "" not in named else given[0]
        return {"effect": effect, "n": self.n, "power": (self.power or 80) / 100}


@dataclass(frozen=True)
class Arms:
    arms: Annotated[
        int | None, Option(help="The arms, with the baseline.", show_default="2", rich_help_panel=EXPERIMENT)
    ] = None
    split: SplitOption = None
    baseline: Annotated[
        str | None, Option(metavar="GROUP", help="The baseline's arm in --split.", rich_help_panel=EXPERIMENT)
    ] = None

    def settings(self) -> dict[str, Any]:
        return {
            "arms": 2 if self.arms is None else self.arms,
            "split": parse_split(self.split),
            "baseline": self.baseline,
        }


def plan(
    *,
    history: Annotated[
        list[str] | None,
        Option("--from", metavar="FILE", help="Earlier data, like the baseline's.", rich_help_panel=EXPERIMENT),
    ] = None,
    rate: Annotated[
        str | None,
        Option(metavar="3%", help="In place of earlier data, a rate of conversion.", rich_help_panel=EXPERIMENT),
    ] = None,
    column: ColumnOption = None,
    aim: Aim,
    arms: Arms,
    one_mean: OneMean,
    per: Per,
    covariate: Covariate,
    assumption: DataAssumption,
    gate: Gate,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    output: Printing,
    data: Data,
) -> None:
    """The units and days that an experiment needs, from its TOML file, earlier data or a rate; or a margin's rows."""
    from ...analysis.experiment.planning.units import plan_experiment

    files = [*(history or []), *(data.files or [])]
    limits: dict[str, Any] = {"require_below": gate.require_below, "require_above": gate.require_above}
    of_table = {"column": column, **vars(per), **vars(covariate), **_reading_options(data)}
    levels: dict[str, Any] = {"delta": level.total, "side": side.value}
    result: Any
    if files and files[0].lower().endswith(".toml"):
        sided = None if side is Side.TWO_SIDED else side
        given = vars(one_mean) | vars(arms) | vars(assumption) | vars(level) | of_table | limits
        refuse_together("A TOML file", **given, rate=rate, side=sided)
        result = _of_file(files[0], files[1:] or None, aim)
    elif rate is not None:
        refuse_together("--rate", **vars(one_mean), **vars(assumption), **of_table, **{"from": files or None})
        result = plan_experiment(
            rate=_fraction(rate), **aim.settings(of_metrics=False), **arms.settings(), **limits, **levels
        )
    elif files:
        refuse_together("--from", **vars(one_mean))
        data = replace(data, files=files)
        table, metric = _metric(data, column, per, covariate, assumption, gate)
        settings = aim.settings(of_metrics=False) | arms.settings() | levels
        result = plan_experiment(table, metric, **settings, independent=data.independent, ignore=data.ignore)
    elif one_mean.margin is not None:
        from ...inference.planning import margin

        others = {"cap": assumption.cap, "tail_from": assumption.tail_from}
        refuse_together("--margin", **vars(aim), **vars(arms), **of_table, **limits, **others)
        result = margin.plan(
            assumption.required(), one_mean.margin, sd=one_mean.sd, method=one_mean.method or "best", **levels
        )
    else:
        raise TailboundError(
            "Say what to plan: a TOML file, --from FILE or --rate, with --effect or --n; or --margin for one mean."
        )
    output.show(result, document=replace(result.to_document(), title="Plan"))


def _reading_options(data: Data) -> dict[str, Any]:
    """Those that were given."""
    usual = vars(Data(files=data.files))
    return {name: value for name, value in vars(data).items() if value != usual[name]}


def _fraction(rate: str) -> float:
    try:
        return float(rate.removesuffix("%")) / (100 if rate.endswith("%") else 1)
    except ValueError:
        raise TailboundError(
            f"--rate must be a percentage or a fraction, such as 3%, but it is {rate!r:.40}."
        ) from None


def _of_file(path: str, files: list[str] | None, aim: Aim) -> "ExperimentPlan":
    from ...analysis.experiment.file import read_experiment

    try:
        with progress("Planning") as show:
            return read_experiment(path, files).plan(**aim.settings(of_metrics=True), progress=show)
    except TailboundError as error:
        refuse(error, flags_or_settings("effect", "n"))


def _metric(
    data: Data, column: str | None, per: Per, covariate: Covariate, assumption: DataAssumption, gate: Gate
) -> tuple[Any, Any]:
    """The history, and the metric that `compare` would make of these options."""
    from ...analysis.metrics import Mean

    table, tail, settings = data.table(), assumption.assumption(data), shared_settings(data, gate)
    per.refuse_with(**vars(covariate))
    (name,) = columns_of(None if column is None else [column], table, per.per, covariate.covariate)
    return table, per.ratio(name, tail, settings) or Mean(name, tail, **covariate.settings(tail), **settings)
