"""The rows of a watched table, read by another thread, so that a quiet pipe holds up neither a save nor Ctrl-C."""

import math
import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...tables.blocks import block_values
from ...tables.scan import NoRows, Scan
from ...tables.table import Table
from ..samples.keys import KeyColumns
from ..samples.remarks import reading_remarks
from .order_guard import Arrival
from .subjects import Subject

_SECONDS_OF_QUIET = 0.05
_SECONDS_FOR_A_PIECE = 0.25


class Input:
    """Blocks are made here and not by the scan, because the check of their length needs the rows before them."""

    def __init__(
        self, table: Table, subject: Subject, *, hold_last_line: bool, with_keys: bool, blocks_before: int
    ) -> None:
        # Counting on from earlier runs gives each block its own random pick, and a replay the same picks again.
        self._blocks = blocks_before
        self.table, self._subject = table, subject
        self._with_keys = with_keys and not table.block
        live = table.replace(block=None, live=True, hold_last_line=hold_last_line)
        self._new_scan = partial(Scan, live, subject.columns, by=subject.by, complete_rows=True)
        self._scan = self._new_scan()
        #: Arrivals, and then None at the end of the input, or the error that ended it.
        self._queue: queue.Queue[Arrival | Exception | None] = queue.Queue(maxsize=2)
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._is_closed = self.has_ended = False
        self._in_no_block = 0
        self.name: str | None = None
        #: What ended the arrivals, if the fault was the machine's. Those before it still have their result.
        self.failure: OSError | MemoryError | None = None

    def arrivals(self) -> Iterator[Arrival | None]:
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

    @property
    def waiting(self) -> int:
        """How many arrivals have been read and not yet handed on."""
        return self._queue.qsize()

    def close(self) -> None:
        """Lets the reader finish its piece, so that the process does not end under it. A pipe may never answer."""
        self._is_closed = True
        deadline = time.monotonic() + (_SECONDS_FOR_A_PIECE if self.table.is_pipe else math.inf)
        while self._thread.is_alive() and time.monotonic() < deadline:
            if self.waiting:
                self._queue.get()
            self._thread.join(0.001)

    @property
    def notes(self) -> list[str]:
        return [*self._scan.report.notes]

    @property
    def omitted(self) -> int:
        """The rows that were left out for a missing value."""
        return sum(map(max, list(self._scan.report.missing.values())))

    def remarks(self) -> list[str]:
        report = replace(self._scan.report, rows_in_no_block=self._in_no_block)
        return reading_remarks(self.table, report)

    def _read(self) -> None:
        try:
            for arrival in self._in_blocks(self._rows()):
                if len(arrival.rows):
                    self._queue.put(arrival)
                if self._is_closed:
                    return
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)

    def _identifiers(self) -> list[str]:
        try:
            return KeyColumns.of(self._scan.table, (*self._scan.names, *self._scan.by_names)).options["keys"]
        except NoRows:
            return []

    def _rows(self) -> Iterator[Arrival]:
        # The columns of a pipe are known only once it has spoken, so they are asked for in this thread.
        identifiers = self._identifiers() if self._with_keys else []
        self._scan = self._new_scan(keys=identifiers)
        for batch in self._scan.batches():
            self.name = self._subject.name(self._scan.names)
            for rows in self._subject.rows(batch):
                present = np.flatnonzero(~np.isnan(rows[:, 0]))
                kept = rows[present]
                keys = {name: each[present] for name, each in zip(identifiers, batch.keys, strict=True)}
                yield Arrival(kept, kept[:, :1], keys)

    def _in_blocks(self, arrivals: Iterator[Arrival]) -> Iterator[Arrival]:
        block, left_over = self.table.block or 1, np.zeros(0)
        for arrival in arrivals:
            if block == 1:
                yield arrival
                continue
            values = np.concatenate([left_over, arrival.rows[:, 0]])
            full = len(values) - len(values) % block
            runs, left_over = values[:full].reshape(-1, block), values[full:]
            self._in_no_block = len(left_over)
            if full:
                pooled = block_values(values[:full], block, self._subject.columns[0], before=self._blocks)
                self._blocks += len(pooled)
                yield Arrival(pooled[:, None], runs, {})
