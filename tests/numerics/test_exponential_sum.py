import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from tailbound.numerics.exponential_sum import Coefficients, probability_not_positive
from tests.laws import race


def exact_terms(values, counts=None):
    values = np.asarray(values, dtype=float)
    counts = np.ones(len(values)) if counts is None else np.asarray(counts, dtype=float)
    return Coefficients(counts, values, 0 * values, 0 * values, counts)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(-1, 4), st.sampled_from([1, 1, 1e-2, 1e-5])), min_size=1, max_size=60))
def test_just_above_the_exact_recursion(pairs):
    values = [-1.0, *(value * scale for value, scale in pairs)]
    truth = math.log(race(values))
    assert -1e-13 <= probability_not_positive(exact_terms(values), 1e-8).log - truth < 1e-6


@pytest.mark.parametrize(("up", "down", "size"), [(1, 10**9, 1e10), (10**7, 10**7, 1.001), (900, 1, 1.0), (5, 3, 1e20)])
def test_two_values_give_the_incomplete_beta_function(up, down, size):
    truth = math.log(special.betainc(up, down, 1 / (1 + size)))
    assert -1e-8 <= probability_not_positive(exact_terms([size, -1], [up, down]), 1e-8).log - truth < 1e-5


@pytest.mark.parametrize("seed", range(20))
def test_coarse_groups_still_bound_from_above(seed):
    groups = np.sort(np.random.default_rng(seed).exponential(0.3, 120) - 0.24).reshape(6, 20)
    offsets = groups - groups.mean(axis=1, keepdims=True)
    columns = [[20] * 6, groups.mean(axis=1), (offsets**2).sum(axis=1), np.abs(offsets).max(axis=1), [20] * 6]
    terms = Coefficients(*(np.append(column, last) for column, last in zip(columns, [1, -1, 0, 0, 1], strict=True)))
    found, truth = probability_not_positive(terms, 1e-8), math.log(race([*groups.ravel(), -1]))
    assert truth <= found.log
    assert math.exp(truth - found.log) >= 1 - found.error
