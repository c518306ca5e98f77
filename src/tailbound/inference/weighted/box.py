"""Limits for the mean of each of many samples, found together. Proof: docs/proofs/weighted.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...assumptions import Tail
from ...core.arrays import Floats
from ...numerics.exponential_box import log_transforms
from ...numerics.exponential_hull import ROUNDING
from ..comparison.pooled.clipping import needs_no_clipping
from ..comparison.pooled.residuals import Residuals
from ..fixed.mean_above import MeanAbove
from ..summaries.summary import Summary
from .groups import Clips, Groups
from .plan import clipping_levels

# Width and speed only. An edge is sought within this factor of a guess, in so many halvings, with these stakes.
_REACH_OF_SEARCH, _HALVINGS = 4.0, 7
_STAKES = np.array([0.8, 1.15, 1.8, 4.0, 1e3])[:, None]
# The greatest stake gives no bound if a wide group reaches the floor, so these shares of it are tried too.
_SHARES_OF_GREATEST = np.array([0.5, 0.85])[:, None]
# Width only: with fewer clipped rows than this for each unit of log(1/α), the interval for one mean gives the edge.
_FEW_CLIPPED_ROWS = 2
_EDGE_TOLERANCE = 0.1


class Term(NamedTuple):
    """weight·(the mean of a sample). The summary is not empty, and was checked against the assumption."""

    summary: Summary
    weight: float
    tail: Tail

    @property
    def signed_tail(self) -> Tail:
        """The assumption on the rows, once they are negated if the weight is negative."""
        return self.tail if self.weight > 0 else self.tail.mirrored

    def signed_rows(self) -> Residuals:
        rows = Residuals.of_values(self.summary.bins, self.summary.mean)
        return rows if self.weight > 0 else rows.negated()

    def negated(self) -> "Term":
        return self._replace(weight=-self.weight)


class Box(NamedTuple):
    """Samples, each negated if its weight is negative, with the limits of their means as shifts from `origins`."""

    groups: Groups
    tails: tuple[Tail, ...]
    sizes: Floats
    origins: Floats
    floors: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def both_ways(cls, terms: Sequence[Term], log_edge: float) -> tuple[Self, Self]:
        """The box of the terms and that of their negation. Each edge misses with probability at most exp(log_edge)."""
        rows = [term.signed_rows() for term in terms]
        up = cls._from_below(terms, rows, log_edge)
        down = cls._from_below([term.negated() for term in terms], [each.negated() for each in rows], log_edge)
        return up._replace(highs=-down.lows), down._replace(highs=-up.lows)

    @classmethod
    def _from_below(cls, terms: Sequence[Term], rows: Sequence[Residuals], log_edge: float) -> Self:
        tails = tuple(term.signed_tail for term in terms)
        sizes, origins = np.array([term.summary.n for term in terms], float), np.array([each.origin for each in rows])
        floors = np.nextafter(np.array([tail.support[0] for tail in tails]) - origins, -np.inf)
        groups, clips = Groups.of(rows), Clips(*clipping_levels(tails, tuple(sizes.tolist()), log_edge), floors)
        lows = _lower_edges(groups, clips, sizes, log_edge)
        for k in np.flatnonzero(sizes < -_FEW_CLIPPED_ROWS * log_edge).tolist():
            if tails[k].is_open or needs_no_clipping(tails[k], sizes[k], log_edge):
                continue
            bins = terms[k].summary.bins if terms[k].weight > 0 else terms[k].summary.bins.negated()
            limit = MeanAbove(bins, tails[k], log_edge).limit(_EDGE_TOLERANCE)
            lows[k] = math.nextafter(min(limit - origins[k], 0.0), -math.inf)
        return cls(groups, tails, sizes, origins, floors, lows, np.full_like(lows, np.inf))


@np.errstate(all="ignore")
def _lower_edges(groups: Groups, clips: Clips, sizes: Floats, log_edge: float) -> Floats:
    """For each sample, a shift below 0 that Gaffke's test was seen to reject, or else its floor."""
    depths = np.fmin(-clips.floors, clips.levels + clips.biases)
    # Squares are taken in a unit that keeps them from underflowing.
    units = np.maximum(np.maximum.reduceat(np.abs(groups.means) + groups.reaches, groups.starts), 1e-300)
    scaled = np.array([np.sqrt(groups.counts) * groups.means, groups.spreads]) / units[groups.owners]
    deviations = units * np.sqrt(groups.totals((scaled * scaled).sum(axis=0)))
    guesses = np.hypot(math.sqrt(-2 * log_edge) * deviations, log_edge * depths) / sizes
    distances = np.fmin(guesses + np.where(depths < -clips.floors, clips.biases, 0.0), -clips.floors)

    edges, factor = clips.floors, _REACH_OF_SEARCH
    for _ in range(_HALVINGS):
        shifts, factor = np.maximum(-distances, clips.floors), math.sqrt(factor)
        rejected = (shifts == clips.floors) | (_log_p(groups, clips, sizes, deviations, shifts) <= log_edge)
        edges = np.where(rejected, np.maximum(edges, shifts), edges)
        distances = np.where(rejected, distances / factor, distances * factor)
    return edges


def _log_p(groups: Groups, clips: Clips, sizes: Floats, deviations: Floats, shifts: Floats) -> Floats:
    """Chernoff's bound on each sample's own p-value: Π 1/(1 + λ·r), for any stake λ up to 1/depth."""
    (means, _), spreads, reaches, _, depths = groups.coefficients(clips, shifts, shifts)
    best_if_normal = 1 / (deviations * (deviations / (sizes * -shifts)) - shifts)
    greatest = (1 - 0.01 / sizes) / depths
    stakes = np.vstack([np.fmin(_STAKES * best_if_normal, greatest), _SHARES_OF_GREATEST * greatest])[:, groups.owners]
    of_groups = log_transforms(groups.counts, stakes * means, stakes * spreads, stakes * reaches)
    return np.fmin.reduce(groups.totals(of_groups)) + ROUNDING
