"""Ceilings, caps, gates that pass together, and segments to explore."""

import math

import numpy as np
import pytest

import tailbound as tb

RNG = np.random.default_rng(0)
N = 8000
ARM, COUNTRY = RNG.choice(["A", "B"], N), RNG.choice(["DE", "FR", "US"], N)
USD = RNG.exponential(np.where((ARM == "B") & (COUNTRY == "US"), 16, 10))
ROWS = {"arm": ARM, "country": COUNTRY, "usd": USD}
GROUPS = {"by": "arm", "baseline": "A"}
A, B = USD[ARM == "A"], USD[ARM == "B"]
SHARE, FLOOR, CAP = tb.Bounded(0, 1), tb.Bounded(0, math.inf), tb.Capped(40, low=0)


@pytest.mark.parametrize("tail", [FLOOR, None])
def test_no_assumption_gives_the_ceilings_of_the_arrays(tail):
    result = tb.analyze(ROWS, tb.Mean("usd", *filter(None, [tail])), **GROUPS).get()
    assert result.ceilings.rows == tb.compare(A, B, tail or tb.Bounded(-math.inf, math.inf)).ceilings.rows
    assert (result.verdict, result.ceilings.holds_up_to >= 200) == ("undecided", True)


def test_a_gate_has_its_own_ceiling_and_is_not_passed_for_the_user():
    readouts = [tb.analyze(ROWS, tb.Mean("usd", FLOOR, require_above=limit), **GROUPS) for limit in (0, -20)]
    assert [(each.passed, each.needs_ceiling) for each in readouts] == [(None, True)] * 2
    assert readouts[0].get().ceilings.holds_up_to < readouts[1].get().ceilings.holds_up_to
    assert tb.analyze(ROWS, tb.Mean("usd", FLOOR, require_above=9)).passed


@pytest.mark.parametrize("rows_in_a_summary", [100, 10**9], ids=["summarised", "held"])
def test_a_cap_gives_the_result_and_the_cuts_of_the_arrays(monkeypatch, rows_in_a_summary):
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", 2000)
    monkeypatch.setattr("tailbound.analysis.samples.collector._WORTH_A_SUMMARY", rows_in_a_summary)
    result, expected = tb.analyze(ROWS, tb.Mean("usd", CAP), **GROUPS).get(), tb.compare(A, B, CAP)
    assert (result.low, result.high) == pytest.approx((expected.low, expected.high))
    assert [cut.above for cut in result.cuts] == [(A > 40).sum(), (B > 40).sum()]
    assert result.cuts[1].share == pytest.approx(np.maximum(B - 40, 0).sum() / B.sum())


