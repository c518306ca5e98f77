"""Refusing a key that does not name the items: one that starts again in each task, or that splits an item's samples."""

from collections.abc import Sequence

from ...core.errors import AssumptionViolated, Remedy, TailboundError
from ...tables.cells.spelling import holds_numbers
from ...tables.names import name_key
from ...tables.scan import Column, Scan
from ...tables.table import Table

_TASK_NAMES = ("task", "subject", "subset", "dataset", "benchmark", "suite", "category", "domain", "split", "lang")
_SAMPLE_NAMES = {"epoch", "seed", "trial", "repeat", "repetition", "rep", "attempt"}
# Each column that is tried costs a pass over the table.
_MOST_TRIED = 5
# Text in which fewer rows than this share a value, on average, is an answer and not a kind of item.
_ROWS_OF_A_KIND = 5


def refuse_samples_as_items(key: Sequence[str]) -> None:
    samples = [name for name in key if name_key(name) in _SAMPLE_NAMES]
    if rest := samples and [name for name in key if name not in samples]:
        raise AssumptionViolated(
            f"With {samples[0]!r} in the key, each sample of an item would count as an item of its own.",
            Remedy("To take an item's samples together", pair_on=rest),
            Remedy("If the rows are independent all the same", independent=True),
        )


def refuse_restarting_key(table: Table, key: Sequence[str], by: Sequence[str], score: str) -> None:
    """Rows that share a key are averaged, which is wrong if another column shows them to be different items."""

    def counts(names: Sequence[str]) -> tuple[int, int]:
        scan = Scan(table.replace(unit=list(names)), [Column(score, "mean", "omit")], by=by)
        return sum(map(len, scan.batches())), scan.report.rows.total()

    if not (candidates := _kinds(table, [*key, *by, score])):
        return
    items, rows = counts(key)
    for name in candidates[:_MOST_TRIED] if items < rows else ():
        finer, _ = counts([name, *key])
        if finer > items and (finer == rows or is_named_like_a_task(name)):
            raise TailboundError(
                f"Rows with the same {' and '.join(map(repr, key))} differ in {name!r}, so they may be "
                "different items.",
                Remedy("If the key starts again in each", pair_on=[name, *key]),
                Remedy("If they are samples of one item, for their average", unit=list(key), per_unit="mean"),
            )


def is_named_like_a_task(name: str) -> bool:
    return name_key(name.rpartition(".")[2]).startswith(_TASK_NAMES)


def _kinds(table: Table, used: Sequence[str]) -> list[str]:
    """The columns that may sort items into kinds, the likeliest first."""
    part, taken = next(table.parts()), set(map(table.resolve, used))
    found = list(part.constants)
    for place, name in enumerate(part.names):
        head = part.head(place)
        if any(isinstance(cell, list | dict) for cell in head) or part.names.count(name) > 1:
            continue
        is_label = not holds_numbers(head) and _ROWS_OF_A_KIND * len(set(map(str, head))) <= len(head)
        if is_label or is_named_like_a_task(name):
            found.append(name)
    return sorted((name for name in found if name not in taken), key=lambda name: not is_named_like_a_task(name))
