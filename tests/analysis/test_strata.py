"""Strata, rates, proxies and weighted rows, as options of `analyze`."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb

SHARE = tb.Bounded(0, 1)
RNG = np.random.default_rng(0)
SIZES = {"math": 200, "code": 600, "law": 1200}
TASK = np.repeat([*SIZES], [*SIZES.values()])
ARM = RNG.choice(["A", "B"], len(TASK))
RIGHT = (RNG.random(len(TASK)) < np.repeat([0.3, 0.6, 0.8], [*SIZES.values()]) + 0.1 * (ARM == "B")).astype(float)
ROWS = {"task": TASK, "arm": ARM, "right": RIGHT}
GROUPS = {"by": "arm", "baseline": "A"}
MEAN = tb.Mean("right", SHARE)


def limits(result):
    return pytest.approx((result.low, result.estimate, result.high), rel=1e-6)


@pytest.mark.parametrize(
    ("weights", "shares"),
    [("size", [0.1, 0.3, 0.6]), ("equal", [1 / 3] * 3), ({"MATH": 2, "code": 2, "law": 0}, [0.5, 0.5, 0])],
)
def test_a_stratified_mean_is_the_weighted_mean_of_the_strata(weights, shares):
    readout = tb.analyze(ROWS, MEAN, strata="task", weights=weights)
    expected = tb.weighted_mean([RIGHT[task == TASK] for task in SIZES], shares, SHARE)
    assert (expected.low, expected.estimate, expected.high) == limits(readout.get())
    assert "'task'" in repr(readout)


def test_arms_are_compared_with_the_same_weights():
    result = tb.analyze(ROWS, MEAN, **GROUPS, strata="task").get()
    means = pd.DataFrame(ROWS).groupby(["arm", "task"]).right.mean()
    assert result.estimate == pytest.approx(sum(n * (means["B", t] - means["A", t]) for t, n in SIZES.items()) / 2000)
    assert result.low < 0.1 < result.high


def test_pairs_in_strata_may_reuse_their_keys():
    key = np.concatenate([np.arange(n) for n in SIZES.values()])
    new = np.maximum(RIGHT, TASK == "math")
    long = {
        "task": np.tile(TASK, 2),
        "key": np.tile(key, 2),
        "arm": np.repeat(["A", "B"], 2000),
        "right": [*RIGHT, *new],
    }
    options = {"strata": "task", "weights": "equal"}
    keyed = tb.analyze(long, MEAN, **GROUPS, pair_on="key", **options).get()
    wide = tb.analyze(ROWS | {"new": new}, tb.Mean(("right", "new"), SHARE), **options).get()
    assert (keyed.low, keyed.estimate, keyed.high) == limits(wide)
    assert wide.estimate == pytest.approx((1 - RIGHT[:200].mean()) / 3)


@pytest.mark.parametrize(("options", "design"), [({}, {"strata": "task"}), ({"proxy": ("f", "g")}, {})])
def test_pairs_with_a_drifting_baseline_have_a_difference_and_no_relative_change(options, design):
    rng = np.random.default_rng(0)
    f = 0.4 + 0.2 * np.sin(np.arange(2000) / 50)
    g, gaps = f + rng.uniform(0, 0.2, 2000), np.where(rng.random(2000) < (0.7 if options else 0), np.nan, 0)
    table = {"task": TASK, "a": f + gaps, "b": g + gaps, "f": f, "g": g}
    result = tb.analyze(table, tb.Mean(("a", "b"), SHARE, **options), **design).get()
    assert 0 < result.low < 0.1 < result.high
    assert (result.relative.high, "the differences are independent" in repr(result)) == (np.inf, True)
    scaled = 1.1 * f + rng.uniform(-0.1, 0.1, 2000)
    steady_ratio = {"b": scaled + gaps, "g": scaled} if design else {}
    with pytest.raises(tb.AssumptionViolated, match="baseline is autocorrelated"):
        tb.analyze(table | steady_ratio, tb.Mean(("a", "b"), SHARE, scale="relative", **options), **design)


def test_a_segment_of_one_stratum_is_a_plain_comparison():
    readout = tb.analyze(ROWS, MEAN, **GROUPS, strata="task", segment="task", weights="equal")
    plain = tb.compare(*(RIGHT[(TASK == "law") & (arm == ARM)] for arm in "AB"), SHARE, 0.05 / 6)
    assert (plain.low, plain.estimate, plain.high) == limits(readout.get(segment="law"))


def test_each_phase_may_have_its_own_split():
    phase = np.repeat(["early", "late"], 4000)
    table = {"phase": phase, "arm": np.where(RNG.random(8000) < np.repeat([0.1, 0.5], 4000), "B", "A")}
    table |= {"right": RNG.random(8000) < np.repeat([0.2, 0.6], 4000)}
    splits = {"early": {"A": 9, "B": 1}, "late": {"A": 1, "B": 1}}
    readout = tb.analyze(table, MEAN, **GROUPS, strata="phase", split=splits)
    assert (readout.get().verdict, readout.split.shares) == ("undecided", pytest.approx({"A": 0.7, "B": 0.3}))
    with pytest.raises(tb.AssumptionViolated, match=r"stratum 'early'.*mismatch"):
        tb.analyze(table, MEAN, **GROUPS, strata="phase", split={"A": 7, "B": 3})


@pytest.mark.parametrize(
    ("table", "metric", "design", "message"),
    [
        (tb.read(ROWS, where="arm = 'A' or task <> 'law'"), MEAN, GROUPS, "'B' has no value in the stratum 'law'"),
        (ROWS, MEAN, {"weights": SIZES | {"art": 1}}, "no stratum 'art'"),
        (ROWS, MEAN, {"weights": {"math": 1, "law": 1}}, "no weight for 'code'"),
        (ROWS, tb.Quantile("right", 0.5), {}, "one stratum or phase"),
        (ROWS, MEAN, {"drift": True}, "do not go with drift"),
        (
            tb.read(ROWS | {"u": np.arange(2000) % 300}, unit="u"),
            tb.Mean("right", SHARE, per_unit="mean"),
            {},
            "more than one stratum",
        ),
    ],
)
def test_strata_that_do_not_fit_are_refused(table, metric, design, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.analyze(table, metric, strata="task", **design)


class TestRate:
    counts = pd.DataFrame(ROWS).groupby(["arm", "task"]).right.agg(wins="sum", tries="size").reset_index()
    rate = tb.Rate("wins", "tries")

    @pytest.mark.parametrize("design", [{"independent": True}, {"strata": "task"}, GROUPS | {"strata": "task"}])
    def test_it_equals_the_mean_of_the_expanded_rows(self, design):
        counted, expanded = tb.analyze(self.counts, self.rate, **design).get(), tb.analyze(ROWS, MEAN, **design).get()
        assert (expanded.low, expanded.estimate, expanded.high) == limits(counted)

    def test_the_split_is_checked_on_the_trials(self):
        table = {"arm": ["A", "B"], "wins": [3e8, 3.001e8], "tries": [1e9, 1e9]}
        assert tb.analyze(table, self.rate, **GROUPS, split={"A": 1, "B": 1}).get().verdict == "higher"
        with pytest.raises(tb.AssumptionViolated, match="mismatch"):
            tb.analyze(table | {"tries": [1e9, 1.001e9]}, self.rate, **GROUPS, split={"A": 1, "B": 1})

    def test_a_daily_cycle_cancels_under_a_split_and_users_trials_do_not(self):
        day = pd.date_range("2027-01-04", periods=14).repeat(2)
        wins = RNG.binomial(1000, np.repeat(RNG.uniform(0.1, 0.4, 14), 2))
        table, design = (
            {"arm": ["A", "B"] * 14, "wins": wins, "tries": [1000] * 28},
            GROUPS | {"split": {"A": 1, "B": 1}},
        )
        assert tb.analyze(table | {"day": day}, self.rate, **design).get().n_a == 14_000
        with pytest.raises(tb.AssumptionViolated, match="overdispersed"):
            tb.analyze(table, self.rate, **design)

    @pytest.mark.parametrize(
        ("wins", "message"), [(11, "more successes than trials"), (0.5, "whole numbers"), (-1, "floor")]
    )
    def test_what_is_no_count_is_refused(self, wins, message):
        with pytest.raises(tb.TailboundError, match=message):
            tb.analyze({"wins": [wins], "tries": [10]}, self.rate)


class TestProxy:
    truth = (RNG.random((2, 10_300)) < [[0.6], [0.7]]).astype(float)
    judge = np.where(RNG.random((2, 10_300)) < 0.92, truth, 1 - truth)
    labels = np.where(RNG.permutation(10_300) < 300, truth, np.nan)

    def analyze(self, judge):
        return tb.analyze({"human": self.labels[0], "judge": judge}, tb.Mean("human", SHARE, proxy="judge"))

    def test_a_good_judge_narrows_the_interval_and_no_row_is_left_out(self):
        readout, alone = self.analyze(self.judge[0]), tb.mean_interval(self.labels[0], SHARE, nan_policy="omit")
        assert readout.get().low < 0.6 < readout.get().high < readout.get().low + 0.75 * alone.width
        assert readout.remarks == []

    def test_a_useless_judge_is_pointed_out(self):
        assert "did not help" in repr(self.analyze(RNG.permutation(self.judge[0])))

    def test_labels_that_follow_the_judge_are_refused(self):
        with pytest.raises(tb.AssumptionViolated, match="not a random subset"):
            self.analyze(np.where(np.isnan(self.labels[0]), self.judge[0], 0))

    def test_labels_that_drift_are_refused_although_the_judge_does_not(self):
        lenient = np.arange(10_300) // 1000 % 2 == 0
        table = {"human": self.labels[0] * 0.5 + np.where(lenient, 0.5, 0), "judge": self.judge[0]}
        with pytest.raises(tb.AssumptionViolated, match="of the labels"):
            tb.analyze(table, tb.Mean("human", SHARE, proxy="judge"))

    def test_pairs_are_the_same_by_columns_and_by_key(self):
        wide = dict(zip("abfg", [*self.labels, *self.judge], strict=True))
        by_columns = tb.analyze(wide, tb.Mean(("a", "b"), SHARE, proxy=("f", "g"))).get()
        long = {"arm": np.repeat(["A", "B"], 10_300), "key": np.tile(np.arange(10_300), 2)}
        long |= {"human": self.labels.ravel(), "judge": self.judge.ravel()}
        by_key = tb.analyze(long, tb.Mean("human", SHARE, proxy="judge"), **GROUPS, pair_on="key").get()
        assert (by_key.low, by_key.estimate, by_key.high) == limits(by_columns)
        assert by_key.low < 0.1 < by_key.high


def test_weights_undo_a_log_that_keeps_few_fast_rows():
    ms = RNG.exponential(10, 100_000)
    kept = (ms > 20) | (RNG.random(len(ms)) < 0.1)
    log = {"ms": ms[kept], "weight": np.where(ms[kept] > 20, 1, 10)}
    result = tb.analyze(log, tb.Quantile("ms", 0.95, row_weight="weight", size_tail=tb.Bounded(1, 10))).get()
    assert result.low < 10 * np.log(20) < result.high < 32
    assert not tb.analyze(log, tb.Quantile("ms", 0.95, row_weight="weight")).guaranteed


def test_a_quantile_of_blocks_sees_every_phase_of_a_cycle():
    ms = np.tile([100.0, 100, 100, 200], 500) + RNG.normal(size=2000)
    result = tb.analyze(tb.read({"ms": ms}, block=4), tb.Quantile("ms", 0.9), independent=True).get()
    assert (result.n, 199 < result.low < 200.25 < result.high < 201) == (500, True)
