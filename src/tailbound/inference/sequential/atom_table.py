"""The atoms of many tallies, as arrays with one row for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ..summaries.bins import Bins
from .tally import CAPACITY, MOST_RECENT, Tally
from .wealth import Atoms, has_two_atoms

# A row has each bin's lower atom, then each bin's upper atom, and from this column on the recent values.
_BINNED = 2 * CAPACITY


class AtomTable(NamedTuple):
    """`Atoms` with a row for each tally. Rows are padded with their greatest value, at weight 0."""

    points: Floats
    weights: Floats
    lows: Floats
    greatest: Floats


def atom_table(tallies: Sequence[Tally], sign: int) -> AtomTable:
    """The atoms of sign·rows. No tally may be empty."""
    places = {folded: place for place, folded in enumerate(dict.fromkeys(tally.folded for tally in tallies))}
    binned = _of_bins([folded.bins for folded in places], sign)
    rows = [places[tally.folded] for tally in tallies]
    points, weights, lows, greatest = (column.take(rows, axis=0) for column in binned)
    is_recent = np.arange(MOST_RECENT) < np.array([len(tally.recent) for tally in tallies])[:, None]
    recent = np.full(is_recent.shape, -np.inf)
    recent[is_recent] = sign * np.concatenate([tally.recent for tally in tallies])
    points[:, _BINNED:], weights[:, _BINNED:], lows[:, _BINNED:] = recent, is_recent, recent
    greatest, is_padding = np.maximum(greatest, recent.max(axis=1)), weights == 0
    for column in (points, lows):
        np.copyto(column, greatest[:, None], where=is_padding)
    return AtomTable(points, weights, lows, greatest)


def _of_bins(parts: list[Bins], sign: int) -> AtomTable:
    """A bin's atoms depend on that bin alone, so all the parts are converted in one call."""
    bins = Bins(*np.concatenate([part[:5] for part in parts], axis=1))
    rows, columns = np.nonzero(np.arange(CAPACITY) < np.array([len(part.counts) for part in parts])[:, None])
    if sign < 0:
        bins, rows, columns = bins.negated(), rows[::-1], columns[::-1]
    atoms, two = Atoms.of(bins), has_two_atoms(bins)
    table, greatest = np.zeros((3, len(parts), _BINNED + MOST_RECENT)), np.full(len(parts), -np.inf)
    table[:, np.append(rows, rows[two]), np.append(columns, CAPACITY + columns[two])] = atoms[:3]
    np.maximum.at(greatest, rows, bins.highs)
    return AtomTable(table[0], table[1], table[2], greatest)
