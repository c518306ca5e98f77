"""`watch`: live intervals from a stream, which may stop as soon as it has its answer."""

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ...core.errors import Remedy, TailboundError
from ...core.text import ESTIMATED, counted, printable, round_outward
from .. import IO_FAILED
from ..data import ColumnsOption, DriftOption, SplitOption, Stream, parse_split
from ..flags import as_flags
from ..gates import Gate
from ..metrics import Per, refuse_together
from ..options import Level, Side, SideOption
from ..output import Output
from ..reading import progress
from ..readouts import finish, json_of
from ..render import note
from ..signals import noting_signals
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...analysis.metrics import Metric
    from ...analysis.watch.result import Watched
    from ...tables.table import Table

STATE, STOPPING, LATE = "Surviving a crash", "Stopping", "Logs that are written when a request ends"


@dataclass(frozen=True)
class Measured:
    """What is watched: by default the mean of the only column of numbers."""

    column: ColumnsOption = None
    q: Annotated[float | None, Option(help="Watch this quantile, such as 0.99. It needs no assumption.")] = None
    paired: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Watch the mean of NEW minus OLD, two columns.")
    ] = None

    def metrics(
        self, data: Stream, table: "Table", taken: list[str], per: Per, tail: DataAssumption, gate: Gate
    ) -> "list[Metric]":
        from ...analysis.metrics import Mean, Quantile
        from ...analysis.watch.reader import only_column

        if self.paired is not None:
            refuse_together("--paired", column=self.column, q=self.q, per=per.per)
        if self.q is not None:
            per.refuse_with(q=self.q)
            if tail != DataAssumption():
                raise TailboundError(
                    "A quantile needs no assumption.", Remedy("Leave out the tail, the ends and the cap")
                )
        settings: dict[str, Any] = {"nan_policy": data.nan_policy, **asdict(gate)}
        assumed = tail.assumption(data)
        if self.paired is not None:
            return [Mean(self.paired, assumed, **settings)]
        names = self.column or [only_column(table, [*taken, *filter(None, [per.per])])]
        if self.q is not None:
            return [Quantile(name, self.q, **settings) for name in names]
        return [per.ratio(name, assumed, settings) or Mean(name, assumed, **settings) for name in names]


@dataclass(frozen=True)
class Watching:
    """How the rows come, and when to stop."""

    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Watch an experiment, with each row's group here. Needs --split.")
    ] = None
    split: SplitOption = None
    baseline: Annotated[
        str | None,
        Option(metavar="GROUP", help="The group to compare with. Default: one named baseline, control or A."),
    ] = None
    drift: DriftOption = False
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Count rows in the order of this start time.", rich_help_panel=LATE)
    ] = None
    settle: Annotated[
        str | None,
        Option(metavar="DURATION", help="The longest that a row takes to be logged, as 60s.", rich_help_panel=LATE),
    ] = None
    margin: Annotated[
        float | None, Option(help="Stop once every half-width is at most this.", rich_help_panel=STOPPING)
    ] = None
    horizon: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Stop after N rows, and be narrowest there.", rich_help_panel=STOPPING),
    ] = None

    def arguments(self, data: Stream, level: Level, side: Side) -> dict[str, Any]:
        """The keywords that flags were given for, so that a file's settings stay otherwise."""
        arguments = vars(self) | {
            "split": parse_split(self.split),
            "independent": data.independent,
            "ignore": data.ignore,
        }
        arguments["delta"] = None if level == Level() else level.total
        arguments["side"] = None if side is Side.TWO_SIDED else side.value
        return {name: value for name, value in arguments.items() if value is not None and value is not False}


def watch(
    *,
    measured: Measured,
    file: Annotated[
        Path | None, Option(metavar="TOML", help="Take the metrics, gates and design from a report's file.")
    ] = None,
    watching: Watching,
    per: Per,
    assumption: DataAssumption,
    level: Level,
    side: SideOption = Side.TWO_SIDED,
    gate: Gate,
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Keep the state here, and resume from it.", rich_help_panel=STATE)
    ] = None,
    replay: Annotated[
        bool | None,
        Option(
            "--replay/--new-rows",
            help="Whether the input starts again with the rows that the state holds, or has only new ones.",
            show_default=False,
            rich_help_panel=STATE,
        ),
    ] = None,
    output: Output,
    data: Stream,
) -> None:
    """Live intervals for a stream's means, ratios or quantiles, or for an experiment. Stop whenever you like."""
    from ...analysis.watch import watch as library

    start: Callable[..., Watched]
    if file is None:
        table, taken = data.table(), list(filter(None, [watching.by, watching.time]))
        start = partial(library.watch, table, measured.metrics(data, table, taken, per, assumption, gate))
    else:
        from ...analysis.watch.file import watch_file

        of_metrics = vars(measured) | vars(per) | vars(assumption) | asdict(gate) | {"omit_missing": data.omit_missing}
        refuse_together("--file", **of_metrics)
        start = partial(watch_file, file, data.files, **data.given_reading_options())
    with noting_signals() as signals, progress("Watching") as display:
        watched = start(
            **watching.arguments(data, level, side),
            state=state,
            replay=replay,
            keep_path=output.plot is not None,
            on_update=partial(_show_status, display) if sys.stderr.isatty() else None,
            on_note=lambda text, *remedies: note(" ".join([text, *(each.worded(as_flags) for each in remedies)])),
            stop=lambda: bool(signals),
        )
    if signals and not watched.n:
        note("Interrupted before the first row.")
        raise typer.Exit(128 + signals[0])
    _show(watched, output)
    if not watched.is_saved:
        note(f"Error: The latest rows are not saved in {state}.")
    if watched.failure is not None:
        raise watched.failure
    if not watched.is_saved:
        raise typer.Exit(IO_FAILED)
    finish(watched, output)
    if watched.ending == "interrupted":
        raise typer.Exit(128 + signals[0])


def _show(watched: "Watched", output: Output) -> None:
    record = watched.to_dict(as_flags)
    ending = {key: record[key] for key in ("rows", "ending")}
    subject = None if watched.path is None else watched.entries[0].metric
    document, record = watched.to_document(as_flags), record if watched.gaps else json_of(watched, record)
    if output.plot is not None and not watched.entries:
        note("There is no result to plot.")
        output = replace(output, plot=None)
    output.show(watched.path or watched, document=document, record=record | ending, subject=subject)


def _show_status(display: Callable[[str], None], watched: "Watched") -> None:
    parts, names_metrics = [counted(watched.n, "row")], len({entry.metric for entry in watched}) > 1
    for entry in watched:
        low, estimate, high = round_outward(entry.result.low, entry.result.estimate, entry.result.high)
        name = printable(f"{entry.metric if names_metrics else ''} {entry.group_text}").strip()
        parts.append(f"{name} {estimate}, from {low} to {high}".lstrip())
    display("; ".join(parts) + ("" if watched.guaranteed else f" ({ESTIMATED})"))
