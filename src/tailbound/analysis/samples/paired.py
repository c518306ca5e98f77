"""Reads groups whose rows are matched by a key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from ...core.errors import Remedy, TailboundError
from ...core.text import counted
from ...guards.guard import Guard
from ...guards.premises import Independent
from ...guards.rows import Cell
from ...tables.pairs import read_pairs
from ..design import Design, Policy, baseline_among
from ..labels import Label, in_label_order, label_text, listed
from .cells import Cells, Reading
from .guarding import guard_for, key_columns, rows_of
from .item_keys import refuse_restarting_key, refuse_samples_as_items
from .keys import KeyColumns
from .needs import Needs, old
from .remarks import reading_remarks
from .sample import Sample


def read_paired(
    design: Design,
    needs: Mapping[str, Needs],
    cells: Cells,
    guard: Guard,
    with_keys: bool,
    progress: Callable[[int], None] | None,
) -> Reading:
    """Each variant's sample in every cell, with the baseline's values for the same keys."""
    table = design.table
    if not table.unit and design.premise == Independent():
        refuse_samples_as_items(design.pair_on)
    keys = key_columns(guard, design, needs, cells.segment) if with_keys else KeyColumns()
    columns = {(name, key): column for name, each in needs.items() for key, column in each.columns.items()}
    found = read_pairs(
        table,
        list(columns.values()),
        by=cells.by,
        pair_on=design.pair_on,
        within=cells.outer,
        strata=cells.strata,
        unmatched=design.unmatched,
        complete_rows=len(needs) == 1 and not any(each.optional for each in needs.values()),
        progress=progress,
        **keys.options,
    )
    has_repeats = found.report.rows.total() > sum(pairs.values[0].size for pairs in found.values())
    if has_repeats and table.unit != design.pair_on and table.layout is None:
        refuse_restarting_key(table.replace(block=None), design.pair_on, cells.names, found.names[0])
    groups = in_label_order({group for pairs in found.values() for group in pairs.groups})
    baseline = baseline_among(design.baseline, groups, design.by)
    required = [None if key in needs[name].optional else column.expression for (name, key), column in columns.items()]
    reading = Reading(
        [], {name: {} for name in needs}, reading_remarks(table, found.report, required), found.report.notes
    )
    if unmatched := sum(pairs.unmatched for pairs in found.values()):
        reading.remarks.append(f"Left out for not being in every group: {counted(unmatched, 'key')}.")

    outers = in_label_order(found)
    if cells.strata and not cells.segment:
        outers, remarks = whole_strata({outer: found[outer].groups for outer in outers}, design.unmatched)
        reading.remarks += remarks

    @cache
    def unblocked() -> Reading:
        plain = replace(design, table=table.replace(block=None))
        return read_paired(plain, needs, cells, guard_for(plain, needs), False, None)

    def unblocked_sample(name: str, cell: Cell) -> Sample:
        return unblocked().samples[name][cell]

    for outer in outers:
        pairs = found[outer]
        lines = dict(zip(columns, pairs.values, strict=True))
        for group in in_label_order(pairs.groups):
            reading.cells.append(cell := cells.within(outer, group))
            if group == baseline or baseline not in pairs.groups:
                continue
            own, base = pairs.groups.index(group), pairs.groups.index(baseline)
            arrays = [
                {key: lines[name, key][own] for key in each.columns}
                | {old(key): lines[name, key][base] for key in each.columns}
                for name, each in needs.items()
            ]
            guard.add(rows_of(design, needs, arrays, keys.named(pairs.keys), [cell]))
            for (name, each), own_arrays in zip(needs.items(), arrays, strict=True):
                optional = (*each.optional, *map(old, each.optional))
                sample = Sample.of(label_text(group), own_arrays, cap=each.cap, optional=optional)
                rows = partial(unblocked_sample, name, cell) if table.block else None
                reading.samples[name][cell] = replace(sample, unblocked=rows)
    return reading


def whole_strata(groups: Mapping[Label, Sequence[Label]], unmatched: Policy) -> tuple[list[Label], list[str]]:
    """Of the strata, each with its `groups`, those that have them all; and a remark on the others."""
    everyone = dict.fromkeys(group for each in groups.values() for group in each)
    whole = [stratum for stratum, own in groups.items() if len(own) == len(everyone)]
    if not (others := [stratum for stratum, own in groups.items() if len(own) < len(everyone)]):
        return whole, []
    if unmatched == "omit" and whole:
        return whole, [f"Left out for not being in every group: all of {listed(others)}."]
    lacking = next(group for group in everyone if group not in groups[others[0]])
    raise TailboundError(
        f"The group {label_text(lacking)!r} has no row in the stratum {label_text(others[0])!r}. Of the "
        f"{len(groups):,} strata, {len(whole):,} are in every group.",
        *([Remedy("For an answer about those", unmatched="omit")] if whole else []),
    )
