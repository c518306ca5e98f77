"""Rows that a watch holds, as the samples that `analyze` would have made of them."""

from dataclasses import replace

import numpy as np

from ...guards.rows import Cell
from ...tables.blocks import block_means
from ..labels import label_text
from ..samples.needs import Arrays
from ..samples.sample import Sample
from ..statements import Measure
from .arrivals import Arrival
from .question import Question


def samples_of(rows: Arrival, measure: Measure, question: Question) -> dict[Cell, Sample]:
    """One metric's sample in each arm."""
    columns, arms = rows.of(measure.name), rows.arms
    if arms is None:
        return {Cell(): _sample("all rows", columns, measure, question.block)}
    places = {label: np.flatnonzero(arms == place) for place, label in enumerate(question.arms)}
    return {
        Cell(group=label): _sample(label_text(label), {name: each[own] for name, each in columns.items()}, measure, 1)
        for label, own in places.items()
    }


def _sample(name: str, columns: Arrays, measure: Measure, block: int) -> Sample:
    def sample_of(arrays: Arrays) -> Sample:
        return Sample.of(name, arrays, cap=measure.needs.cap, optional=measure.needs.optional)

    if block == 1:
        return sample_of(columns)
    unblocked = sample_of({key: each.ravel() for key, each in columns.items()})
    means = sample_of({key: block_means(each, block)[:, 0] for key, each in columns.items()})
    return replace(means, unblocked=lambda: unblocked, block=block)
