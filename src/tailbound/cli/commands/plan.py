"""`plan`: how many rows a margin needs, or how many units an experiment does."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

from ...analysis.gates import Requirement
from ...core.errors import TailboundError
from ..data import ColumnOption, Data, support_of
from ..groups import read_groups
from ..metrics import refuse_together
from ..options import Assumption, Level, Printing, Side, SideOption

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
class Experiment:
    effect: Annotated[
        str | None, Option(metavar="X", help="The change to detect: a number, or 5%.", rich_help_panel=EXPERIMENT)
    ] = None
    n: Annotated[
        int | None, Option("--n", help="The units in each arm, for the least effect.", rich_help_panel=EXPERIMENT)
    ] = None
    power: Annotated[
        float | None, Option(help="The chance to detect it, in percent.", show_default="80", rich_help_panel=EXPERIMENT)
    ] = None
    arms: Annotated[
        int | None, Option(help="The arms, with the baseline.", show_default="2", rich_help_panel=EXPERIMENT)
    ] = None

    def settings(self) -> dict[str, Any]:
        if self.power is not None and not 1 < self.power < 100:
            raise TailboundError(f"--power must be a percentage above 1 and below 100, such as 80, not {self.power:g}.")
        effect = None if self.effect is None else Requirement.parse("above", self.effect)
        given = {
            "effect": effect and effect.limit,
            "n": self.n,
            "power": self.power and self.power / 100,
            "arms": self.arms,
        }
        return {key: value for key, value in given.items() if value is not None} | {
            "relative": bool(effect and effect.relative)
        }


def plan(
    *,
    history: Annotated[
        list[str] | None,
        Option("--from", metavar="FILE", help="Earlier data, like the baseline's.", rich_help_panel=EXPERIMENT),
    ] = None,
    column: ColumnOption = None,
    experiment: Experiment,
    one_mean: OneMean,
    assumption: Assumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    output: Printing,
    data: Data,
) -> None:
    """How many rows a margin needs; or, with --from, how many units an experiment needs to show an effect."""
    data = replace(data, files=[*(history or []), *(data.files or [])])
    remarks: list[str] = []
    result: Any
    if data.files:
        refuse_together("--from", **vars(one_mean))
        result, remarks = _of_experiment(data, column, experiment, assumption, level.total, side)
    elif one_mean.margin is not None:
        from ...inference.planning import margin as planning

        refuse_together("--margin", **vars(experiment), column=column, **_reading_options(data))
        settings: dict[str, Any] = {"sd": one_mean.sd, "method": one_mean.method or "best", "side": side.value}
        result = planning.plan(assumption.required(), one_mean.margin, level.total, **settings)
    else:
        raise TailboundError("Say what to plan: --margin for one mean, or --from FILE with --effect or --n.")
    output.show(result, document=replace(result.to_document(), title="Plan", remarks=remarks))


def _reading_options(data: Data) -> dict[str, Any]:
    """Those that were given."""
    usual = vars(Data(files=data.files))
    return {name: value for name, value in vars(data).items() if value != usual[name]}


def _of_experiment(
    data: Data, column: str | None, experiment: Experiment, assumption: Assumption, delta: float, side: Side
) -> tuple[Any, list[str]]:
    """With no assumption stated, the plan is for an analysis that fits one."""
    from ...analysis.metrics import Fitted
    from ...guards.premises import premise_of
    from ...inference.planning.experiment import plan_experiment

    support_of(assumption.low, assumption.high)
    tail = assumption.stated() or Fitted(low=assumption.low, high=assumption.high)
    groups = read_groups(data, column, None, tail.support, premise_of(independent=data.independent, randomised=True))
    result = plan_experiment(groups.values[()].summary, tail, delta=delta, side=side.value, **experiment.settings())
    return result, groups.remarks
