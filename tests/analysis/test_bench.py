import csv
import gc
import math
import sys
import time

import numpy as np
import pytest
from scipy import stats

import tailbound as tb


class Machine:
    """A clock that its programs move. `load(run)` multiplies the time of each run."""

    def __init__(self, seed=0, noise=0.03, load=lambda run: 1.0):
        self.now, self.runs, self.last = 0.0, 0, None
        self.rng, self.noise, self.load = np.random.default_rng(seed), noise, load

    def program(self, seconds, slows_the_other=1.0):
        def run():
            left_behind = self.last[1] if self.last and self.last[0] is not run else 1.0
            self.now += seconds * left_behind * self.load(self.runs) * math.exp(self.noise * self.rng.normal())
            self.runs, self.last = self.runs + 1, (run, slows_the_other)

        return run

    def bench(self, old, new, *limits, **options):
        old, new = (each if callable(each) else self.program(each) for each in (old, new))
        return tb.bench(old, new, *limits, clock=lambda: self.now, rng=self.rng, **options)


def test_identical_programs_pass_after_few_pairs():
    results = [Machine(seed).bench(1, 1, "5%") for seed in range(41)]
    assert all(result.passed and result.stopped == "gate" for result in results)
    assert np.median([result.n for result in results]) <= 16


def test_a_slowdown_fails_and_a_speed_up_can_be_required():
    assert Machine().bench(1, 1.2, 0.05).passed is False
    result = Machine().bench(1, 0.5, require_below="-10%", require_above=-0.7)
    assert (result.passed, result.verdict, result.relative.high) == (True, "lower", result.high)
    assert "the median change in time from old to new is between -5" in result.statement()


def test_a_load_that_always_falls_on_the_second_of_a_pair_is_rarely_called_a_difference():
    # At a true rate of 0.05, more than 8 of 60 has a chance of 3 in 1,000. In a fixed order all 60 would be.
    machines = (Machine(seed, load=lambda run: 2.0 if run % 4 > 1 else 1.0) for seed in range(60))
    assert sum(each.bench(1, 1, "0%", max_pairs=30, warmup=0).passed is not None for each in machines) <= 8


def test_a_program_cannot_hide_by_slowing_the_next_run():
    machine = Machine(noise=0.01)
    result = machine.bench(1, machine.program(1.1, slows_the_other=1.2))
    assert 0.08 < result.low < 0.1 < result.high < 0.12


def test_the_limits_of_pairs_and_time_leave_the_gate_undecided():
    machine, seen = Machine(), []
    result = machine.bench(1, 1.05, "5%", max_pairs=3, warmup=2, progress=seen.append)
    assert (result.passed, result.stopped, machine.runs) == (None, "pairs", 2 * 2 + 3 * 4)
    assert "needs more pairs for a limit" in result.statement()
    assert [(each.n, each.low, each.high) for each in seen] == [(n, -1, math.inf) for n in (1, 2, 3)]
    result = Machine().bench(1, 1, "5%", max_seconds=1e-9)
    assert (result.passed, result.stopped, result.n) == (None, "time", 1)


def test_the_raw_pairs_are_kept_and_written(tmp_path):
    result = Machine(noise=0).bench(1, 2, pairs_file=tmp_path / "pairs.csv")
    rows = list(csv.DictReader((tmp_path / "pairs.csv").read_text().splitlines()))
    assert [(float(row["old"]), float(row["new"]), row["first"]) for row in rows] == list(result.pairs)
    assert set(result.pairs) == {(1, 2, "old"), (1, 2, "new")}
    assert (result.n, result.low, result.high, result.estimate_new) == (50, 1, 1, 2)


