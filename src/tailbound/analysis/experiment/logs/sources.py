"""The logs that an experiment is read from, and the metrics that are made of events."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ....assumptions import Bounded
from ....core import checks
from ....core.errors import Remedy, TailboundError
from ....core.text import exact
from ....tables.table import as_names, as_table
from ...metrics import Mean, Metric, Quantile, Ratio
from ..schedule import Duration, duration_text, seconds_of

POOLINGS = ("sum", "mean", "min", "max", "any")
#: Stands for the column of a metric that counts events.
EACH_EVENT = "1"


class Log:
    """Rows that each have a unit and a time."""

    def __init__(self, source: Any, unit: str | Sequence[str] | None, time: str, complete: bool) -> None:
        self.table, self.unit, self.time, self.complete = as_table(source), as_names("unit", unit), time, complete
        if not isinstance(time, str):
            checks.refuse("time", time, "the name of a column")
        if complete not in (True, False):
            checks.refuse("complete", complete, "true or false")
        if self.table.unit or self.table.block:
            raise TailboundError("A log is pooled by the experiment, so it must be read with no unit and no block.")


class Assignments(Log):
    """A log of exposures: which unit was shown which arm, and when. A unit counts once, by its first exposure.

    Parameters
    ----------
    source : Table, or any source that `read` takes
        The log. A unit may have many rows.
    unit : str or list of str
        The columns that name what was randomised, such as the user.
    arm : str, optional
        The column that names the arm. A plan needs none.
    time : str
        The column of dates or times. Those with no zone are in UTC.
    complete : bool
        States that no row is missing, though the log begins late, pauses or stops early.

    Raises
    ------
    TailboundError
        If an argument is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> tb.Assignments("exposures.csv", unit="user", arm="variant", time="seen_at").unit
    ('user',)
    """

    def __init__(
        self, source: Any, *, unit: str | Sequence[str], arm: str | None = None, time: str, complete: bool = False
    ) -> None:
        super().__init__(source, unit, time, complete)
        if not self.unit or not isinstance(arm, str | None):
            checks.refuse("unit and arm", (unit, arm), "names of columns")
        self.arm = arm


class Events(Log):
    """A log of events, such as orders. Its methods make the metrics of an `Experiment`.

    Each unit's events become one value, and a unit with none counts 0. Every method takes these keywords:

    - `window`, such as "7d": only the events within this time of the unit's first exposure count, and the unit counts
      once that time has passed. Without it, all its events up to the look count.
    - `per_unit`: "sum" (the default), "mean", "min", "max", or "any" for 1 if any value is not 0.
    - `nan_policy="omit"` leaves out and counts the events that have no value.
    - Gates, and the other options of `Mean`, `Ratio` or `Quantile`.

    Parameters
    ----------
    source : Table, or any source that `read` takes
        The log.
    time : str
        The column of dates or times. Those with no zone are in UTC.
    unit : str or list of str, optional
        The columns that name the unit, if they are not called as in the assignments.
    complete : bool
        States that no row is missing, though the log begins late, pauses or stops early.

    Raises
    ------
    TailboundError
        If an argument is not valid.

    Examples
    --------
    >>> import tailbound as tb
    >>> orders = tb.Events("orders.csv", time="placed_at")
    >>> revenue = orders.mean("usd", tb.Capped(500, low=0), window="7d", before="28d", require_above="0%")
    >>> bought = orders.conversion(window="7d")
    """

    def __init__(
        self, source: Any, *, time: str, unit: str | Sequence[str] | None = None, complete: bool = False
    ) -> None:
        super().__init__(source, unit, time, complete)

    def mean(self, column: str | None, tail: Any, *, before: Duration | None = None, **options: Any) -> "EventMetric":
        """The mean over units. A `column` of None counts events. `tail` is the assumption on a unit's value.

        With `before`, such as "28d", the same metric over that time before the exposure is the covariate.
        """
        window, per_unit = options.pop("window", None), options.pop("per_unit", "sum")
        metric = Mean(column or EACH_EVENT, tail, **_with_covariate(options, before))
        return EventMetric.of(metric, self, window=window, before=before, per_unit=per_unit)

    def conversion(self, condition: str | None = None, **options: Any) -> "EventMetric":
        """The share of units with an event; or with one that meets a `condition`, such as "usd > 100"."""
        return self.mean(condition, Bounded(0, 1), per_unit="any", **options)

    def ratio(
        self,
        numerator: str | None,
        denominator: str | None,
        tail: Any,
        *,
        denominator_events: "Events | None" = None,
        **options: Any,
    ) -> "EventMetric":
        """One total over another. A column of None counts events. The denominator may come from another log."""
        window, per_unit = options.pop("window", None), options.pop("per_unit", "sum")
        metric = Ratio(numerator or EACH_EVENT, denominator or EACH_EVENT, tail, **options)
        return EventMetric.of(metric, self, window=window, per_unit=per_unit, denominator_events=denominator_events)

    def quantile(self, column: str | None, q: float, **options: Any) -> "EventMetric":
        """A quantile of the units' values, zeros included."""
        window, per_unit = options.pop("window", None), options.pop("per_unit", "sum")
        return EventMetric.of(Quantile(column or EACH_EVENT, q, **options), self, window=window, per_unit=per_unit)


