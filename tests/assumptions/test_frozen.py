"""An assumption never changes once it is built."""

import dataclasses

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tests.laws import every_tail


def answers(tail):
    t = np.array([0.5, 3, 40])
    derived = tail.scaled(-2).as_estimate().within(high=1e3)
    return [
        (each.to_dict(), each.variance_bound, *each.survival(t), *each.shortfall(t), *each.log_mgf(1 / t))
        for each in (tail, derived)
    ]


def test_functions_made_in_a_loop_keep_their_own_variable():
    wide, narrow = [tb.LogMGF(lambda lam: s * s * lam * lam / 2) for s in (10, 1)]  # noqa: B023
    assert (wide.variance_bound, narrow.variance_bound) == pytest.approx((100, 1))
    lams = np.geomspace(1e-6, 100, 301)
    assert np.all(wide.log_mgf(lams) >= 50 * lams**2)
    assert wide.log_mgf(lams) == pytest.approx(50 * lams**2, rel=1e-3)
    assert tb.sum_of(wide, 100).radius() >= 1.96 * 100


def test_psi_is_never_called_again():
    calls = []
    tail = tb.LogMGF(lambda lam: calls.append(lam) or lam * lam)
    calls.clear()
    answers(tail)
    assert not calls


def test_a_distribution_that_is_changed_later():
    law = stats.expon(scale=10)
    tail = tb.NoHeavierThan(law)
    law.kwds["scale"] = 1
    assert answers(tail) == answers(tb.NoHeavierThan(stats.expon(scale=10)))
    assert tb.NoHeavierThan(law) == tb.NoHeavierThan(stats.expon(scale=1)) != tail


@every_tail
def test_parameters_are_copied_and_cannot_be_set(tail):
    numbers = {name: np.array(value) for name, value in vars(tail).items() if type(value) is float}
    given = {each.name: numbers[each.name] for each in dataclasses.fields(tail) if each.name in numbers}
    given.pop("_factor", None)
    copy = tail.noise.within(**given) if tail.kind == "within" else dataclasses.replace(tail, **given)
    for array in numbers.values():
        array *= 2
    assert answers(copy) == answers(tail)
    with pytest.raises(dataclasses.FrozenInstanceError):
        tail.estimated = True
