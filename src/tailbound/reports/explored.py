"""The segments of a readout that were only explored."""

from ..core.text import confidence, listed
from .basis import grouped
from .document import Block, Record, Tone
from .grids import results_grid


def explored_blocks(readout: Record) -> list[Block]:
    """A table for each column, and which segments differ from the rest."""
    if not (explored := readout.get("explored")) or not explored["results"]:
        return []
    blocks: list[Block] = []
    for column, results in grouped(explored["results"], lambda result: result["column"]).items():
        grid = results_grid(results, {**readout, "segment": [column]}, explored["delta"])
        # Colouring the segments whose interval misses 0 would suggest that they differ from the others.
        tones: list[Tone] = ["shown" if result["differs"] else "plain" for result in results]
        blocks.append(grid._replace(caption=f"Explored by {column}", tones=tones))
    level = confidence(explored["delta"])
    scope = f"These segments have no gates and do not change the decision. They have their own {level} confidence."
    return [*blocks, _differing(explored), scope]


def _differing(explored: Record) -> str:
    if not explored["differs"]:
        return "No segment's effect is shown to differ from the rest's, which does not mean that they are the same."
    names_groups = len({result["group"] for result in explored["results"]}) > 1
    names = [
        f"{result['metric']} where {result['column']} is {result['segment']}"
        + (f" (for {result['group']})" if names_groups else "")
        for result in explored["differs"]
    ]
    return f"The absolute effect differs from that in the other rows for {listed(names)}."
