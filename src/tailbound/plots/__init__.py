"""Results as Matplotlib figures."""

from .figure import plot, save_plot

__all__ = ["plot", "save_plot"]
