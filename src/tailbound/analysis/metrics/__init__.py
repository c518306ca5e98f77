"""What to measure: each metric declares the columns that it needs, and turns their samples into a result."""

from .assumed import Fitted
from .base import Metric
from .mean import Mean
from .quantile import Quantile
from .rate import Rate
from .ratio import Ratio
from .shift import Shift

__all__ = ["Fitted", "Mean", "Metric", "Quantile", "Rate", "Ratio", "Shift"]
