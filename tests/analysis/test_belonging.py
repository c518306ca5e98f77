"""Rows that belong together: identifiers, units, pairs, order and the split."""

import numpy as np
import pytest

import tailbound as tb
from tailbound.guards import key_sample

TAIL = tb.SubWeibull(gamma=1, sigma=4).within(low=0)
UNIT = tb.Bounded(0, 1)
MEAN = tb.Mean("x", TAIL)


def log_of_users(users, rows, seed=0):
    rng = np.random.default_rng(seed)
    user = rng.permutation(np.arange(users).repeat(rows))
    return {"user_id": user, "x": rng.exponential(size=users)[user] + rng.exponential(size=len(user))}


def test_repeated_ids_are_refused_by_name_and_both_remedies_work():
    log = log_of_users(100, 50)
    with pytest.raises(
        tb.AssumptionViolated, match=r"(?s)'user_id' repeat.*unit='user_id'.* per_unit='mean'.*ignore='user_id'"
    ):
        tb.analyze(log, MEAN)
    assert tb.analyze(tb.read(log, unit="user_id"), tb.Mean("x", TAIL, per_unit="mean")).get().n == 100
    assert tb.analyze(log, MEAN, independent=True).get().n == tb.analyze(log, MEAN, ignore="user_id").get().n == 5000


@pytest.mark.parametrize(("users", "rows"), [(20, 2000), (20_000, 2)], ids=["few ids", "far apart"])
def test_repeats_are_found_in_a_table_that_is_only_sampled(monkeypatch, users, rows):
    monkeypatch.setattr(key_sample, "MOST_ROWS", 1000)
    with pytest.raises(tb.AssumptionViolated, match="'user_id' repeat"):
        tb.analyze(log_of_users(users, rows), MEAN)


def test_ids_that_repeat_without_likeness_pass():
    log = log_of_users(100, 50) | {"x": np.random.default_rng(1).exponential(size=5000)}
    assert tb.analyze(log, MEAN).get().n == 5000


