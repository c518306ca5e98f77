"""A look's results straight from its columns, with no reading and no guard. They are those that `analyze` gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core import checks
from ...core.errors import AssumptionViolated, TailboundError
from ...guards.premises import Randomised
from ...guards.rows import Cell
from ...tables import arrow
from ...tables.arrow import Indices
from ...tables.batch import Batch
from ...tables.cells.labels import crossed
from ...tables.table import as_names, as_table
from ..design import Design, baseline_among
from ..entries import Entry
from ..labels import Label, in_label_order, label_text
from ..metrics import Fitted, Metric
from ..results import results_of
from ..samples.reading import Samples, groups_of
from ..samples.sample import Sample
from ..statements import Measure
from .look import Look


def without_refused_fits(look: Look) -> tuple[Look, dict[str, str]]:
    """The first days may be too few for a fit. That must not hold up the other metrics, so its reason is kept."""
    reasons = {}
    for name, metric in look.metrics.items():
        if any(isinstance(getattr(metric, tail, None), Fitted) for tail in ("tail", "denominator_tail")):
            try:
                entries_of(look, {name: metric})
            except AssumptionViolated:
                continue
            except TailboundError as error:
                reasons[name] = error.problem
    return look._replace(metrics={name: each for name, each in look.metrics.items() if name not in reasons}), reasons


def entries_of(look: Look, metrics: Mapping[str, Metric]) -> list[Entry]:
    given = look.design
    design = Design(
        table=as_table(look.table),
        premise=Randomised(),
        by=(given["by"],),
        baseline=given["baseline"],
        strata=as_names("strata", given.get("strata")),
        weights=given.get("weights", "size"),
        side=given.get("side", "two-sided"),
        seed=int(checks.generator(given.get("rng", 0)).integers(2**31)),
    )
    measures = [Measure.of(name, metric, design) for name, metric in metrics.items()]
    segment = as_names("segment", given.get("segment"))
    segments = [(), segment] if segment and given.get("overall", True) else [segment]
    cuts = [_samples(look, design, measures, names) for names in segments]
    return [each for each in results_of(design, measures, cuts, given["delta"]) if isinstance(each, Entry)]


def _samples(look: Look, design: Design, measures: list[Measure], segment: tuple[str, ...]) -> Samples:
    rows = {
        Cell(label[: len(segment)], label[len(segment) : -1], label[-1:]): places
        for label, places in _rows_by_label(look, (*segment, *design.strata, *design.by)).items()
    }
    samples = Samples()
    for part in in_label_order({cell.segment for cell in rows}):
        samples.present[part] = in_label_order({cell.group for cell in rows if cell.segment == part})
    samples.baseline = baseline_among(design.baseline, samples.every_group, design.by)
    for measure in measures:
        columns = {
            key: arrow.to_numpy(arrow.whole(look.table[column.expression]), np.float64)
            for key, column in measure.needs.columns.items()
        }
        cells = {
            cell: Sample.of(
                label_text(cell.group), {key: each[places] for key, each in columns.items()}, cap=measure.needs.cap
            )
            for cell, places in rows.items()
        }
        samples.groups[measure.name] = groups_of(design, cells, samples.baseline)
    return samples


def _rows_by_label(look: Look, names: tuple[str, ...]) -> dict[Label, Indices]:
    groups: Any = np.zeros(len(look.table), np.int32)
    labels = [Label()]
    for name in names:
        cells = arrow.whole(look.table[name])
        codes = arrow.to_numpy(cells.indices, np.int32)
        groups, labels = crossed(groups, labels, codes, cells.dictionary.to_pylist(), names)
    order, spans = Batch(np.zeros((0, len(groups))), groups, labels).by_group()
    assert not isinstance(order, slice)
    return {label: order[span] for label, span in spans.items()}
