"""The rows of a watched table, read by another thread, so that a quiet pipe holds up neither a save nor Ctrl-C."""

import math
import os
import queue
import re
import stat
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.errors import Remedy, TailboundError
from ...guards.rows import Keys
from ...tables.early_keys import Clock, seconds_in
from ...tables.names import unnamed
from ...tables.scan import Batch, Column, NoRows, Report, Scan
from ...tables.table import Table
from ..labels import find_label
from ..samples.guarding import guard_for, key_columns
from ..samples.keys import KeyColumns
from .arrivals import ARM, TIME, Arrival
from .question import Question
from .settling import EARLIEST_DATE

_SECONDS_OF_QUIET, _SECONDS_FOR_A_PIECE = 0.05, 0.25
_MOST_CLOCKS = 6
_TIME_LIKE = re.compile(r"(?i)start|begin|began|stamp|epoch|arriv|(^|[\W_])(t|t0|ts|at|time|msec|sent)($|[\W_])")
# These are usually outcomes, whose trend would pass for a clock's, so only dates in them count.
_OUTCOME_LIKE = re.compile(
    r"(?i)bytes|latency|duration|elapsed|startup|restart|(cold|warm).?start|"
    r"(resp|response|request|connect|header|wait|queue|load|cpu|wall|exec|execution|run|query|processing|total).?time"
)


class Piece(NamedTuple):
    """Consecutive rows of the log, and their times in each column that may tell when they began."""

    rows: Arrival
    clocks: dict[str, Floats]
    #: The rows among them that were left out, because they have no time or no value.
    omitted: int


class Reader:
    def __init__(self, table: Table, question: Question, *, hold_last_line: bool) -> None:
        self.table, self._question = table, question
        self._live = table.replace(block=None, live=True, hold_last_line=hold_last_line)
        self._columns = {(m.name, name): each for m in question.measures for name, each in m.needs.columns.items()}
        if question.time is not None:
            omits = all(each.nan_policy == "omit" for each in self._columns.values())
            self._columns[TIME] = Column(question.time, nan_policy="omit" if omits else "raise", is_time=True)
        self._distinct = list(dict.fromkeys(self._columns.values()))
        self._scan: Scan | None = None
        #: Pieces, and then None at the end of the input, or the error that ended it.
        self._queue: queue.Queue[Piece | Exception | None] = queue.Queue(maxsize=2)
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._is_closed = self.has_ended = False
        #: What ended the reading, if the fault was the machine's. The rows before it still have their result.
        self.failure: OSError | MemoryError | None = None

    @property
    def may_wait(self) -> bool:
        """Whether the next row may be long in coming. A file that is redirected to standard input has them all."""
        return any(file.is_pipe and not (file.path is None and _input_is_a_file()) for file in self.table.files)

    @property
    def report(self) -> Report:
        return Report() if self._scan is None else self._scan.report

    @property
    def waiting(self) -> int:
        """How many pieces have been read and not yet handed on."""
        return self._queue.qsize()

    def pieces(self) -> Iterator[Piece | None]:
        """None comes whenever the input has been quiet for a moment."""
        self._thread.start()
        while True:
            try:
                item = self._queue.get(timeout=_SECONDS_OF_QUIET)
            except queue.Empty:
                yield None
                continue
            if item is None:
                self.has_ended = True
                return
            if isinstance(item, OSError | MemoryError):
                self.failure = item
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def close(self) -> None:
        """Lets the thread finish its piece, so that the process does not end under it. A pipe may never answer."""
        self._is_closed = True
        deadline = time.monotonic() + (_SECONDS_FOR_A_PIECE if self.may_wait else math.inf)
        while self._thread.is_alive() and time.monotonic() < deadline:
            if self.waiting:
                self._queue.get()
            self._thread.join(0.001)

    def _read(self) -> None:
        try:
            for piece in self._scanned():
                self._queue.put(piece)
                if self._is_closed:
                    return
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)

    def _scanned(self) -> Iterator[Piece]:
        try:
            keys, clocks = self._columns_to_check()
        except NoRows:
            return
        options = keys.options
        options["early_keys"] = [*options["early_keys"], *map(Clock, clocks)]
        self._scan = Scan(self._live, self._distinct, by=self._question.design.by, **options)
        for batch in self._scan.batches():
            hashes, times = batch.keys[: len(batch.keys) - len(clocks)], batch.keys[len(batch.keys) - len(clocks) :]
            columns = {name: batch.values[self._distinct.index(each)] for name, each in self._columns.items()}
            arms, stray = self._arms(batch)
            rows = Arrival(columns | arms, keys.named(hashes))[: len(batch) if stray is None else stray[0]]
            is_used = self._has_a_value(rows)
            omitted = len(rows) - int(np.count_nonzero(is_used))
            seconds = {name: _times_in(name, each) for name, each in zip(clocks, times, strict=True)}
            if (counted_by := self._question.time) is not None:
                seconds[counted_by] = columns[TIME]
            yield Piece(rows[is_used] if omitted else rows, seconds, omitted)
            if stray is not None:
                raise stray[1]

    def _columns_to_check(self) -> tuple[KeyColumns, list[str]]:
        """Those that may show clusters, and those that may show the log to be out of order."""
        question, table = self._question, self._live
        design, needs = replace(question.design, table=table), {each.name: each.needs for each in question.measures}
        keys = key_columns(guard_for(design, needs), design, needs)
        taken = {table.resolve(name) for name in (*design.ignore, *(str(each.expression) for each in self._distinct))}
        named = (name for name in table.column_names if _TIME_LIKE.search(name))
        clocks = dict.fromkeys([*table.time_columns(readable=True), *named])
        return keys, [name for name in clocks if name not in taken][:_MOST_CLOCKS]

    def _arms(self, batch: Batch) -> tuple[dict[tuple[str, str], Floats], tuple[int, TailboundError] | None]:
        """Each row's place in the split; and the first row that has none, with the error for it."""
        if batch.groups is None:
            return {}, None
        places = np.array([self._place_of(label) for (label,) in batch.labels], np.float64)[batch.groups]
        if places.min() >= 0:
            return {ARM: places}, None
        (stray,), (column,) = batch.labels[batch.groups[places.argmin()]], self._question.design.by
        error = TailboundError(
            f"{column!r} has the group {stray!r:.60}, which has no share in the split.",
            Remedy("If it is in the experiment", split=...),
            Remedy("If it is not", where=...),
        )
        return {ARM: places}, (int(places.argmin()), error)

    def _place_of(self, label: str) -> int:
        with suppress(TailboundError):
            return self._question.arms.index(find_label(label, self._question.arms, "the split"))
        return -1

    def _has_a_value(self, rows: Arrival) -> np.typing.NDArray[np.bool_]:
        found = np.zeros(len(rows), bool)
        for each in self._question.measures:
            required = [values for name, values in rows.of(each.name).items() if name not in each.needs.optional]
            found |= ~np.isnan(sum(required))
        return found & ~np.isnan(rows.columns[TIME]) if TIME in rows.columns else found


def _times_in(name: str, keys: Keys) -> Floats:
    seconds = seconds_in(keys)
    return np.where(seconds >= EARLIEST_DATE, seconds, np.nan) if _OUTCOME_LIKE.search(name) else seconds


def only_column(table: Table, taken: Sequence[str]) -> str:
    """The one column of numbers that has no other job. It waits for a pipe's first row."""
    try:
        return table.replace(live=True).default_column(taken)
    except NoRows:
        return unnamed(0)


def _input_is_a_file() -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    return False