def test_a_cap_comes_after_pooling_and_so_does_its_history():
    orders = tb.read({"user": np.arange(N) // 4, "usd": USD}, unit="user")
    earlier = RNG.exponential(10, N)
    cap = tb.Capped(q=0.9, low=0, history={"user": np.arange(N) // 4, "usd": earlier})
    result = tb.analyze(orders, tb.Mean("usd", cap, per_unit="sum")).get()
    expected = np.quantile(earlier.reshape(-1, 4).sum(axis=1), 0.9, method="inverted_cdf")
    assert result.estimate == pytest.approx(np.minimum(USD.reshape(-1, 4).sum(axis=1), expected).mean())
    assert result.guaranteed


def test_a_cap_from_the_data_under_test_is_refused():
    with pytest.raises(tb.TailboundError, match="data under test"):
        tb.analyze(ROWS, tb.Mean("usd", tb.Capped(q=0.9, low=0, history=ROWS)))


def test_a_cap_is_on_a_ratios_numerator_and_under_drift():
    ratio = tb.Ratio("usd", "two", CAP, denominator_tail=tb.Bounded(0, 2))
    capped = np.minimum(USD, 40).mean()
    assert tb.analyze(ROWS | {"two": np.full(N, 2)}, ratio).get().estimate == pytest.approx(capped / 2)
    drifting = tb.analyze(ROWS, tb.Mean("usd", CAP), drift=True).get()
    assert (drifting.estimate, drifting.cuts[0].above) == (pytest.approx(capped, rel=0.01), (USD > 40).sum())


def test_all_arms_share_one_fit():
    readout = tb.analyze(ROWS, tb.Mean("usd", tb.Fitted(low=0)), by="country", baseline="DE")
    assert isinstance(readout.get(group="FR").tail, tb.Tail)
    assert readout.get(group="FR").tail == readout.get(group="US").tail


class TestJointPasses:
    wins = RNG.random((6, N)) < 0.5
    table = {"arm": ARM} | {f"m{place}": each for place, each in enumerate(wins)}

    def lower_limits(self, level):
        return [tb.compare(each[ARM == "A"], each[ARM == "B"], SHARE, level, side="lower").low for each in self.wins]

    def analyze(self, limits, **design):
        metrics = [tb.Mean(f"m{place}", SHARE, require_above=limit) for place, limit in enumerate(limits)]
        return tb.analyze(self.table, metrics, **GROUPS | design)

    def test_every_limit_is_tested_at_half_of_delta_and_the_intervals_get_the_rest(self):
        limits = np.array(self.lower_limits(0.025))
        readout = self.analyze(limits - 1e-9)
        assert (readout.passed, readout.verdict_of("B").passed) == (True, True)
        assert [entry.result.low for entry in readout] == pytest.approx(limits)
        assert sum(entry.result.delta for entry in readout) == pytest.approx(0.025)

    def test_one_limit_that_is_not_shown_passes_none(self):
        readout = self.analyze(np.add(self.lower_limits(0.025), [1e-6, *[-1e-9] * 5]))
        assert {entry.verdict.name for entry in readout} == {"UNDECIDED"}

    def test_variants_share_the_level(self, monkeypatch):
        half_of_b = np.where((ARM == "B") & (COUNTRY == "US"), "C", ARM)
        monkeypatch.setattr(self, "table", self.table | {"arm": half_of_b})
        a, b = (self.wins[:3, half_of_b == arm] for arm in "AB")
        shown = {
            level: [tb.compare(*pair, SHARE, level, side="lower").low - 1e-9 for pair in zip(a, b, strict=True)]
            for level in (0.0125, 0.025)
        }
        assert [self.analyze(limits).verdict_of("B").passed for limits in shown.values()] == [True, None]

    @pytest.mark.parametrize(("count", "design"), [(2, {}), (3, {"drift": True, "split": {"A": 1, "B": 1}})])
    def test_few_limits_and_drift_keep_all_of_delta_in_the_intervals(self, count, design):
        assert sum(entry.result.delta for entry in self.analyze([-0.5] * count, **design)) == pytest.approx(0.05)


def test_explored_segments_leave_the_decision_and_single_out_only_a_different_effect():
    metric = tb.Mean("usd", CAP, require_above="0%")
    plain, explored = tb.analyze(ROWS, metric, **GROUPS), tb.analyze(ROWS, metric, **GROUPS, explore="country")
    assert (explored.get(), explored.passed) == (plain.get(), True)
    record = explored.to_dict()["explored"]
    assert [each["gate"] for each in record["results"]] == [None] * 3
    assert "US" in [each["segment"] for each in record["differs"]]
    assert sum(each["delta"] for each in record["results"]) == pytest.approx(0.025)
    same_effect = ROWS | {"usd": RNG.exponential(np.where(ARM == "B", 14, 10))}
    record = tb.analyze(same_effect, metric, **GROUPS, explore="country").to_dict()["explored"]
    assert ({each["verdict"] for each in record["results"]}, record["differs"]) == ({"higher"}, [])


def test_a_segment_that_is_refused_does_not_stop_the_decision():
    readout = tb.analyze(ROWS, tb.Mean("usd", CAP), **GROUPS, split={"A": 1, "B": 1}, explore="arm = 'A' or usd > 9")
    assert (readout.get().verdict, "mismatch" in readout.explored.remarks[0]) == ("higher", True)
    assert "mismatch" in repr(readout)