def test_a_tail_bounds_the_ratio_of_means_which_sees_rare_slow_runs():
    machine = Machine(noise=0)
    usual, slow = machine.program(1), machine.program(3)

    def new():
        (slow if machine.rng.random() < 0.2 else usual)()

    result = machine.bench(1, new, "5%", tail=tb.Bounded(0, 3))
    assert result.passed is False
    assert result.low < 0.4 < result.high
    assert "the change in mean time from old to new, over the period observed," in result.statement()
    old_mean, new_mean = (tb.Monitor(tb.Bounded(0, 3), 0.025, drift=True) for _ in range(2))
    old_mean.update([pair.old for pair in result.pairs])
    new_mean.update([pair.new for pair in result.pairs])
    assert result.low == pytest.approx(new_mean.interval.low / old_mean.interval.high - 1)
    with pytest.raises(tb.AssumptionViolated, match="a run of new, in seconds, is 4, above the stated ceiling of 3"):
        machine.bench(1, 4, tail=tb.Bounded(0, 3))
    with pytest.raises(tb.AssumptionViolated, match="the times of new"):
        machine.bench(1, new, tail=tb.SubGaussian(0.01))


def test_a_command_that_fails_is_an_error():
    fails = [sys.executable, "-S", "-c", "raise SystemExit('no input')"]
    with pytest.raises(tb.TailboundError, match=r"for new .* exited with 1.*It said: no input"):
        tb.bench("exit 0", fails, "5%")
    with pytest.raises(tb.TailboundError, match="could not start"):
        tb.bench(["./no-such-program"], "exit 0")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a fine count of processor time")
