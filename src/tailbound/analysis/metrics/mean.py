"""The mean of a column: for one group, between groups, or in pairs; adjusted by a covariate, or helped by a proxy."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from ...assumptions import Bounded, Tail, require_tail
from ...core import checks
from ...core.errors import Remedy, TailboundError
from ...guards.premises import Randomised
from ...tables.batch import Column, tries_of
from ..design import Contrast, Design
from ..samples.needs import COVARIATE, PROXY, VALUE, Needs, old
from ..samples.sample import Groups
from . import means
from .assumed import OPEN, Assumed, allowed_range, cap_of, history_of, is_open, require_assumed
from .base import Estimator, Metric
from .columns import mean_text, one_value_of_each, pooled_text, require_column

Columns = str | tuple[str, str]


@dataclass(frozen=True, eq=False)
class Mean(Metric):
    """The mean of a column, as a metric for `analyze`.

    Parameters
    ----------
    column : str, or a pair of them
        A column's name, a dotted path into nested values, or a DuckDB expression such as ``"usd > 0"``. A pair
        (old, new) compares two columns that were measured on the same rows.
    tail : Tail or Fitted
        The assumption on one value, which is a unit's if the table has units. By default no end is known, and the
        result's `ceilings` say what holds under each. `Capped` needs only a floor.
    covariate : str, optional
        A column measured before assignment, which narrows a comparison of groups (CUPED). It needs no assumption.
    covariate_tail : Tail, optional
        A known range of the covariate. With `slope`, no unit is then spent on learning it.
    covariate_per_unit : {"sum", "mean", "min", "max"}, optional
        How to pool a covariate that varies within a unit. Rows that came after assignment must not affect it.
    proxy : str, or a pair of them
        A cheap stand-in that every row has, such as a model's grade. Rows that lack `column` then count by it. Those
        that have it must have been picked at random. `tail` describes the proxy too.
    slope : float, optional
        How much the column rises with the covariate or the proxy. For a covariate it comes by default from the history
        of a `Fitted`, or else from a few units that are then left out. For a proxy it is 0.7.
    difference_tail : Tail, optional
        For pairs, a tighter assumption on new minus old.
    method : {"best", "betting"}
        As in `mean_interval`, for the interval of one group.
    per_unit : {"sum", "mean", "min", "max", "pass@k"}, optional
        How to make one value of a unit's rows. "pass@4" is the chance that one of four tries succeeds, from four or
        more scores of 0 or 1, and needs no `tail`. "one" is the same as "mean".
    nan_policy : {"raise", "omit"}
        "omit" leaves out and counts the rows that lack a value, for this metric only.
    scale : {"absolute", "relative"}, optional
        Whether the difference or the relative change is made narrowest. By default it is that of the gate.
    require_below, require_above : float or str, optional
        A gate. In a comparison it may be a percentage of the baseline, such as "5%".
    delta_share : float, optional
        This metric's fraction of the readout's delta. Metrics without one share the rest equally.

    Raises
    ------
    TailboundError
        If an option is not valid, or does not go with another.

    Examples
    --------
    >>> import tailbound as tb
    >>> table = {"variant": ["A", "B"] * 500, "usd": [0, 3, 2, 0, 0, 4, 0, 1, 5, 6] * 100}
    >>> bought = tb.Mean("usd > 0", tb.Bounded(0, 1), require_above="10%")
    >>> tb.analyze(table, bought, by="variant", baseline="A").passed
    True
    """

    column: Columns
    tail: Assumed = OPEN
    _: KW_ONLY
    covariate: str | None = None
    covariate_tail: Assumed | None = None
    covariate_per_unit: str | None = None
    proxy: Columns | None = None
    slope: float | None = None
    difference_tail: Tail | None = None
    method: Literal["best", "betting"] = "best"

    def __post_init__(self) -> None:
        super().__post_init__()
        columns = _named("column", VALUE, self.column)
        if self.proxy is not None and len(_named("proxy", PROXY, self.proxy)) != len(columns):
            raise TailboundError("Each column needs its own proxy. Give one for one column, and a pair for a pair.")
        require_assumed(self.tail, "tail")
        if tries_of(self.per_unit) and is_open(self.tail):
            low, high = self.tail.support
            object.__setattr__(self, "tail", Bounded(max(low, 0), min(high, 1)))
        if self.covariate is not None:
            require_column("covariate", self.covariate)
        if self.covariate_tail is not None:
            require_assumed(self.covariate_tail, "covariate_tail")
        if self.difference_tail is not None:
            require_tail(self.difference_tail, "difference_tail")
        checks.one_of("method", self.method, ("best", "betting"))
        checks.one_of("covariate_per_unit", self.covariate_per_unit or "sum", ("sum", "mean", "min", "max", "one"))
        if self.slope is not None:
            checks.finite("slope", self.slope)
        described = (self.slope if self.proxy is None else None, self.covariate_tail, self.covariate_per_unit)
        if self.covariate is None and described != (None,) * 3:
            raise TailboundError("There is no covariate to describe.", Remedy("To name one", covariate=...))

    @property
    def name(self) -> str:
        """What a readout calls the metric, unless it is given a name."""
        return self.column if isinstance(self.column, str) else " - ".join(reversed(self.column))

    def needs(self, design: Design) -> Needs:
        """The columns that `analyze` reads for it."""
        self._refuse_what_it_cannot_serve(design)
        per_unit, is_pair = one_value_of_each(self, design), not isinstance(self.column, str)
        in_pairs, support = is_pair or design.contrast is Contrast.PAIRS, allowed_range(self.tail)
        measured = _named("column", VALUE, self.column)
        # A row with no label still counts, by its proxy.
        policy = self.nan_policy if self.proxy is None else "omit"
        columns = {name: Column(each, per_unit, policy, support) for name, each in measured.items()}
        for name, each in _named("proxy", PROXY, self.proxy).items() if self.proxy else ():
            columns[name] = Column(each, per_unit, self.nan_policy, support)
        if self.covariate is not None:
            columns |= means.adjusted.covariate_columns(self, design)
        is_relative_pair = in_pairs and self.narrowest == "relative" and self.proxy is None
        is_plain = self.covariate is None and self.proxy is None
        measure = "each column" if is_pair else repr(design.table.resolve(self.name))
        what = pooled_text("either column" if is_pair else measure, per_unit, design)
        is_randomised = isinstance(design.premise, Randomised)
        return Needs(
            columns=columns,
            quantity="the mean" if is_pair and not per_unit else mean_text(measure, per_unit, design),
            described=what if self.proxy is None else f"{what} or its proxy",
            held=design.drifts or is_relative_pair or not is_plain,
            with_places=design.drifts and design.contrast is Contrast.GROUPS,
            cap=cap_of(self.tail),
            optional=tuple(measured) if self.proxy else (),
            examined=(PROXY,) if self.proxy else (VALUE, COVARIATE) if self.covariate else (VALUE,),
            per=old(VALUE) if is_relative_pair else None,
            drift={} if is_plain and design.contrast is not Contrast.GROUPS else None,
            history=history_of(self.name, self.tail, self.covariate_tail),
            assumes=("the covariate was measured before assignment",) if self.covariate and is_randomised else (),
            follows_from_assignment=True,
        )

    def estimator(self, groups: Groups, design: Design) -> Estimator:
        """What `analyze` applies to each group."""
        if self.proxy is not None:
            return means.proxied.estimator(self, design)
        if self.covariate is not None:
            return means.adjusted.estimator(self, groups, design)
        if design.drifts:
            return means.drifting.estimator(self, groups, design)
        if not isinstance(self.column, str) or design.contrast is Contrast.PAIRS:
            return means.pairs.estimator(self, groups, design)
        return means.plain.estimator(self.tail, groups, self.narrowest, self.method)

    def _refuse_what_it_cannot_serve(self, design: Design) -> None:
        is_pair = not isinstance(self.column, str)
        if is_pair and design.contrast is not Contrast.SINGLE:
            raise TailboundError("A pair of columns is a comparison already. Leave out the baseline.")
        if self.difference_tail is not None and not (is_pair or design.pair_on):
            raise TailboundError(
                "An assumption on differences is about pairs, and there are none.",
                Remedy("To match the groups' rows by a key", pair_on=...),
            )
        is_one_mean = design.contrast is Contrast.SINGLE and not (is_pair or design.drifts or design.strata)
        if self.method != "best" and (self.proxy or not is_one_mean):
            raise TailboundError(f"The method {self.method!r} is for the plain interval of one group. Leave it out.")
        if self.covariate is not None and (design.drifts or design.contrast is not Contrast.GROUPS):
            raise TailboundError(
                "A covariate is for a comparison of separate groups at one look, and this is not one. Leave it out."
            )
        has_second_assumption = self.difference_tail is not None or history_of(self.name, self.tail) is not None
        is_simple = not (design.drifts or design.strata or design.table.block or has_second_assumption)
        if self.proxy is not None and (design.contrast is Contrast.GROUPS or not is_simple):
            raise TailboundError(
                "A proxy is for one mean or a paired comparison, without strata, blocks, drift or a history.",
                Remedy("To match the groups' rows by a key", pair_on=...),
            )


def _named(option: str, name: str, given: object) -> dict[str, str]:
    """One column under this name; or a pair, of which the first is the baseline's."""
    if isinstance(given, str):
        return {name: given}
    if not isinstance(given, Sequence) or len(given) != 2 or not all(isinstance(each, str) for each in given):
        checks.refuse(option, given, "a column's name, an expression, or a pair of those")
    if given[0] == given[1]:
        raise TailboundError(f"The column {given[0]!r} is named twice. A pair needs two columns.")
    return {old(name): given[0], name: given[1]}
