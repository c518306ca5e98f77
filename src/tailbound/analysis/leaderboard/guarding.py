"""Shows a leaderboard's items to the guard, whose refusals then have the remedies that `analyze` gives for pairs."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from ...core.errors import AssumptionViolated, Remedy
from ...guards.guard import Guard
from ...guards.order.trace import RowsDependent
from ...guards.premises import Premise
from ...guards.rows import Cell, Rows, Setting
from ...learning.examined import Line, name_of, series_of, values_of
from ..design import Design
from ..samples.guarding import with_remedies
from ..samples.item_keys import is_named_like_a_task
from ..samples.needs import Needs, remedies_for_means
from .scores import Items

# Each test for clusters may be a false alarm, so only the leads at the top of the table get one.
_MOST_LEADS = 4
_IN_STRATA = "If the items are in order of a column such as the task, to average over its values"


def guard_items(items: Items, lines: Sequence[Line], premise: Premise) -> None:
    """Refuses items whose clusters or order show that they are not independent, in the `lines` that a result uses."""
    scores, table = items.scores, items.table
    is_pooled = table is not None and bool(table.unit)
    guard = Guard(
        Setting(
            premise=premise,
            pooled=is_pooled,
            block=None if table is None else table.block,
            remedies=lambda subject, column: remedies_for_means(column),
        )
    )
    if items.keys:
        guard.add(_rows(items, lines))
    explained = partial(_with_remedies, items=items, premise=premise)
    try:
        guard.check(lambda: [series._replace(explained=explained) for series in series_of(scores, lines)])
    except AssumptionViolated as error:
        # A leaderboard has no result for the period observed, and a total would rank the same as a mean.
        error.remedies = tuple(
            each for each in error.remedies if "drift" not in each.options and each.options.get("per_unit") != "sum"
        )
        raise


def _rows(items: Items, lines: Sequence[Line]) -> Rows:
    """The items that count. Of a block, the guard sees the first, since a mean would hide which items are alike."""
    scores = items.scores
    values = scores.complete if scores.unblocked is None else scores.unblocked
    cells = [Cell(stratum=(str(label),)) for label in scores.strata.labels] or [Cell()]
    places = [np.arange(values.shape[1])[each][:: scores.block] for each in scores.strata.places]
    codes, taken = np.arange(len(cells), dtype=np.int32).repeat([len(each) for each in places]), np.concatenate(places)
    subjects = {}
    if any(line.other is None for line in lines):
        subjects["the models' scores"] = values.mean(axis=0)[taken]
    for line in islice((line for line in lines if line.other is not None), _MOST_LEADS):
        subjects[name_of(scores, line)] = values_of(values, line)[taken]
    return Rows(subjects, {column: keys[scores.kept][taken] for column, keys in items.keys.items()}, cells, codes)


def _with_remedies(error: RowsDependent, items: Items, premise: Premise) -> RowsDependent:
    if items.table is None:
        return error
    strata = items.scores.strata_columns
    design = Design(table=items.table, premise=premise, strata=strata)
    error = with_remedies(error, design, Needs(columns={}), in_pairs=False)
    if not strata and not items.table.block:
        task = next((column.name for column in items.keys if is_named_like_a_task(column.name)), None)
        remedy = Remedy(_IN_STRATA, strata=task or ...)
        error.remedies = (remedy, *error.remedies) if task else (*error.remedies, remedy)
    return error