def test_processor_time_leaves_out_sleep_and_counts_commands():
    assert tb.bench(lambda: time.sleep(0.02), lambda: sum(range(999)), clock="cpu", max_pairs=1).estimate_old < 0.01
    busy = [sys.executable, "-S", "-c", "sum(range(2_000_000))"]
    assert tb.bench("exit 0", busy, clock="cpu", max_pairs=1, warmup=0).estimate > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require_below": 5}, "a change of 500%"),
        ({"require_below": "0.5"}, "a change of 50%"),
        ({"require_below": "5%", "require_above": 0.1}, "Swap"),
        ({"max_pairs": 0}, "max_pairs"),
        ({"clock": lambda: 0.0}, "a time of 0"),
        ({"clock": "sundial"}, "clock must be"),
        ({"old": " "}, "old must be"),
        ({"new": 3}, "new must be"),
        ({"pairs_file": "no/such/folder.csv"}, "Cannot write"),
        ({"timeout": 1}, "A function cannot be ended"),
        ({"column": "B/op"}, "Only a suite has columns"),
        ({"old": "tool > {out}"}, "Only one of the two"),
        ({"old": "tool > {out}", "new": "tool > {out}", "clock": "cpu"}, "does its own timing"),
        ({"prepare": list}, "cannot measure well enough"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.bench(**{"old": list, "new": list} | options)


def test_a_printed_result_gives_the_verdict_of_its_gate():
    result = tb.bench(lambda: None, lambda: None, "5%", max_pairs=2)
    assert str(result).endswith("Gate undecided (required: below 5%).")


def rarely_slow(machine, is_slow):
    usual, slow = machine.program(1), machine.program(10)
    return lambda: (slow if is_slow() else usual)()


def test_rare_slow_runs_keep_a_gate_from_passing_and_are_named():
    machine, runs = Machine(noise=0.01), iter(range(10_000))
    result = machine.bench(1, rarely_slow(machine, lambda: next(runs) % 5 == 4), "5%")
    assert (result.passed, result.stopped) == (None, "slow runs")
    assert result.high < 0.05 < 1.5 < result.total_change
    assert [run["pair"] for run in result.to_dict()["slow_runs"]][:3] == [2, 5, 7]
    assert "slow runs of new, against its median: pair " in str(result)


def test_runs_that_are_slow_at_random_seldom_go_unseen():
    # The 16 runs of 8 pairs have none with a chance of 0.028, so more than 7 of 60 has a chance below 1 in 1,000.
    def passes(machine):
        return machine.bench(1, rarely_slow(machine, lambda: machine.rng.random() < 0.2), "5%", max_pairs=20).passed

    assert sum(bool(passes(Machine(seed, noise=0.01))) for seed in range(60)) <= 7


def test_a_pass_waits_for_a_few_seconds_but_not_past_the_last_pair():
    assert Machine(noise=0).bench(0.01, 0.01, "5%").n == 75
    assert Machine(noise=0).bench(0.01, 0.01, "5%", max_pairs=20).passed
    assert Machine(noise=0).bench(0.01, 0.02, "5%").n == 8


def test_short_calls_are_looped_so_that_the_clock_does_not_dilute_their_ratio():
    now, collecting = [0.0], set()

    def clock():
        now[0] += 60e-9
        return now[0]

    def taking(seconds):
        def call():
            now[0] += seconds
            collecting.add(gc.isenabled())

        return call

    result = tb.bench(taking(22e-9), taking(39e-9), "50%", clock=clock)
    assert (result.passed, collecting) == (False, {True})
    assert (result.estimate, result.estimate_old) == pytest.approx((39 / 22 - 1, 22e-9), rel=1e-3)


def test_prepare_comes_before_every_run_and_is_not_timed():
    machine = Machine(noise=0)
    result = machine.bench(1, 2, prepare=machine.program(100), max_pairs=3)
    assert (result.estimate_old, result.estimate_new, machine.runs) == (1, 2, 2 * (2 + 3 * 4))


def test_with_no_gate_the_planned_last_look_is_narrower_and_shares_delta_with_the_sequence():
    seen = []
    result = Machine().bench(1, 1, max_pairs=60, progress=seen.append)
    changes = sorted((pair.new - pair.old) / pair.old for pair in result.pairs)
    rank = changes.index(result.low) + 1
    assert stats.binom.cdf(rank - 1, 60, 0.5) <= 0.02 < stats.binom.cdf(rank, 60, 0.5)
    assert result.high == changes[-rank]
    assert result.width < 0.7 * seen[-2].width
    # The sequence has a fifth of delta, at which the first limits come at 11 pairs, and not at 8.
    assert [each.high < math.inf for each in seen[9:11]] == [False, True]


def test_a_ratio_that_moves_is_refused():
    machine = Machine(noise=0.001)
    early, late = machine.program(1), machine.program(2)
    with pytest.raises(tb.AssumptionViolated, match="has moved"):
        machine.bench(1, lambda: (early if machine.runs < 200 else late)(), max_pairs=400)


def test_the_pairs_never_replace_other_data_and_replace_earlier_pairs_only_on_success(tmp_path):
    path, machine = tmp_path / "pairs.csv", Machine(noise=0)
    path.write_text("user,usd\n1,2\n")
    with pytest.raises(tb.TailboundError, match="does not hold the pairs"):
        machine.bench(1, 2, pairs_file=path)
    assert (path.read_text(), machine.runs) == ("user,usd\n1,2\n", 0)

    path.write_text("old,new,first\n5,5,old\n")
    with pytest.raises(ZeroDivisionError):
        machine.bench(1, 2, pairs_file=path, progress=lambda result: 1 / (3 - result.n))
    assert path.read_text() == "old,new,first\n5,5,old\n"
    machine.bench(1, 2, pairs_file=path, max_pairs=2)
    assert [line[:8] for line in path.read_text().splitlines()] == ["old,new,", "1.0,2.0,", "1.0,2.0,"]


def test_the_premise_is_printed():
    assert "load is steady over a pair" in Machine().bench(1, 1, max_pairs=1).premise()
    assert "clock='cpu'" in tb.bench(list, list, max_pairs=1).to_markdown()
    drifting = Machine().bench(1, 1, max_pairs=1, tail=tb.SubGaussian(1)).premise()
    assert "strays no further from one fixed centre than the assumption" in drifting
