"""What the user is told while rows are read and groups are worked through, and afterwards."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import TailboundError
from ..core.text import counted
from .render import note

if TYPE_CHECKING:
    from ..io.scan import Request, Scan

Outcome = TypeVar("Outcome")


@contextmanager
def scanning(request: "Request") -> Iterator["Scan"]:
    """A scan that shows its progress on a terminal, and afterwards prints its notes."""
    from ..io.scan import Scan

    with progress("Reading") as show:
        scan = Scan(request, lambda rows: show(counted(rows, "row")))
        yield scan
    if scan.notes:
        note(*scan.notes)


@contextmanager
def progress(activity: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes the state of the work. The display vanishes when the work ends."""
    if not sys.stderr.isatty():
        yield lambda state: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(activity, total=None)
        yield lambda state: display.update(task, description=f"{activity}: {state}")


def subject(scan: "Scan", label: str = "", column: int = 0) -> str:
    return repr(scan.names[column]) + (f" in the group {label!r}" if label else "")


def reading_remarks(scan: "Scan") -> list[str]:
    """What a row of the result is, if not a row of the file; and the rows that were left out."""
    request, remarks = scan.request, []
    if request.unit is not None:
        remarks.append(
            f"The {counted(scan.rows, 'row')} read were pooled into the {request.per_unit} for each {request.unit!r}. "
            "The counts and the assumption are about those values. Units with no row are not counted."
        )
    if request.block is not None:
        noun = "row" if request.unit is None else "unit"
        left = f" Left out, in no full run: {counted(scan.rows_in_no_block, noun)}." if scan.rows_in_no_block else ""
        done = "only the first was kept" if request.thin else "the mean was taken"
        remarks.append(
            f"Of each run of {counted(request.block, noun)}, {done}. The counts and the assumption are about those "
            f"values.{left}"
        )
    if omitted := scan.omitted.total():
        remarks.append(f"Left out for a missing value: {counted(omitted, 'row')}.")
    return remarks


@contextmanager
def about(what: str) -> Iterator[None]:
    """Says which group or column an engine's error is about."""
    try:
        yield
    except TailboundError as error:
        error.about(what)
        raise


def for_each(labels: Collection[str], work: Callable[[str], Outcome], name: Callable[[str], str]) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    with progress("Computing") as show:
        for label in labels:
            show(f"{len(outcomes) + 1:,} of {len(labels):,}")
            with about(name(label)):
                outcomes[label] = work(label)
    return outcomes
