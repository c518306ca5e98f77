import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tailbound as tb
from tailbound.inference.fixed.dirichlet import DirichletTest, clipping_for
from tailbound.inference.summaries.bins import Bins, Layout
from tests.laws import race


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([0, 1e9]))
def test_any_order_of_merging_gives_the_same_bins(seed, pieces, offset):
    rng = np.random.default_rng(seed)
    x = offset + rng.standard_t(3, 9000)
    parts = [tb.summarize(part) for part in np.split(rng.permutation(x), np.sort(rng.integers(0, 9000, pieces)))]
    merged, whole = sum(parts), tb.summarize(x)
    np.testing.assert_array_equal(merged.bins[:3], whole.bins[:3])
    np.testing.assert_allclose(merged.bins[3:5], whole.bins[3:5], rtol=1e-10)
    assert merged.mean == pytest.approx(math.fsum(x) / len(x), rel=1e-15, abs=1e-13)
    assert merged.sd == pytest.approx(np.std(x - offset, ddof=1), rel=1e-10)


def test_size_is_bounded_and_small_samples_keep_their_values():
    x = np.random.default_rng(0).lognormal(0, 5, 1_200_000)
    summary = tb.summarize(x)
    assert len(pickle.dumps(summary)) < 90_000
    assert (summary.n, summary.min, summary.max) == (len(x), x.min(), x.max())
    np.testing.assert_array_equal(tb.summarize(x[:2048]).bins.lows, np.sort(x[:2048]))


@pytest.mark.parametrize("change", ["none", "offset", "outlier"])
def test_never_narrower_than_the_exact_recursion_and_at_most_a_thousandth_wider(change):
    x, tail = np.random.default_rng(1).exponential(size=5000), tb.SubWeibull(gamma=0.5, sigma=2)
    x += 1e9 * (change == "offset")
    x[0] -= 600 * (change == "outlier")
    result = tb.mean_interval(tb.summarize(x[:1000]) + tb.summarize(x[1000:]), tail)
    level, bias, _ = clipping_for(tail, len(x), math.log(0.05) - math.log(2))

    def exact_p(values, m):
        return race(np.append(np.maximum(values - m, -level), -level) - bias)

    for values, limit in ((x, result.low), (-x, -result.high)):
        assert exact_p(values, limit) <= 0.025 < exact_p(values, limit + 0.0005 * result.width)


@pytest.mark.parametrize("capacity", [4, 8, 30])
@pytest.mark.parametrize("seed", range(5))
def test_even_very_coarse_bins_err_on_the_safe_side(capacity, seed):
    x = np.random.default_rng(seed).laplace(size=200)
    clipping = clipping_for(tb.SubWeibull(gamma=1, sigma=0.5), 200, math.log(0.05))
    bins = Bins.of(x, Layout(capacity))
    for values, table in ((x, bins), (-x, bins.negated())):
        m = values.mean() - 0.2
        exact = race(np.append(np.maximum(values - m, -clipping.level), -clipping.level) - clipping.bias)
        assert DirichletTest(table, -math.inf, clipping).log_p(m) >= math.log(exact)


@pytest.mark.parametrize(("successes", "trials"), [(3, 10), (0, 4), (4, 4), (0, 0)])
def test_a_summary_of_counts_is_that_of_the_rows(successes, trials):
    rows = [1.0] * successes + [0.0] * (trials - successes)
    assert tb.Summary.of_counts(successes, trials).to_state() == tb.summarize(rows).to_state()
