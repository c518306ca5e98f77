"""`summarize` for data in memory and for Dask collections. Dask is imported only when it is given one."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from ..core import checks
from ..core.arrays import NanPolicy, as_column
from ..core.errors import Remedy, TailboundError
from ..inference.summaries import summary
from ..inference.summaries.summary import Summary, summarize_column

_MERGED_AT_ONCE = 16


def summarize(x: Any, *, nan_policy: NanPolicy = "raise") -> Any:
    """A `Summary` of one-dimensional data: small, and mergeable with `+` in any order.

    A Dask array or series is summarised where its partitions are, on the current scheduler. A grouped Dask series,
    or a grouped frame with one other column, gives a dict from each group's label to its `Summary`.

    Parameters
    ----------
    x : array_like or Dask collection
        One column of numbers, which may be empty.
    nan_policy : {"raise", "omit"}
        Whether a missing value is an error, or is left out and counted.

    Returns
    -------
    Summary or dict of Summary
        It can stand in for the data in `mean_interval` and `compare`.

    Raises
    ------
    TailboundError
        If `x` is not one column of finite numbers, or a row of a grouped collection has no label.

    Examples
    --------
    >>> summarize([1, 2]) + summarize([6])
    Summary of 3 values: mean 3, sd 2.646, from 1 to 6
    """
    if type(x).__module__.partition(".")[0] != "dask":
        return summary.summarize(x, nan_policy=nan_policy)
    checks.one_of("nan_policy", nan_policy, ("raise", "omit"))
    if type(x).__name__.endswith("GroupBy"):
        return _by_group(x, nan_policy)
    if not hasattr(x, "ndim") or not hasattr(x, "to_delayed"):
        checks.refuse("x", type(x).__name__, "a Dask array, series or grouped series")
    if x.ndim != 1 and (x.ndim != 2 or x.shape[1] != 1):
        raise TailboundError(
            "x must be one column of numbers, but this Dask collection is not.", Remedy("Pass one column")
        )
    return _of_partitions(x, nan_policy)


def _of_partitions(x: Any, nan_policy: NanPolicy) -> Summary:
    from dask.delayed import delayed

    partitions = x.to_delayed()
    parts = [
        delayed(_of_values)(partition, f"partition {index} of x", nan_policy)
        for index, partition in enumerate(getattr(partitions, "flat", partitions))
    ]
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [delayed(Summary.merge)(parts[start : start + _MERGED_AT_ONCE]) for start in starts]
    return parts[0].compute()


def _of_values(values: Any, name: str, nan_policy: NanPolicy) -> Summary:
    return summarize_column(as_column(values, name), name, nan_policy)


def _by_group(grouped: Any, nan_policy: NanPolicy) -> dict[Hashable, Summary]:
    from dask.base import compute
    from dask.dataframe.groupby import Aggregation

    # Dask first tries an aggregation on made-up rows, some of them missing, so missing values are refused afterwards.
    reduction = Aggregation("summary", partial(_apply, _of_group), partial(_apply, Summary.merge))  # type: ignore[no-untyped-call]
    planned = grouped.agg(reduction)
    if planned.ndim == 2 and len(planned.columns) != 1:
        raise TailboundError(
            f"The grouped frame has the columns {list(planned.columns)!r:.200}.", Remedy("Select one of them")
        )
    table, rows = compute(planned, grouped.obj.index.size)  # type: ignore[no-untyped-call]
    column = table if table.ndim == 1 else table.iloc[:, 0]
    summaries = {label: each for label, each in column.items() if isinstance(each, Summary) and each.n + each.omitted}
    # Grouping drops the rows that have no label, and does not say so.
    if unlabelled := rows - sum(each.n + each.omitted for each in summaries.values()):
        raise TailboundError(
            f"The group is missing in {unlabelled:,} of the rows.", Remedy("Drop them, or group with dropna=False")
        )
    for label, each in summaries.items():
        if each.omitted and nan_policy == "raise":
            raise TailboundError(
                f"The value is missing (NaN or null) in {each.omitted:,} of the rows of the group {label!r}.",
                Remedy('Fill them in or remove them; nan_policy="omit" drops such rows'),
            )
    return summaries


def _apply(function: Any, groups: Any) -> Any:
    return groups.apply(function)


def _of_group(values: Any) -> Summary:
    return _of_values(values, "a partition of one group", "omit")
