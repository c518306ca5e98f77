"""`watch`: a live interval from a stream, which may stop as soon as it has its answer."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ...core.errors import TailboundError
from ...core.text import ESTIMATED, counted, printable, round_outward
from .. import IO_FAILED
from ..data import ColumnOption, DriftOption, SplitOption, Stream, parse_split
from ..flags import as_flags
from ..gates import Gate, exit_with
from ..options import Level, Output, Side, SideOption
from ..reading import progress
from ..render import note
from ..tails import DataAssumption

if TYPE_CHECKING:
    from ...analysis.watch import Watched
    from ...analysis.watch.subjects import Subject

STATE, STOPPING = "Surviving a crash", "Stopping"
_SECONDS_TO_OBEY = 2.0


@dataclass(frozen=True)
class Question:
    """What is watched: by default the mean of one column."""

    column: ColumnOption = None
    q: Annotated[float | None, Option(help="Watch this quantile, such as 0.99. It needs no assumption.")] = None
    paired: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Watch the mean of NEW minus OLD, two columns.")
    ] = None
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Watch an experiment, with each row's group here. Needs --split.")
    ] = None
    split: SplitOption = None
    baseline: Annotated[
        str | None,
        Option(metavar="GROUP", help="The group to compare with. Default: one named baseline, control or A."),
    ] = None
    drift: DriftOption = False
    horizon: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Stop after N rows, and be narrowest there.", rich_help_panel=STOPPING),
    ] = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.q, self.paired, self.by)) > 1:
            raise TailboundError("--q, --paired and --by each say what to watch. Give one of them.")
        if self.by is None and (self.split is not None or self.baseline is not None):
            raise TailboundError("--split and --baseline are about groups. Name their column with --by.")
        if self.by is not None and self.split is None:
            raise TailboundError(
                "Groups that are watched live may differ just because they were seen at different times. If each row "
                "was given its group at random, state the chances, as --split A=50,B=50."
            )
        if self.paired is not None and self.column is not None:
            raise TailboundError("--paired names both columns, the baseline first. Leave out --column.")
        if self.q is not None and (self.drift or self.horizon):
            raise TailboundError(
                "--drift and --horizon are for means. To watch the share of rows beyond a limit, which is one, use "
                'an expression in place of --q: --column "ms > 60" --low 0 --high 1.'
            )

    def subject(self, assumption: DataAssumption, data: Stream, delta: float, side: Side) -> "Subject":
        from ...analysis.watch import subjects
        from ...analysis.watch.experiment import WatchedExperiment
        from ...analysis.watch.pairs import WatchedPairs

        common: dict[str, Any] = {
            "column": self.column,
            "delta": delta,
            "side": side.value,
            "nan_policy": data.nan_policy,
        }
        if self.q is not None:
            if assumption != DataAssumption():
                raise TailboundError("A quantile needs no assumption. Leave out --tail, --tail-from, --low and --high.")
            return subjects.WatchedQuantile(q=self.q, **common)
        common |= {"tail": assumption.assumption(data), "horizon": self.horizon}
        if self.by is not None:
            split = parse_split(self.split) or {}
            return WatchedExperiment(arm_column=self.by, split=split, baseline=self.baseline, **common)
        if self.paired is not None:
            return WatchedPairs(old=self.paired[0], new=self.paired[1], drift=self.drift, **common)
        return subjects.WatchedMean(drift=self.drift, **common)


def watch(
    *,
    question: Question,
    margin: Annotated[
        float | None, Option(help="Stop once the interval's half-width is at most this.", rich_help_panel=STOPPING)
    ] = None,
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
    """A live interval for a stream's mean or quantile, or for an experiment. Look and stop whenever you like."""
    from ...analysis import watch as library
    from ...analysis.watch.run import Onlooker
    from ...analysis.watch.stopping import StoppingRule

    if margin is not None and side is not Side.TWO_SIDED:
        raise TailboundError("--margin is half the width of a two-sided interval. Leave out --side.")
    subject = question.subject(assumption, data, level.total, side)
    rule = StoppingRule(gate=gate.rule, margin=margin, horizon=question.horizon)
    with _noting_signals() as signals, progress("Watching") as display:
        watched = library.watch(
            data.table(),
            subject,
            rule,
            Onlooker(note, _status_line(display) if sys.stderr.isatty() else None, lambda: bool(signals), as_flags),
            state=state,
            replay=replay,
            independent=data.independent,
            keep_values=output.plot is not None and subject.draws_its_path,
        )
    if not watched.results:
        note("Interrupted before the first row.")
        raise typer.Exit(128 + signals[0])
    _report(watched, subject, output)
    if watched.save_failed:
        note(f"Error: The latest rows are not saved in {state}.")
    if watched.failure is not None:
        raise watched.failure
    if watched.save_failed:
        raise typer.Exit(IO_FAILED)
    if gate.is_set:
        guaranteed = all(result.guaranteed for result in watched.results.values())
        required = gate.rule._replace(compares=bool(question.by or question.paired))
        exit_with(watched.verdict, required.wanted, guaranteed, output)
    if watched.was_interrupted:
        raise typer.Exit(128 + signals[0])


def _report(watched: "Watched", subject: "Subject", output: Output) -> None:
    first, *others = watched.results.values()
    if others:
        readout = watched.readout(subject)
        record = readout.to_dict()
        groups = {label: result.to_dict() for label, result in watched.results.items()}
        shared = {key: record[key] for key in ("delta", "guaranteed", "statement")}
        document = replace(readout.to_document(), remarks=watched.remarks)
        output.show(readout, document=document, record={"groups": groups, **shared, "results": record["results"]})
    else:
        drawn = None if watched.values is None else subject.path(watched.values, first)
        name = watched.name or "So far"
        document = replace(first.to_document(), answer=[f"{name}: {first.statement()}"], remarks=watched.remarks)
        output.show(drawn or first, document=document, record=first.to_dict(), subject=name)


def _status_line(display: Callable[[str], None]) -> Callable[[int, dict[str, Any]], None]:
    def show_results(n: int, results: dict[str, Any]) -> None:
        parts = [counted(n, "row")]
        for label, result in results.items():
            low, estimate, high = round_outward(result.low, result.estimate, result.high)
            parts.append(f"{printable(label)} {estimate}, from {low} to {high}".lstrip())
        caveat = "" if all(result.guaranteed for result in results.values()) else f" ({ESTIMATED})"
        display("; ".join(parts) + caveat)

    return show_results


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Yields the list of requests to end. They are only noted, unless repeated, so that no update is left half done."""
    received: list[int] = []
    first_at = math.inf

    def note_signal(number: int, frame: object) -> None:
        nonlocal first_at
        # Fitting on a long history does not look at the list. Some programs send each signal twice at once.
        if time.monotonic() - first_at > _SECONDS_TO_OBEY:
            raise KeyboardInterrupt
        first_at = min(first_at, time.monotonic())
        received.append(number)

    # A shell's background job ignores Ctrl-C, and should go on doing so.
    heard = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not signal.SIG_IGN]
    usual = {number: signal.signal(number, note_signal) for number in heard}
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
