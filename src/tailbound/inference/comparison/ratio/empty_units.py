"""Leaving out the units that add nothing to a ratio. Proof: docs/proofs/ratio.md."""

from ....core.arrays import Floats

#: What a result must add to its premise, with {row} for what is counted.
ALIKE_UNITS = "the {row}s of a group are drawn from one distribution"


def without_empty_units(numerator: Floats, denominator: Floats) -> tuple[Floats, Floats]:
    """The units whose numerator or denominator is not 0, which have the same ratio as all of them.

    This is valid only for independent units from one distribution, so not with strata, a covariate or drift. The
    assumptions must then describe the units that are left: a range or a cap does, and so does a fit on them.
    """
    filled = (numerator != 0) | (denominator != 0)
    return numerator[filled], denominator[filled]
