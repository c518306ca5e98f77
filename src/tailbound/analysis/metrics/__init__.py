"""What to measure: each metric declares the columns that it needs, and turns their rows into a result."""

from .base import Metric
from .fitted import Fitted, Unstated
from .mean import Mean
from .quantile import Quantile
from .ratio import Ratio

__all__ = ["Fitted", "Mean", "Metric", "Quantile", "Ratio", "Unstated"]