def test_a_quantile_of_units_is_a_quantile_of_rows_unless_it_says_otherwise():
    rng = np.random.default_rng(0)
    table = tb.read({"session": np.arange(40_000) // 20, "ms": rng.exponential(10, 40_000)}, unit="session")
    rows = tb.analyze(table, tb.Quantile("ms", 0.99, require_below=25))
    assert (rows.passed, rows.get().low < 10 * np.log(100) < rows.get().high) == (False, True)
    means = tb.analyze(table, tb.Quantile("ms", 0.99, per_unit="mean"))
    assert "the 0.99 quantile of the mean of 'ms' per 'session'" in means.statement()


def test_a_quantile_is_offered_one_row_of_each_unit():
    with pytest.raises(tb.AssumptionViolated, match="per_unit='one'") as caught:
        tb.analyze(log_of_users(100, 50), tb.Quantile("x", 0.99))
    assert "per_unit='mean'" not in str(caught.value)


class TestPairs:
    rng = np.random.default_rng(2)
    hardness = rng.random(400)
    old, new = 0.8 * hardness + rng.random(400) / 10, 0.8 * hardness + rng.random(400) / 10 + 0.02
    order = rng.permutation(400)
    table = tb.read(groups={"old": {"doc_id": np.arange(400), "x": old}, "new": {"doc_id": order, "x": new[order]}})

    def test_rows_are_matched_by_their_key(self):
        result = tb.analyze(self.table, tb.Mean("x", UNIT), by="group", baseline="old", pair_on="doc_id").get()
        expected = tb.compare(self.old, self.new, UNIT, paired=True)
        assert (result.low, result.verdict) == (pytest.approx(expected.low), "higher")

    def test_two_columns_give_the_same(self):
        result = tb.analyze({"old": self.old, "new": self.new}, tb.Mean(("old", "new"), UNIT)).get()
        assert result.low == pytest.approx(tb.compare(self.old, self.new, UNIT, paired=True).low)

    def test_shared_ids_are_counted_and_point_to_pairing(self):
        text = repr(tb.analyze(self.table, tb.Mean("x", UNIT), by="group", baseline="old"))
        assert "shares 400 of its values of 'doc_id'" in text
        assert "pair_on='doc_id'" in text

    def test_pairs_that_share_another_id_and_change_alike_are_refused(self):
        passage = np.random.default_rng(0).permutation(400) // 10
        new = self.old + passage % 2 / 10
        table = {
            "g": np.repeat(["a", "b"], 400),
            "key": np.tile(range(400), 2),
            "passage_id": np.tile(passage, 2),
            "x": [*self.old, *new],
        }
        design = {"by": "g", "baseline": "a", "pair_on": "key"}
        with pytest.raises(tb.AssumptionViolated, match="'passage_id' repeat"):
            tb.analyze(table, tb.Mean("x", UNIT), **design)
        assert (
            tb.analyze(tb.read(table, unit="passage_id"), tb.Mean("x", UNIT, per_unit="mean"), **design).get().n_a == 40
        )

    def test_a_missing_key_is_refused_or_counted(self):
        table = {"g": list("aaabb"), "key": [1, 2, 3, 3, 1], "x": [0, 0, 0, 1, 1]}
        design = {"by": "g", "baseline": "a", "pair_on": "key"}
        with pytest.raises(tb.TailboundError, match="unmatched='omit'"):
            tb.analyze(table, tb.Mean("x", UNIT), **design)
        assert "every group: 1 key" in repr(tb.analyze(table, tb.Mean("x", UNIT), unmatched="omit", **design))


class TestSplit:
    rng = np.random.default_rng(3)
    arm = rng.choice(["A", "B"], 20_000)
    x = rng.exponential(1 + np.sin(np.arange(20_000) / 500) / 2)
    design = {"by": "arm", "baseline": "A", "split": {"A": 50, "B": 50}}  # noqa: RUF012

    def test_a_shared_cycle_is_refused_only_without_a_split(self):
        table = {"arm": self.arm, "x": self.x}
        with pytest.raises(tb.AssumptionViolated, match="split="):
            tb.analyze(table, MEAN, by="arm", baseline="A")
        assert tb.analyze(table, MEAN, **self.design).get().verdict == "undecided"

    def test_a_split_does_not_excuse_the_cycle_in_each_arms_own_mean(self):
        with pytest.raises(tb.AssumptionViolated, match="drift=True"):
            tb.analyze({"arm": self.arm, "x": self.x}, MEAN, by="arm", split=self.design["split"])

    def test_lost_rows_refute_the_split(self):
        kept = (self.arm == "A") | (self.x > 0.12)
        with pytest.raises(tb.AssumptionViolated, match="contradict the split"):
            tb.analyze({"arm": self.arm[kept], "x": self.x[kept]}, MEAN, **self.design)

    def test_a_segment_that_the_arm_decides_refutes_the_split(self):
        table = {"arm": self.arm, "x": self.x, "clicked": self.x > np.where(self.arm == "A", 1, 0.5)}
        with pytest.raises(tb.AssumptionViolated, match=r"segment.*contradict the split"):
            tb.analyze(table, MEAN, segment="clicked", **self.design)

    def test_units_in_two_arms_are_refused_or_counted(self):
        user = np.arange(20_000)
        user[np.flatnonzero(self.arm == "B")[:7]] = np.flatnonzero(self.arm == "A")[:7]
        table, metric = (
            tb.read({"user": user, "arm": self.arm, "x": self.x}, unit="user"),
            tb.Mean("x", TAIL, per_unit="sum"),
        )
        with pytest.raises(tb.TailboundError, match="7 "):
            tb.analyze(table, metric, **self.design)
        readout = tb.analyze(table, metric, shared_units="omit", **self.design)
        assert (readout.get().n_a + readout.get().n_b, "one group: 7 units" in repr(readout)) == (20_000 - 14, True)

    def test_drift_gives_what_a_monitor_of_the_same_rows_does(self):
        from tailbound.inference.comparison.live.experiment import ExperimentMonitor

        monitor = ExperimentMonitor(TAIL, self.design["split"])
        monitor.update(self.x, self.arm)
        result = tb.analyze({"arm": self.arm, "x": self.x}, MEAN, drift=True, **self.design).get()
        assert (result.low, result.high) == (monitor.comparisons["B"].low, monitor.comparisons["B"].high)


class TestDrift:
    rng = np.random.default_rng(4)
    level = 1 + np.sin(np.arange(20_000) / 500) / 2
    x = rng.exponential(level)

    def test_the_refusal_offers_drift_first_and_it_works(self):
        with pytest.raises(tb.AssumptionViolated) as caught:
            tb.analyze({"x": self.x}, MEAN)
        assert caught.value.remedies[0].options == {"drift": True}
        result = tb.analyze({"x": self.x}, MEAN, drift=True).get()
        assert result.low < self.level.mean() < result.high
        assert "period" in result.statement()

    @pytest.mark.parametrize(
        ("gate", "passed"),
        [
            ({"require_below": 8}, True),
            ({"require_below": 3}, False),
            ({"require_above": 3}, True),
            ({"require_above": 8}, False),
        ],
    )
    def test_a_quantiles_gate_is_answered_by_a_share(self, gate, passed):
        assert tb.analyze({"x": self.x}, tb.Quantile("x", 0.99, **gate), drift=True).passed is passed

    @pytest.mark.parametrize("gate", ["require_below", "require_above"])
    def test_rows_at_the_limit_count_against_a_quantiles_gate(self, gate):
        assert tb.analyze({"x": np.full(2000, 5)}, tb.Quantile("x", 0.5, **{gate: 5}), drift=True).passed is False

    def test_drifting_pairs_bound_both_changes_with_one_delta(self):
        new = 1.2 * self.x
        result = tb.analyze({"old": self.x, "new": new}, tb.Mean(("old", "new"), TAIL), drift=True).get()
        assert 0 < result.relative.low < 0.2 < result.relative.high
        alone = tb.mean_interval(new - self.x, result.tail, 0.045, drift=True)
        assert result.low == pytest.approx(alone.low)
        assert result.relative.low == pytest.approx(alone.low / tb.mean_interval(self.x, TAIL, 0.005, drift=True).high)


def test_a_short_block_is_refused_and_the_one_that_is_named_works():
    rng = np.random.default_rng(5)
    x = np.convolve(rng.exponential(size=5019), np.ones(20) / 20, "valid")
    with pytest.raises(tb.AssumptionViolated, match="least that would do") as caught:
        tb.analyze(tb.read({"x": x}, block=30), MEAN)
    (block,) = (remedy.options["block"] for remedy in caught.value.remedies if "block" in remedy.options)
    assert tb.analyze(tb.read({"x": x}, block=block), MEAN).get().n == 5000 // block


@pytest.mark.parametrize(("reading", "per_unit"), [({"unit": ["user", "day"]}, "mean"), ({"block": 20}, None)])
def test_neither_a_finer_unit_nor_a_block_hides_repeated_users(reading, per_unit):
    rng = np.random.default_rng(1)
    user = rng.permutation(np.arange(4000) // 40)
    table = {"user": user, "day": np.arange(4000) % 10, "x": 0.8 * rng.random(100)[user] + 0.2 * rng.random(4000)}
    with pytest.raises(tb.AssumptionViolated, match="'user' repeat"):
        tb.analyze(tb.read(table, **reading), tb.Mean("x", tb.Bounded(0, 1), per_unit=per_unit))


def test_blocks_that_hold_whole_sessions_pass():
    session = np.arange(20_000) // 4
    table = tb.read({"session": session, "x": np.random.default_rng(1).random(5000)[session]}, block=200)
    assert tb.analyze(table, tb.Mean("x", tb.Bounded(0, 1))).get().n == 100
