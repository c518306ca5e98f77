"""A readout as one figure."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.errors import TailboundError
from ..inference.comparison.two_sample import Comparison
from .intervals import Row, by_ceiling, draw_rows, title_of
from .style import MOST_ROWS, caption, literal


@runtime_checkable
class HasEntries(Protocol):
    """A readout, which is a layer above."""

    @property
    def entries(self) -> Sequence[Any]: ...

    @property
    def delta(self) -> float: ...

    @property
    def guaranteed(self) -> bool: ...


class _Panel(NamedTuple):
    title: str
    rows: list[Row]
    relative: bool


def _panels(entries: Sequence[Any]) -> list[_Panel]:
    """One panel of relative changes if they can share an axis, and else a panel for each metric."""
    metrics = list(dict.fromkeys(entry.metric for entry in entries))
    names_groups = len({entry.group for entry in entries}) > 1
    whole = ("(all)",) if any(entry.segment for entry in entries) else ()

    def row(entry: Any, with_metric: bool) -> Row:
        segment = entry.segment or whole
        parts = [*([entry.metric] if with_metric else []), *segment, *(entry.group if names_groups else ())]
        return Row(", ".join(parts or entry.group), entry.result, entry.gate.requirements, entry.quantity)

    if len(metrics) > 1 and all(map(_suits_percent, entries)):
        return [_Panel("", by_ceiling(row(entry, True) for entry in entries), True)]
    panels = []
    for metric in metrics:
        own = [entry for entry in entries if entry.metric == metric]
        relative = isinstance(own[0].result, Comparison) and own[0].gate.is_relative
        rows = by_ceiling(row(entry, False) for entry in own)
        panels.append(_Panel(metric if len(metrics) > 1 else "", rows, relative))
    return panels


def _suits_percent(entry: Any) -> bool:
    result = entry.result
    in_percent = all(each.relative for each in entry.gate.requirements)
    return isinstance(result, Comparison) and math.isfinite(result.relative.estimate) and in_percent


def draw_readout(readout: HasEntries, target: Axes | Figure) -> Axes:
    """Returns the first panel's axes."""
    panels = _panels(readout.entries[:MOST_ROWS])
    title = caption(title_of(readout.delta, len(readout.entries)), readout.guaranteed, 56)
    if isinstance(target, Axes):
        if len(panels) > 1:
            raise TailboundError("These metrics need a panel each, so they cannot go on one axes. Leave out ax.")
        draw_rows(panels[0].rows, target, panels[0].relative)
        target.set_title(title, fontsize="medium")
        return target
    heights = [0.3 * (len(panel.rows) + 0.5) for panel in panels]
    target.set_figheight(0.6 + sum(heights) + 0.95 * len(panels))
    for ax, panel in zip(target.subplots(len(panels), height_ratios=heights, squeeze=False).flat, panels, strict=True):
        draw_rows(panel.rows, ax, panel.relative)
        ax.set_title(literal(panel.title), loc="left", fontsize="medium", fontweight="bold")
    target.suptitle(title, fontsize="medium")
    return target.axes[0]
