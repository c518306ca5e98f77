"""Ratios and covariates, as metrics of a table."""

import numpy as np
import pytest

import tailbound as tb

RNG = np.random.default_rng(0)
N = 20_000
ARM = RNG.choice(["A", "B"], N)
KEENNESS = RNG.gamma(2, 1, N)
# B places more orders of the same size.
ORDERS = 1 + RNG.poisson(KEENNESS * np.where(ARM == "B", 1.3, 1))
BEFORE = RNG.gamma(1 + RNG.poisson(3 * KEENNESS))
USER = np.arange(N).repeat(ORDERS)
USD = RNG.exponential(size=len(USER))
BY_ORDER = tb.read(
    {"user": USER, "arm": ARM[USER], "usd": USD, "one": np.ones(len(USER)), "before": BEFORE[USER]}, unit="user"
)
BY_USER = {"arm": ARM, "usd": np.bincount(USER, USD), "orders": ORDERS, "before": BEFORE}
DESIGN = {"by": "arm", "baseline": "A", "split": {"A": 0.5, "B": 0.5}}
ASSUMPTIONS = {"stated": tb.SubWeibull(gamma=1, sigma=6).within(low=0), "fitted": tb.Fitted(low=0)}


@pytest.fixture(params=[*ASSUMPTIONS, "history"])
def tail(request):
    return ASSUMPTIONS.get(request.param) or tb.Fitted(low=0, history=BY_USER)


def test_a_ratio_is_about_the_totals(tail):
    metric = tb.Ratio("usd", "orders", tail, denominator_tail=tail)
    alone, compared = tb.analyze(BY_USER, metric).get(), tb.analyze(BY_USER, metric, **DESIGN).get()
    assert alone.estimate == pytest.approx(USD.mean())
    assert 0.95 < alone.low < 1 < alone.high < 1.05
    assert -0.1 < compared.low < 0 < compared.high < 0.1
    assert compared.guaranteed == (tail is ASSUMPTIONS["stated"])


def test_a_ratio_sums_each_units_rows():
    fitted = tb.Fitted(low=0)
    pooled = tb.analyze(BY_ORDER, tb.Ratio("usd", "one", fitted), **DESIGN).get()
    assert pooled.high == pytest.approx(tb.analyze(BY_USER, tb.Ratio("usd", "orders", fitted), **DESIGN).get().high)


def test_a_stated_ratio_needs_both_assumptions():
    with pytest.raises(tb.TailboundError, match="denominator_tail="):
        tb.Ratio("usd", "orders", ASSUMPTIONS["stated"])


def test_a_covariate_narrows_the_comparison(tail):
    plain = tb.analyze(BY_USER, tb.Mean("usd", tail), **DESIGN).get()
    adjusted = tb.analyze(BY_USER, tb.Mean("usd", tail, covariate="before"), **DESIGN).get()
    assert adjusted.low < 0.6 < adjusted.high
    assert adjusted.width < plain.width


def test_a_covariate_that_is_repeated_on_each_order_is_not_summed():
    metric = tb.Mean("usd", tb.Fitted(low=0), per_unit="sum", covariate="before")
    result = tb.analyze(BY_ORDER, metric, **DESIGN).get()
    assert result.low < 0.6 < result.high


def test_a_covariate_that_varies_within_a_unit_is_refused():
    with pytest.raises(tb.TailboundError, match="covariate_per_unit="):
        tb.analyze(BY_ORDER, tb.Mean("one", tb.Fitted(low=0), per_unit="sum", covariate="usd"), **DESIGN, ignore="usd")
