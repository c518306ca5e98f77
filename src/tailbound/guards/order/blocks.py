"""Whether blocks of rows are long enough to count as independent. Reasons: docs/proofs/checks.md."""

from ...core.errors import FALSE_ALARM
from .memory import LEAST_BLOCKS
from .trace import OrderTrace, RowsDependent

# For validity, the rows' share of the false alarms and twice the minor one add up to 1. The rows get the same share
# with blocks as without, or some that were refused alone would pass in blocks of any length.
_ROWS_SHARE, _MINOR_SHARE = 0.9, 0.05


def check_rows_or_blocks(
    values: OrderTrace, rows: OrderTrace | None, block: int, name: str, false_alarm: float
) -> None:
    """The whole check at a fixed n. If the `values` stand for blocks, `rows` are what those were made of."""
    if rows is None:
        values.check(name, false_alarm=_ROWS_SHARE * false_alarm)
    else:
        check_block(rows, block, name, false_alarm=false_alarm)
        values.check(name, false_alarm=_MINOR_SHARE * false_alarm, block=block)


def check_block(
    rows: OrderTrace, block: int, name: str, *, false_alarm: float = FALSE_ALARM, live: bool = False
) -> None:
    """Refuses blocks that do not outlast the memory of dependent rows. Independent rows may have any block.

    A test of the blocks themselves cannot do this, because it loses its power as they get fewer.

    Parameters
    ----------
    rows : OrderTrace
        The trace of the rows before they were put in blocks.
    block : int
        The number of rows in a block.
    name : str
        What the error calls the rows.
    false_alarm : float
        The most probability of refusing independent rows.
    live : bool
        Whether the blocks are for a sequence, whose least block does not grow with the number of rows.

    Raises
    ------
    RowsDependent
        With `least_block`, which this check accepts, or None if it accepts none. The caller adds the remedies.

    Examples
    --------
    >>> import numpy as np
    >>> rows = OrderTrace()
    >>> rows.add(np.random.default_rng(0).normal(size=200).repeat(5))
    >>> check_block(rows, 100, "x")
    """
    # Sorted rows meet a test of their own, and no other.
    share = 1.0 if live else _MINOR_SHARE if rows.is_sorted else _ROWS_SHARE
    try:
        rows.check(name, false_alarm=share * false_alarm, sorted_ok=not (live or rows.is_sorted))
    except RowsDependent as found:
        least, most = rows.least_block(live=live), rows.n // LEAST_BLOCKS
        if least is None:
            verdict = f"No length of block would do, because these rows are too few for {LEAST_BLOCKS} long enough."
            verdict = "Blocks of sorted rows are not independent." if rows.is_sorted else verdict
        elif block < least:
            verdict = f"Blocks of {block:,} rows do not outlast that; the least that would do is {least:,}."
        elif block > most:
            verdict = f"That needs at least {LEAST_BLOCKS} blocks, so from {least:,} to {most:,} rows in each."
        else:
            return
        problem = f"{found.problem} {verdict}"
        raise RowsDependent(problem, least_block=least, looks_grouped=found.looks_grouped) from None
