"""What to measure: each metric declares the columns that it needs, and turns their rows into a result."""

from .fitted import Fitted, Unstated

__all__ = ["Fitted", "Unstated"]
