"""McDiarmid's inequality for a function of independent inputs. Proof: docs/proofs/mcdiarmid.md."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import as_column, drop_missing
from ..core.errors import TailboundError
from ..core.text import counted, exact
from ..numerics.margins import nudged_up
from .bound import Bound
from .classical import SubGammaSum
from .sure import sure_sum


def mcdiarmid(differences: ArrayLike | None = None, *, sum_of_squares: float | None = None) -> Bound:
    """How far a function f of independent inputs can be from its expectation (Theorem 6.11).

    Give either parameter, or both for the better. Proof: docs/proofs/mcdiarmid.md.

    Parameters
    ----------
    differences : array_like, optional
        `differences[i]` is the most that f can change when only input i does.
    sum_of_squares : float, optional
        Remark 6.12's refinement: the most, over all points x, of Σᵢ (the range of f as only input i moves from x)².

    Returns
    -------
    Bound
        Ask it for a `radius`, a `probability` or its `variance_proxy`.

    Raises
    ------
    TailboundError
        If neither is given, or a difference is negative.

    Examples
    --------
    >>> bound = mcdiarmid([0.1] * 10)
    >>> round(bound.radius(0.05, side="upper"), 4), round(bound.variance_proxy, 6)
    (0.387, 0.025)
    """
    roots, n, find_sure, premises = {}, None, None, ["the inputs are independent"]
    if differences is not None:
        sizes = drop_missing(as_column(differences, "differences"), "differences")
        if np.any(sizes < 0):
            row = int(np.argmax(sizes < 0))
            checks.refuse(f"differences[{row}]", sizes[row], "at least 0")
        largest = checks.scale("the largest of the differences", sizes.max(initial=0))
        roots["mcdiarmid"], n = largest * math.sqrt(np.square(sizes / largest).sum()), len(sizes)
        find_sure = partial(sure_sum, sizes.copy())
        premises.append("no input can move the function by more than its stated difference")
    if sum_of_squares is not None:
        roots["entropy"] = math.sqrt(checks.scale("sum_of_squares", sum_of_squares, power=2))
        premises.append(f"at every point the squared differences sum to at most {exact(sum_of_squares)}")
    if not roots:
        raise TailboundError("Give differences, one for each input, or sum_of_squares.")
    return Bound(
        delta=0.05,
        tail=None,
        method=min(roots, key=roots.__getitem__),
        quantity="the function" if n is None else f"the function of {counted(n, 'input')}",
        n=n,
        variance_proxy=nudged_up((min(roots.values()) / 2) ** 2),
        _find_sure=find_sure,
        _premise=", and that ".join(premises),
        _inequalities={name: SubGammaSum(root / 2) for name, root in roots.items()},
    )
