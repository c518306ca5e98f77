"""Columns of identifiers that show rows to belong together: repeated within a group, or shared between groups."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.errors import AssumptionViolated, Remedy
from ..guards.similarity import rows_alike_within
from ..tables.scan import Batch
from ..tables.table import Table
from .labels import Label

Keys = NDArray[np.uint64]
_MOST_ROWS = 50_000
# Each test may be a false alarm once in a thousand, so only the largest groups are tested.
_MOST_GROUPS = 8
_EVERY_KEY = 2**64 - 1


def other_identifiers(table: Table, used: Iterable[str | None], pair_on: Sequence[str] = ()) -> list[str]:
    """The columns of identifiers that may repeat. One part of a unit or a key may name what several of them share."""
    if not (identifiers := table.identifier_columns()):
        return []
    whole, inner = (table.unit, pair_on) if table.unit else (pair_on, ())
    jobs = [*used, *(whole if len(whole) == 1 else ()), *(name for name in inner if name not in whole)]
    taken = {table.resolve(name) for name in jobs if name is not None}
    return [name for name in identifiers if name not in taken]


class _Rows(NamedTuple):
    groups: NDArray[np.intp]
    keys: Keys
    values: Floats

    def where(self, kept: NDArray[np.bool_] | slice) -> "_Rows":
        places = kept if isinstance(kept, slice) else np.flatnonzero(kept)
        return _Rows(self.groups[places], self.keys[places], self.values[:, places])

    def joined(self, other: "_Rows") -> "_Rows":
        return _Rows(*(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True)))


class _KeySample:
    """A bounded sample of one identifier's rows, picked without regard to their values.

    The leading rows show identifiers that have very many rows each. All the rows of a random share of the identifiers
    show those that repeat seldom and far apart.
    """

    def __init__(self, rows: _Rows) -> None:
        self.leading = self.spread = rows.where(slice(0))
        self.ceiling = _EVERY_KEY

    def add(self, rows: _Rows) -> None:
        if room := _MOST_ROWS - len(self.leading.keys):
            self.leading = self.leading.joined(rows.where(slice(room)))
        while np.count_nonzero(self._sampled(self.spread)) + np.count_nonzero(self._sampled(rows)) > _MOST_ROWS:
            self.ceiling //= 2
        self.spread = self.spread.where(self._sampled(self.spread)).joined(rows.where(self._sampled(rows)))

    def _sampled(self, rows: _Rows) -> NDArray[np.bool_]:
        # A key of 0 is a missing identifier.
        return (rows.keys <= np.uint64(self.ceiling)) & (rows.keys > 0)

    @property
    def is_whole(self) -> bool:
        return self.ceiling == _EVERY_KEY

    def repeats(self) -> Iterator[_Rows]:
        """The rows of the largest groups in which the identifier repeats."""
        for rows in [self.spread] if self.is_whole else [self.leading, self.spread]:
            for group in np.argsort(-np.bincount(rows.groups), kind="stable")[:_MOST_GROUPS]:
                own = (rows.groups == group) & (rows.keys > 0)
                if 1 < len(_distinct(rows.keys[own])) < np.count_nonzero(own):
                    yield rows.where(own)


def _distinct(keys: Keys) -> Keys:
    """Several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(keys)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(keys)]]


class IdentifierSample:
    """Takes batches whose keys are those of the columns `names`. It keeps one in `every` of a group's rows."""

    def __init__(self, names: Sequence[str], every: int = 1) -> None:
        self._names, self._every = list(names), every
        self._seen: Counter[Label] = Counter()
        self._codes: dict[Label, int] = {}
        self._samples: dict[str, _KeySample] = {}

    def add(self, batch: Batch) -> None:
        if not self._names:
            return
        codes = np.array([self._codes.setdefault(label, len(self._codes)) for label in batch.labels or [()]])
        groups = np.broadcast_to(codes[0], batch.values.shape[1]) if batch.groups is None else codes[batch.groups]
        taken = slice(None) if self._every == 1 else self._spaced(batch)
        for name, keys in zip(self._names, batch.keys, strict=True):
            rows = _Rows(groups, keys, batch.values).where(taken)
            self._samples.setdefault(name, _KeySample(rows)).add(rows)

    def _spaced(self, batch: Batch) -> NDArray[np.bool_]:
        order, spans = batch.by_group()
        places, taken = np.arange(len(batch))[order], np.zeros(len(batch), bool)
        for label, span in spans.items():
            taken[places[span][-self._seen[label] % self._every :: self._every]] = True
            self._seen[label] += span.stop - span.start
        return taken

    @cached_property
    def _repeats(self) -> list[tuple[str, _Rows]]:
        return [(name, rows) for name, sample in self._samples.items() for rows in sample.repeats()]

    def refuse_repeats(
        self, subject: str, measure: Callable[[Floats], Floats], remedies: Callable[[str], list[Remedy]]
    ) -> None:
        """Refuses if rows that share an identifier are alike in `measure`, a function of the columns that were read."""
        for name, rows in self._repeats:
            if (alike := rows_alike_within(rows.keys, measure(rows.values))) is not None:
                raise AssumptionViolated(
                    f"Values of {name!r} repeat, and rows that share one are alike in {subject} (rank correlation "
                    f"{alike.correlation:.2f}). So the rows are not independent, and the result would claim too much.",
                    *remedies(name),
                    Remedy(f"If {name!r} only sorts independent rows into kinds", independent=True),
                )

    def shared_between(self, first: Sequence[Label], second: Sequence[Label]) -> Iterator[tuple[str, str]]:
        """Each identifier that has values in both sets of groups, with their number in words."""
        for name, sample in self._samples.items():
            rows = sample.spread
            ours, theirs = (
                _distinct(rows.keys[np.isin(rows.groups, [self._codes[label] for label in labels])])
                for labels in (first, second)
            )
            if count := len(np.intersect1d(ours, theirs, assume_unique=True)):
                scaled = float(f"{count * _EVERY_KEY / max(sample.ceiling, 1):.2g}")
                yield name, f"{count:,}" if sample.is_whole else f"about {scaled:,.0f}"
