"""What a layout needs to know of the metrics, and to change in them."""

from collections.abc import Iterable
from dataclasses import replace

from ..metrics import Mean, Metric, Quantile, Ratio, Shift


def columns_of(metrics: Iterable[Metric]) -> list[str]:
    """The names or expressions that are measured."""
    columns: list[str] = []
    for metric in metrics:
        if isinstance(metric, Ratio):
            columns += [metric.numerator, metric.denominator]
        elif isinstance(metric, Mean | Quantile | Shift):
            columns += [metric.column] if isinstance(metric.column, str) else metric.column
    return columns


def averaged_by_unit(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """A mean must be told how to pool a unit's rows. The other metrics have their own way."""
    return {
        name: replace(metric, per_unit=metric.per_unit or "mean") if isinstance(metric, Mean) else metric
        for name, metric in metrics.items()
    }
