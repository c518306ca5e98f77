"""Which benchmarks of two runs are the same one."""

import re
from collections.abc import Collection, Sequence

from ...core.errors import Remedy, TailboundError
from ...tables.layout import BENCHMARK, PARAMETERS, Layout
from ...tables.names import listed
from ..labels import Label

_CORES = re.compile(r"(.*?)(?:-(\d+))?", re.DOTALL)


def naming_columns(layout: Layout, sides: Sequence[Collection[Label]]) -> list[str]:
    """The fewest of the layout's `kinds` that name a benchmark. Each side has its distinct values of all of them."""
    every = {label for side in sides for label in side}
    if PARAMETERS not in layout.kinds:
        varies = (len(set(values)) > 1 for values in zip(*every, strict=True))
        return [name for name, needed in zip(layout.kinds, varies, strict=True) if needed or name == BENCHMARK]
    # hyperfine names a benchmark by its command, which often differs between the old program and the new.
    commands = [{command for command, _ in side} for side in sides]
    if len(sides) > 1 and not set.intersection(*commands):
        if all(len(side) == 1 for side in sides):
            return []
        if all(len({parameters for _, parameters in side}) == len(side) for side in sides):
            return [PARAMETERS]
    return [BENCHMARK] if len(set.union(*commands)) == len(every) else [BENCHMARK, PARAMETERS]


def refuse_unmatched(layout: Layout, sides: Sequence[Collection[Label]], columns: Sequence[str]) -> None:
    """Refuses runs that have no benchmark in common, and says why if the names show it."""
    places = [layout.kinds.index(name) for name in columns]
    first, *others = [dict.fromkeys(tuple(label[place] for place in places) for label in side) for side in sides]
    if not others or any(first.keys() & other.keys() for other in others):
        return
    if "package" in layout.kinds:
        place = layout.kinds.index(BENCHMARK)
        old, new = ([_CORES.fullmatch(label[place]) for label in side] for side in sides[:2])
        old_cores, new_cores = (sorted({each[2] or "1" for each in side if each}) for side in (old, new))
        if old_cores != new_cores and {each[1] for each in old if each} & {each[1] for each in new if each}:
            raise TailboundError(
                f"The benchmarks ran on different numbers of cores ({', '.join(old_cores)} against "
                f"{', '.join(new_cores)}), which Go adds to their names, so none matches.",
                Remedy("Run both on one machine, with the same -cpu"),
            )
    old_names, new_names = (listed(", ".join(label) for label in side) for side in (first, others[0]))
    raise TailboundError(
        f"Benchmarks are matched by name, and none is on both sides: one has {old_names}, and the other {new_names}."
    )
