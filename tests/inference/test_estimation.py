import pickle

import numpy as np
import pytest

import tailbound as tb


@pytest.mark.parametrize("mean", [-40, 0.5, 3])
def test_a_relative_margin_is_met_without_many_spare_draws(mean):
    rng = np.random.default_rng(0)
    result = tb.estimate_mean(lambda count: rng.normal(mean, 1, count), tb.SubGaussian(1), 0.05, relative=True)
    assert result.low < mean < result.high
    assert 0.04 < result.width / 2 / min(abs(result.low), abs(result.high)) <= 0.05


def test_the_error_at_max_draws_carries_the_interval():
    rng = np.random.default_rng(0)
    with pytest.raises(tb.TailboundError, match=r"not 0\.1 times the mean") as caught:
        tb.estimate_mean(lambda count: rng.uniform(-1, 1, count), tb.Bounded(-1, 1), 0.1, relative=True, max_draws=500)
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert result.n == 500
    assert -0.2 < result.low < 0 < result.high < 0.2


def test_a_range_that_is_narrow_enough_still_gives_an_estimate():
    result = tb.estimate_mean(lambda count: [100.5] * count, tb.Bounded(100, 101), 0.01, relative=True)
    assert result.estimate == 100.5