def _with_covariate(options: dict[str, Any], before: Duration | None) -> dict[str, Any]:
    return options if before is None else {"covariate": "before"} | options


class Measure(NamedTuple):
    """How a unit's events become one value."""

    events: Events
    column: str
    per_unit: str

    def described(self) -> str:
        source = self.events.table.name
        if self.column == EACH_EVENT:
            return f"the number of events in {source}" if self.per_unit == "sum" else f"whether {source} has an event"
        if self.per_unit == "any":
            return f"whether {source} has an event with {self.column!r}"
        return f"the {self.per_unit} of {self.column!r} in {source}"


class EventMetric(NamedTuple):
    """A metric whose columns are those of events. Its window and the time before exposure are in seconds."""

    metric: Metric
    value: Measure
    denominator: Measure | None
    window: float | None
    before: float | None

    @classmethod
    def of(
        cls,
        metric: Metric,
        events: Events,
        *,
        window: Duration | None = None,
        before: Duration | None = None,
        per_unit: str = "sum",
        denominator_events: Events | None = None,
    ) -> "EventMetric":
        per_unit = checks.one_of("per_unit", per_unit, POOLINGS)
        if isinstance(metric, Ratio):
            column, denominator = metric.numerator, Measure(denominator_events or events, metric.denominator, per_unit)
        elif isinstance(metric, Mean | Quantile) and isinstance(metric.column, str) and denominator_events is None:
            column, denominator = metric.column, None
        else:
            raise TailboundError("A metric of events is a mean or a quantile of one column, or a ratio of two.")
        if isinstance(metric, Mean) and metric.covariate != (None if before is None else "before"):
            raise TailboundError(
                "The covariate of a metric of events is the same metric before exposure.",
                Remedy("In place of covariate", before="28d"),
            )
        if before is not None and not isinstance(metric, Mean):
            raise TailboundError("Only a mean takes a covariate. Leave out `before`.")
        return cls(
            metric,
            Measure(events, column, per_unit),
            denominator,
            None if window is None else seconds_of("window", window),
            None if before is None else seconds_of("before", before),
        )

    def described(self) -> str:
        """Such as "the sum of 'usd' in orders.csv, in the 7 days from a unit's first exposure"."""
        what = ", divided by ".join(measure.described() for measure in self.measures)
        if isinstance(self.metric, Quantile):
            what = f"the {exact(self.metric.q)} quantile of {what}"
        when = "since" if self.window is None else f"in the {duration_text(self.window)} from"
        adjusted = "" if self.before is None else f", adjusted for the same in the {duration_text(self.before)} before"
        return f"{what}, {when} the first exposure{adjusted}"

    @property
    def measures(self) -> list[Measure]:
        return [self.value] if self.denominator is None else [self.value, self.denominator]
